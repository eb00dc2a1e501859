package io.oriel.transfer;

import io.oriel.accumulate.Accumulator;
import io.oriel.count.Kind;
import io.oriel.count.Route;
import io.oriel.count.WindowCounters;
import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.epoch.Epochs;
import io.oriel.memory.Buffers;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernel;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * The shortcut for the commonest operations: one contiguous type on both sides, on a mapped target, within its range.
 * Each method recognises that case with one branch or two, and otherwise does nothing and returns false; it is then for
 * the general way to carry the operation out, or to say what is wrong with it.
 *
 * <p>Every branch costs the compiled code a hundred bytes, and only small methods are inlined into a program's loops.
 */
public final class Express {
    private final @Nullable Target[] targets;
    private final Epochs epochs;
    private final Accumulator accumulator;
    private final WindowCounters counters;

    public Express(Targets targets, Epochs epochs, Accumulator accumulator) {
        this.targets = targets.table();
        this.epochs = epochs;
        this.accumulator = accumulator;
        counters = targets.counters();
    }

    public boolean put(@Nullable Object origin, long count, TypeMap type, int rank, long displacement) {
        Target target = Targets.peek(targets, rank);
        long bytes = type.runBytes(count);
        if (target == null || !target.maps(displacement, bytes)) {
            return false;
        }
        long from = Buffers.address(origin, 0, bytes, false);
        epochs.admit(target);
        try {
            Copy.bytes(from == Buffers.MANAGED ? origin : null, from, null, target.address(displacement), bytes);
            counters.count(Kind.PUT, Route.MAPPED, rank, bytes);
            return true;
        } finally {
            Reference.reachabilityFence(origin);
        }
    }

    public boolean get(@Nullable Object result, long count, TypeMap type, int rank, long displacement) {
        Target target = Targets.peek(targets, rank);
        long bytes = type.runBytes(count);
        if (target == null || !target.maps(displacement, bytes)) {
            return false;
        }
        long to = Buffers.address(result, 0, bytes, true);
        epochs.admit(target);
        try {
            Copy.bytes(null, target.address(displacement), to == Buffers.MANAGED ? result : null, to, bytes);
            counters.count(Kind.GET, Route.MAPPED, rank, bytes);
            return true;
        } finally {
            Reference.reachabilityFence(result);
        }
    }

    /** Accumulates one element. */
    public boolean accumulate(@Nullable Object origin, TypeMap type, int rank, long displacement, Op op) {
        Target target = Targets.peek(targets, rank);
        Basic scalar = type.scalar();
        if (target == null || scalar == null || op == Op.NO_OP || !target.mapsAtomically(displacement, scalar.span())) {
            return false;
        }
        Kernels.check(scalar, op);
        long operand = Scalars.read(origin, scalar.span());
        epochs.admit(target);
        long address = target.address(displacement);
        accumulator.fetchAndOp(rank, target.control(), scalar, op, address, operand);
        countMapped(counters, accumulator, Kind.ACCUMULATE, scalar, rank, address, scalar.span());
        return true;
    }

    /** Accumulates a run of scalars from native memory. Its epoch may have been opened even if it returns false. */
    public boolean accumulateRun(
            @Nullable Object origin, long count, TypeMap type, int rank, long displacement, Op op) {
        Target target = Targets.peek(targets, rank);
        Basic scalar = type.scalar();
        long bytes = type.runBytes(count);
        if (target == null || scalar == null || op == Op.NO_OP || !target.mapsAtomically(displacement, bytes)) {
            return false;
        }
        Kernel kernel = Kernels.of(scalar, op);
        long from = Buffers.address(origin, 0, bytes, false);
        epochs.admit(target);
        try {
            long address = target.address(displacement);
            if (from == Buffers.MANAGED
                    || !accumulator.tryRun(rank, target.control(), scalar, kernel, from, address, bytes)) {
                return false;
            }
            countMapped(counters, accumulator, Kind.ACCUMULATE, scalar, rank, address, bytes);
            return true;
        } finally {
            Reference.reachabilityFence(origin);
        }
    }

    public boolean fetchAndOp(
            @Nullable Object origin, @Nullable Object result, TypeMap type, int rank, long displacement, Op op) {
        Target target = Targets.peek(targets, rank);
        Basic scalar = type.scalar();
        if (target == null || scalar == null || !target.mapsAtomically(displacement, scalar.span())) {
            return false;
        }
        Kernels.check(scalar, op);
        int width = scalar.span();
        long operand = op == Op.NO_OP ? 0 : Scalars.read(origin, width);
        long to = Buffers.address(result, 0, width, true);
        epochs.admit(target);
        long address = target.address(displacement);
        Scalars.write(result, to, width, accumulator.fetchAndOp(rank, target.control(), scalar, op, address, operand));
        countMapped(counters, accumulator, Kind.GET_ACCUMULATE, scalar, rank, address, width);
        return true;
    }

    public boolean compareAndSwap(
            @Nullable Object origin,
            @Nullable Object compare,
            @Nullable Object result,
            TypeMap type,
            int rank,
            long displacement) {
        Target target = Targets.peek(targets, rank);
        Basic scalar = type.scalar();
        if (target == null
                || scalar == null
                || !scalar.isWord()
                || !target.mapsAtomically(displacement, scalar.span())) {
            return false;
        }
        int width = scalar.span();
        long value = Scalars.read(origin, width);
        long expected = Scalars.read(compare, width);
        long to = Buffers.address(result, 0, width, true);
        epochs.admit(target);
        long address = target.address(displacement);
        Scalars.write(
                result,
                to,
                width,
                accumulator.compareAndSwap(rank, target.control(), scalar, address, expected, value));
        countMapped(counters, accumulator, Kind.COMPARE_AND_SWAP, scalar, rank, address, width);
        return true;
    }

    static void countMapped(
            WindowCounters counters,
            Accumulator accumulator,
            Kind kind,
            Basic type,
            int rank,
            long address,
            long bytes) {
        if (counters.isOn()) {
            counters.countAtomic(kind, Route.MAPPED, rank, bytes, accumulator.usesAtomics(type, address, bytes));
        }
    }
}
