package io.oriel.transfer;

import io.oriel.channel.Channel;
import io.oriel.channel.Served;
import io.oriel.control.Control;
import io.oriel.control.Presence;
import io.oriel.datatype.layout.Cursor;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.exposure.Attachments;
import io.oriel.exposure.Pin;
import io.oriel.memory.Raw;
import io.oriel.peer.Span;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import io.oriel.progress.Guard;
import io.oriel.progress.Progress;
import io.oriel.spi.Region;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Attaches and detaches a dynamic window's memory, and finds the route to an address in another rank's.
 *
 * <p>Detach is local, so what an origin knows can be stale. On the target's node it works under a lease: it shows its
 * {@link Presence} and then reads the target's count of detaches, and a detach raises that count and then waits for
 * those present. From afar it sends only messages, which the target checks.
 */
public final class DynamicRoute {
    private final Targets targets;
    private final Attachments attachments;
    private final Presence leases;
    private final long ownControl;
    private final Progress progress;
    private final MappedRoute mapped;
    private final ChannelRoute byChannel;
    private final AtomicReferenceArray<@Nullable KnownAttachments> known;

    /** Lets one detach revoke at a time, so that only one old count can be in use. */
    private final Guard detaching;

    public DynamicRoute(Targets targets, Served served, Attachments attachments, Presence leases, Progress progress) {
        this.targets = targets;
        this.attachments = attachments;
        this.leases = leases;
        this.ownControl = served.control();
        this.progress = progress;
        mapped = new MappedRoute(served.accumulator());
        byChannel = new ChannelRoute(targets.window());
        known = new AtomicReferenceArray<>(targets.group().size());
        detaching = new Guard(progress.waiting());
    }

    public void attach(@Nullable MemorySegment memory) {
        Pin pin = new Pin(memory, ErrorClass.RMA_ATTACH);
        progress.guard().lockRegardless();
        try {
            attachments.add(pin);
        } catch (OrielException overlap) {
            pin.close();
            throw overlap;
        } finally {
            progress.guard().unlock();
        }
    }

    public void detach(@Nullable MemorySegment memory) {
        if (memory == null || !memory.isNative()) {
            throw new OrielException(ErrorClass.BASE, "the memory is null or on the Java heap, so it is not attached");
        }
        detaching.lock();
        try {
            Attachments.Attachment detached = remove(memory);
            leases.drain(tag(targets.group().rank(), Raw.getAndAddLong(ownControl + Control.DETACHES, 1)));
            detached.release();
        } finally {
            detaching.unlock();
        }
    }

    public boolean hasAttachments() {
        progress.guard().lockRegardless();
        try {
            return !attachments.isEmpty();
        } finally {
            progress.guard().unlock();
        }
    }

    void perform(Transfer transfer, Target target, long address) {
        if (target.control() == 0) {
            byChannel.perform(transfer, target.channel(), Span.BY_MESSAGE, address);
            return;
        }
        long word = target.control() + Control.DETACHES;
        while (true) {
            long detaches = Raw.getLongVolatile(word);
            long slot = leases.enter(tag(target.rank(), detaches));
            try {
                if (Raw.getLongVolatile(word) == detaches) {
                    performLeased(transfer, target, address, detaches);
                    return;
                }
            } finally {
                Presence.exit(slot);
            }
        }
    }

    private void performLeased(Transfer transfer, Target target, long address, long detaches) {
        Channel channel = target.channel();
        Span span = find(target, address + transfer.targetType.low(transfer.targetCount), detaches);
        if (address + transfer.targetType.high(transfer.targetCount) > span.end()) {
            checkEachBlock(transfer, target, address, detaches);
            byChannel.perform(transfer, channel, Span.BY_MESSAGE, address);
            // A later accumulate may go to one of the attachments by address, and must not overtake this.
            channel.complete();
        } else if (span.mapped() != 0) {
            mapped.perform(transfer, target, span.mapped() + address - span.start());
        } else {
            byChannel.perform(transfer, channel, span, address);
            channel.directs().await();
        }
    }

    /** Refuses a transfer over several attachments before any of it is written. */
    private void checkEachBlock(Transfer transfer, Target target, long address, long detaches) {
        Cursor blocks = transfer.targetCursor.over(transfer.targetType, transfer.targetCount, address);
        for (long left = transfer.targetType.bytes(transfer.targetCount); left > 0; ) {
            long bytes = Math.min(
                    blocks.length(), find(target, blocks.offset(), detaches).end() - blocks.offset());
            blocks.advance(bytes);
            left -= bytes;
        }
    }

    private Span find(Target target, long address, long detaches) {
        KnownAttachments cache = known.get(target.rank());
        if (cache == null) {
            cache = new KnownAttachments();
            known.set(target.rank(), cache);
        }
        Span span = cache.find(address, detaches);
        if (span == null) {
            span = ask(target, address);
            cache.add(span, detaches);
        }
        return span;
    }

    private Span ask(Target target, long address) {
        Channel.Found found = target.channel().findAttachment(targets.window(), address, targets.faults());
        if (found == null) {
            throw new OrielException(
                    ErrorClass.RMA_RANGE, "rank %d has no memory attached at 0x%x".formatted(target.rank(), address));
        }
        Region region = found.key().hasRemaining()
                ? progress.links().to(target.process()).open(found.key().array())
                : null;
        return new Span(found.start(), found.end(), region == null ? 0 : region.mappedAddress(), region);
    }

    private Attachments.Attachment remove(MemorySegment memory) {
        progress.guard().lockRegardless();
        try {
            return attachments.remove(memory);
        } finally {
            progress.guard().unlock();
        }
    }

    private static long tag(int rank, long detaches) {
        return detaches << Integer.SIZE | (rank + 1L);
    }
}
