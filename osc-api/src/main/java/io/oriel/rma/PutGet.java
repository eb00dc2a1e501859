package io.oriel.rma;

import io.oriel.Team;
import io.oriel.am.RmaRequest;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.epoch.EpochState;
import io.oriel.memory.Buffers;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.ActiveCalls;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.DataPath;
import io.oriel.stats.RmaOp;
import io.oriel.stats.WindowStats;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * Put and get. A <em>run</em>, which is one contiguous type on both sides, is copied at once if its target is mapped,
 * and is one order if it is short. All else goes to the {@link RmaDispatcher}, as does a run that is wrong, to learn why.
 * Nothing changes, the epoch included, before all checks have passed.
 *
 * <p>A run is recognised with few branches: each costs the compiled code a hundred bytes, and only small methods are
 * inlined into a program's loops.
 */
public final class PutGet {
    private final PeerTable targets;
    private final @Nullable WindowPeer[] opened;
    private final ActiveCalls calls;
    private final EpochState epochs;
    private final RmaDispatcher router;
    private final ShortAmProtocol orders;
    private final ImplicitDatatype elements;
    private final WindowStats counters;

    public PutGet(
            PeerTable targets,
            EpochState epochs,
            RmaDispatcher router,
            ShortAmProtocol orders,
            ImplicitDatatype elements) {
        this.targets = targets;
        calls = targets.calls();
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
            Datatype targetType,
            @Nullable RmaRequest request) {
        WindowPeer target = PeerTable.peek(opened, rank);
        long bytes = runBytes(count, type, targetCount, targetType);
        if (target == null || !target.mapsRun(displacement, bytes)) {
            copy(RmaOp.PUT, origin, count, type, rank, displacement, targetCount, targetType, request);
            return;
        }
        long from = Buffers.address(origin, 0, bytes, false);
        long to = target.address(displacement);
        int call = calls.enter();
        try {
            epochs.admit(target);
            Copy.bytes(from == Buffers.MANAGED ? origin : null, from, null, to, bytes);
            counters.count(RmaOp.PUT, DataPath.MAPPED, target.rank(), bytes);
        } finally {
            Reference.reachabilityFence(origin);
            calls.exit(call);
        }
    }

    public void get(
            @Nullable Object result,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType,
            @Nullable RmaRequest request) {
        WindowPeer target = PeerTable.peek(opened, rank);
        long bytes = runBytes(count, type, targetCount, targetType);
        if (target == null || !target.mapsRun(displacement, bytes)) {
            copy(RmaOp.GET, result, count, type, rank, displacement, targetCount, targetType, request);
            return;
        }
        long to = Buffers.address(result, 0, bytes, true);
        long from = target.address(displacement);
        int call = calls.enter();
        try {
            epochs.admit(target);
            Copy.bytes(null, from, to == Buffers.MANAGED ? result : null, to, bytes);
            counters.count(RmaOp.GET, DataPath.MAPPED, target.rank(), bytes);
        } finally {
            Reference.reachabilityFence(result);
            calls.exit(call);
        }
    }

    /** Puts a whole buffer. */
    public void put(Object origin, int rank, long displacement, @Nullable RmaRequest request) {
        TypeMap type = elements.type(origin);
        long count = ImplicitDatatype.count(origin, type);
        put(origin, count, type, rank, displacement, count, type, request);
    }

    /** Fills a whole buffer. */
    public void get(Object result, int rank, long displacement, @Nullable RmaRequest request) {
        TypeMap type = elements.type(result);
        long count = ImplicitDatatype.count(result, type);
        get(result, count, type, rank, displacement, count, type, request);
    }

    /** Puts the bits of one {@code int}, {@code long} or {@code double}. */
    public void store(PredefinedType carrier, long bits, int rank, long displacement) {
        PredefinedType type = elements.scalar(carrier);
        WindowPeer target = targets.getUnlessNone(rank);
        if (target == null) {
            return;
        }
        int call = calls.enter();
        try {
            long offset = epochs.admit(target, displacement, type.span());
            if (target.mapped() != 0) {
                UnsafeMemory.putBits(target.mapped() + offset, type.span(), bits);
                counters.count(RmaOp.PUT, DataPath.MAPPED, rank, type.span());
                return;
            }
            RmaDescriptor transfer = router.begin(RmaOp.PUT, TypeMap.of(type), 1);
            transfer.setOperand(bits);
            router.perform(transfer, target, offset, null);
        } finally {
            calls.exit(call);
        }
    }

    /** Gets one {@code int}, {@code long} or {@code double}, and returns its bits; 0 from no process. */
    public long load(PredefinedType carrier, int rank, long displacement) {
        PredefinedType type = elements.scalar(carrier);
        WindowPeer target = targets.getUnlessNone(rank);
        if (target == null) {
            return 0;
        }
        int call = calls.enter();
        try {
            long offset = epochs.admit(target, displacement, type.span());
            if (target.mapped() != 0) {
                long bits = UnsafeMemory.getBits(target.mapped() + offset, type.span());
                // Or the JIT would hoist the load out of a polling loop.
                VarHandle.acquireFence();
                counters.count(RmaOp.GET, DataPath.MAPPED, rank, type.span());
                return bits;
            }
            return router.fetch(router.begin(RmaOp.GET, TypeMap.of(type), 1), target, offset);
        } finally {
            calls.exit(call);
        }
    }

    /** Returns the bytes of a run, or 0 if the two sides make none. */
    private static long runBytes(long count, Datatype type, long targetCount, Datatype targetType) {
        TypeMap map = TypeMap.of(type);
        return map.equals(targetType) && count == targetCount ? map.runBytes(count) : 0;
    }

    /** Sends a run as one order, if its target serves it and it is short. */
    private boolean tryOrder(
            RmaOp kind,
            @Nullable Object buffer,
            long bytes,
            int rank,
            long displacement,
            @Nullable RmaRequest request) {
        WindowPeer target = PeerTable.peek(opened, rank);
        if (target == null || !target.servesRun(displacement, bytes)) {
            return false;
        }
        long address = Buffers.address(buffer, 0, bytes, kind == RmaOp.GET);
        long offset = displacement * target.unit();
        int call = calls.enter();
        try {
            epochs.admit(target);
            if (kind == RmaOp.PUT) {
                orders.put(target, offset, address == Buffers.MANAGED ? buffer : null, address, (int) bytes);
            } else {
                orders.get(target, offset, buffer, address, (int) bytes, request);
            }
            return true;
        } finally {
            Reference.reachabilityFence(buffer);
            calls.exit(call);
        }
    }

    private void copy(
            RmaOp kind,
            @Nullable Object buffer,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType,
            @Nullable RmaRequest request) {
        if (tryOrder(kind, buffer, runBytes(count, type, targetCount, targetType), rank, displacement, request)) {
            return;
        }
        TypeMap here = TypeMap.of(type);
        TypeMap there = TypeMap.of(targetType);
        long bytes = kind == RmaOp.PUT
                ? RmaChecks.match(here, count, there, targetCount)
                : RmaChecks.match(there, targetCount, here, count);
        if (bytes == 0 || rank == Team.PROC_NULL) {
            RmaChecks.nothingToMove(targets, epochs, rank, displacement);
            return;
        }
        WindowPeer target = targets.get(rank);
        long address = Buffers.address(buffer, here.low(count), here.high(count), kind == RmaOp.GET);
        long offset = target.offset(displacement, there.low(targetCount), there.high(targetCount));
        int call = calls.enter();
        try {
            epochs.admit(target);

            RmaDescriptor transfer = router.begin(kind, there, targetCount);
            transfer.setLocal(buffer, address, count, here, bytes);
            router.perform(transfer, target, offset, request);
        } finally {
            calls.exit(call);
        }
    }
}
