package io.oriel.rma;

import io.oriel.Team;
import io.oriel.accumulate.LocalAccumulator;
import io.oriel.am.RmaRequest;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.epoch.EpochState;
import io.oriel.memory.Buffers;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.ActiveCalls;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.DataPath;
import io.oriel.stats.RmaOp;
import io.oriel.stats.WaitKind;
import io.oriel.stats.WindowStats;
import org.jspecify.annotations.Nullable;

/**
 * Atomic operations on one scalar, which comes as its bits or in a buffer. A mapped target is updated at once; another
 * gets an order, or else the {@link RmaDispatcher} decides. From no process, bits are 0 and buffers are not looked at. Nothing
 * changes, the epoch included, before all checks have passed.
 */
public final class AtomicOps {
    private final PeerTable targets;
    private final ActiveCalls calls;
    private final EpochState epochs;
    private final RmaDispatcher router;
    private final ShortAmProtocol orders;
    private final LocalAccumulator accumulator;
    private final WindowStats counters;

    public AtomicOps(
            PeerTable targets,
            EpochState epochs,
            RmaDispatcher router,
            ShortAmProtocol orders,
            LocalAccumulator accumulator) {
        this.targets = targets;
        calls = targets.calls();
        this.epochs = epochs;
        this.router = router;
        this.orders = orders;
        this.accumulator = accumulator;
        counters = targets.counters();
    }

    void accumulateFrom(
            @Nullable Object origin,
            PredefinedType type,
            Op op,
            int rank,
            long displacement,
            @Nullable RmaRequest request) {
        accumulate(
                rank == Team.PROC_NULL ? 0 : ScalarAccess.read(origin, type.span()),
                type,
                op,
                rank,
                displacement,
                request);
    }

    public void accumulate(
            long operand, PredefinedType type, Op op, int rank, long displacement, @Nullable RmaRequest request) {
        Kernels.check(type, op);
        RmaChecks.updates(op);
        WindowPeer target = targets.getUnlessNone(rank);
        if (target == null) {
            return;
        }
        int call = calls.enter();
        try {
            long offset = epochs.admit(target, displacement, type.span());
            if (!target.hasChannel()) {
                updateMapped(RmaOp.ACCUMULATE, target, offset, type, op, operand);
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
    void fetchAndOp(
            @Nullable Object origin, @Nullable Object result, PredefinedType type, Op op, int rank, long displacement) {
        Kernels.check(type, op);
        WindowPeer target = targets.getUnlessNone(rank);
        if (target == null) {
            return;
        }
        int width = type.span();
        long operand = op == Op.NO_OP ? 0 : ScalarAccess.read(origin, width);
        long to = Buffers.address(result, 0, width, true);
        int call = calls.enter();
        try {
            long offset = epochs.admit(target, displacement, width);
            if (!target.hasChannel()) {
                ScalarAccess.write(
                        result, to, width, updateMapped(RmaOp.GET_ACCUMULATE, target, offset, type, op, operand));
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
    public long fetchAndOp(long operand, PredefinedType type, Op op, int rank, long displacement) {
        Kernels.check(type, op);
        WindowPeer target = targets.getUnlessNone(rank);
        if (target == null) {
            return 0;
        }
        int call = calls.enter();
        try {
            long offset = epochs.admit(target, displacement, type.span());
            return target.hasChannel()
                    ? router.fetch(update(type, op, operand), target, offset)
                    : updateMapped(RmaOp.GET_ACCUMULATE, target, offset, type, op, operand);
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
        PredefinedType type = RmaChecks.comparable(TypeMap.of(datatype));
        WindowPeer target = targets.getUnlessNone(rank);
        if (target == null) {
            return;
        }
        int width = type.span();
        long value = ScalarAccess.read(origin, width);
        long expected = ScalarAccess.read(compare, width);
        long to = Buffers.address(result, 0, width, true);
        int call = calls.enter();
        try {
            long offset = epochs.admit(target, displacement, width);
            if (!target.hasChannel()) {
                ScalarAccess.write(result, to, width, swapMapped(target, offset, type, expected, value));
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
    public long compareAndSwap(long expected, long value, PredefinedType type, int rank, long displacement) {
        WindowPeer target = targets.getUnlessNone(rank);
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

    private long updateMapped(RmaOp kind, WindowPeer target, long offset, PredefinedType type, Op op, long operand) {
        long address = target.mapped() + offset;
        long old = accumulator.fetchAndOp(target.rank(), target.control(), type, op, address, operand);
        countMapped(kind, target, type, address, type.span());
        return old;
    }

    private long swapMapped(WindowPeer target, long offset, PredefinedType type, long expected, long value) {
        long address = target.mapped() + offset;
        long old = accumulator.compareAndSwap(target.rank(), target.control(), type, address, expected, value);
        countMapped(RmaOp.COMPARE_AND_SWAP, target, type, address, type.span());
        return old;
    }

    void countMapped(RmaOp kind, WindowPeer target, PredefinedType type, long address, long bytes) {
        if (counters.isOn()) {
            boolean isNative = accumulator.usesAtomics(type, address, bytes);
            counters.countAtomic(kind, DataPath.MAPPED, target.rank(), bytes, isNative);
            counters.countWait(WaitKind.OPERATION);
        }
    }

    private RmaDescriptor update(PredefinedType type, Op op, long operand) {
        RmaDescriptor transfer = router.begin(RmaOp.ACCUMULATE, TypeMap.of(type), 1);
        transfer.element = type;
        transfer.op = op;
        if (op != Op.NO_OP) {
            transfer.setOperand(operand);
        }
        return transfer;
    }

    private RmaDescriptor swap(PredefinedType type, long expected, long value) {
        RmaDescriptor transfer = router.begin(RmaOp.COMPARE_AND_SWAP, TypeMap.of(type), 1);
        transfer.element = type;
        transfer.outgoing = type.span();
        transfer.expected = expected;
        transfer.replacement = value;
        return transfer;
    }
}
