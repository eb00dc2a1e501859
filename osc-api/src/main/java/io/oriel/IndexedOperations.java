package io.oriel;

import io.oriel.error.OrielException;
import io.oriel.listener.WindowListener;
import io.oriel.ops.Op;
import io.oriel.peer.PeerTable;
import io.oriel.rma.ImplicitDatatype;
import io.oriel.rma.IndexedOps;
import io.oriel.rma.RmaDispatcher;
import io.oriel.stats.RmaOp;
import io.oriel.window.WindowComponents;
import org.jspecify.annotations.Nullable;

/**
 * The indexed operations of {@link WindowOperations}. They are not final, because the compiler then repeats them in that public class,
 * where reflection can call them.
 */
abstract sealed class IndexedOperations permits NotifiedOperations {
    final ImplicitDatatype implicitType;
    final RmaDispatcher dispatcher;
    final @Nullable WindowListener listener;
    private final IndexedOps indexedOps;

    IndexedOperations(WindowComponents components, PeerTable peers) {
        implicitType = new ImplicitDatatype(components.spec().element());
        dispatcher = components.dispatcher().forPeers(peers);
        listener = peers.listener();
        indexedOps = new IndexedOps(components.epochs(), dispatcher, implicitType);
    }

    /**
     * Gets one block for each index. Index {@code i} is the displacement {@code displacements[i]} in the window of the rank {@code ranks[i]}. Its block
     * has {@code blockLength} elements, and starts at element {@code i * blockLength} of the buffer. Those are the elements of an array or a typed NIO
     * buffer, and elements of the window's type in any other buffer.
     *
     * <p>These rules hold for all indexed operations. The indices may name any ranks, in any order, and more than once. The block of {@link Team#PROC_NULL} is skipped.
     * The operation completes as a get, put or accumulate of each block would, but the index arrays may be changed as soon as the call has returned.
     *
     * @throws OrielException before any block moves, if an index is wrong or no epoch covers its rank. The message names its position in the arrays
     */
    public void gather(Object result, int blockLength, int[] ranks, long[] displacements) {
        try {
            indexedOps.start(
                    RmaOp.GET,
                    null,
                    null,
                    result,
                    blockLength,
                    Op.NO_OP,
                    ranks,
                    displacements,
                    IndexedOps.countOf(ranks, displacements));
        } catch (OrielException | Error e) {
            throw handleFailure("gather", e);
        }
    }

    /** Does the same for the first {@code count} indices, so that longer arrays can be reused. */
    public void gather(Object result, int blockLength, int[] ranks, long[] displacements, int count) {
        try {
            indexedOps.start(RmaOp.GET, null, null, result, blockLength, Op.NO_OP, ranks, displacements, count);
        } catch (OrielException | Error e) {
            throw handleFailure("gather", e);
        }
    }

    /**
     * Puts one block for each index, as {@link #gather} describes. Where two blocks of one call overlap, the later one is kept.
     */
    public void scatter(Object origin, int blockLength, int[] ranks, long[] displacements) {
        try {
            indexedOps.start(
                    RmaOp.PUT,
                    origin,
                    null,
                    null,
                    blockLength,
                    Op.REPLACE,
                    ranks,
                    displacements,
                    IndexedOps.countOf(ranks, displacements));
        } catch (OrielException | Error e) {
            throw handleFailure("scatter", e);
        }
    }

    /** Does the same for the first {@code count} indices, so that longer arrays can be reused. */
    public void scatter(Object origin, int blockLength, int[] ranks, long[] displacements, int count) {
        try {
            indexedOps.start(RmaOp.PUT, origin, null, null, blockLength, Op.REPLACE, ranks, displacements, count);
        } catch (OrielException | Error e) {
            throw handleFailure("scatter", e);
        }
    }

    /**
     * Accumulates one block for each index, as {@link #gather} describes. The blocks of each rank are applied in the order of their indices.
     */
    public void scatterAccumulate(Object origin, int blockLength, Op op, int[] ranks, long[] displacements) {
        try {
            indexedOps.start(
                    RmaOp.ACCUMULATE,
                    origin,
                    null,
                    null,
                    blockLength,
                    op,
                    ranks,
                    displacements,
                    IndexedOps.countOf(ranks, displacements));
        } catch (OrielException | Error e) {
            throw handleFailure("scatterAccumulate", e);
        }
    }

    /** Does the same for the first {@code count} indices, so that longer arrays can be reused. */
    public void scatterAccumulate(Object origin, int blockLength, Op op, int[] ranks, long[] displacements, int count) {
        try {
            indexedOps.start(RmaOp.ACCUMULATE, origin, null, null, blockLength, op, ranks, displacements, count);
        } catch (OrielException | Error e) {
            throw handleFailure("scatterAccumulate", e);
        }
    }

    /**
     * Does the same as {@link #scatterAccumulate}, and fetches the value that each block had just before its update. With {@link Op#NO_OP}, the origin is ignored.
     */
    public void scatterGetAccumulate(
            @Nullable Object origin, Object result, int blockLength, Op op, int[] ranks, long[] displacements) {
        try {
            indexedOps.start(
                    RmaOp.GET_ACCUMULATE,
                    origin,
                    null,
                    result,
                    blockLength,
                    op,
                    ranks,
                    displacements,
                    IndexedOps.countOf(ranks, displacements));
        } catch (OrielException | Error e) {
            throw handleFailure("scatterGetAccumulate", e);
        }
    }

    /** Does the same for the first {@code count} indices, so that longer arrays can be reused. */
    public void scatterGetAccumulate(
            @Nullable Object origin,
            Object result,
            int blockLength,
            Op op,
            int[] ranks,
            long[] displacements,
            int count) {
        try {
            indexedOps.start(RmaOp.GET_ACCUMULATE, origin, null, result, blockLength, op, ranks, displacements, count);
        } catch (OrielException | Error e) {
            throw handleFailure("scatterGetAccumulate", e);
        }
    }

    /**
     * For each index in order, as {@link #gather} describes, replaces one integer, boolean or byte with the origin's if it equals the one in {@code compare}. The old values are fetched into the result buffer either way.
     */
    public void scatterCompareAndSwap(Object origin, Object compare, Object result, int[] ranks, long[] displacements) {
        try {
            indexedOps.start(
                    RmaOp.COMPARE_AND_SWAP,
                    origin,
                    compare,
                    result,
                    1,
                    Op.NO_OP,
                    ranks,
                    displacements,
                    IndexedOps.countOf(ranks, displacements));
        } catch (OrielException | Error e) {
            throw handleFailure("scatterCompareAndSwap", e);
        }
    }

    /** Does the same for the first {@code count} indices, so that longer arrays can be reused. */
    public void scatterCompareAndSwap(
            Object origin, Object compare, Object result, int[] ranks, long[] displacements, int count) {
        try {
            indexedOps.start(RmaOp.COMPARE_AND_SWAP, origin, compare, result, 1, Op.NO_OP, ranks, displacements, count);
        } catch (OrielException | Error e) {
            throw handleFailure("scatterCompareAndSwap", e);
        }
    }

    /** Returns the exception for a failed call, after passing it to the window's error handler. */
    abstract OrielException handleFailure(String call, Throwable cause);
}
