package io.oriel.runtime.collective;

import io.oriel.Team;
import io.oriel.datatype.layout.TypedBuffer;
import java.lang.foreign.MemorySegment;

/**
 * One reduction on one rank. The data goes through scratch memory one <em>segment</em> at a time. That bounds the
 * memory, keeps it in the cache, and lets the send and receive buffers be the same.
 *
 * <p>Every algorithm combines only adjacent ranges of ranks, with the lower range on the left, so ranks that compute
 * the same element get the same bits.
 */
final class Reduction {
    private static final long SEGMENT_BYTES = 256 << 10;

    /**
     * From this size on, an all-reduce gains more by combining each element only once than it loses by having twice the
     * rounds.
     */
    private static final long HALVING_BYTES = 32 << 10;

    private static final long CACHE_LINE = 64;

    private final Reducer reducer;
    private final TypedBuffer input;
    private final long segment;
    private final MemorySegment memory;

    /** The offsets of this rank's partial result and of the partial result that it receives. */
    private long localOffset;

    private long receivedOffset;

    /** The position of the current segment. */
    private long position = -1;

    private long bytes;

    Reduction(Reducer reducer, TypedBuffer input) {
        this.reducer = reducer;
        this.input = reducer.view(input);
        long unit = reducer.unit();
        segment = Math.min(this.input.bytes(), Math.max(1, SEGMENT_BYTES / unit) * unit);
        receivedOffset = aligned(segment);
        memory = BufferPool.acquire(receivedOffset + segment);
    }

    static long aligned(long bytes) {
        return Math.ceilDiv(bytes, CACHE_LINE) * CACHE_LINE;
    }

    /**
     * Runs an all-reduce, and stores in {@code output} the part of the result that follows as many bytes as
     * {@code skipped} has.
     */
    void allReduce(CollectiveSteps steps, TypedBuffer skipped, TypedBuffer output) {
        long start = reducer.view(skipped).bytes();
        TypedBuffer view = reducer.view(output);
        while (load()) {
            allReduceSegment(steps);
            store(view, start);
        }
    }

    /** Reduces to the root. The output is empty at all other ranks. */
    void reduce(CollectiveSteps steps, int root, TypedBuffer output) {
        TypedBuffer view = reducer.view(output);
        while (load()) {
            reduceSegment(steps, root);
            store(view, 0);
        }
    }

    /** Runs a scan. For an exclusive scan, the output is empty at rank 0. */
    void scan(CollectiveSteps steps, boolean exclusive, TypedBuffer output) {
        TypedBuffer view = reducer.view(output);
        while (load()) {
            for (int distance = 1; distance < steps.size(); distance <<= 1) {
                if (shift(steps, distance)) {
                    merge(false, 0, bytes);
                }
            }
            if (exclusive && shift(steps, 1)) {
                swap();
            }
            store(view, 0);
        }
    }

    /** Does {@code inOut = input OP inOut}. */
    void combineInto(TypedBuffer inOut) {
        TypedBuffer view = reducer.view(inOut);
        while (load()) {
            view.pack(position, memory.address() + receivedOffset, bytes);
            merge(true, 0, bytes);
            store(view, 0);
        }
    }

    /**
     * Loads the next segment of the input, if there is one. An empty input has one segment, so that ranks whose counts
     * disagree find out.
     */
    private boolean load() {
        if (position + bytes == input.bytes()) {
            BufferPool.release(memory);
            return false;
        }
        position = Math.max(0, position + bytes);
        bytes = Math.min(segment, input.bytes() - position);
        input.pack(position, memory.address() + localOffset, bytes);
        return true;
    }

    /**
     * Stores the part of the segment that belongs to the output, which begins at position {@code start} of the result.
     */
    private void store(TypedBuffer output, long start) {
        long from = Math.max(position, start);
        long to = Math.min(position + bytes, start + output.bytes());
        if (from < to) {
            output.unpack(from - start, memory.address() + localOffset + from - position, to - from);
        }
    }

    /**
     * Reduces a segment along a binomial tree. The root collects a range of ranks that contains it, and the first rank
     * collects any other range.
     */
    private void reduceSegment(CollectiveSteps steps, int root) {
        int rank = steps.rank();
        for (int width = 1; width < steps.size(); width <<= 1) {
            int sibling = (rank & -width) ^ width;
            if (sibling < steps.size()) {
                int leader = leader(rank, 2 * width, root);
                if (leader != rank) {
                    steps.send(part(localOffset, 0, bytes), leader);
                    return;
                }
                steps.receive(part(receivedOffset, 0, bytes), sibling);
                merge(rank < sibling, 0, bytes);
            }
        }
    }

    private static int leader(int rank, int width, int root) {
        return (root & -width) == (rank & -width) ? root : rank & -width;
    }

    /**
     * All-reduces a segment. The first ranks pair up until the number of active ranks is a power of two. The active
     * ranks reduce among themselves, and then send the result to the others.
     */
    private void allReduceSegment(CollectiveSteps steps) {
        int rank = steps.rank();
        boolean paired = rank < 2 * pairs(steps);
        if (paired && rank % 2 == 0) {
            steps.send(part(localOffset, 0, bytes), rank + 1);
            steps.receive(part(localOffset, 0, bytes), rank + 1);
            return;
        }
        if (paired) {
            steps.receive(part(receivedOffset, 0, bytes), rank - 1);
            merge(false, 0, bytes);
        }
        butterfly(steps, paired ? rank / 2 : rank - pairs(steps), 1, 0, bytes);
        if (paired) {
            steps.send(part(localOffset, 0, bytes), rank - 1);
        }
    }

    private static int pairs(CollectiveSteps steps) {
        return steps.size() - Integer.highestOneBit(steps.size());
    }

    /**
     * Reduces a range with the partners at {@code distance} and beyond. Both partners combine all of a short range.
     * They split a long range, and exchange their halves of the result at the end (Rabenseifner's algorithm).
     */
    private void butterfly(CollectiveSteps steps, int virtualRank, int distance, long from, long to) {
        if (distance == Integer.highestOneBit(steps.size())) {
            return;
        }
        int other = virtualRank ^ distance;
        int partner = other < pairs(steps) ? 2 * other + 1 : other + pairs(steps);
        boolean lower = virtualRank < other;
        if (to - from < HALVING_BYTES) {
            steps.exchange(part(localOffset, from, to), partner, part(receivedOffset, from, to), partner);
            merge(lower, from, to);
            butterfly(steps, virtualRank, distance << 1, from, to);
            return;
        }
        long middle = from + (to - from) / reducer.unit() / 2 * reducer.unit();
        long keptFrom = lower ? from : middle;
        long keptTo = lower ? middle : to;
        long givenFrom = lower ? middle : from;
        long givenTo = lower ? to : middle;
        steps.exchange(part(localOffset, givenFrom, givenTo), partner, part(receivedOffset, keptFrom, keptTo), partner);
        merge(lower, keptFrom, keptTo);
        butterfly(steps, virtualRank, distance << 1, keptFrom, keptTo);
        steps.exchange(part(localOffset, keptFrom, keptTo), partner, part(localOffset, givenFrom, givenTo), partner);
    }

    /** Sends the partial result to the rank at a distance above, and tells whether one came from below. */
    private boolean shift(CollectiveSteps steps, int distance) {
        int source = steps.linearNeighbour(-distance);
        steps.exchange(
                part(localOffset, 0, bytes), steps.linearNeighbour(distance), part(receivedOffset, 0, bytes), source);
        return source != Team.PROC_NULL;
    }

    /**
     * Combines a range of the two partial results into this rank's. The rest of this rank's partial result is then
     * undefined.
     */
    private void merge(boolean mineIsLeft, long from, long to) {
        if (mineIsLeft) {
            swap();
        }
        if (from < to) {
            reducer.combine(memory, receivedOffset + from, localOffset + from, to - from);
        }
    }

    private void swap() {
        long former = localOffset;
        localOffset = receivedOffset;
        receivedOffset = former;
    }

    private TypedBuffer part(long offset, long from, long to) {
        return TypedBuffer.ofNative(memory, offset + from, to - from);
    }
}
