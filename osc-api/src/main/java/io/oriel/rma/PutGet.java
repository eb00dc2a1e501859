package io.oriel.rma;

import io.oriel.Team;
import io.oriel.am.RmaRequest;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.epoch.EpochState;
import io.oriel.listener.Operation;
import io.oriel.memory.Buffers;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.DataPath;
import io.oriel.stats.RmaOp;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * Checks and starts puts and gets. An operation that has the same contiguous type on both sides has two fast paths. It
 * is copied at once if its target is mapped, and it goes to the {@link ShortAmProtocol} if it is short. Every other
 * operation goes to the {@link RmaDispatcher}. An operation with a wrong argument also leaves the fast paths, and the
 * general checks then say what is wrong. Nothing changes before all checks have passed, not even the epoch.
 *
 * <p>The fast path has few branches, because each adds about a hundred bytes of compiled code, and the JIT inlines only
 * small methods into an application's loops.
 */
public final class PutGet extends RmaOperations {
    private final @Nullable WindowPeer[] opened;

    public PutGet(EpochState epochs, RmaDispatcher dispatcher, ImplicitDatatype implicitType) {
        super(epochs, dispatcher, implicitType);
        opened = listener == null ? peers.table() : new WindowPeer[0];
    }

    /** Returns the target for a fast path, or null. A job that is being checked takes no fast path. */
    private @Nullable WindowPeer peek(int rank) {
        return rank >= 0 && rank < opened.length ? opened[rank] : listener == null ? peers.peek(rank) : null;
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
        WindowPeer target = peek(rank);
        long bytes = contiguousBytes(count, type, targetCount, targetType);
        if (target == null || !target.isMappedBlock(displacement, bytes)) {
            transferGeneral(
                    RmaOp.PUT, origin, 0, count, type, rank, displacement, targetCount, targetType, request, false);
            return;
        }
        long from = Buffers.address(origin, 0, bytes, false);
        long to = target.address(displacement);
        int call = calls.enter();
        try {
            epochs.checkAccessEpoch(target);
            Copy.bytes(from == Buffers.UNPINNED ? origin : null, from, null, to, bytes);
            stats.count(RmaOp.PUT, DataPath.MAPPED, target.rank(), bytes);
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
        WindowPeer target = peek(rank);
        long bytes = contiguousBytes(count, type, targetCount, targetType);
        if (target == null || !target.isMappedBlock(displacement, bytes)) {
            transferGeneral(
                    RmaOp.GET, result, 0, count, type, rank, displacement, targetCount, targetType, request, false);
            return;
        }
        long to = Buffers.address(result, 0, bytes, true);
        long from = target.address(displacement);
        int call = calls.enter();
        try {
            epochs.checkAccessEpoch(target);
            Copy.bytes(null, from, to == Buffers.UNPINNED ? result : null, to, bytes);
            stats.count(RmaOp.GET, DataPath.MAPPED, target.rank(), bytes);
        } finally {
            Reference.reachabilityFence(result);
            calls.exit(call);
        }
    }

    /** Puts a whole buffer. */
    public void put(Object origin, int rank, long displacement, @Nullable RmaRequest request) {
        TypeMap type = implicitType.type(origin);
        long count = ImplicitDatatype.count(origin, type);
        put(origin, count, type, rank, displacement, count, type, request);
    }

    /** Fills a whole buffer. */
    public void get(Object result, int rank, long displacement, @Nullable RmaRequest request) {
        TypeMap type = implicitType.type(result);
        long count = ImplicitDatatype.count(result, type);
        get(result, count, type, rank, displacement, count, type, request);
    }

    /** Puts or gets a range of a buffer's elements. */
    public void transferRange(RmaOp kind, Object buffer, int offset, int length, int rank, long displacement) {
        TypeMap type = implicitType.type(buffer);
        long unit = ImplicitDatatype.checkRange(buffer, offset, length, type);
        long first = offset * unit;
        long count = ImplicitDatatype.countIn(length * unit, type);
        long bytes = type.contiguousBytes(count);
        WindowPeer target = peek(rank);
        if (target == null || !target.isMappedBlock(displacement, bytes)) {
            transferGeneral(kind, buffer, first, count, type, rank, displacement, count, type, null, false);
            return;
        }
        long address = Buffers.address(buffer, first, first + bytes, kind == RmaOp.GET);
        Object base = address == Buffers.UNPINNED ? buffer : null;
        int call = calls.enter();
        try {
            epochs.checkAccessEpoch(target);
            if (kind == RmaOp.PUT) {
                Copy.bytes(base, address + first, null, target.address(displacement), bytes);
            } else {
                Copy.bytes(null, target.address(displacement), base, address + first, bytes);
            }
            stats.count(kind, DataPath.MAPPED, rank, bytes);
        } finally {
            Reference.reachabilityFence(buffer);
            calls.exit(call);
        }
    }

    /** Starts a put or get that a notification will follow. */
    public void transferNotified(
            RmaOp kind,
            @Nullable Object buffer,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType) {
        WindowPeer target = peek(rank);
        if (target == null || target.mappedAddress() == 0) {
            transferGeneral(kind, buffer, 0, count, type, rank, displacement, targetCount, targetType, null, true);
        } else if (kind == RmaOp.PUT) {
            put(buffer, count, type, rank, displacement, targetCount, targetType, null);
        } else {
            get(buffer, count, type, rank, displacement, targetCount, targetType, null);
        }
    }

    /** Does the same for a whole buffer. */
    public void transferNotified(RmaOp kind, Object buffer, int rank, long displacement) {
        TypeMap type = implicitType.type(buffer);
        long count = ImplicitDatatype.count(buffer, type);
        transferNotified(kind, buffer, count, type, rank, displacement, count, type);
    }

    /** Puts the bits of one scalar. */
    public void store(PredefinedType javaType, long bits, int rank, long displacement) {
        PredefinedType type = implicitType.scalar(javaType);
        WindowPeer target = peers.getUnlessProcNull(rank);
        if (target == null) {
            return;
        }
        int call = calls.enter();
        try {
            long offset = epochs.checkAccessEpoch(target, displacement, type.trueExtent());
            if (listener != null) {
                listener.starting(Operation.scalar(
                        rank, offset, type, /* atomic= */ false, /* writes= */ true, /* returnsValue= */ false));
            }
            if (target.mappedAddress() != 0) {
                UnsafeMemory.putBits(target.mappedAddress() + offset, type.trueExtent(), bits);
                stats.count(RmaOp.PUT, DataPath.MAPPED, rank, type.trueExtent());
                return;
            }
            if (target.isShort(type.trueExtent())) {
                shortAm.put(target, offset, type, bits);
                return;
            }
            RmaDescriptor descriptor = dispatcher.begin(RmaOp.PUT, TypeMap.of(type), 1);
            descriptor.setOperand(bits);
            dispatcher.perform(descriptor, target, offset, null);
        } finally {
            calls.exit(call);
        }
    }

    /**
     * Gets one scalar, and returns its bits. The result from {@code PROC_NULL} is
     * 0.
     */
    public long load(PredefinedType javaType, int rank, long displacement) {
        PredefinedType type = implicitType.scalar(javaType);
        WindowPeer target = peers.getUnlessProcNull(rank);
        if (target == null) {
            return 0;
        }
        int call = calls.enter();
        try {
            long offset = epochs.checkAccessEpoch(target, displacement, type.trueExtent());
            if (listener != null) {
                listener.starting(Operation.scalar(
                        rank, offset, type, /* atomic= */ false, /* writes= */ false, /* returnsValue= */ true));
            }
            if (target.mappedAddress() != 0) {
                peers.serveIfOwn(rank);
                long bits = UnsafeMemory.getBits(target.mappedAddress() + offset, type.trueExtent());
                // Without this fence, the JIT would hoist the load out of a polling loop.
                VarHandle.acquireFence();
                stats.count(RmaOp.GET, DataPath.MAPPED, rank, type.trueExtent());
                return bits;
            }
            return target.isShort(type.trueExtent())
                    ? shortAm.get(target, offset, type)
                    : dispatcher.fetch(dispatcher.begin(RmaOp.GET, TypeMap.of(type), 1), target, offset);
        } finally {
            calls.exit(call);
        }
    }

    /** Returns the operation's size if both sides have the same contiguous type and count, and otherwise 0. */
    private static long contiguousBytes(long count, Datatype type, long targetCount, Datatype targetType) {
        TypeMap map = TypeMap.of(type);
        return map.equals(targetType) && count == targetCount ? map.contiguousBytes(count) : 0;
    }

    /**
     * Appends a contiguous operation as one short active message. It returns false if the target or the size does not
     * allow that.
     */
    private boolean tryShortAm(
            RmaOp kind,
            @Nullable Object buffer,
            long first,
            long bytes,
            int rank,
            long displacement,
            @Nullable RmaRequest request) {
        WindowPeer target = peek(rank);
        if (target == null || !target.isShortAmBlock(displacement, bytes)) {
            return false;
        }
        long address = Buffers.address(buffer, first, first + bytes, kind == RmaOp.GET);
        long offset = displacement * target.unit();
        int call = calls.enter();
        try {
            epochs.checkAccessEpoch(target);
            if (kind == RmaOp.PUT) {
                shortAm.put(target, offset, address == Buffers.UNPINNED ? buffer : null, address + first, (int) bytes);
            } else {
                shortAm.get(target, offset, buffer, address, first, (int) bytes, request);
            }
            return true;
        } finally {
            Reference.reachabilityFence(buffer);
            calls.exit(call);
        }
    }

    /** @param first the offset in bytes at which the data starts in the buffer */
    private void transferGeneral(
            RmaOp kind,
            @Nullable Object buffer,
            long first,
            long count,
            Datatype type,
            int rank,
            long displacement,
            long targetCount,
            Datatype targetType,
            @Nullable RmaRequest request,
            boolean isNotified) {
        if (tryShortAm(
                kind,
                buffer,
                first,
                contiguousBytes(count, type, targetCount, targetType),
                rank,
                displacement,
                request)) {
            return;
        }
        TypeMap here = TypeMap.of(type);
        TypeMap there = TypeMap.of(targetType);
        long bytes = kind == RmaOp.PUT
                ? RmaChecks.checkSignatures(here, count, there, targetCount)
                : RmaChecks.checkSignatures(there, targetCount, here, count);
        if (bytes == 0 || rank == Team.PROC_NULL) {
            RmaChecks.checkEmptyOperation(peers, epochs, rank, displacement);
            return;
        }
        WindowPeer target = peers.get(rank);
        long address = Buffers.address(buffer, first + here.low(count), first + here.high(count), kind == RmaOp.GET);
        long offset = target.offset(displacement, there.low(targetCount), there.high(targetCount));
        int call = calls.enter();
        try {
            epochs.checkAccessEpoch(target);

            RmaDescriptor descriptor = dispatcher.begin(kind, there, targetCount);
            descriptor.setLocal(buffer, address, count, here, bytes);
            descriptor.local().skip(first);
            descriptor.isNotified = isNotified;
            if (listener != null) {
                listener.starting(descriptor.describe(rank, offset));
            }

            dispatcher.perform(descriptor, target, offset, request);
        } finally {
            calls.exit(call);
        }
    }
}
