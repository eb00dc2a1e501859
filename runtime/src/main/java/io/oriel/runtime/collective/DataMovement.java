package io.oriel.runtime.collective;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.oriel.Team;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.lang.foreign.MemorySegment;

/** The algorithms of the collectives that move data without combining it. */
final class DataMovement {
    /**
     * Up to this block size, an all-gather gains more from having few rounds than it loses by copying through scratch
     * memory.
     */
    private static final long SHORT_BLOCK_BYTES = 4 << 10;

    private static final short LONG_BLOCK = -1;

    private DataMovement() {}

    /** Runs a dissemination barrier. After round k, a rank knows that the 2^k ranks before it have arrived. */
    static void barrier(CollectiveSteps steps) {
        for (int distance = 1; distance < steps.size(); distance <<= 1) {
            steps.exchange(
                    TypedBuffer.EMPTY,
                    steps.ringNeighbour(distance),
                    TypedBuffer.EMPTY,
                    steps.ringNeighbour(-distance));
        }
    }

    /** Broadcasts along a binomial tree, and sends to the largest subtree first. */
    static void broadcast(CollectiveSteps steps, TypedBuffer data, int root) {
        int relative = Math.floorMod(steps.rank() - root, steps.size());
        int span = relative == 0 ? Integer.highestOneBit(steps.size()) << 1 : Integer.lowestOneBit(relative);
        TypedBuffer received = relative == 0 ? data : steps.receive(data, steps.ringNeighbour(-span));
        for (int distance = span >>> 1; distance > 0; distance >>= 1) {
            if (relative + distance < steps.size()) {
                steps.send(received, steps.ringNeighbour(distance));
            }
        }
    }

    /** Does the root's part of a gather. */
    static void gatherAtRoot(CollectiveSteps steps, TypedBuffer[] blocks) {
        for (int distance = 1; distance < steps.size(); distance++) {
            int source = steps.ringNeighbour(distance);
            steps.receive(blocks[source], source);
        }
    }

    /** Does the root's part of a scatter. */
    static void scatterFromRoot(CollectiveSteps steps, TypedBuffer[] blocks) {
        for (int distance = 1; distance < steps.size(); distance++) {
            int destination = steps.ringNeighbour(distance);
            steps.send(blocks[destination], destination);
        }
    }

    /**
     * Fills the blocks of the other ranks, given this rank's own. Short blocks travel by Bruck's algorithm, and long
     * ones around a ring. The sender's length decides whether a block is short, because a receiver may have a larger
     * buffer.
     */
    static void allGather(CollectiveSteps steps, TypedBuffer[] blocks) {
        // With up to three ranks, the ring has no more rounds than Bruck's algorithm.
        boolean doubles = steps.size() > 3;
        if (doubles && !allGatherShortBlocks(steps, blocks)) {
            return;
        }
        for (int step = 0; step < steps.size() - 1; step++) {
            TypedBuffer sent = blocks[steps.ringNeighbour(-step)];
            int next = steps.ringNeighbour(-step - 1);
            blocks[next] = steps.exchange(
                    sent,
                    doubles && isShort(sent.bytes()) ? Team.PROC_NULL : steps.ringNeighbour(1),
                    blocks[next],
                    doubles && isShort(blocks[next].bytes()) ? Team.PROC_NULL : steps.ringNeighbour(-1));
        }
    }

    /**
     * Runs Bruck's algorithm, in which each rank doubles a series of records that begins with its own. The record of a
     * short block has its length (2 bytes) and its data. The record of a long block has {@link #LONG_BLOCK} (2 bytes)
     * and its length (8 bytes). The method shortens each block to the length that was sent, and tells whether any block
     * is long.
     */
    private static boolean allGatherShortBlocks(CollectiveSteps steps, TypedBuffer[] blocks) {
        int size = steps.size();
        long capacity = 0;
        for (TypedBuffer block : blocks) {
            capacity += Short.BYTES + Math.min(block.bytes(), SHORT_BLOCK_BYTES);
        }
        MemorySegment records = BufferPool.acquire(capacity);
        long[] starts = new long[size + 1];
        starts[1] = writeRecord(records, blocks[steps.rank()]);
        boolean anyLong = !isShort(blocks[steps.rank()].bytes());
        for (int have = 1; have < size; have <<= 1) {
            int more = Math.min(have, size - have);
            steps.allowingShortMessages()
                    .exchange(
                            TypedBuffer.ofNative(records, 0, starts[more]), steps.ringNeighbour(-have),
                            TypedBuffer.ofNative(records, starts[have], capacity - starts[have]),
                                    steps.ringNeighbour(have));
            for (int i = have; i < have + more; i++) {
                int rank = steps.ringNeighbour(i);
                long body = starts[i] + Short.BYTES;
                short length = records.get(JAVA_SHORT_UNALIGNED, starts[i]);
                long bytes = length == LONG_BLOCK ? records.get(JAVA_LONG_UNALIGNED, body) : length;
                steps.checkLength(bytes, blocks[rank], rank);
                blocks[rank] = blocks[rank].prefix(bytes);
                if (length > 0) {
                    blocks[rank].unpack(0, records.address() + body, length);
                }
                starts[i + 1] = body + (length == LONG_BLOCK ? Long.BYTES : length);
                anyLong |= length == LONG_BLOCK;
            }
        }
        BufferPool.release(records);
        return anyLong;
    }

    /** Writes a block's record at the start of some memory, and returns the record's length. */
    private static long writeRecord(MemorySegment to, TypedBuffer block) {
        if (isShort(block.bytes())) {
            to.set(JAVA_SHORT_UNALIGNED, 0, (short) block.bytes());
            block.pack(0, to.address() + Short.BYTES, block.bytes());
            return Short.BYTES + block.bytes();
        }
        to.set(JAVA_SHORT_UNALIGNED, 0, LONG_BLOCK);
        to.set(JAVA_LONG_UNALIGNED, Short.BYTES, block.bytes());
        return Short.BYTES + Long.BYTES;
    }

    private static boolean isShort(long blockBytes) {
        return blockBytes <= SHORT_BLOCK_BYTES;
    }

    static void allToAll(CollectiveSteps steps, TypedBuffer[] sendBlocks, TypedBuffer[] receiveBlocks) {
        for (int rank = 0; rank < steps.size(); rank++) {
            if (sendBlocks[rank].coincidesWith(receiveBlocks[rank])) {
                throw new OrielException(
                        ErrorClass.BUFFER,
                        "the blocks to and from rank " + rank
                                + " are at one place in the same buffer, but must not overlap");
            }
        }
        steps.copyOwnBlock(sendBlocks[steps.rank()], receiveBlocks[steps.rank()]);
        for (int distance = 1; distance < steps.size(); distance++) {
            int destination = steps.ringNeighbour(distance);
            int source = steps.ringNeighbour(-distance);
            steps.exchange(sendBlocks[destination], destination, receiveBlocks[source], source);
        }
    }
}
