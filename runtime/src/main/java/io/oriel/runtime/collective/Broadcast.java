package io.oriel.runtime.collective;

import io.oriel.datatype.layout.TypedBuffer;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** The algorithms of the barrier and the broadcast. */
final class Broadcast {
    private static final long SEGMENT_BYTES = 1 << 20;

    private Broadcast() {}

    static void barrier(Schedule schedule, NodeLayout layout) {
        if (!layout.isHierarchical()) {
            disseminate(schedule, layout.all(), 1);
            return;
        }
        RankSet node = layout.node();
        var tree = new BinomialTree(node, 0);
        tree.forEachChild((child, _, _) -> schedule.receive(TypedBuffer.EMPTY, child));
        schedule.then(() -> schedule.send(TypedBuffer.EMPTY, tree.parent()));
        RankSet leaders = layout.leaders(0);
        if (leaders != null) {
            schedule.then(() -> disseminate(schedule, leaders, 1));
        }
        schedule.then(() -> down(schedule, List.of(tree), TypedBuffer.EMPTY));
    }

    /** Runs a dissemination barrier. After the round with distance d, a rank knows that the 2d ranks up to itself have arrived. */
    private static void disseminate(Schedule schedule, RankSet ranks, long distance) {
        if (distance < ranks.size()) {
            schedule.send(TypedBuffer.EMPTY, ranks.ringNeighbour(distance));
            schedule.receive(TypedBuffer.EMPTY, ranks.ringNeighbour(-distance));
        }
        if (2 * distance < ranks.size()) {
            schedule.then(() -> disseminate(schedule, ranks, 2 * distance));
        }
    }

    static void broadcast(Schedule schedule, NodeLayout layout, TypedBuffer data, int root) {
        List<BinomialTree> trees = new ArrayList<>(2);
        if (layout.isHierarchical()) {
            RankSet leaders = layout.leaders(root);
            if (leaders != null) {
                trees.add(new BinomialTree(leaders, layout.nodeOf(root)));
            }
            trees.add(new BinomialTree(layout.node(), layout.leaderIndex(root)));
        } else {
            trees.add(new BinomialTree(layout.all(), root));
        }
        if (schedule.size() > 2 && data.bytes() >= SEGMENT_BYTES) {
            new SegmentedBroadcast(schedule, trees, data).step();
        } else {
            down(schedule, trees, data);
        }
    }

    /** Receives data from this rank's parent in the first tree, and sends it to its children in all trees. */
    static void down(Schedule schedule, List<BinomialTree> trees, TypedBuffer data) {
        Schedule.Incoming incoming = trees.getFirst().isRoot()
                ? null
                : schedule.receive(data, trees.getFirst().parent());
        schedule.then(() -> sendToChildren(schedule, trees, incoming == null ? data : incoming.data()));
    }

    private static void sendToChildren(Schedule schedule, List<BinomialTree> trees, TypedBuffer data) {
        trees.forEach(tree -> tree.forEachChild((child, _, _) -> schedule.send(data, child)));
    }

    /**
     * Passes long data down the trees in segments, so that all levels work at once. The first segment that is not full is the last. Shorter data is thus a
     * single segment, which matters to a rank whose buffer is larger than what the root sends.
     */
    private static final class SegmentedBroadcast {
        private final Schedule schedule;
        private final List<BinomialTree> trees;
        private final TypedBuffer data;
        private final MemorySegment memory;
        private long position;

        SegmentedBroadcast(Schedule schedule, List<BinomialTree> trees, TypedBuffer data) {
            this.schedule = schedule;
            this.trees = trees;
            this.data = data;
            memory = schedule.scratch(2 * SEGMENT_BYTES);
        }

        /** Gets the next segment while the previous one is being sent on. */
        void step() {
            BinomialTree tree = trees.getFirst();
            long bytes = Math.min(SEGMENT_BYTES, data.bytes() - position);
            TypedBuffer segment = TypedBuffer.ofNative(memory, position % (2 * SEGMENT_BYTES), bytes);
            if (tree.isRoot() && bytes > 0) {
                data.pack(position, segment.start(), bytes);
            }
            Schedule.Incoming incoming = tree.isRoot() ? null : schedule.receive(segment, tree.parent());
            schedule.then(() -> {
                TypedBuffer received = incoming == null ? segment : incoming.data();
                sendToChildren(schedule, trees, received);
                if (incoming != null && received.bytes() > 0) {
                    data.unpack(position, received.start(), received.bytes());
                }
                position += received.bytes();
                if (received.bytes() == SEGMENT_BYTES) {
                    step();
                }
            });
        }
    }
}
