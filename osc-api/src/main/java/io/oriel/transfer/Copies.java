package io.oriel.transfer;

import io.oriel.Request;
import io.oriel.Team;
import io.oriel.count.Kind;
import io.oriel.count.Route;
import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.epoch.Epochs;
import io.oriel.memory.Buffers;
import io.oriel.memory.Raw;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Put and get of any layout: checks each once, and hands it to the {@link Router}. Nothing changes, the epoch included,
 * before all checks have passed.
 */
public final class Copies {
    private final Targets targets;
    private final Epochs epochs;
    private final Router router;

    public Copies(Targets targets, Epochs epochs, Router router) {
        this.targets = targets;
        this.epochs = epochs;
        this.router = router;
    }

    /** Copies to the target, or from it. */
    public Request copy(
            boolean put,
            @Nullable Object buffer,
            long count,
            TypeMap type,
            int rank,
            long displacement,
            long targetCount,
            TypeMap targetType,
            boolean wantsRequest) {
        long bytes = put
                ? Checks.match(type, count, targetType, targetCount)
                : Checks.match(targetType, targetCount, type, count);
        if (bytes == 0 || rank == Team.PROC_NULL) {
            return Checks.nothingToMove(targets, epochs, rank, displacement);
        }
        Target target = targets.get(rank);
        long address = Buffers.address(buffer, type.low(count), type.high(count), !put);
        long offset = target.offset(displacement, targetType.low(targetCount), targetType.high(targetCount));
        epochs.admit(target);

        Transfer transfer = router.begin(put ? Kind.PUT : Kind.GET, targetType, targetCount);
        transfer.setLocal(buffer, address, count, type, bytes);
        return router.perform(transfer, target, offset, wantsRequest);
    }

    /** Puts the bits of one scalar. */
    public void store(Basic type, long bits, int rank, long displacement) {
        if (rank == Team.PROC_NULL) {
            targets.checkLive();
            return;
        }
        Target target = targets.get(rank);
        long offset = target.offset(displacement, 0, type.span());
        epochs.admit(target);
        if (target.mapped() != 0) {
            Raw.putBits(target.mapped() + offset, type.span(), bits);
            targets.counters().count(Kind.PUT, Route.MAPPED, rank, type.span());
            return;
        }
        Transfer transfer = router.begin(Kind.PUT, TypeMap.of(type), 1);
        transfer.setOperand(bits);
        router.perform(transfer, target, offset, false);
    }

    /** Gets one scalar, and returns its bits; 0 from no process. */
    public long load(Basic type, int rank, long displacement) {
        if (rank == Team.PROC_NULL) {
            targets.checkLive();
            return 0;
        }
        Target target = targets.get(rank);
        long offset = target.offset(displacement, 0, type.span());
        epochs.admit(target);
        if (target.mapped() != 0) {
            long bits = Raw.getBits(target.mapped() + offset, type.span());
            // Or the JIT would hoist the load out of a polling loop.
            VarHandle.acquireFence();
            targets.counters().count(Kind.GET, Route.MAPPED, rank, type.span());
            return bits;
        }
        Transfer transfer = router.begin(Kind.GET, TypeMap.of(type), 1);
        return router.fetch(transfer, target, offset);
    }
}
