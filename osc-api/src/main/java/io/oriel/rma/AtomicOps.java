package io.oriel.rma;

import io.oriel.Team;
import io.oriel.am.RmaRequest;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.epoch.EpochState;
import io.oriel.listener.Operation;
import io.oriel.memory.Buffers;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.DataPath;
import io.oriel.stats.RmaOp;
import io.oriel.stats.WaitKind;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Checks and starts the atomic operations on one scalar, whose operand comes as its bits or in a buffer. A mapped
 * target is updated at once. Any other target gets a short active message if its protocols allow that, and
 * otherwise the {@link RmaDispatcher} takes over. With {@code PROC_NULL} as the target, the result is 0 and no buffer
 * is checked. Nothing changes before all checks have passed, not even the epoch.
 */
public final class AtomicOps extends RmaOperations {
    public AtomicOps(EpochState epochs, RmaDispatcher dispatcher, ImplicitDatatype implicitType) {
        super(epochs, dispatcher, implicitType);
    }

    void accumulateFrom(
            @Nullable Object origin,
            PredefinedType type,
            Op op,
            int rank,
            long displacement,
            @Nullable RmaRequest request) {
        accumulate(
                rank == Team.PROC_NULL ? 0 : ScalarAccess.read(origin, type.trueExtent()),
                type,
                op,
                rank,
                displacement,
                request);
    }

    public void accumulate(
            long operand, PredefinedType type, Op op, int rank, long displacement, @Nullable RmaRequest request) {
        Kernels.check(type, op);
        RmaChecks.checkNotNoOp(op);
        WindowPeer target = peers.getUnlessProcNull(rank);
        if (target == null) {
            return;
        }
        int call = calls.enter();
        try {
            long offset = epochs.checkAccessEpoch(target, displacement, type.trueExtent());
            if (listener != null) {
                listener.starting(Operation.scalar(
                        rank, offset, type, /* atomic= */ true, /* writes= */ true, /* returnsValue= */ false));
            }
            if (!target.hasChannel()) {
                updateMapped(RmaOp.ACCUMULATE, target, offset, type, op, operand);
            } else if (target.protocols().shortUpdates()) {
                shortAm.accumulate(target, offset, type, op, operand);
            } else {
                dispatcher.perform(update(type, op, operand), target, offset, request);
            }
        } finally {
            calls.exit(call);
        }
    }

    /** Starts a fetch-and-op that stores the old value in a buffer. */
    void fetchAndOp(
            @Nullable Object origin, @Nullable Object result, PredefinedType type, Op op, int rank, long displacement) {
        Kernels.check(type, op);
        WindowPeer target = peers.getUnlessProcNull(rank);
        if (target == null) {
            return;
        }
        int width = type.trueExtent();
        long operand = op == Op.NO_OP ? 0 : ScalarAccess.read(origin, width);
        long to = Buffers.address(result, 0, width, true);
        int call = calls.enter();
        try {
            long offset = epochs.checkAccessEpoch(target, displacement, width);
            if (!target.hasChannel()) {
                ScalarAccess.write(
                        result, to, width, updateMapped(RmaOp.GET_ACCUMULATE, target, offset, type, op, operand));
            } else if (target.protocols().shortFetches()) {
                shortAm.fetchAndOp(target, offset, type, op, operand, result, to);
            } else {
                dispatcher.perform(update(type, op, operand).into(result, to), target, offset, null);
            }
        } finally {
            calls.exit(call);
        }
    }

    /** Carries out a fetch-and-op, and returns the old value's bits. */
    public long fetchAndOp(long operand, PredefinedType type, Op op, int rank, long displacement) {
        Kernels.check(type, op);
        WindowPeer target = peers.getUnlessProcNull(rank);
        if (target == null) {
            return 0;
        }
        int call = calls.enter();
        try {
            long offset = epochs.checkAccessEpoch(target, displacement, type.trueExtent());
            if (listener != null) {
                listener.starting(Operation.scalar(
                        rank,
                        offset,
                        type,
                        /* atomic= */ true,
                        /* writes= */ op != Op.NO_OP,
                        /* returnsValue= */ true));
            }
            long old;
            if (!target.hasChannel()) {
                peers.serveIfOwn(rank);
                old = updateMapped(RmaOp.GET_ACCUMULATE, target, offset, type, op, operand);
            } else {
                old = target.protocols().shortFetches()
                        ? shortAm.fetchAndOp(target, offset, type, op, operand)
                        : dispatcher.fetch(update(type, op, operand), target, offset);
            }
            if (listener != null) {
                listener.fetched(rank, offset, type.trueExtent());
            }
            return old;
        } finally {
            calls.exit(call);
        }
    }

    /** Starts a compare-and-swap that stores the old value in a buffer. */
    public void compareAndSwap(
            @Nullable Object origin,
            @Nullable Object compare,
            @Nullable Object result,
            Datatype datatype,
            int rank,
            long displacement) {
        PredefinedType type = RmaChecks.compareAndSwapType(TypeMap.of(datatype));
        WindowPeer target = peers.getUnlessProcNull(rank);
        if (target == null) {
            return;
        }
        int width = type.trueExtent();
        long value = ScalarAccess.read(origin, width);
        long expected = ScalarAccess.read(compare, width);
        long to = Buffers.address(result, 0, width, true);
        int call = calls.enter();
        try {
            long offset = epochs.checkAccessEpoch(target, displacement, width);
            if (listener != null) {
                listener.starting(Operation.of(
                        rank,
                        offset,
                        Operation.layout(TypeMap.of(type), 1),
                        width,
                        type,
                        List.of(TypedBuffer.source(origin, 1, datatype), TypedBuffer.source(compare, 1, datatype)),
                        TypedBuffer.destination(result, 1, datatype)));
            }
            if (!target.hasChannel()) {
                ScalarAccess.write(result, to, width, swapMapped(target, offset, type, expected, value));
            } else if (target.protocols().shortFetches()) {
                shortAm.compareAndSwap(target, offset, type, expected, value, result, to);
            } else {
                dispatcher.perform(swap(type, expected, value).into(result, to), target, offset, null);
            }
        } finally {
            calls.exit(call);
        }
    }

    /** Carries out a compare-and-swap, and returns the old value's bits. */
    public long compareAndSwap(long expected, long value, PredefinedType type, int rank, long displacement) {
        WindowPeer target = peers.getUnlessProcNull(rank);
        if (target == null) {
            return 0;
        }
        int call = calls.enter();
        try {
            long offset = epochs.checkAccessEpoch(target, displacement, type.trueExtent());
            if (listener != null) {
                listener.starting(Operation.scalar(
                        rank, offset, type, /* atomic= */ true, /* writes= */ true, /* returnsValue= */ true));
            }
            long old;
            if (!target.hasChannel()) {
                peers.serveIfOwn(rank);
                old = swapMapped(target, offset, type, expected, value);
            } else {
                old = target.protocols().shortFetches()
                        ? shortAm.compareAndSwap(target, offset, type, expected, value)
                        : dispatcher.fetch(swap(type, expected, value), target, offset);
            }
            if (listener != null) {
                listener.fetched(rank, offset, type.trueExtent());
            }
            return old;
        } finally {
            calls.exit(call);
        }
    }

    private long updateMapped(RmaOp kind, WindowPeer target, long offset, PredefinedType type, Op op, long operand) {
        long address = target.mappedAddress() + offset;
        long old = accumulator.fetchAndOp(target.rank(), target.stateAddress(), type, op, address, operand);
        countMapped(kind, target, type, address, type.trueExtent());
        return old;
    }

    private long swapMapped(WindowPeer target, long offset, PredefinedType type, long expected, long value) {
        long address = target.mappedAddress() + offset;
        long old = accumulator.compareAndSwap(target.rank(), target.stateAddress(), type, address, expected, value);
        countMapped(RmaOp.COMPARE_AND_SWAP, target, type, address, type.trueExtent());
        return old;
    }

    void countMapped(RmaOp kind, WindowPeer target, PredefinedType type, long address, long bytes) {
        if (stats.isEnabled()) {
            boolean isNative = accumulator.usesAtomics(type, address, bytes);
            stats.countAtomic(kind, DataPath.MAPPED, target.rank(), bytes, isNative);
            stats.recordWait(WaitKind.OPERATION);
        }
    }

    private RmaDescriptor update(PredefinedType type, Op op, long operand) {
        RmaDescriptor descriptor = dispatcher.begin(RmaOp.ACCUMULATE, TypeMap.of(type), 1);
        descriptor.element = type;
        descriptor.op = op;
        if (op != Op.NO_OP) {
            descriptor.setOperand(operand);
        }
        return descriptor;
    }

    private RmaDescriptor swap(PredefinedType type, long expected, long value) {
        RmaDescriptor descriptor = dispatcher.begin(RmaOp.COMPARE_AND_SWAP, TypeMap.of(type), 1);
        descriptor.element = type;
        descriptor.outgoing = type.trueExtent();
        descriptor.expected = expected;
        descriptor.replacement = value;
        return descriptor;
    }
}
