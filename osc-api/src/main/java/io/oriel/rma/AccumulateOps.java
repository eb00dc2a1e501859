package io.oriel.rma;

import io.oriel.Team;
import io.oriel.accumulate.LocalAccumulator;
import io.oriel.am.RmaRequest;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.epoch.EpochState;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import io.oriel.operand.Operand;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernel;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.ActiveCalls;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.RmaOp;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * Accumulates from buffers. One scalar goes to {@link AtomicOps}, a run of them on a mapped target straight to its kernel,
 * and all else to the {@link RmaDispatcher}. Nothing changes, the epoch included, before all checks have passed.
 */
public final class AccumulateOps {
    private final PeerTable targets;
    private final ActiveCalls calls;
    private final EpochState epochs;
    private final RmaDispatcher router;
    private final AtomicOps singles;
    private final LocalAccumulator accumulator;
    private final ImplicitDatatype elements;

    public AccumulateOps(
            PeerTable targets,
            EpochState epochs,
            RmaDispatcher router,
            AtomicOps singles,
            LocalAccumulator accumulator,
            ImplicitDatatype elements) {
        this.targets = targets;
        calls = targets.calls();
        this.epochs = epochs;
        this.router = router;
        this.singles = singles;
        this.accumulator = accumulator;
        this.elements = elements;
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
        PredefinedType scalar = from.equals(targetType) && count == targetCount ? from.scalar() : null;
        if (scalar != null && count == 1) {
            singles.accumulateFrom(origin, scalar, op, rank, displacement, request);
        } else if (scalar == null || !tryRun(origin, from.runBytes(count), scalar, op, rank, displacement)) {
            RmaChecks.updates(op);
            combine(null, origin, count, from, null, 0, null, rank, displacement, targetCount, targetType, op, request);
        }
    }

    /** Accumulates a whole buffer. */
    public void accumulate(Object origin, Op op, int rank, long displacement, @Nullable RmaRequest request) {
        TypeMap type = elements.type(origin);
        long count = ImplicitDatatype.count(origin, type);
        accumulate(origin, count, type, rank, displacement, count, type, op, request);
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
        combine(
                factor,
                origin,
                count,
                TypeMap.of(type),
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
        TypeMap type = elements.type(origin);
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
        combine(
                null,
                origin,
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

    /** Fetches as many elements as fill the result. */
    public void getAccumulate(
            @Nullable Object origin, Object result, Op op, int rank, long displacement, @Nullable RmaRequest request) {
        TypeMap type = elements.type(result);
        long count = ImplicitDatatype.count(result, type);
        TypeMap from = op == Op.NO_OP ? null : elements.type(origin);
        long sent = from == null ? 0 : ImplicitDatatype.count(origin, from);
        combine(null, origin, sent, from, result, count, type, rank, displacement, count, type, op, request);
    }

    public void fetchAndOp(@Nullable Object origin, Object result, Datatype type, int rank, long displacement, Op op) {
        PredefinedType scalar = TypeMap.of(type).scalar();
        if (scalar != null) {
            singles.fetchAndOp(origin, result, scalar, op, rank, displacement);
        } else {
            RmaChecks.predefined(TypeMap.of(type));
            getAccumulate(origin, 1, type, result, 1, type, rank, displacement, 1, type, op, null);
        }
    }

    /** Combines a run from native memory into a mapped target. Its epoch may have opened even if it returns false. */
    private boolean tryRun(
            @Nullable Object origin, long bytes, PredefinedType type, Op op, int rank, long displacement) {
        WindowPeer target = targets.peek(rank);
        if (target == null || op == Op.NO_OP || target.hasChannel() || !target.mapsRun(displacement, bytes)) {
            return false;
        }
        Kernel kernel = Kernels.of(type, op);
        long from = Buffers.address(origin, 0, bytes, false);
        int call = calls.enter();
        try {
            epochs.admit(target);
            long to = target.address(displacement);
            if (from == Buffers.MANAGED || !accumulator.tryRun(rank, target.control(), type, kernel, from, to, bytes)) {
                return false;
            }
            singles.countMapped(RmaOp.ACCUMULATE, target, type, to, bytes);
            return true;
        } finally {
            Reference.reachabilityFence(origin);
            calls.exit(call);
        }
    }

    /**
     * Accumulates any layout, and may scale or fetch.
     *
     * @param factor a number or a buffer with one element, by which the origin is multiplied; or null
     * @param type null if and only if the operation is NO_OP
     * @param resultType null if nothing is fetched
     */
    private void combine(
            @Nullable Object factor,
            @Nullable Object origin,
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
            long sent = type == null ? 0 : RmaChecks.match(type, count, targetType, targetCount);
            long fetched = resultType == null ? 0 : RmaChecks.match(targetType, targetCount, resultType, resultCount);
            if (targetType.size() == 0) {
                RmaChecks.nothingToMove(targets, epochs, rank, displacement);
                return;
            }
            PredefinedType element = RmaChecks.element(targetType);
            Kernels.of(element, op);
            if ((sent == 0 && fetched == 0) || rank == Team.PROC_NULL) {
                RmaChecks.nothingToMove(targets, epochs, rank, displacement);
                return;
            }
            WindowPeer target = targets.get(rank);
            long offset = target.offset(displacement, targetType.low(targetCount), targetType.high(targetCount));

            RmaDescriptor transfer = router.begin(RmaOp.ACCUMULATE, targetType, targetCount);
            try {
                transfer.element = element;
                transfer.op = op;
                if (type != null && sent > 0) {
                    describe(transfer.origin, origin, count, type, element, false);
                    transfer.outgoing = type.elements(count) * element.span();
                }
                if (resultType != null) {
                    describe(transfer.result, result, resultCount, resultType, element, true);
                    transfer.incoming = targetType.elements(targetCount) * element.span();
                }
                if (factor != null) {
                    ScaleFactor.store(factor, element, transfer.factor());
                    transfer.scaled = true;
                }
                epochs.admit(target);
            } catch (RuntimeException | Error e) {
                transfer.giveBack();
                throw e;
            }
            router.perform(transfer, target, offset, request);
        } finally {
            calls.exit(call);
        }
    }

    private static void describe(
            Operand operand, @Nullable Object buffer, long count, TypeMap type, PredefinedType element, boolean write) {
        RmaChecks.sameElement(type, element);
        operand.set(buffer, Buffers.address(buffer, type.low(count), type.high(count), write), count, type);
    }
}
