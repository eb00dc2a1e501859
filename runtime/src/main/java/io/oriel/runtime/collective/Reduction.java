package io.oriel.runtime.collective;

import io.oriel.Team;
import io.oriel.datatype.layout.TypedBuffer;
import java.lang.foreign.MemorySegment;

/**
 * One reduction on one rank. The vector goes through working memory a <em>segment</em> at a time, which bounds that
 * memory, keeps it in the cache, and lets the input and the output be one buffer. Every algorithm merges only adjacent
 * runs of ranks, the lower on the left, so ranks that compute the same element get the same bits.
 */
final class Reduction {
    private static final long SEGMENT_BYTES = 256 << 10;

    /** From here on, an all-reduce gains more by combining each element once than it loses by twice the rounds. */
    private static final long HALVING_BYTES = 32 << 10;

    private static final long CACHE_LINE = 64;

    private final Reducer reducer;
    private final TypedBuffer input;
    private final long segment;
    private final MemorySegment memory;

    /** The offsets of this rank's partial result and of the one that it receives. */
    private long localOffset;

    private long receivedOffset;

    /** The current segment. */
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

    /** Leaves in {@code output} the part of the result that starts after {@code skipped} of the input. */
    void allReduce(CollectiveSteps steps, TypedBuffer skipped, TypedBuffer output) {
        long start = reducer.view(skipped).bytes();
        TypedBuffer view = reducer.view(output);
        while (load()) {
            allReduceSegment(steps);
            store(view, start);
        }
    }

    /** The output is empty except at the root. */
    void reduce(CollectiveSteps steps, int root, TypedBuffer output) {
        TypedBuffer view = reducer.view(output);
        while (load()) {
            reduceSegment(steps, root);
            store(view, 0);
        }
    }

    /** For an exclusive scan, the output is empty at rank 0. */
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

    /** Takes the next segment of the input, if any. An empty input has one, so that ranks that disagree find out. */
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

    /** Writes what the segment has of the output, which begins at {@code start} of the result. */
    private void store(TypedBuffer output, long start) {
        long from = Math.max(position, start);
        long to = Math.min(position + bytes, start + output.bytes());
        if (from < to) {
            output.unpack(from - start, memory.address() + localOffset + from - position, to - from);
        }
    }

    /** A binomial tree in which a run of ranks is led by the root if it has it, and otherwise by its first. */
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

    /** The first ranks pair up until a power of two is left. Those reduce among themselves, and then tell the others. */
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
     * Reduces a range with the partners at {@code distance} and beyond. Two partners both combine a short range; they
     * split a long one, and swap their halves of the result at the end (Rabenseifner).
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

    /** Passes the partial results up by a distance, and tells whether one came. */
    private boolean shift(CollectiveSteps steps, int distance) {
        int source = steps.lineNeighbour(-distance);
        steps.exchange(
                part(localOffset, 0, bytes), steps.lineNeighbour(distance), part(receivedOffset, 0, bytes), source);
        return source != Team.PROC_NULL;
    }

    /** Combines a range of the two partial results into this rank's. The rest of that is then undefined. */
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
