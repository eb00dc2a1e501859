package io.oriel.runtime.collective;

import io.oriel.datatype.layout.TypedBuffer;
import java.util.function.Consumer;

/** The algorithms of the barrier and the broadcast. */
final class Broadcast {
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
        schedule.then(() -> down(schedule, tree, TypedBuffer.EMPTY, _ -> {}));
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
        if (!layout.isHierarchical()) {
            down(schedule, new BinomialTree(layout.all(), root), data, _ -> {});
            return;
        }
        var node = new BinomialTree(layout.node(), layout.leaderIndex(root));
        RankSet leaders = layout.leaders(root);
        if (leaders == null) {
            down(schedule, node, data, _ -> {});
        } else {
            down(
                    schedule,
                    new BinomialTree(leaders, layout.nodeOf(root)),
                    data,
                    received -> sendToChildren(schedule, node, received));
        }
    }

    /** Passes data from the root of a tree to its other ranks. Each rank may start further sends of what it has received. */
    static void down(Schedule schedule, BinomialTree tree, TypedBuffer data, Consumer<TypedBuffer> alsoSend) {
        Schedule.Incoming incoming = tree.isRoot() ? null : schedule.receive(data, tree.parent());
        schedule.then(() -> {
            TypedBuffer received = incoming == null ? data : incoming.data();
            sendToChildren(schedule, tree, received);
            alsoSend.accept(received);
        });
    }

    private static void sendToChildren(Schedule schedule, BinomialTree tree, TypedBuffer data) {
        tree.forEachChild((child, _, _) -> schedule.send(data, child));
    }
}
