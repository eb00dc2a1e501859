package io.oriel.rma;

import io.oriel.am.AmEndpoint;
import io.oriel.am.AmOpcode;
import io.oriel.datatype.layout.Cursor;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.PeerTable;
import io.oriel.peer.TargetRange;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.ProgressEngine;
import io.oriel.progress.SpinLock;
import io.oriel.stats.WaitKind;
import io.oriel.transport.RemoteMemory;
import io.oriel.window.memory.AttachedRegions;
import io.oriel.window.memory.RetainedSegment;
import io.oriel.window.state.ReaderIndicator;
import io.oriel.window.state.WindowStateLayout;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Attaches and detaches a dynamic window's memory, and finds the route to an address in another rank's.
 *
 * <p>Detach is local, so what an origin knows can be stale. On the target's node it works under a lease: it shows its
 * {@link ReaderIndicator} and then reads the target's count of detaches, and a detach raises that count and then waits for
 * those present. From afar a small transfer is a message, which the target checks; a larger one first asks for the
 * attachment's key and a lease on it, which a detach waits for too.
 */
public final class DynamicWindow {
    /** In place of a count of detaches, which only the ranks of the target's node can read. */
    private static final long UNKNOWN = -1;

    private final PeerTable targets;
    private final AttachedRegions attachments;
    private final ReaderIndicator leases;
    private final long ownControl;
    private final ProgressEngine progress;
    private final ProtocolSelector routes;
    private final AtomicReferenceArray<@Nullable RemoteKeyCache> known;

    /** Lets one detach revoke at a time, so that only one old count can be in use. */
    private final SpinLock detaching;

    public DynamicWindow(
            PeerTable targets,
            ProtocolSelector routes,
            AttachedRegions attachments,
            long ownControl,
            ReaderIndicator leases,
            ProgressEngine progress) {
        this.targets = targets;
        this.attachments = attachments;
        this.leases = leases;
        this.ownControl = ownControl;
        this.progress = progress;
        this.routes = routes;
        known = new AtomicReferenceArray<>(targets.group().size());
        detaching = new SpinLock(progress.waiting());
    }

    public void attach(@Nullable MemorySegment memory) {
        whileLive(() -> add(memory));
    }

    public void detach(@Nullable MemorySegment memory) {
        whileLive(() -> revoke(memory));
        targets.counters().countWait(WaitKind.OPERATION);
    }

    /** Frees what the backends keep for the other ranks' attachments, once all operations are complete. */
    public void closeRegions() {
        for (int rank = 0; rank < known.length(); rank++) {
            RemoteKeyCache cache = known.get(rank);
            if (cache != null) {
                cache.clear();
            }
        }
    }

    private void whileLive(Runnable change) {
        int call = targets.calls().enter();
        try {
            targets.checkLive();
            change.run();
        } finally {
            targets.calls().exit(call);
        }
    }

    private void add(@Nullable MemorySegment memory) {
        RetainedSegment pin = new RetainedSegment(memory, ErrorClass.RMA_ATTACH);
        try {
            progress.guard().run(() -> attachments.add(pin));
        } catch (OrielException overlap) {
            pin.close();
            throw overlap;
        }
        targets.counters().addExposedBytes(pin.segment().byteSize());
    }

    private void revoke(@Nullable MemorySegment memory) {
        if (memory == null || !memory.isNative()) {
            throw new OrielException(ErrorClass.BASE, "the memory is null or on the Java heap, so it is not attached");
        }
        detaching.lock();
        try {
            AttachedRegions.Attachment detached = remove(memory);
            targets.counters().addExposedBytes(detached.start() - detached.end());
            leases.drain(tag(
                    targets.group().rank(), UnsafeMemory.getAndAddLong(ownControl + WindowStateLayout.DETACHES, 1)));
            for (long wait = 0; detached.isLeased(); ) {
                wait = progress.waiting().pauseBriefly(wait);
            }
            detached.release();
        } finally {
            detaching.unlock();
        }
    }

    void perform(RmaDescriptor transfer, WindowPeer target, long address) {
        if (target.control() == 0) {
            performFromAfar(transfer, target, address);
            return;
        }
        long word = target.control() + WindowStateLayout.DETACHES;
        while (true) {
            long detaches = UnsafeMemory.getLongVolatile(word);
            long slot = leases.enter(tag(target.rank(), detaches));
            try {
                if (UnsafeMemory.getLongVolatile(word) == detaches) {
                    TargetRange first = find(target, address + transfer.targetType.low(transfer.targetCount), detaches);
                    performFrom(first, transfer, target, address, detaches);
                    return;
                }
            } finally {
                ReaderIndicator.exit(slot);
            }
        }
    }

    private void performFromAfar(RmaDescriptor transfer, WindowPeer target, long address) {
        if (isOneOrder(transfer)) {
            routes.perform(transfer, target, TargetRange.BY_MESSAGE, address);
            return;
        }
        AmEndpoint.Found found = ask(target, address + transfer.targetType.low(transfer.targetCount), true);
        try {
            RemoteKeyCache cache = knownOf(target);
            TargetRange span = cache.find(found.start(), found.number());
            if (span == null) {
                span = open(target, found);
                cache.add(span, found.number());
            }
            performFrom(span, transfer, target, address, UNKNOWN);
        } finally {
            target.channel().tell(AmOpcode.END_LEASE, targets.window(), found.number(), 0);
        }
    }

    /** Tells whether a transfer is one order on all of its range, which the target then serves or refuses whole. */
    private static boolean isOneOrder(RmaDescriptor transfer) {
        long bytes = transfer.targetType.bytes(transfer.targetCount);
        return transfer.targetType.dense()
                && bytes <= AmEndpoint.UNSPLIT_BYTES
                && (transfer.outgoing == 0 || transfer.outgoing == bytes);
    }

    /** Carries out a transfer whose lowest byte is in a span, as far as the span's lease is needed. */
    private void performFrom(
            TargetRange first, RmaDescriptor transfer, WindowPeer target, long address, long detaches) {
        if (address + transfer.targetType.high(transfer.targetCount) <= first.end()) {
            routes.perform(transfer, target, first, address);
            target.channel().directs().await();
            return;
        }
        checkEachBlock(first, transfer, target, address, detaches);
        routes.perform(transfer, target, TargetRange.BY_MESSAGE, address);
        // A later accumulate may go to one of the attachments by address, and must not overtake this.
        target.channel().complete();
    }

    /** Refuses a transfer over several attachments before any of it is written. */
    private void checkEachBlock(
            TargetRange first, RmaDescriptor transfer, WindowPeer target, long address, long detaches) {
        Cursor blocks = transfer.targetCursor.over(transfer.targetType, transfer.targetCount, address);
        TargetRange span = first;
        for (long left = transfer.targetType.bytes(transfer.targetCount); left > 0; ) {
            if (blocks.offset() < span.start() || blocks.offset() >= span.end()) {
                span = find(target, blocks.offset(), detaches);
            }
            long bytes = Math.min(blocks.length(), span.end() - blocks.offset());
            blocks.advance(bytes);
            left -= bytes;
        }
    }

    private TargetRange find(WindowPeer target, long address, long detaches) {
        if (detaches == UNKNOWN) {
            AmEndpoint.Found found = ask(target, address, false);
            return new TargetRange(found.start(), found.end(), 0, null);
        }
        RemoteKeyCache cache = knownOf(target);
        TargetRange span = cache.find(address, detaches);
        if (span == null) {
            span = open(target, ask(target, address, false));
            cache.add(span, detaches);
        }
        return span;
    }

    private RemoteKeyCache knownOf(WindowPeer target) {
        if (known.get(target.rank()) == null) {
            known.compareAndSet(target.rank(), null, new RemoteKeyCache());
        }
        return Objects.requireNonNull(known.get(target.rank()));
    }

    private AmEndpoint.Found ask(WindowPeer target, long address, boolean lease) {
        AmEndpoint.Found found = target.channel().findAttachment(targets.window(), address, lease);
        if (found == null) {
            throw new OrielException(
                    ErrorClass.RMA_RANGE, "rank %d has no memory attached at 0x%x".formatted(target.rank(), address));
        }
        return found;
    }

    private TargetRange open(WindowPeer target, AmEndpoint.Found found) {
        RemoteMemory region = found.key().hasRemaining()
                ? progress.links().to(target.process()).open(found.key().array())
                : null;
        return new TargetRange(found.start(), found.end(), region == null ? 0 : region.mappedAddress(), region);
    }

    private AttachedRegions.Attachment remove(MemorySegment memory) {
        return progress.guard().call(() -> attachments.remove(memory));
    }

    private static long tag(int rank, long detaches) {
        return detaches << Integer.SIZE | (rank + 1L);
    }
}
