package io.oriel.rma;

import io.oriel.Team;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.epoch.EpochState;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.listener.Operation;
import io.oriel.memory.Buffers;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.RmaOp;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Checks and starts the indexed operations. It checks all indices before any block moves, and then passes the blocks of each target to
 * the {@link IndexedProtocol}. A gather or scatter on mapped targets is one loop over all blocks.
 */
public final class IndexedOps extends RmaOperations {
    private final IndexedProtocol protocol;

    public IndexedOps(EpochState epochs, RmaDispatcher dispatcher, ImplicitDatatype implicitType) {
        super(epochs, dispatcher, implicitType);
        protocol = new IndexedProtocol(dispatcher);
    }

    /** Returns the number of indices of a call that has no count. */
    public static int countOf(int @Nullable [] ranks, long @Nullable [] displacements) {
        if (ranks == null || displacements == null) {
            throw new OrielException(
                    ErrorClass.ARG, "the array of " + (ranks == null ? "ranks" : "displacements") + " is null");
        }
        if (ranks.length != displacements.length) {
            throw new OrielException(
                    ErrorClass.ARG,
                    "there are %d ranks, but %d displacements".formatted(ranks.length, displacements.length));
        }
        return ranks.length;
    }

    /**
     * Starts an indexed operation. The buffers and the {@code Op} that its kind does not use are ignored.
     *
     * @param kind the kind of operation on each block
     */
    public void start(
            RmaOp kind,
            @Nullable Object origin,
            @Nullable Object compare,
            @Nullable Object result,
            int blockLength,
            Op op,
            int[] ranks,
            long[] displacements,
            int count) {
        peers.checkLive();
        checkCounts(blockLength, ranks, displacements, count);
        boolean fetches = kind != RmaOp.PUT && kind != RmaOp.ACCUMULATE;
        boolean sends = kind != RmaOp.GET && !(kind == RmaOp.GET_ACCUMULATE && op == Op.NO_OP);
        TypeMap type = implicitType.type(fetches ? result : origin);
        PredefinedType element = checkElement(kind, type, op);
        if (type.bytes(blockLength) == 0 || count == 0) {
            return;
        }
        IndexedDescriptor indexed = dispatcher
                .begin(kind == RmaOp.GET_ACCUMULATE ? RmaOp.ACCUMULATE : kind, type, blockLength)
                .indexed();
        try {
            RmaDescriptor call = indexed.call;
            call.element = element;
            call.op = op;
            call.outgoing = sends ? setBuffer(call, call.origin, origin, count, false) : 0;
            call.incoming = fetches ? setBuffer(call, call.result, result, count, true) : 0;
            if (kind == RmaOp.COMPARE_AND_SWAP) {
                long _ = setBuffer(call, indexed.compare, compare, count, false);
            }
            indexed.list.resolve(peers, ranks, displacements, count, type, blockLength);
            perform(indexed, listener == null ? null : describe(indexed, ranks, displacements, count));
        } finally {
            indexed.release();
        }
    }

    private Operation describe(IndexedDescriptor indexed, int[] ranks, long[] displacements, int count) {
        RmaDescriptor call = indexed.call;
        long[] offsets = new long[count];
        Arrays.setAll(
                offsets,
                i -> ranks[i] == Team.PROC_NULL
                        ? 0
                        : displacements[i] * peers.get(ranks[i]).unit());
        Operation block = call.describe(0, 0);
        boolean swaps = call.kind == RmaOp.COMPARE_AND_SWAP;
        return new Operation(
                Arrays.copyOf(ranks, count),
                offsets,
                block.target(),
                block.writtenBytes(),
                swaps ? call.element : block.element(),
                swaps ? List.of(call.origin, indexed.compare) : block.origins(),
                block.result(),
                call.targetCount * call.targetType.extent(),
                /* returnsValue= */ false);
    }

    /** @param description null unless there is a listener */
    private void perform(IndexedDescriptor indexed, @Nullable Operation description) {
        IndexList list = indexed.list;
        int call = calls.enter();
        try {
            if (description == null
                    && list.isAllMapped
                    && epochs.coversAllRanks()
                    && !stats.isEnabled()
                    && IndexedProtocol.isPlainCopy(indexed.call)) {
                IndexedProtocol.copyMapped(indexed, 0, list.size);
                return;
            }
            list.groupByRank(peers.group().size(), indexed.blockExtent());
            for (int group = 0; group < list.groups(); group++) {
                checkTarget(indexed, peers.get(list.rank(group)), list.first(group), list.end(group));
            }
            if (listener != null && description != null) {
                listener.starting(description);
            }
            protocol.perform(indexed);
        } finally {
            calls.exit(call);
        }
    }

    /** Checks the epoch on a target, and in a dynamic window that all its blocks are attached. */
    private void checkTarget(IndexedDescriptor indexed, WindowPeer target, int first, int end) {
        int block = first;
        try {
            epochs.checkAccessEpoch(target);
            if (target.isDynamic()) {
                long low = indexed.call.targetType.low(indexed.call.targetCount);
                long high = indexed.call.targetType.high(indexed.call.targetCount);
                NavigableMap<Long, Long> regions = new TreeMap<>();
                for (; block < end; block++) {
                    long address = indexed.list.offsets[block];
                    DynamicWindow.checkAttached(target, address + low, address + high, regions);
                }
            }
        } catch (OrielException e) {
            throw IndexList.atIndex(indexed.indexOf(block), e);
        }
    }

    /** Checks a buffer for all blocks, sets an operand to its first block, and returns that block's size. */
    private long setBuffer(RmaDescriptor call, TypedBuffer operand, @Nullable Object buffer, int count, boolean write) {
        TypeMap type = call.targetType;
        if (!implicitType.type(buffer).equals(type)) {
            throw new OrielException(
                    ErrorClass.TYPE,
                    "the buffers hold " + implicitType.type(buffer) + " and " + type + ", but must hold one type");
        }
        long elements = call.targetCount * count;
        type.checkNoOverlap(elements);
        operand.set(
                buffer,
                Buffers.address(buffer, type.low(elements), type.high(elements), write),
                call.targetCount,
                type);
        return (call.kind == RmaOp.ACCUMULATE ? operand.useWholeElements() : operand).bytes();
    }

    private static PredefinedType checkElement(RmaOp kind, TypeMap type, Op op) {
        if (kind == RmaOp.PUT || kind == RmaOp.GET) {
            return PredefinedType.BYTE;
        }
        if (kind == RmaOp.COMPARE_AND_SWAP) {
            return RmaChecks.compareAndSwapType(type);
        }
        if (kind == RmaOp.ACCUMULATE) {
            RmaChecks.checkNotNoOp(op);
        }
        PredefinedType element = RmaChecks.elementType(type);
        Kernels.check(element, op);
        return element;
    }

    private static void checkCounts(
            int blockLength, int @Nullable [] ranks, long @Nullable [] displacements, int count) {
        if (ranks == null || displacements == null) {
            int _ = countOf(ranks, displacements);
        } else if (blockLength < 0) {
            throw new OrielException(ErrorClass.COUNT, "block length " + blockLength + " is negative");
        } else if (count < 0 || count > ranks.length || count > displacements.length) {
            throw new OrielException(
                    ErrorClass.COUNT,
                    "count %d is negative, or exceeds the %d ranks or the %d displacements"
                            .formatted(count, ranks.length, displacements.length));
        }
    }
}
