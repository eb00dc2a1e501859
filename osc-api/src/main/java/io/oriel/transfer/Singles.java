package io.oriel.transfer;

import io.oriel.Team;
import io.oriel.accumulate.Accumulator;
import io.oriel.channel.RmaRequest;
import io.oriel.count.Kind;
import io.oriel.count.Route;
import io.oriel.count.Wait;
import io.oriel.count.WindowCounters;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.epoch.Epochs;
import io.oriel.memory.Buffers;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.ActiveCalls;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import org.jspecify.annotations.Nullable;

/**
 * Atomic operations on one scalar, which comes as its bits or in a buffer. A mapped target is updated at once; another
 * gets an order, or else the {@link Router} decides. From no process, bits are 0 and buffers are not looked at. Nothing
 * changes, the epoch included, before all checks have passed.
 */
public final class Singles {
    private final Targets targets;
    private final ActiveCalls calls;
    private final Epochs epochs;
    private final Router router;
    private final Orders orders;
    private final Accumulator accumulator;
    private final WindowCounters counters;

    public Singles(Targets targets, Epochs epochs, Router router, Orders orders, Accumulator accumulator) {
        this.targets = targets;
        calls = targets.calls();
        this.epochs = epochs;
        this.router = router;
        this.orders = orders;
        this.accumulator = accumulator;
        counters = targets.counters();
    }

    void accumulateFrom(
            @Nullable Object origin, Basic type, Op op, int rank, long displacement, @Nullable RmaRequest request) {
        accumulate(
                rank == Team.PROC_NULL ? 0 : Scalars.read(origin, type.span()), type, op, rank, displacement, request);
    }

    public void accumulate(long operand, Basic type, Op op, int rank, long displacement, @Nullable RmaRequest request) {
        Kernels.check(type, op);
        Checks.updates(op);
        Target target = targets.getUnlessNone(rank);
        if (target == null) {
            return;
        }
        int call = calls.enter();
        try {
            long offset = epochs.admit(target, displacement, type.span());
            if (!target.hasChannel()) {
                updateMapped(Kind.ACCUMULATE, target, offset, type, op, operand);
            } else if (orders.mayUpdate(target, false)) {
                orders.accumulate(target, offset, type, op, operand);
            } else {
                router.perform(update(type, op, operand), target, offset, request);
            }
        } finally {
            calls.exit(call);
        }
    }

    /** Leaves the old value in a buffer. */
    void fetchAndOp(@Nullable Object origin, @Nullable Object result, Basic type, Op op, int rank, long displacement) {
        Kernels.check(type, op);
        Target target = targets.getUnlessNone(rank);
        if (target == null) {
            return;
        }
        int width = type.span();
        long operand = op == Op.NO_OP ? 0 : Scalars.read(origin, width);
        long to = Buffers.address(result, 0, width, true);
        int call = calls.enter();
        try {
            long offset = epochs.admit(target, displacement, width);
            if (!target.hasChannel()) {
                Scalars.write(result, to, width, updateMapped(Kind.GET_ACCUMULATE, target, offset, type, op, operand));
            } else if (orders.mayUpdate(target, true)) {
                orders.fetchAndOp(target, offset, type, op, operand, result, to);
            } else {
                router.perform(update(type, op, operand).into(result, to), target, offset, null);
            }
        } finally {
            calls.exit(call);
        }
    }

    /** Waits for the old bits. */
    public long fetchAndOp(long operand, Basic type, Op op, int rank, long displacement) {
        Kernels.check(type, op);
        Target target = targets.getUnlessNone(rank);
        if (target == null) {
            return 0;
        }
        int call = calls.enter();
        try {
            long offset = epochs.admit(target, displacement, type.span());
            return target.hasChannel()
                    ? router.fetch(update(type, op, operand), target, offset)
                    : updateMapped(Kind.GET_ACCUMULATE, target, offset, type, op, operand);
        } finally {
            calls.exit(call);
        }
    }

    /** Leaves the old value in a buffer. */
    public void compareAndSwap(
            @Nullable Object origin,
            @Nullable Object compare,
            @Nullable Object result,
            Datatype datatype,
            int rank,
            long displacement) {
        Basic type = Checks.comparable(TypeMap.of(datatype));
        Target target = targets.getUnlessNone(rank);
        if (target == null) {
            return;
        }
        int width = type.span();
        long value = Scalars.read(origin, width);
        long expected = Scalars.read(compare, width);
        long to = Buffers.address(result, 0, width, true);
        int call = calls.enter();
        try {
            long offset = epochs.admit(target, displacement, width);
            if (!target.hasChannel()) {
                Scalars.write(result, to, width, swapMapped(target, offset, type, expected, value));
            } else if (orders.mayUpdate(target, true)) {
                orders.compareAndSwap(target, offset, type, expected, value, result, to);
            } else {
                router.perform(swap(type, expected, value).into(result, to), target, offset, null);
            }
        } finally {
            calls.exit(call);
        }
    }

    /** Waits for the old bits. */
    public long compareAndSwap(long expected, long value, Basic type, int rank, long displacement) {
        Target target = targets.getUnlessNone(rank);
        if (target == null) {
            return 0;
        }
        int call = calls.enter();
        try {
            long offset = epochs.admit(target, displacement, type.span());
            return target.hasChannel()
                    ? router.fetch(swap(type, expected, value), target, offset)
                    : swapMapped(target, offset, type, expected, value);
        } finally {
            calls.exit(call);
        }
    }

    private long updateMapped(Kind kind, Target target, long offset, Basic type, Op op, long operand) {
        long address = target.mapped() + offset;
        long old = accumulator.fetchAndOp(target.rank(), target.control(), type, op, address, operand);
        countMapped(kind, target, type, address, type.span());
        return old;
    }

    private long swapMapped(Target target, long offset, Basic type, long expected, long value) {
        long address = target.mapped() + offset;
        long old = accumulator.compareAndSwap(target.rank(), target.control(), type, address, expected, value);
        countMapped(Kind.COMPARE_AND_SWAP, target, type, address, type.span());
        return old;
    }

    void countMapped(Kind kind, Target target, Basic type, long address, long bytes) {
        if (counters.isOn()) {
            boolean isNative = accumulator.usesAtomics(type, address, bytes);
            counters.countAtomic(kind, Route.MAPPED, target.rank(), bytes, isNative);
            counters.countWait(Wait.OPERATION);
        }
    }

    private Transfer update(Basic type, Op op, long operand) {
        Transfer transfer = router.begin(Kind.ACCUMULATE, TypeMap.of(type), 1);
        transfer.element = type;
        transfer.op = op;
        if (op != Op.NO_OP) {
            transfer.setOperand(operand);
        }
        return transfer;
    }

    private Transfer swap(Basic type, long expected, long value) {
        Transfer transfer = router.begin(Kind.COMPARE_AND_SWAP, TypeMap.of(type), 1);
        transfer.element = type;
        transfer.outgoing = type.span();
        transfer.expected = expected;
        transfer.replacement = value;
        return transfer;
    }
}
