package io.oriel.runtime.collective;

import io.oriel.Team;
import io.oriel.runtime.p2p.TypedBuffer;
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

    private final Reducer combiner;
    private final TypedBuffer input;
    private final long segment;
    private final MemorySegment memory;

    /** The offsets of this rank's partial result and of the one that it receives. */
    private long mine;

    private long theirs;

    /** The current segment. */
    private long position = -1;

    private long bytes;

    Reduction(Reducer combiner, TypedBuffer input) {
        this.combiner = combiner;
        this.input = combiner.view(input);
        long unit = combiner.unit();
        segment = Math.min(this.input.bytes(), Math.max(1, SEGMENT_BYTES / unit) * unit);
        theirs = aligned(segment);
        memory = BufferPool.borrow(theirs + segment);
    }

    static long aligned(long bytes) {
        return Math.ceilDiv(bytes, CACHE_LINE) * CACHE_LINE;
    }

    /** Leaves in {@code output} the part of the result that starts after {@code skipped} of the input. */
    void allReduce(CollectiveSteps round, TypedBuffer skipped, TypedBuffer output) {
        long start = combiner.view(skipped).bytes();
        TypedBuffer view = combiner.view(output);
        while (load()) {
            allReduceSegment(round);
            store(view, start);
        }
    }

    /** The output is empty except at the root. */
    void reduce(CollectiveSteps round, int root, TypedBuffer output) {
        TypedBuffer view = combiner.view(output);
        while (load()) {
            reduceSegment(round, root);
            store(view, 0);
        }
    }

    /** For an exclusive scan, the output is empty at rank 0. */
    void scan(CollectiveSteps round, boolean exclusive, TypedBuffer output) {
        TypedBuffer view = combiner.view(output);
        while (load()) {
            for (int distance = 1; distance < round.size(); distance <<= 1) {
                if (shift(round, distance)) {
                    merge(false, 0, bytes);
                }
            }
            if (exclusive && shift(round, 1)) {
                swap();
            }
            store(view, 0);
        }
    }

    /** Does {@code inOut = input OP inOut}. */
    void combineInto(TypedBuffer inOut) {
        TypedBuffer view = combiner.view(inOut);
        while (load()) {
            view.read(position, memory.address() + theirs, bytes);
            merge(true, 0, bytes);
            store(view, 0);
        }
    }

    /** Takes the next segment of the input, if any. An empty input has one, so that ranks that disagree find out. */
    private boolean load() {
        if (position + bytes == input.bytes()) {
            BufferPool.giveBack(memory);
            return false;
        }
        position = Math.max(0, position + bytes);
        bytes = Math.min(segment, input.bytes() - position);
        input.read(position, memory.address() + mine, bytes);
        return true;
    }

    /** Writes what the segment has of the output, which begins at {@code start} of the result. */
    private void store(TypedBuffer output, long start) {
        long from = Math.max(position, start);
        long to = Math.min(position + bytes, start + output.bytes());
        if (from < to) {
            output.write(from - start, memory.address() + mine + from - position, to - from);
        }
    }

    /** A binomial tree in which a run of ranks is led by the root if it has it, and otherwise by its first. */
    private void reduceSegment(CollectiveSteps round, int root) {
        int rank = round.rank();
        for (int width = 1; width < round.size(); width <<= 1) {
            int sibling = (rank & -width) ^ width;
            if (sibling < round.size()) {
                int leader = leader(rank, 2 * width, root);
                if (leader != rank) {
                    round.send(part(mine, 0, bytes), leader);
                    return;
                }
                round.receive(part(theirs, 0, bytes), sibling);
                merge(rank < sibling, 0, bytes);
            }
        }
    }

    private static int leader(int rank, int width, int root) {
        return (root & -width) == (rank & -width) ? root : rank & -width;
    }

    /** The first ranks pair up until a power of two is left. Those reduce among themselves, and then tell the others. */
    private void allReduceSegment(CollectiveSteps round) {
        int rank = round.rank();
        boolean paired = rank < 2 * pairs(round);
        if (paired && rank % 2 == 0) {
            round.send(part(mine, 0, bytes), rank + 1);
            round.receive(part(mine, 0, bytes), rank + 1);
            return;
        }
        if (paired) {
            round.receive(part(theirs, 0, bytes), rank - 1);
            merge(false, 0, bytes);
        }
        butterfly(round, paired ? rank / 2 : rank - pairs(round), 1, 0, bytes);
        if (paired) {
            round.send(part(mine, 0, bytes), rank - 1);
        }
    }

    private static int pairs(CollectiveSteps round) {
        return round.size() - Integer.highestOneBit(round.size());
    }

    /**
     * Reduces a range with the partners at {@code distance} and beyond. Two partners both combine a short range; they
     * split a long one, and swap their halves of the result at the end (Rabenseifner).
     */
    private void butterfly(CollectiveSteps round, int seat, int distance, long from, long to) {
        if (distance == Integer.highestOneBit(round.size())) {
            return;
        }
        int other = seat ^ distance;
        int partner = other < pairs(round) ? 2 * other + 1 : other + pairs(round);
        boolean lower = seat < other;
        if (to - from < HALVING_BYTES) {
            round.exchange(part(mine, from, to), partner, part(theirs, from, to), partner);
            merge(lower, from, to);
            butterfly(round, seat, distance << 1, from, to);
            return;
        }
        long middle = from + (to - from) / combiner.unit() / 2 * combiner.unit();
        long keptFrom = lower ? from : middle;
        long keptTo = lower ? middle : to;
        long givenFrom = lower ? middle : from;
        long givenTo = lower ? to : middle;
        round.exchange(part(mine, givenFrom, givenTo), partner, part(theirs, keptFrom, keptTo), partner);
        merge(lower, keptFrom, keptTo);
        butterfly(round, seat, distance << 1, keptFrom, keptTo);
        round.exchange(part(mine, keptFrom, keptTo), partner, part(mine, givenFrom, givenTo), partner);
    }

    /** Passes the partial results up by a distance, and tells whether one came. */
    private boolean shift(CollectiveSteps round, int distance) {
        int source = round.along(-distance);
        round.exchange(part(mine, 0, bytes), round.along(distance), part(theirs, 0, bytes), source);
        return source != Team.PROC_NULL;
    }

    /** Combines a range of the two partial results into this rank's. The rest of that is then undefined. */
    private void merge(boolean mineIsLeft, long from, long to) {
        if (mineIsLeft) {
            swap();
        }
        if (from < to) {
            combiner.combine(memory, theirs + from, mine + from, to - from);
        }
    }

    private void swap() {
        long former = mine;
        mine = theirs;
        theirs = former;
    }

    private TypedBuffer part(long offset, long from, long to) {
        return TypedBuffer.run(memory, offset + from, to - from);
    }
}
