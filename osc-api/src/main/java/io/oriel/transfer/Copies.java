package io.oriel.transfer;

import io.oriel.Team;
import io.oriel.count.Kind;
import io.oriel.count.Route;
import io.oriel.count.WindowCounters;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.epoch.Epochs;
import io.oriel.memory.Buffers;
import io.oriel.memory.Raw;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * Put and get. A <em>run</em>, which is one contiguous type on both sides, is copied at once if its target is mapped,
 * and is one order if it is short. All else goes to the {@link Router}, as does a run that is wrong, to learn why.
 * Nothing changes, the epoch included, before all checks have passed.
 *
 * <p>A run is recognised with few branches: each costs the compiled code a hundred bytes, and only small methods are
 * inlined into a program's loops.
 */
public final class Copies {
    private final Targets targets;
    private final @Nullable Target[] opened;
    private final Epochs epochs;
    private final Router router;
    private final Orders orders;
    private final Elements elements;
    private final WindowCounters counters;

    public Copies(Targets targets, Epochs epochs, Router router, Orders orders, Elements elements) {
        this.targets = targets;
        this.epochs = epochs;
        this.router = router;
        this.orders = orders;
        this.elements = elements;
        opened = targets.table();
        counters = targets.counters();
    }

    public void put(
            @Nullable Object origin,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType) {
        Target target = Targets.peek(opened, rank);
        long bytes = runBytes(count, type, targetCount, targetType);
        if (target == null || !target.takesRun(displacement, bytes)) {
            copy(Kind.PUT, origin, count, type, rank, displacement, targetCount, targetType);
            return;
        }
        long from = Buffers.address(origin, 0, bytes, false);
        Object base = from == Buffers.MANAGED ? origin : null;
        epochs.admit(target);
        try {
            if (target.mapped() == 0) {
                orders.put(target, displacement * target.unit(), base, from, (int) bytes);
                return;
            }
            Copy.bytes(base, from, null, target.address(displacement), bytes);
            counters.count(Kind.PUT, Route.MAPPED, rank, bytes);
        } finally {
            Reference.reachabilityFence(origin);
        }
    }

    public void get(
            @Nullable Object result,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType) {
        Target target = Targets.peek(opened, rank);
        long bytes = runBytes(count, type, targetCount, targetType);
        if (target == null || !target.takesRun(displacement, bytes)) {
            copy(Kind.GET, result, count, type, rank, displacement, targetCount, targetType);
            return;
        }
        long to = Buffers.address(result, 0, bytes, true);
        epochs.admit(target);
        try {
            if (target.mapped() == 0) {
                orders.get(target, displacement * target.unit(), result, to, (int) bytes);
                return;
            }
            Copy.bytes(null, target.address(displacement), to == Buffers.MANAGED ? result : null, to, bytes);
            counters.count(Kind.GET, Route.MAPPED, rank, bytes);
        } finally {
            Reference.reachabilityFence(result);
        }
    }

    /** Puts a whole buffer. */
    public void put(Object origin, int rank, long displacement) {
        TypeMap type = elements.type(origin);
        long count = Elements.count(origin, type);
        put(origin, count, type, rank, displacement, count, type);
    }

    /** Fills a whole buffer. */
    public void get(Object result, int rank, long displacement) {
        TypeMap type = elements.type(result);
        long count = Elements.count(result, type);
        get(result, count, type, rank, displacement, count, type);
    }

    /** Puts the bits of one {@code int}, {@code long} or {@code double}. */
    public void store(Basic carrier, long bits, int rank, long displacement) {
        Basic type = elements.scalar(carrier);
        Target target = targets.getUnlessNone(rank);
        if (target == null) {
            return;
        }
        long offset = epochs.admit(target, displacement, type.span());
        if (target.mapped() != 0) {
            Raw.putBits(target.mapped() + offset, type.span(), bits);
            counters.count(Kind.PUT, Route.MAPPED, rank, type.span());
            return;
        }
        Transfer transfer = router.begin(Kind.PUT, TypeMap.of(type), 1);
        transfer.setOperand(bits);
        router.perform(transfer, target, offset);
    }

    /** Gets one {@code int}, {@code long} or {@code double}, and returns its bits; 0 from no process. */
    public long load(Basic carrier, int rank, long displacement) {
        Basic type = elements.scalar(carrier);
        Target target = targets.getUnlessNone(rank);
        if (target == null) {
            return 0;
        }
        long offset = epochs.admit(target, displacement, type.span());
        if (target.mapped() != 0) {
            long bits = Raw.getBits(target.mapped() + offset, type.span());
            // Or the JIT would hoist the load out of a polling loop.
            VarHandle.acquireFence();
            counters.count(Kind.GET, Route.MAPPED, rank, type.span());
            return bits;
        }
        return router.fetch(router.begin(Kind.GET, TypeMap.of(type), 1), target, offset);
    }

    /** Returns the bytes of a run, or 0 if the two sides make none. */
    private static long runBytes(long count, Datatype type, long targetCount, Datatype targetType) {
        TypeMap map = TypeMap.of(type);
        return map.equals(targetType) && count == targetCount ? map.runBytes(count) : 0;
    }

    private void copy(
            Kind kind,
            @Nullable Object buffer,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType) {
        TypeMap here = TypeMap.of(type);
        TypeMap there = TypeMap.of(targetType);
        long bytes = kind == Kind.PUT
                ? Checks.match(here, count, there, targetCount)
                : Checks.match(there, targetCount, here, count);
        if (bytes == 0 || rank == Team.PROC_NULL) {
            Checks.nothingToMove(targets, epochs, rank, displacement);
            return;
        }
        Target target = targets.get(rank);
        long address = Buffers.address(buffer, here.low(count), here.high(count), kind == Kind.GET);
        long offset = target.offset(displacement, there.low(targetCount), there.high(targetCount));
        epochs.admit(target);

        Transfer transfer = router.begin(kind, there, targetCount);
        transfer.setLocal(buffer, address, count, here, bytes);
        router.perform(transfer, target, offset);
    }
}
