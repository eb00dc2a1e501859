package io.oriel.runtime.collective;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.message.Payload;
import java.lang.foreign.MemorySegment;

/** The algorithms of the collectives that move data without combining it. */
final class Movement {
    /** Up to this mean block, an all-gather saves more by having few rounds than it loses by staging. */
    private static final long SHORT_BLOCK_BYTES = 4 << 10;

    private Movement() {}

    /** Dissemination: after round k, a rank has heard of the 2^k before it. */
    static void barrier(Round round) {
        for (int distance = 1; distance < round.size(); distance <<= 1) {
            round.exchange(Payload.EMPTY, round.around(distance), Payload.EMPTY, round.around(-distance));
        }
    }

    /** A binomial tree, the largest subtree first. */
    static void broadcast(Round round, Payload data, int root) {
        int relative = Math.floorMod(round.rank() - root, round.size());
        int span = relative == 0 ? Integer.highestOneBit(round.size()) << 1 : Integer.lowestOneBit(relative);
        if (relative != 0) {
            round.receive(data, round.around(-span));
        }
        for (int distance = span >>> 1; distance > 0; distance >>= 1) {
            if (relative + distance < round.size()) {
                round.send(data, round.around(distance));
            }
        }
    }

    /** The root's part of a gather. */
    static void collect(Round round, Payload[] blocks) {
        for (int distance = 1; distance < round.size(); distance++) {
            int source = round.around(distance);
            round.receive(blocks[source], source);
        }
    }

    /** The root's part of a scatter. */
    static void deal(Round round, Payload[] blocks) {
        for (int distance = 1; distance < round.size(); distance++) {
            int destination = round.around(distance);
            round.send(blocks[destination], destination);
        }
    }

    /** Fills the blocks of the other ranks, given this rank's own. */
    static void allGather(Round round, Payload[] blocks) {
        long total = 0;
        for (Payload block : blocks) {
            total += block.bytes();
        }
        // Up to three ranks, the ring has no more rounds than doubling.
        if (round.size() > 3 && total <= SHORT_BLOCK_BYTES * round.size()) {
            allGatherByDoubling(round, blocks, total);
            return;
        }
        for (int step = 0; step < round.size() - 1; step++) {
            round.exchange(
                    blocks[round.around(-step)], round.around(1), blocks[round.around(-step - 1)], round.around(-1));
        }
    }

    /** Bruck's algorithm: each rank doubles a run of packed blocks that begins with its own. */
    private static void allGatherByDoubling(Round round, Payload[] blocks, long total) {
        int size = round.size();
        long[] starts = new long[size + 1];
        for (int i = 0; i < size; i++) {
            starts[i + 1] = starts[i] + blocks[round.around(i)].bytes();
        }
        MemorySegment run = Scratch.borrow(total);
        blocks[round.rank()].read(0, run.address(), starts[1]);
        for (int have = 1; have < size; have <<= 1) {
            int more = Math.min(have, size - have);
            round.exchange(
                    Payload.run(run, 0, starts[more]),
                    round.around(-have),
                    Payload.run(run, starts[have], starts[have + more] - starts[have]),
                    round.around(have));
        }
        for (int i = 1; i < size; i++) {
            blocks[round.around(i)].write(0, run.address() + starts[i], starts[i + 1] - starts[i]);
        }
        Scratch.giveBack(run);
    }

    static void allToAll(Round round, Payload[] data, Payload[] room) {
        for (int rank = 0; rank < round.size(); rank++) {
            if (data[rank].coincidesWith(room[rank])) {
                throw new OrielException(
                        ErrorClass.BUFFER,
                        "the blocks to and from rank " + rank
                                + " are at one place in the same buffer, but must not overlap");
            }
        }
        round.keep(data[round.rank()], room[round.rank()]);
        for (int distance = 1; distance < round.size(); distance++) {
            int destination = round.around(distance);
            int source = round.around(-distance);
            round.exchange(data[destination], destination, room[source], source);
        }
    }
}
