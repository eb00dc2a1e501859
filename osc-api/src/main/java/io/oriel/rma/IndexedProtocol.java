package io.oriel.rma;

import io.oriel.accumulate.IndexedAccumulator;
import io.oriel.am.AmEndpoint;
import io.oriel.am.AmOpcode;
import io.oriel.datatype.layout.Copy;
import io.oriel.error.OrielException;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.DataPath;
import io.oriel.stats.RmaOp;
import io.oriel.stats.WaitKind;
import io.oriel.stats.WindowStats;

/**
 * Moves the blocks of a checked indexed call, one target at a time. Short contiguous blocks take one loop if their target is mapped,
 * and otherwise share active messages with a list of offsets. Any other block is an operation of its own for the {@link RmaDispatcher}.
 */
record IndexedProtocol(RmaDispatcher dispatcher) {
    /** A scatter has at most this many writes in flight to one target, which bounds the search for overlaps among them. */
    private static final int MAX_WRITES = 64;

    /** Starts the operations on all targets. The remote ones go first, so that their messages are under way during the rest. */
    void perform(IndexedDescriptor indexed) {
        IndexList list = indexed.list;
        PeerTable peers = dispatcher.peers();
        try {
            for (int pass = 0; pass < 2; pass++) {
                for (int group = 0; group < list.groups(); group++) {
                    WindowPeer target = peers.getEvenIfFreed(list.rank(group));
                    if (target.hasChannel() == (pass == 0)) {
                        perform(indexed, target, list.first(group), list.end(group));
                    }
                }
            }
        } catch (OrielException e) {
            // Earlier blocks may still be using the buffers, which the application may free once the call has thrown.
            peers.completeLocally();
            throw e;
        }
        if (!list.isAllMapped) {
            awaitCallScopedBuffers(indexed);
        }
        peers.stats().recordWait(WaitKind.OPERATION);
    }

    /** Tells whether a call is a gather or a scatter of contiguous blocks. */
    static boolean isPlainCopy(RmaDescriptor call) {
        return (call.kind == RmaOp.PUT || call.kind == RmaOp.GET) && call.targetType.isContiguous();
    }

    static void copyMapped(IndexedDescriptor indexed, int first, int end) {
        IndexList list = indexed.list;
        if (indexed.call.kind == RmaOp.PUT) {
            indexed.call.origin.packBlocks(list.positions, 0, list.offsets, first, end, indexed.blockBytes());
        } else {
            indexed.call.result.unpackBlocks(list.positions, 0, list.offsets, first, end, indexed.blockBytes());
        }
    }

    private void perform(IndexedDescriptor indexed, WindowPeer target, int first, int end) {
        RmaDescriptor call = indexed.call;
        boolean isMapped = target.mappedAddress() != 0;
        boolean isShort = call.targetType.isContiguous()
                && call.bytes() < AmEndpoint.MAX_SHORT_BYTES
                && !target.isDynamic()
                && !target.protocols().needsNetworkAtomics(call.element);
        if (isMapped && isPlainCopy(call)) {
            copyMapped(indexed, first, end);
        } else if (isMapped && isShort) {
            updateMapped(indexed, target, first, end);
        } else if (isShort && (isPlainCopy(call) || target.protocols().updatesByMessage())) {
            appendMessages(indexed, target, first, end);
        } else {
            startEachBlock(indexed, target, first, end);
            return;
        }
        WindowStats stats = dispatcher.peers().stats();
        if (stats.isEnabled()) {
            boolean isNative = isMapped
                    && dispatcher
                            .protocols()
                            .accumulator
                            .usesAtomics(call.element, indexed.list.offsets[first], (end - first) * call.bytes());
            stats.countBlocks(
                    call.statsKind(),
                    isMapped ? DataPath.MAPPED : DataPath.MESSAGE,
                    target.rank(),
                    end - first,
                    call.bytes(),
                    isNative);
        }
    }

    /** An application's buffer must not throw while the target's lock is held, so the data goes through bounce buffers. */
    private void updateMapped(IndexedDescriptor indexed, WindowPeer target, int first, int end) {
        RmaDescriptor call = indexed.call;
        IndexedAccumulator accumulator = dispatcher.protocols().accumulator.indexed();
        long[] addresses = indexed.list.offsets;
        long bytes = call.bytes();
        // The operands of a compare-and-swap take the first two bounce buffers.
        long operands = call.bounceBuffer(0);
        long fetched = call.incoming == 0 ? 0 : call.bounceBuffer(2);
        int most = (int) (RmaDescriptor.BOUNCE_BYTES / bytes);
        for (int from = first, to; from < end; from = to) {
            to = from + Math.min(most, end - from);
            if (call.outgoing > 0) {
                indexed.pack(from, to, operands);
            }
            if (call.kind == RmaOp.COMPARE_AND_SWAP) {
                accumulator.compareAndSwap(
                        target.rank(),
                        target.stateAddress(),
                        call.element,
                        operands,
                        operands + (to - from) * bytes,
                        0,
                        addresses,
                        from,
                        to,
                        fetched);
            } else {
                accumulator.combine(
                        target.rank(),
                        target.stateAddress(),
                        call.element,
                        call.op,
                        operands,
                        0,
                        addresses,
                        from,
                        to,
                        bytes,
                        fetched);
            }
            if (fetched != 0) {
                call.result.unpackBlocks(indexed.list.positions, fetched, null, from, to, bytes);
            }
        }
    }

    private static void appendMessages(IndexedDescriptor indexed, WindowPeer target, int first, int end) {
        RmaDescriptor call = indexed.call;
        AmOpcode opcode = switch (call.statsKind()) {
            case PUT -> AmOpcode.INDEXED_PUT;
            case GET -> AmOpcode.INDEXED_GET;
            case ACCUMULATE -> AmOpcode.INDEXED_ACCUMULATE;
            case GET_ACCUMULATE -> call.outgoing == 0 ? AmOpcode.INDEXED_ATOMIC_GET : AmOpcode.INDEXED_GET_ACCUMULATE;
            case COMPARE_AND_SWAP -> AmOpcode.INDEXED_COMPARE_AND_SWAP;
        };
        // An active message could overtake the network atomics that are in flight.
        target.channel().rmaOps().awaitAtomics();
        for (int block = first; block < end; ) {
            block += target.channel()
                    .appendIndexed(opcode, indexed, block, end, target.range().end(), target.errors());
        }
    }

    private void startEachBlock(IndexedDescriptor indexed, WindowPeer target, int first, int end) {
        RmaDescriptor call = indexed.call;
        long[] offsets = indexed.list.offsets;
        boolean mayWrite = call.kind == RmaOp.PUT
                && target.hasChannel()
                && call.bytes() >= target.protocols().rmaThreshold();
        for (int block = first, oldest = first; block < end; block++) {
            // Writes are not ordered, but of two blocks that overlap, the later one has to win.
            if (mayWrite
                    && (block - oldest == MAX_WRITES || overlapsAny(offsets, oldest, block, indexed.blockExtent()))) {
                target.channel().complete();
                oldest = block;
            }
            if (call.kind == RmaOp.COMPARE_AND_SWAP) {
                long position = indexed.position(block);
                call.replacement = Copy.load(call.origin.base(), call.origin.start() + position, (int) call.bytes());
                call.expected =
                        Copy.load(indexed.compare.base(), indexed.compare.start() + position, (int) call.bytes());
            }
            dispatcher.perform(indexed.describeBlock(block), target, offsets[block] - target.mappedAddress(), null);
        }
    }

    private static boolean overlapsAny(long[] offsets, int oldest, int block, long extent) {
        for (int earlier = oldest; earlier < block; earlier++) {
            if (Math.abs(offsets[earlier] - offsets[block]) < extent) {
                return true;
            }
        }
        return false;
    }

    private void awaitCallScopedBuffers(IndexedDescriptor indexed) {
        if (indexed.call.incoming > 0 && indexed.call.result.isCallScoped()) {
            // The round trips to all targets then overlap.
            dispatcher.peers().sendBatches(false);
        }
        for (int group = 0; group < indexed.list.groups(); group++) {
            WindowPeer target = dispatcher.peers().getEvenIfFreed(indexed.list.rank(group));
            if (target.hasChannel()) {
                dispatcher.protocols().awaitCallScopedBuffers(indexed.call, target);
            }
        }
    }
}
