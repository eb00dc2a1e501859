package io.oriel.rma;

import io.oriel.accumulate.AtomicityMode;
import io.oriel.am.AmEndpoint;
import io.oriel.am.AmOpcode;
import io.oriel.am.RmaRequest;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.Buffers;
import io.oriel.ops.Op;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.DataPath;
import io.oriel.stats.RmaOp;
import io.oriel.stats.WaitKind;
import io.oriel.stats.WindowStats;
import org.jspecify.annotations.Nullable;

/**
 * The fast path for a short, checked operation on memory that is not mapped. It appends one active message with a fixed
 * body to the target's {@link AmEndpoint}. Offsets are in bytes, and each buffer comes with the address that
 * {@link Buffers#address} returned for it.
 */
final class ShortAmProtocol {
    private final long window;

    private final WindowStats stats;

    /** Whether the window's mode lets a target apply updates of every type. */
    private final boolean targetApplies;

    ShortAmProtocol(WindowStats stats, AtomicityMode mode) {
        window = stats.id();
        this.stats = stats;
        targetApplies = !mode.emulatesAtOrigin() && mode.integerAtomics() != AtomicityMode.IntegerAtomics.NIC;
    }

    /**
     * Tells whether an update of one element may go this way. One that fetches is left to the network's atomics, if
     * those are in use.
     */
    boolean supportsAtomic(WindowPeer target, boolean fetches) {
        return targetApplies && target.needsActiveMessages() && !(fetches && target.hasAtomics());
    }

    void put(WindowPeer target, long offset, @Nullable Object base, long from, int bytes) {
        target.endpoint().appendShortPut(window, offset, base, from, bytes);
        stats.count(RmaOp.PUT, DataPath.MESSAGE, target.rank(), bytes);
        stats.recordWait(WaitKind.OPERATION);
    }

    void get(
            WindowPeer target, long offset, @Nullable Object result, long to, int bytes, @Nullable RmaRequest request) {
        fetch(target, AmOpcode.SHORT_GET, PredefinedType.BYTE, Op.NO_OP, offset, bytes, 0, result, to, bytes, request);
        stats.count(RmaOp.GET, DataPath.MESSAGE, target.rank(), bytes);
    }

    void accumulate(WindowPeer target, long offset, PredefinedType type, Op op, long operand) {
        AmEndpoint endpoint = target.endpoint();
        // An active message could overtake the network atomics that are in flight.
        endpoint.rmaOps().awaitAtomics();
        endpoint.append(AmOpcode.ATOMIC, window, type, op, offset, operand);
        stats.recordWait(WaitKind.OPERATION);
        stats.countAtomic(RmaOp.ACCUMULATE, DataPath.MESSAGE, target.rank(), type.trueExtent(), false);
    }

    void fetchAndOp(
            WindowPeer target,
            long offset,
            PredefinedType type,
            Op op,
            long operand,
            @Nullable Object result,
            long to) {
        fetch(target, AmOpcode.FETCH_ATOMIC, type, op, offset, operand, 0, result, to, type.trueExtent(), null);
        stats.countAtomic(RmaOp.GET_ACCUMULATE, DataPath.MESSAGE, target.rank(), type.trueExtent(), false);
    }

    void compareAndSwap(
            WindowPeer target,
            long offset,
            PredefinedType type,
            long expected,
            long value,
            @Nullable Object result,
            long to) {
        fetch(
                target,
                AmOpcode.COMPARE_AND_SWAP,
                type,
                Op.NO_OP,
                offset,
                expected,
                value,
                result,
                to,
                type.trueExtent(),
                null);
        stats.countAtomic(RmaOp.COMPARE_AND_SWAP, DataPath.MESSAGE, target.rank(), type.trueExtent(), false);
    }

    private void fetch(
            WindowPeer target,
            AmOpcode opcode,
            PredefinedType type,
            Op op,
            long offset,
            long first,
            long second,
            @Nullable Object result,
            long to,
            int bytes,
            @Nullable RmaRequest request) {
        AmEndpoint endpoint = target.endpoint();
        endpoint.appendFetch(
                opcode, window, type, op, offset, first, second, result, to, bytes, target.errors(request));
        // Nothing can keep a confined arena open, so the call waits until the result has arrived.
        long start = 0;
        if (to != Buffers.UNPINNED && result != null && Buffers.isConfined(result)) {
            start = stats.waitStart();
            endpoint.completeLocally();
        }
        stats.recordWaitSince(WaitKind.OPERATION, start);
    }
}
