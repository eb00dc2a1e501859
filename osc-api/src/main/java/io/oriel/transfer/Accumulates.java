package io.oriel.transfer;

import io.oriel.Request;
import io.oriel.Team;
import io.oriel.count.Kind;
import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.epoch.Epochs;
import io.oriel.memory.Buffers;
import io.oriel.operand.Operand;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import org.jspecify.annotations.Nullable;

/**
 * Accumulates of any size and layout: checks each once, and hands it to the {@link Router}. Nothing changes, the epoch
 * included, before all checks have passed.
 */
public final class Accumulates {
    private final Targets targets;
    private final Epochs epochs;
    private final Router router;

    public Accumulates(Targets targets, Epochs epochs, Router router) {
        this.targets = targets;
        this.epochs = epochs;
        this.router = router;
    }

    /**
     * Accumulates, and may scale or fetch.
     *
     * @param factor a number or a buffer with one element, by which the origin is multiplied; or null
     * @param type null if and only if the operation is NO_OP
     * @param resultType null if nothing is fetched
     */
    public Request accumulate(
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
            TypeMap targetType,
            Op op,
            boolean wantsRequest) {
        if (op == Op.NO_OP && resultType == null) {
            throw Checks.noOpWithoutFetch();
        }
        long sent = type == null ? 0 : Checks.match(type, count, targetType, targetCount);
        long fetched = resultType == null ? 0 : Checks.match(targetType, targetCount, resultType, resultCount);
        if (targetType.size() == 0) {
            return Checks.nothingToMove(targets, epochs, rank, displacement);
        }
        Basic element = Checks.element(targetType);
        Kernels.of(element, op);
        if ((sent == 0 && fetched == 0) || rank == Team.PROC_NULL) {
            return Checks.nothingToMove(targets, epochs, rank, displacement);
        }
        Target target = targets.get(rank);
        long offset = target.offset(displacement, targetType.low(targetCount), targetType.high(targetCount));

        Transfer transfer = router.begin(Kind.ACCUMULATE, targetType, targetCount);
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
                Factors.store(factor, element, transfer.factor());
                transfer.scaled = true;
            }
            epochs.admit(target);
        } catch (RuntimeException | Error e) {
            transfer.giveBack();
            throw e;
        }
        return router.perform(transfer, target, offset, wantsRequest);
    }

    private static void describe(
            Operand operand, @Nullable Object buffer, long count, TypeMap type, Basic element, boolean write) {
        Checks.sameElement(type, element);
        operand.set(buffer, Buffers.address(buffer, type.low(count), type.high(count), write), count, type);
    }
}
