package io.oriel.rma;

import io.oriel.am.AmEndpoint;
import io.oriel.am.AmOpcode;
import io.oriel.am.RemoteAttachment;
import io.oriel.datatype.layout.Cursor;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.PeerTable;
import io.oriel.peer.RemoteKeyCache;
import io.oriel.peer.TargetRange;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.MessagingCore;
import io.oriel.progress.SpinLock;
import io.oriel.stats.WaitKind;
import io.oriel.transport.RemoteMemory;
import io.oriel.window.memory.AttachedRegions;
import io.oriel.window.memory.RetainedSegment;
import io.oriel.window.state.ReaderIndicator;
import io.oriel.window.state.WindowStateLayout;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/**
 * Attaches and detaches the memory of a dynamic window, and resolves addresses in the other ranks' attached regions.
 *
 * <p>A detach tells no other rank, so what an origin has cached about a region can be stale. An origin on the target's
 * node sets a flag in its {@link ReaderIndicator}, and then reads the target's count of detaches. A detach raises that
 * count, and then waits until the flags for the old count are clear.
 *
 * <p>A remote origin sends an operation that fits in one active message as such, whose address the target checks. For a longer one it
 * first asks for the region's key and pins the region. A detach waits for those pins too.
 */
public final class DynamicWindow {
    /** Stands for the count of detaches of a remote target, because only the ranks on its node can read that. */
    private static final long UNKNOWN = -1;

    private final PeerTable peers;
    private final AttachedRegions attachments;
    private final ReaderIndicator readers;
    private final long ownState;
    private final MessagingCore core;
    private final RmaProtocols protocols;

    /** Lets only one detach run at a time, so that origins can be using only one old count. */
    private final SpinLock detaching = new SpinLock();

    public DynamicWindow(
            PeerTable peers,
            RmaProtocols protocols,
            AttachedRegions attachments,
            long ownState,
            ReaderIndicator readers,
            MessagingCore core) {
        this.peers = peers;
        this.attachments = attachments;
        this.readers = readers;
        this.ownState = ownState;
        this.core = core;
        this.protocols = protocols;
    }

    public void attach(@Nullable MemorySegment memory) {
        whileLive(() -> add(memory));
    }

    public void detach(@Nullable MemorySegment memory) {
        whileLive(() -> revoke(memory));
        peers.stats().recordWait(WaitKind.OPERATION);
    }

    private void whileLive(Runnable change) {
        int call = peers.calls().enter();
        try {
            peers.checkLive();
            change.run();
        } finally {
            peers.calls().exit(call);
        }
    }

    private void add(@Nullable MemorySegment memory) {
        RetainedSegment retained = new RetainedSegment(memory, ErrorClass.RMA_ATTACH);
        try {
            core.progress().lock().run(() -> attachments.add(retained));
        } catch (OrielException overlap) {
            retained.close();
            throw overlap;
        }
        peers.stats().addExposedBytes(retained.segment().byteSize());
    }

    private void revoke(@Nullable MemorySegment memory) {
        if (memory == null || !memory.isNative()) {
            throw new OrielException(ErrorClass.BASE, "the memory is null or on the Java heap, so it is not attached");
        }
        core.idleStrategy().acquire(detaching);
        try {
            AttachedRegions.Attachment detached = core.progress().lock().call(() -> attachments.remove(memory));
            peers.stats().addExposedBytes(detached.start() - detached.end());
            readers.awaitReaders(
                    tag(peers.group().rank(), UnsafeMemory.getAndAddLong(ownState + WindowStateLayout.DETACHES, 1)),
                    ReaderIndicator.ALL_RANKS);
            for (long wait = 0; detached.isPinned(); ) {
                wait = core.idleStrategy().idleBriefly(wait);
            }
            detached.release();
        } finally {
            detaching.unlock();
        }
    }

    void perform(RmaDescriptor descriptor, WindowPeer target, long address) {
        if (target.stateAddress() == 0) {
            performRemote(descriptor, target, address);
            return;
        }
        long word = target.stateAddress() + WindowStateLayout.DETACHES;
        while (true) {
            long detaches = UnsafeMemory.getLongVolatile(word);
            long slot = readers.enter(tag(target.rank(), detaches));
            try {
                if (UnsafeMemory.getLongVolatile(word) == detaches) {
                    TargetRange first =
                            find(target, address + descriptor.targetType.low(descriptor.targetCount), detaches);
                    performFrom(first, descriptor, target, address, detaches);
                    return;
                }
            } finally {
                ReaderIndicator.exit(slot);
            }
        }
    }

    /**
     * Throws unless a target has attached all bytes from {@code start} up to {@code end}.
     *
     * @param regions the start and the end of the regions that earlier checks have found, to which this one adds
     */
    static void checkAttached(WindowPeer target, long start, long end, NavigableMap<Long, Long> regions) {
        for (long address = start; address < end; ) {
            Map.Entry<Long, Long> known = regions.floorEntry(address);
            if (known != null && address < known.getValue()) {
                address = known.getValue();
                continue;
            }
            TargetRange range = target.stateAddress() == 0
                    ? null
                    : target.keyCache()
                            .find(
                                    address,
                                    UnsafeMemory.getLongVolatile(target.stateAddress() + WindowStateLayout.DETACHES));
            range = range != null ? range : find(target, address, UNKNOWN);
            regions.put(range.start(), range.end());
            address = range.end();
        }
    }

    private void performRemote(RmaDescriptor descriptor, WindowPeer target, long address) {
        if (fitsOneActiveMessage(descriptor, target)) {
            protocols.perform(descriptor, target, TargetRange.AM_ONLY, address);
            return;
        }
        RemoteAttachment found =
                queryAttachment(target, address + descriptor.targetType.low(descriptor.targetCount), true);
        try {
            RemoteKeyCache cache = target.keyCache();
            TargetRange range = cache.find(found.start(), found.number());
            if (range == null) {
                range = open(target, found);
                cache.add(range, found.number());
            }
            performFrom(range, descriptor, target, address, UNKNOWN);
        } finally {
            target.channel().sendOneWay(AmOpcode.UNPIN_ATTACHMENT, found.number(), 0);
        }
    }

    /** Tells whether an operation is a single active message, which the target accepts or refuses as a whole. */
    private boolean fitsOneActiveMessage(RmaDescriptor descriptor, WindowPeer target) {
        long bytes = descriptor.targetType.bytes(descriptor.targetCount);
        return descriptor.targetType.isContiguous()
                && bytes
                        <= (protocols.emulatesAtOrigin()
                                ? AmEndpoint.MAX_SHORT_BYTES
                                : target.channel().maxUnsplitBytes())
                && (descriptor.outgoing == 0 || descriptor.outgoing == bytes);
    }

    /**
     * Starts an operation whose lowest byte is in the given range, and returns once the range need no longer be pinned.
     */
    private void performFrom(
            TargetRange first, RmaDescriptor descriptor, WindowPeer target, long address, long detaches) {
        if (address + descriptor.targetType.high(descriptor.targetCount) <= first.end()) {
            protocols.perform(descriptor, target, first, address);
            target.channel().rmaOps().await();
            return;
        }
        checkEachBlock(first, descriptor, target, address, detaches);
        protocols.perform(descriptor, target, TargetRange.AM_ONLY, address);
        // A later accumulate may reach one of these regions by address, and must not overtake this operation.
        target.channel().complete();
    }

    /**
     * Throws if any block of an operation that spans several regions is not attached. Nothing has been written by then.
     */
    private static void checkEachBlock(
            TargetRange first, RmaDescriptor descriptor, WindowPeer target, long address, long detaches) {
        Cursor blocks = descriptor.targetCursor.over(descriptor.targetType, descriptor.targetCount, address);
        TargetRange range = first;
        for (long left = descriptor.targetType.bytes(descriptor.targetCount); left > 0; ) {
            if (blocks.offset() < range.start() || blocks.offset() >= range.end()) {
                range = find(target, blocks.offset(), detaches);
            }
            long bytes = Math.min(blocks.length(), range.end() - blocks.offset());
            blocks.advance(bytes);
            left -= bytes;
        }
    }

    private static TargetRange find(WindowPeer target, long address, long detaches) {
        if (detaches == UNKNOWN) {
            RemoteAttachment found = queryAttachment(target, address, false);
            return new TargetRange(found.start(), found.end(), 0, null);
        }
        RemoteKeyCache cache = target.keyCache();
        TargetRange range = cache.find(address, detaches);
        if (range == null) {
            range = open(target, queryAttachment(target, address, false));
            cache.add(range, detaches);
        }
        return range;
    }

    private static RemoteAttachment queryAttachment(WindowPeer target, long address, boolean pin) {
        RemoteAttachment found = RemoteAttachment.find(target.channel(), address, pin);
        if (found == null) {
            throw new OrielException(
                    ErrorClass.RMA_RANGE, "rank %d has no memory attached at 0x%x".formatted(target.rank(), address));
        }
        return found;
    }

    private static TargetRange open(WindowPeer target, RemoteAttachment found) {
        RemoteMemory remoteMemory = found.key().hasRemaining()
                ? target.channel()
                        .core()
                        .endpoints()
                        .get(target.worldRank())
                        .unpackKey(found.key().array())
                : null;
        return new TargetRange(
                found.start(), found.end(), remoteMemory == null ? 0 : remoteMemory.mappedAddress(), remoteMemory);
    }

    private static long tag(int rank, long detaches) {
        return detaches << Integer.SIZE | (rank + 1L);
    }
}
