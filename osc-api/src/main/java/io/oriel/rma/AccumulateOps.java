package io.oriel.rma;

import io.oriel.Team;
import io.oriel.am.RmaRequest;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernel;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.RmaOp;
import java.lang.ref.Reference;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Checks and starts the accumulates that take buffers. An accumulate of one scalar goes to {@link AtomicOps}. A
 * contiguous one on a mapped target goes straight to its kernel. All others go to the {@link RmaDispatcher}. Nothing
 * changes before all checks have passed, not even the epoch.
 */
public final class AccumulateOps extends RmaOperations {
    private final AtomicOps atomicOps;

    public AccumulateOps(AtomicOps atomicOps) {
        super(atomicOps.epochs, atomicOps.dispatcher, atomicOps.implicitType);
        this.atomicOps = atomicOps;
    }

    public void accumulate(
            @Nullable Object origin,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType,
            Op op,
            @Nullable RmaRequest request) {
        TypeMap from = TypeMap.of(type);
        PredefinedType scalar =
                listener == null && from.equals(targetType) && count == targetCount ? from.scalarType() : null;
        if (scalar != null && count == 1) {
            atomicOps.accumulateFrom(origin, scalar, op, rank, displacement, request);
        } else if (scalar == null
                || !tryMappedBlock(origin, 0, from.contiguousBytes(count), scalar, op, rank, displacement)) {
            RmaChecks.checkNotNoOp(op);
            accumulateGeneral(
                    null,
                    origin,
                    0,
                    count,
                    from,
                    null,
                    0,
                    null,
                    rank,
                    displacement,
                    targetCount,
                    targetType,
                    op,
                    request);
        }
    }

    /** Accumulates a whole buffer. */
    public void accumulate(Object origin, Op op, int rank, long displacement, @Nullable RmaRequest request) {
        TypeMap type = implicitType.type(origin);
        long count = ImplicitDatatype.count(origin, type);
        accumulate(origin, count, type, rank, displacement, count, type, op, request);
    }

    /** Accumulates a range of a buffer's elements. */
    public void accumulateRange(Object origin, int offset, int length, Op op, int rank, long displacement) {
        TypeMap type = implicitType.type(origin);
        long unit = ImplicitDatatype.checkRange(origin, offset, length, type);
        long count = ImplicitDatatype.countIn(length * unit, type);
        RmaChecks.checkNotNoOp(op);
        PredefinedType scalar = listener == null ? type.scalarType() : null;
        if (scalar == null
                || !tryMappedBlock(
                        origin, offset * unit, type.contiguousBytes(count), scalar, op, rank, displacement)) {
            accumulateGeneral(
                    null, origin, offset * unit, count, type, null, 0, null, rank, displacement, count, type, op, null);
        }
    }

    public void addScaled(
            @Nullable Object factor,
            @Nullable Object origin,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType) {
        if (factor == null) {
            throw new OrielException(ErrorClass.ARG, "the factor is null");
        }
        TypeMap from = TypeMap.of(type);
        accumulateGeneral(
                factor,
                origin,
                0,
                count,
                from,
                null,
                0,
                null,
                rank,
                displacement,
                targetCount,
                targetType,
                Op.SUM,
                null);
    }

    /** Adds a multiple of a whole buffer. */
    public void addScaled(Object factor, Object origin, int rank, long displacement) {
        TypeMap type = implicitType.type(origin);
        long count = ImplicitDatatype.count(origin, type);
        addScaled(factor, origin, count, type, rank, displacement, count, type);
    }

    public void getAccumulate(
            @Nullable Object origin,
            long count,
            @Nullable Datatype type,
            @Nullable Object result,
            long resultCount,
            Datatype resultType,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType,
            Op op,
            @Nullable RmaRequest request) {
        TypeMap from = op == Op.NO_OP ? null : TypeMap.of(type);
        TypeMap into = TypeMap.of(resultType);
        accumulateGeneral(
                null,
                origin,
                0,
                count,
                from,
                result,
                resultCount,
                into,
                rank,
                displacement,
                targetCount,
                targetType,
                op,
                request);
    }

    /** Accumulates a whole buffer, and fetches as many elements as fill the result buffer. */
    public void getAccumulate(
            @Nullable Object origin, Object result, Op op, int rank, long displacement, @Nullable RmaRequest request) {
        TypeMap type = implicitType.type(result);
        long count = ImplicitDatatype.count(result, type);
        TypeMap from = op == Op.NO_OP ? null : implicitType.type(origin);
        long sent = from == null ? 0 : ImplicitDatatype.count(origin, from);
        accumulateGeneral(
                null, origin, 0, sent, from, result, count, type, rank, displacement, count, type, op, request);
    }

    public void fetchAndOp(@Nullable Object origin, Object result, Datatype type, int rank, long displacement, Op op) {
        PredefinedType scalar = TypeMap.of(type).scalarType();
        if (scalar != null && listener == null) {
            atomicOps.fetchAndOp(origin, result, scalar, op, rank, displacement);
        } else {
            RmaChecks.predefinedType(TypeMap.of(type));
            getAccumulate(origin, 1, type, result, 1, type, rank, displacement, 1, type, op, null);
        }
    }

    /**
     * Combines a contiguous block into a mapped target. It returns false if the general path is
     * needed, and the target's epoch may have opened by then.
     *
     * @param first the offset in bytes at which the data starts in the origin buffer
     */
    private boolean tryMappedBlock(
            @Nullable Object origin, long first, long bytes, PredefinedType type, Op op, int rank, long displacement) {
        WindowPeer target = peers.peek(rank);
        if (target == null || op == Op.NO_OP || target.hasChannel() || !target.isMappedBlock(displacement, bytes)) {
            return false;
        }
        Kernel kernel = Kernels.of(type, op);
        long from = Buffers.address(origin, first, first + bytes, false);
        int call = calls.enter();
        try {
            epochs.checkAccessEpoch(target);
            long to = target.address(displacement);
            if (from == Buffers.UNPINNED
                    ? !tryUnpinned(Objects.requireNonNull(origin), first, target, type, kernel, to, bytes)
                    : !accumulator.tryContiguous(
                            rank, target.stateAddress(), type, kernel, null, from + first, to, bytes)) {
                return false;
            }
            atomicOps.countMapped(RmaOp.ACCUMULATE, target, type, to, bytes);
            return true;
        } finally {
            Reference.reachabilityFence(origin);
            calls.exit(call);
        }
    }

    private boolean tryUnpinned(
            Object origin, long first, WindowPeer target, PredefinedType type, Kernel kernel, long to, long bytes) {
        if (kernel.takesArray(origin)) {
            return accumulator.tryContiguous(
                    target.rank(), target.stateAddress(), type, kernel, origin, first, to, bytes);
        }
        if (bytes > RmaDescriptor.BOUNCE_BYTES) {
            return false;
        }
        RmaDescriptor descriptor = dispatcher.begin(RmaOp.ACCUMULATE, TypeMap.of(type), 1);
        try {
            long copy = descriptor.bounceBuffer(0);
            Copy.bytes(origin, first, null, copy, bytes);
            return accumulator.tryContiguous(target.rank(), target.stateAddress(), type, kernel, null, copy, to, bytes);
        } finally {
            descriptor.release();
        }
    }

    /**
     * Accumulates any layout, and may also scale or fetch.
     *
     * @param factor the number, or the buffer with one element, by which the origin is multiplied. It is null for no
     *     scaling
     * @param first the offset in bytes at which the data starts in the origin buffer
     * @param type the origin's type, which is null if and only if the operation is NO_OP
     * @param resultType the result's type, which is null if nothing is fetched
     */
    private void accumulateGeneral(
            @Nullable Object factor,
            @Nullable Object origin,
            long first,
            long count,
            @Nullable TypeMap type,
            @Nullable Object result,
            long resultCount,
            @Nullable TypeMap resultType,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetDatatype,
            Op op,
            @Nullable RmaRequest request) {
        int call = calls.enter();
        try {
            TypeMap targetType = TypeMap.of(targetDatatype);
            long sent = type == null ? 0 : RmaChecks.checkSignatures(type, count, targetType, targetCount);
            long fetched = resultType == null
                    ? 0
                    : RmaChecks.checkSignatures(targetType, targetCount, resultType, resultCount);
            if (targetType.size() == 0) {
                RmaChecks.checkEmptyOperation(peers, epochs, rank, displacement);
                return;
            }
            PredefinedType element = RmaChecks.elementType(targetType);
            Kernels.of(element, op);
            if ((sent == 0 && fetched == 0) || rank == Team.PROC_NULL) {
                RmaChecks.checkEmptyOperation(peers, epochs, rank, displacement);
                return;
            }
            WindowPeer target = peers.get(rank);
            long offset = target.offset(displacement, targetType.low(targetCount), targetType.high(targetCount));

            RmaDescriptor descriptor = dispatcher.begin(RmaOp.ACCUMULATE, targetType, targetCount);
            try {
                descriptor.element = element;
                descriptor.op = op;
                if (type != null && sent > 0) {
                    setBuffer(descriptor.origin, origin, first, count, type, element, false);
                    descriptor.outgoing = descriptor.origin.bytes();
                }
                if (resultType != null) {
                    setBuffer(descriptor.result, result, 0, resultCount, resultType, element, true);
                    descriptor.incoming = targetType.elements(targetCount) * element.trueExtent();
                }
                if (factor != null) {
                    ScaleFactor.store(factor, element, descriptor.factor());
                    descriptor.scaled = true;
                }
                epochs.checkAccessEpoch(target);
                if (listener != null) {
                    listener.starting(descriptor.describe(rank, offset));
                }
            } catch (RuntimeException | Error e) {
                descriptor.release();
                throw e;
            }
            dispatcher.perform(descriptor, target, offset, request);
        } finally {
            calls.exit(call);
        }
    }

    private static void setBuffer(
            TypedBuffer operand,
            @Nullable Object buffer,
            long first,
            long count,
            TypeMap type,
            PredefinedType element,
            boolean write) {
        RmaChecks.checkElementType(type, element);
        operand.set(
                        buffer,
                        Buffers.address(buffer, first + type.low(count), first + type.high(count), write),
                        count,
                        type)
                .skip(first)
                .useWholeElements();
    }
}
