package io.oriel.runtime.collective;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.oriel.Team;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.p2p.TypedBuffer;
import java.lang.foreign.MemorySegment;

/** The algorithms of the collectives that move data without combining it. */
final class DataMovement {
    /** Up to this size of block, an all-gather saves more by having few rounds than it loses by staging. */
    private static final long SHORT_BLOCK_BYTES = 4 << 10;

    private static final short LONG_BLOCK = -1;

    private DataMovement() {}

    /** Dissemination: after round k, a rank has heard of the 2^k before it. */
    static void barrier(CollectiveSteps round) {
        for (int distance = 1; distance < round.size(); distance <<= 1) {
            round.exchange(TypedBuffer.EMPTY, round.around(distance), TypedBuffer.EMPTY, round.around(-distance));
        }
    }

    /** A binomial tree, the largest subtree first. */
    static void broadcast(CollectiveSteps round, TypedBuffer data, int root) {
        int relative = Math.floorMod(round.rank() - root, round.size());
        int span = relative == 0 ? Integer.highestOneBit(round.size()) << 1 : Integer.lowestOneBit(relative);
        TypedBuffer received = relative == 0 ? data : round.receive(data, round.around(-span));
        for (int distance = span >>> 1; distance > 0; distance >>= 1) {
            if (relative + distance < round.size()) {
                round.send(received, round.around(distance));
            }
        }
    }

    /** The root's part of a gather. */
    static void collect(CollectiveSteps round, TypedBuffer[] blocks) {
        for (int distance = 1; distance < round.size(); distance++) {
            int source = round.around(distance);
            round.receive(blocks[source], source);
        }
    }

    /** The root's part of a scatter. */
    static void deal(CollectiveSteps round, TypedBuffer[] blocks) {
        for (int distance = 1; distance < round.size(); distance++) {
            int destination = round.around(distance);
            round.send(blocks[destination], destination);
        }
    }

    /**
     * Fills the blocks of the other ranks, given this rank's own. Short blocks travel by doubling, and long ones around a
     * ring. The sender's length decides which a block is, because a receiver may have room for more.
     */
    static void allGather(CollectiveSteps round, TypedBuffer[] blocks) {
        // Up to three ranks, the ring has no more rounds than doubling.
        boolean doubles = round.size() > 3;
        if (doubles && !allGatherShortBlocks(round, blocks)) {
            return;
        }
        for (int step = 0; step < round.size() - 1; step++) {
            TypedBuffer sent = blocks[round.around(-step)];
            int next = round.around(-step - 1);
            blocks[next] = round.exchange(
                    sent,
                    doubles && isShort(sent.bytes()) ? Team.PROC_NULL : round.around(1),
                    blocks[next],
                    doubles && isShort(blocks[next].bytes()) ? Team.PROC_NULL : round.around(-1));
        }
    }

    /**
     * Bruck's algorithm: each rank doubles a series of records that begins with its own. The record of a short block is
     * its length (2) and its data; that of a long block is {@link #LONG_BLOCK} (2) and its length (8). Cuts each block to
     * that length, and tells whether any block is long.
     */
    private static boolean allGatherShortBlocks(CollectiveSteps round, TypedBuffer[] blocks) {
        int size = round.size();
        long capacity = 0;
        for (TypedBuffer block : blocks) {
            capacity += Short.BYTES + Math.min(block.bytes(), SHORT_BLOCK_BYTES);
        }
        MemorySegment records = BufferPool.borrow(capacity);
        long[] starts = new long[size + 1];
        starts[1] = writeRecord(records, blocks[round.rank()]);
        boolean anyLong = !isShort(blocks[round.rank()].bytes());
        for (int have = 1; have < size; have <<= 1) {
            int more = Math.min(have, size - have);
            round.withSpareRoom()
                    .exchange(
                            TypedBuffer.run(records, 0, starts[more]), round.around(-have),
                            TypedBuffer.run(records, starts[have], capacity - starts[have]), round.around(have));
            for (int i = have; i < have + more; i++) {
                int rank = round.around(i);
                long body = starts[i] + Short.BYTES;
                short length = records.get(JAVA_SHORT_UNALIGNED, starts[i]);
                long bytes = length == LONG_BLOCK ? records.get(JAVA_LONG_UNALIGNED, body) : length;
                round.checkLength(bytes, blocks[rank], rank);
                blocks[rank] = blocks[rank].prefix(bytes);
                if (length > 0) {
                    blocks[rank].write(0, records.address() + body, length);
                }
                starts[i + 1] = body + (length == LONG_BLOCK ? Long.BYTES : length);
                anyLong |= length == LONG_BLOCK;
            }
        }
        BufferPool.giveBack(records);
        return anyLong;
    }

    /** Writes a block's record at the start of some memory, and returns the record's length. */
    private static long writeRecord(MemorySegment to, TypedBuffer block) {
        if (isShort(block.bytes())) {
            to.set(JAVA_SHORT_UNALIGNED, 0, (short) block.bytes());
            block.read(0, to.address() + Short.BYTES, block.bytes());
            return Short.BYTES + block.bytes();
        }
        to.set(JAVA_SHORT_UNALIGNED, 0, LONG_BLOCK);
        to.set(JAVA_LONG_UNALIGNED, Short.BYTES, block.bytes());
        return Short.BYTES + Long.BYTES;
    }

    private static boolean isShort(long blockBytes) {
        return blockBytes <= SHORT_BLOCK_BYTES;
    }

    static void allToAll(CollectiveSteps round, TypedBuffer[] data, TypedBuffer[] room) {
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
