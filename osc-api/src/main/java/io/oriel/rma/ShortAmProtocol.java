package io.oriel.rma;

import io.oriel.am.AmOpcode;
import io.oriel.am.RmaRequest;
import io.oriel.am.TargetChannel;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.Buffers;
import io.oriel.ops.Op;
import io.oriel.peer.ConfinedGetHint;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.DataPath;
import io.oriel.stats.RmaOp;
import io.oriel.stats.WaitKind;
import io.oriel.stats.WindowStats;
import org.jspecify.annotations.Nullable;

/**
 * The fast path for a short, checked operation on memory that is not mapped. It appends one active message with a fixed
 * body to the target's {@link TargetChannel}. Offsets are in bytes, and each buffer comes with the address that
 * {@link Buffers#address} returned for it. The methods without a result buffer wait for the scalar that they fetch.
 */
record ShortAmProtocol(WindowStats stats, ConfinedGetHint confinedGetHint) {
    void put(WindowPeer target, long offset, @Nullable Object base, long from, int bytes) {
        target.channel().appendShortPut(offset, base, from, bytes);
        stats.count(RmaOp.PUT, DataPath.MESSAGE, target.rank(), bytes);
        stats.recordWait(WaitKind.OPERATION);
    }

    void put(WindowPeer target, long offset, PredefinedType type, long bits) {
        target.channel().appendScalarPut(offset, type.trueExtent(), bits);
        stats.count(RmaOp.PUT, DataPath.MESSAGE, target.rank(), type.trueExtent());
        stats.recordWait(WaitKind.OPERATION);
    }

    void get(
            WindowPeer target,
            long offset,
            @Nullable Object result,
            long to,
            long position,
            int bytes,
            @Nullable RmaRequest request) {
        fetch(
                target,
                AmOpcode.SHORT_GET,
                PredefinedType.BYTE,
                Op.NO_OP,
                offset,
                bytes,
                0,
                result,
                to,
                position,
                bytes,
                request);
        stats.count(RmaOp.GET, DataPath.MESSAGE, target.rank(), bytes);
    }

    long get(WindowPeer target, long offset, PredefinedType type) {
        long bits = call(target, AmOpcode.SHORT_GET, type, Op.NO_OP, offset, type.trueExtent(), 0);
        stats.count(RmaOp.GET, DataPath.MESSAGE, target.rank(), type.trueExtent());
        return bits;
    }

    void accumulate(WindowPeer target, long offset, PredefinedType type, Op op, long operand) {
        TargetChannel channel = target.channel();
        // An active message could overtake the network atomics that are in flight.
        channel.rmaOps().awaitAtomics();
        channel.append(AmOpcode.ATOMIC, type, op, offset, operand);
        stats.recordWait(WaitKind.OPERATION);
        count(RmaOp.ACCUMULATE, target, type);
    }

    void fetchAndOp(
            WindowPeer target,
            long offset,
            PredefinedType type,
            Op op,
            long operand,
            @Nullable Object result,
            long to) {
        fetch(target, AmOpcode.FETCH_ATOMIC, type, op, offset, operand, 0, result, to, 0, type.trueExtent(), null);
        count(RmaOp.GET_ACCUMULATE, target, type);
    }

    long fetchAndOp(WindowPeer target, long offset, PredefinedType type, Op op, long operand) {
        long old = call(target, AmOpcode.FETCH_ATOMIC, type, op, offset, operand, 0);
        count(RmaOp.GET_ACCUMULATE, target, type);
        return old;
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
                0,
                type.trueExtent(),
                null);
        count(RmaOp.COMPARE_AND_SWAP, target, type);
    }

    long compareAndSwap(WindowPeer target, long offset, PredefinedType type, long expected, long value) {
        long old = call(target, AmOpcode.COMPARE_AND_SWAP, type, Op.NO_OP, offset, expected, value);
        count(RmaOp.COMPARE_AND_SWAP, target, type);
        return old;
    }

    private void count(RmaOp kind, WindowPeer target, PredefinedType type) {
        stats.countAtomic(kind, DataPath.MESSAGE, target.rank(), type.trueExtent(), false);
    }

    private long call(
            WindowPeer target, AmOpcode opcode, PredefinedType type, Op op, long offset, long first, long second) {
        long start = stats.waitStart();
        try {
            return target.channel().call(opcode, type, op, offset, first, second);
        } finally {
            stats.recordWaitSince(WaitKind.OPERATION, start);
        }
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
            long position,
            int bytes,
            @Nullable RmaRequest request) {
        TargetChannel channel = target.channel();
        channel.appendFetch(
                opcode, type, op, offset, first, second, result, to, position, bytes, target.errors(request));
        // Nothing can keep a confined arena open, so the call waits until the result has arrived.
        long start = 0;
        if (to != Buffers.UNPINNED && result != null && Buffers.isConfined(result)) {
            start = stats.waitStart();
            channel.completeLocally();
            confinedGetHint.onBlockingFetch();
        }
        stats.recordWaitSince(WaitKind.OPERATION, start);
    }
}
