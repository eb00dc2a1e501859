package io.oriel.transfer;

import io.oriel.accumulate.Policy;
import io.oriel.channel.Channel;
import io.oriel.channel.Order;
import io.oriel.count.Kind;
import io.oriel.count.Route;
import io.oriel.count.WindowCounters;
import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.epoch.Epochs;
import io.oriel.memory.Buffers;
import io.oriel.operand.Operand;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * The shortcut for short operations on a target that is not mapped: one contiguous type on both sides, within range, as
 * one order with no layout. Like {@link Express}, each method does nothing and returns false in any other case.
 */
public final class Briefs {
    private final Targets targets;
    private final Epochs epochs;
    private final WindowCounters counters;

    /** Whether the window lets a target apply updates of any type. */
    private final boolean targetsUpdate;

    public Briefs(Targets targets, Epochs epochs, Policy policy) {
        this.targets = targets;
        this.epochs = epochs;
        counters = targets.counters();
        targetsUpdate = !policy.atOrigin() && policy.words() != Policy.Words.NIC;
    }

    public boolean put(@Nullable Object origin, long count, TypeMap type, int rank, long displacement) {
        Target target = targets.peek(rank);
        long bytes = type.runBytes(count);
        if (target == null || !target.serves(displacement, bytes)) {
            return false;
        }
        long from = Buffers.address(origin, 0, bytes, false);
        epochs.admit(target);
        try {
            Object base = from == Buffers.MANAGED ? origin : null;
            target.channel().putRun(targets.window(), displacement * target.unit(), base, from, (int) bytes);
        } finally {
            Reference.reachabilityFence(origin);
        }
        counters.count(Kind.PUT, Route.MESSAGE, rank, bytes);
        return true;
    }

    public boolean get(@Nullable Object result, long count, TypeMap type, int rank, long displacement) {
        Target target = targets.peek(rank);
        long bytes = type.runBytes(count);
        if (target == null || !target.serves(displacement, bytes)) {
            return false;
        }
        fetch(target, Order.GET_RUN, Basic.BYTE, Op.NO_OP, displacement, bytes, 0, result, (int) bytes);
        counters.count(Kind.GET, Route.MESSAGE, rank, bytes);
        return true;
    }

    /** Accumulates one element. */
    public boolean accumulate(@Nullable Object origin, TypeMap type, int rank, long displacement, Op op) {
        Target target = targets.peek(rank);
        Basic scalar = type.scalar();
        if (target == null || scalar == null || op == Op.NO_OP || !updates(target, scalar, displacement)) {
            return false;
        }
        Kernels.check(scalar, op);
        long operand = Scalars.read(origin, scalar.span());
        epochs.admit(target);
        Channel channel = target.channel();
        // A message could overtake them.
        channel.directs().awaitAtomics();
        channel.add(Order.UPDATE, targets.window(), scalar, op, displacement * target.unit(), operand);
        counters.countAtomic(Kind.ACCUMULATE, Route.MESSAGE, rank, scalar.span(), false);
        return true;
    }

    public boolean fetchAndOp(
            @Nullable Object origin, @Nullable Object result, TypeMap type, int rank, long displacement, Op op) {
        Target target = targets.peek(rank);
        Basic scalar = type.scalar();
        if (target == null || scalar == null || target.hasAtomics() || !updates(target, scalar, displacement)) {
            return false;
        }
        Kernels.check(scalar, op);
        long operand = op == Op.NO_OP ? 0 : Scalars.read(origin, scalar.span());
        fetch(target, Order.FETCH_AND_UPDATE, scalar, op, displacement, operand, 0, result, scalar.span());
        counters.countAtomic(Kind.GET_ACCUMULATE, Route.MESSAGE, rank, scalar.span(), false);
        return true;
    }

    public boolean compareAndSwap(
            @Nullable Object origin,
            @Nullable Object compare,
            @Nullable Object result,
            TypeMap type,
            int rank,
            long displacement) {
        Target target = targets.peek(rank);
        Basic scalar = type.scalar();
        if (target == null
                || scalar == null
                || !scalar.isWord()
                || target.hasAtomics()
                || !updates(target, scalar, displacement)) {
            return false;
        }
        int width = scalar.span();
        long value = Scalars.read(origin, width);
        long expected = Scalars.read(compare, width);
        fetch(target, Order.COMPARE_AND_SWAP, scalar, Op.NO_OP, displacement, expected, value, result, width);
        counters.countAtomic(Kind.COMPARE_AND_SWAP, Route.MESSAGE, rank, width, false);
        return true;
    }

    private boolean updates(Target target, Basic scalar, long displacement) {
        return targetsUpdate && target.serves(displacement, scalar.span());
    }

    private void fetch(
            Target target,
            Order order,
            Basic type,
            Op op,
            long displacement,
            long first,
            long second,
            @Nullable Object result,
            int bytes) {
        long to = Buffers.address(result, 0, bytes, true);
        epochs.admit(target);
        Channel channel = target.channel();
        long offset = displacement * target.unit();
        channel.fetch(order, targets.window(), type, op, offset, first, second, result, to, bytes, targets.faults());
        // Nothing can keep a confined arena open, so the call outlasts the use of its memory.
        if (Operand.isBorrowed(result, to)) {
            channel.completeLocally();
        }
    }
}
