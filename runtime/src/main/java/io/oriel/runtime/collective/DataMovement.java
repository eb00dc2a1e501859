package io.oriel.runtime.collective;

import io.oriel.Team;
import io.oriel.datatype.layout.TypedBuffer;
import java.util.function.IntConsumer;
import java.util.function.Predicate;

/**
 * The algorithms of the collectives in which each rank has a block of its own. Short blocks travel together as {@link BlockRecords}, in log P rounds.
 * Long ones go straight to their places. An array of blocks has one for each rank.
 */
final class DataMovement {
    /** Up to this size, a block gains more from sharing few messages than it loses by being copied on the way. */
    private static final long SHORT_BLOCK_BYTES = 2 << 10;

    /** The limit is lower in an all-to-all, in which each block is forwarded several times. */
    private static final long SHORT_ALL_TO_ALL_BYTES = 256;

    /** With up to this many ranks, records would save no messages worth their copies. */
    private static final int FEW_RANKS = 4;

    private DataMovement() {}

    /** @param blocks the root's receive buffers, which is empty at other ranks */
    static void gather(Schedule schedule, TypedBuffer own, TypedBuffer[] blocks, int root) {
        boolean isRoot = schedule.rank() == root;
        if (schedule.size() <= FEW_RANKS) {
            forEachOther(schedule, blocks, rank -> schedule.receive(blocks[rank], rank));
            schedule.send(own, isRoot ? Team.PROC_NULL : root);
            return;
        }
        var tree = new BinomialTree(RankSet.all(schedule.size(), schedule.rank()), root);
        var records = new BlockRecords(schedule, SHORT_BLOCK_BYTES, tree.size());
        records.write(0, own);
        tree.forEachChild((child, distance, ranks) ->
                schedule.receiveUpTo(records.range(records.room(distance), records.room(distance + ranks)), child));
        schedule.then(() -> {
            long end = records.skip(0, 1);
            for (int distance = 1; distance < tree.size(); distance *= 2) {
                end = records.copy(records.room(distance), end, Math.min(distance, tree.size() - distance));
            }
            if (isRoot) {
                long offset = 0;
                for (int distance = 1; distance < schedule.size(); distance++) {
                    offset = records.skip(offset, 1);
                    int rank = schedule.ringNeighbour(distance);
                    receiveIfLong(schedule, records, records.read(offset, blocks[rank], rank), rank);
                }
            } else {
                schedule.send(records.range(0, end), tree.parent());
                schedule.send(own, records.isShort(own) ? Team.PROC_NULL : root);
            }
        });
    }

    /** @param blocks the root's data, which is empty at other ranks */
    static void scatter(Schedule schedule, TypedBuffer[] blocks, TypedBuffer own, int root) {
        boolean isRoot = schedule.rank() == root;
        if (schedule.size() <= FEW_RANKS) {
            forEachOther(schedule, blocks, rank -> schedule.send(blocks[rank], rank));
            schedule.receive(own, isRoot ? Team.PROC_NULL : root);
            return;
        }
        var tree = new BinomialTree(RankSet.all(schedule.size(), schedule.rank()), root);
        var records = new BlockRecords(schedule, SHORT_BLOCK_BYTES, tree.size());
        long end = 0;
        for (int distance = 0; distance < blocks.length; distance++) {
            end = records.write(end, blocks[schedule.ringNeighbour(distance)]);
        }
        schedule.receiveUpTo(records.range(0, records.room(tree.size())), tree.parent());
        schedule.then(() -> {
            tree.forEachChild((child, distance, ranks) -> {
                long from = records.skip(0, distance);
                schedule.send(records.range(from, records.skip(from, ranks)), child);
            });
            forEachOther(
                    schedule,
                    blocks,
                    rank -> schedule.send(blocks[rank], records.isShort(blocks[rank]) ? Team.PROC_NULL : rank));
            if (!isRoot) {
                receiveIfLong(schedule, records, records.read(0, own, root), root);
            }
        });
    }

    /**
     * Fills the blocks of the other ranks, given this rank's own, by Bruck's algorithm. In each round, a rank gets as many blocks as it has from the
     * rank that far ahead of it. It shortens each block to the length that was sent.
     */
    static void allGather(Schedule schedule, TypedBuffer[] blocks) {
        if (schedule.size() <= FEW_RANKS) {
            doubleBlocks(schedule, blocks, _ -> true, 1);
            return;
        }
        var records = new BlockRecords(schedule, SHORT_BLOCK_BYTES, blocks.length);
        doubleRecords(schedule, records, 1, records.write(0, blocks[schedule.rank()]));
        schedule.then(() -> {
            long offset = 0;
            for (int distance = 1; distance < blocks.length; distance++) {
                offset = records.skip(offset, 1);
                int rank = schedule.ringNeighbour(distance);
                blocks[rank] = records.read(offset, blocks[rank], rank);
            }
            doubleBlocks(schedule, blocks, block -> !records.isShort(block), 1);
        });
    }

    private static void doubleRecords(Schedule schedule, BlockRecords records, int have, long end) {
        if (have < schedule.size()) {
            int more = Math.min(have, schedule.size() - have);
            schedule.send(records.range(0, records.skip(0, more)), schedule.ringNeighbour(-have));
            schedule.receiveUpTo(records.range(end, end + records.room(more)), schedule.ringNeighbour(have));
            schedule.then(() -> doubleRecords(schedule, records, have + more, records.skip(end, more)));
        }
    }

    private static void doubleBlocks(
            Schedule schedule, TypedBuffer[] blocks, Predicate<TypedBuffer> travels, int have) {
        int more = Math.min(have, blocks.length - have);
        for (int i = 0; i < more; i++) {
            TypedBuffer sent = blocks[schedule.ringNeighbour(i)];
            schedule.send(sent, travels.test(sent) ? schedule.ringNeighbour(-have) : Team.PROC_NULL);
            int rank = schedule.ringNeighbour(have + i);
            if (travels.test(blocks[rank])) {
                Schedule.Incoming incoming = schedule.receive(blocks[rank], schedule.ringNeighbour(have));
                schedule.then(() -> blocks[rank] = incoming.data());
            }
        }
        if (have + more < blocks.length) {
            schedule.then(() -> doubleBlocks(schedule, blocks, travels, have + more));
        }
    }

    /** Exchanges the blocks for the other ranks. Short ones travel by Bruck's algorithm, in which each round covers one bit of their distance. */
    static void allToAll(Schedule schedule, TypedBuffer[] sent, TypedBuffer[] received) {
        int size = schedule.size();
        if (size <= FEW_RANKS) {
            forEachOther(schedule, sent, rank -> schedule.receive(received[rank], rank));
            forEachOther(schedule, sent, rank -> schedule.send(sent[rank], rank));
            return;
        }
        // The memory has a slot for each distance, followed by the outgoing and the incoming message of a round.
        var records = new BlockRecords(schedule, SHORT_ALL_TO_ALL_BYTES, 2 * size);
        for (int distance = 1; distance < size; distance++) {
            records.write(records.room(distance), sent[schedule.ringNeighbour(distance)]);
        }
        for (int bit = 1; bit < size; bit *= 2) {
            int distance = bit;
            schedule.then(() -> forward(schedule, records, distance));
        }
        schedule.then(() -> {
            for (int distance = 1; distance < size; distance++) {
                int rank = schedule.ringNeighbour(-distance);
                receiveIfLong(schedule, records, records.read(records.room(distance), received[rank], rank), rank);
            }
            forEachOther(
                    schedule,
                    sent,
                    rank -> schedule.send(sent[rank], records.isShort(sent[rank]) ? Team.PROC_NULL : rank));
        });
    }

    private static void forward(Schedule schedule, BlockRecords records, int bit) {
        int size = schedule.size();
        long outgoing = records.room(size);
        long incoming = records.room(size + size / 2);
        long end = outgoing;
        for (int slot = bit; slot < size; slot = (slot + 1) | bit) {
            end = records.copy(records.room(slot), end, 1);
        }
        schedule.send(records.range(outgoing, end), schedule.ringNeighbour(bit));
        schedule.receiveUpTo(records.range(incoming, records.room(2 * size)), schedule.ringNeighbour(-bit));
        schedule.then(() -> {
            long offset = incoming;
            for (int slot = bit; slot < size; slot = (slot + 1) | bit) {
                records.copy(offset, records.room(slot), 1);
                offset = records.skip(offset, 1);
            }
        });
    }

    private static void receiveIfLong(Schedule schedule, BlockRecords records, TypedBuffer block, int source) {
        if (!records.isShort(block)) {
            schedule.receive(block, source);
        }
    }

    /** Visits the ranks that have a block, other than this one. Each rank begins with a different one. */
    private static void forEachOther(Schedule schedule, TypedBuffer[] blocks, IntConsumer action) {
        for (int distance = 1; distance < blocks.length; distance++) {
            action.accept(schedule.ringNeighbour(distance));
        }
    }
}
