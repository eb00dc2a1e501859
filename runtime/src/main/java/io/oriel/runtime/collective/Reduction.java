package io.oriel.runtime.collective;

import io.oriel.Team;
import io.oriel.datatype.layout.TypedBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * One reduction on one rank. The data goes through scratch memory one <em>segment</em> at a time. That bounds the
 * memory, keeps it in the cache, and lets the send and receive buffers be the same. The input and the outputs are {@linkplain Reducer#view views}.
 *
 * <p>Every algorithm combines only adjacent ranges of ranks, with the lower range on the left, so ranks that compute
 * the same element get the same bits.
 */
final class Reduction {
    private static final long SEGMENT_BYTES = 512 << 10;

    /** From this size on, an all-reduce gains more by combining each element only once than it loses by having twice the rounds. */
    private static final long HALVING_BYTES = 32 << 10;

    private static final long CACHE_LINE = 64;

    private final Schedule schedule;
    private final NodeLayout layout;
    private final Reducer reducer;
    private final TypedBuffer input;
    private final long segment;
    private final MemorySegment memory;

    /** The offsets of this rank's partial result and of the partial result that it receives. */
    private long localOffset;

    private long receivedOffset;

    // The position and the length of the current segment.
    private long position;
    private long bytes;

    Reduction(Schedule schedule, NodeLayout layout, Reducer reducer, TypedBuffer input) {
        this.schedule = schedule;
        this.layout = layout;
        this.reducer = reducer;
        this.input = input;
        segment = segmentBytes(reducer, input);
        receivedOffset = aligned(segment);
        memory = schedule.scratch(receivedOffset + segment);
    }

    static long aligned(long bytes) {
        return Math.ceilDiv(bytes, CACHE_LINE) * CACHE_LINE;
    }

    /** Does {@code inOut = in OP inOut}. */
    static void combineLocally(Reducer reducer, TypedBuffer in, TypedBuffer inOut) {
        long segment = segmentBytes(reducer, in);
        long right = aligned(segment);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment memory = arena.allocate(right + segment, CACHE_LINE);
            for (long position = 0; position < in.bytes(); position += segment) {
                long bytes = Math.min(segment, in.bytes() - position);
                in.pack(position, memory.address(), bytes);
                inOut.pack(position, memory.address() + right, bytes);
                reducer.combine(memory, 0, right, bytes);
                inOut.unpack(position, memory.address() + right, bytes);
            }
        }
    }

    /** Runs an all-reduce, and stores in {@code output} the part of the result that begins at a position. */
    void allReduce(TypedBuffer output, long start) {
        eachSegment(this::allReduceSegment, output, start);
    }

    /** Reduces to the root. The output is empty at all other ranks. */
    void reduce(int root, TypedBuffer output) {
        eachSegment(() -> reduceSegment(root), output, 0);
    }

    /** Runs a scan. For an exclusive scan, the output is empty at rank 0. */
    void scan(boolean exclusive, TypedBuffer output) {
        eachSegment(() -> scanSegment(1, exclusive), output, 0);
    }

    private static long segmentBytes(Reducer reducer, TypedBuffer input) {
        return Math.min(input.bytes(), Math.max(1, SEGMENT_BYTES / reducer.unit()) * reducer.unit());
    }

    /** An empty input has one segment, so that ranks whose counts disagree find out. */
    private void eachSegment(Runnable algorithm, TypedBuffer output, long start) {
        bytes = Math.min(segment, input.bytes() - position);
        input.pack(position, memory.address() + localOffset, bytes);
        algorithm.run();
        schedule.then(() -> {
            long from = Math.max(position, start);
            long to = Math.min(position + bytes, start + output.bytes());
            if (from < to) {
                output.unpack(from - start, memory.address() + localOffset + from - position, to - from);
            }
            position += bytes;
            if (position < input.bytes()) {
                eachSegment(algorithm, output, start);
            }
        });
    }

    private boolean goesByNodes() {
        return layout.isHierarchical() && layout.isInRankOrder();
    }

    private void reduceSegment(int root) {
        if (!goesByNodes()) {
            reduceAlongTree(layout.all(), root, 1);
            return;
        }
        reduceAlongTree(layout.node(), layout.leaderIndex(root), 1);
        RankSet leaders = layout.leaders(root);
        if (leaders != null) {
            schedule.then(() -> reduceAlongTree(leaders, layout.nodeOf(root), 1));
        }
    }

    /** Reduces along a binomial tree. The root collects a range of ranks that contains it, and the first rank collects any other range. */
    private void reduceAlongTree(RankSet ranks, int root, int firstWidth) {
        int index = ranks.index();
        for (int width = firstWidth; width < ranks.size(); width <<= 1) {
            int sibling = (index & -width) ^ width;
            if (sibling < ranks.size()) {
                int mask = -2 * width;
                int leader = (root & mask) == (index & mask) ? root : index & mask;
                if (leader != index) {
                    schedule.send(local(0, bytes), ranks.rank(leader));
                    return;
                }
                int nextWidth = width << 1;
                schedule.receive(received(0, bytes), ranks.rank(sibling));
                schedule.then(() -> {
                    merge(index < sibling, 0, bytes);
                    reduceAlongTree(ranks, root, nextWidth);
                });
                return;
            }
        }
    }

    /** A long segment skips the leaders, so that all ranks of a node share the work. */
    private void allReduceSegment() {
        if (!goesByNodes() || bytes >= HALVING_BYTES) {
            allReduceAmong(layout.all());
            return;
        }
        reduceAlongTree(layout.node(), 0, 1);
        RankSet leaders = layout.leaders(0);
        if (leaders != null) {
            schedule.then(() -> allReduceAmong(leaders));
        }
        schedule.then(() -> Broadcast.down(schedule, List.of(new BinomialTree(layout.node(), 0)), local(0, bytes)));
    }

    private void allReduceAmong(RankSet ranks) {
        var butterfly = new Butterfly(ranks);
        int mate = butterfly.mate();
        if (mate == Team.PROC_NULL) {
            round(butterfly, 1, 0, bytes);
        } else if (butterfly.isActive()) {
            schedule.receive(received(0, bytes), mate);
            schedule.then(() -> {
                merge(false, 0, bytes);
                round(butterfly, 1, 0, bytes);
            });
            schedule.then(() -> schedule.send(local(0, bytes), mate));
        } else {
            schedule.send(local(0, bytes), mate);
            schedule.then(() -> schedule.receive(local(0, bytes), mate));
        }
    }

    /**
     * Reduces a range with the partners at {@code distance} and beyond. Both partners combine all of a short range.
     * They split a long range, and exchange their halves of the result at the end (Rabenseifner's algorithm).
     */
    private void round(Butterfly butterfly, int distance, long from, long to) {
        if (!butterfly.hasRound(distance)) {
            return;
        }
        int partner = butterfly.partner(distance);
        boolean lower = butterfly.isLower(distance);
        boolean splits = to - from >= HALVING_BYTES;
        long middle = splits ? from + (to - from) / reducer.unit() / 2 * reducer.unit() : 0;
        long keptFrom = splits && !lower ? middle : from;
        long keptTo = splits && lower ? middle : to;
        long givenFrom = splits && lower ? middle : from;
        long givenTo = splits && !lower ? middle : to;
        schedule.send(local(givenFrom, givenTo), partner);
        schedule.receive(received(keptFrom, keptTo), partner);
        schedule.then(() -> {
            merge(lower, keptFrom, keptTo);
            round(butterfly, distance << 1, keptFrom, keptTo);
        });
        if (splits) {
            schedule.then(() -> {
                schedule.send(local(keptFrom, keptTo), partner);
                schedule.receive(local(givenFrom, givenTo), partner);
            });
        }
    }

    /** Scans by recursive doubling. An exclusive scan then passes each result on to the next rank. */
    private void scanSegment(long distance, boolean exclusive) {
        if (distance < schedule.size()) {
            shift(distance, () -> merge(false, 0, bytes));
            schedule.then(() -> scanSegment(2 * distance, exclusive));
        } else if (exclusive) {
            shift(1, this::swap);
        }
    }

    /** Sends the partial result to the rank at a distance above, and runs an action if one comes from below. */
    private void shift(long distance, Runnable onReceived) {
        if (schedule.rank() + distance < schedule.size()) {
            schedule.send(local(0, bytes), schedule.ringNeighbour(distance));
        }
        if (schedule.rank() >= distance) {
            schedule.receive(received(0, bytes), schedule.ringNeighbour(-distance));
            schedule.then(onReceived);
        }
    }

    /** Combines a range of the two partial results into this rank's. The rest of this rank's partial result is then undefined. */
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

    private TypedBuffer local(long from, long to) {
        return TypedBuffer.ofNative(memory, localOffset + from, to - from);
    }

    private TypedBuffer received(long from, long to) {
        return TypedBuffer.ofNative(memory, receivedOffset + from, to - from);
    }
}
