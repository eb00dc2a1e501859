package io.oriel.runtime.collective;

import io.oriel.runtime.p2p.CommContext;
import io.oriel.transport.EndpointTable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How the ranks of a communicator are spread over nodes. If it {@linkplain #isHierarchical has two levels}, a collective first works within each node, and only
 * one <em>leader</em> of each node uses the network. All ranks compute the same answers.
 */
final class NodeLayout {
    private final RankSet all;

    // These arrays are empty unless the layout has two levels. Nodes are numbered in the order of their first ranks.
    private final int[] nodeOfRank;
    private final int[] firstRanks;
    private final int[] ranksOnNode;

    private final boolean isInRankOrder;

    NodeLayout(CommContext context) {
        EndpointTable endpoints = context.engine().core().endpoints();
        all = RankSet.all(context.size(), context.rank());
        Map<Integer, Integer> numbers = new HashMap<>();
        int[] nodes = new int[all.size()];
        int[] firsts = new int[all.size()];

        boolean ordered = true;
        for (int rank = 0; rank < nodes.length; rank++) {
            int worldRank = context.group().worldRank(rank);
            if (numbers.putIfAbsent(endpoints.nodeOf(worldRank), numbers.size()) == null) {
                firsts[numbers.size() - 1] = rank;
            }
            nodes[rank] = Objects.requireNonNull(numbers.get(endpoints.nodeOf(worldRank)));
            ordered &= nodes[rank] == numbers.size() - 1;
        }

        isInRankOrder = ordered;
        boolean twoLevels = numbers.size() > 1 && numbers.size() < all.size();
        nodeOfRank = twoLevels ? nodes : new int[0];
        firstRanks = Arrays.copyOf(firsts, twoLevels ? numbers.size() : 0);
        ranksOnNode = twoLevels
                ? IntStream.range(0, nodes.length)
                        .filter(rank -> nodes[rank] == nodes[all.index()])
                        .toArray()
                : new int[0];
    }

    RankSet all() {
        return all;
    }

    /** Tells whether there are several nodes, and some of them has several ranks. */
    boolean isHierarchical() {
        return firstRanks.length > 0;
    }

    /** Tells whether the ranks of each node are consecutive, so that a reduction by nodes keeps the order of the ranks. */
    boolean isInRankOrder() {
        return isInRankOrder;
    }

    RankSet node() {
        return new RankSet(
                index -> ranksOnNode[index], ranksOnNode.length, Arrays.binarySearch(ranksOnNode, all.index()));
    }

    int nodeOf(int rank) {
        return nodeOfRank[rank];
    }

    /** Returns the index in {@link #node} of its leader. That is the root on the root's node, and otherwise the first rank. */
    int leaderIndex(int root) {
        return Math.max(0, Arrays.binarySearch(ranksOnNode, root));
    }

    /** Returns the leaders, or null if this rank is none. */
    @Nullable
    RankSet leaders(int root) {
        if (ranksOnNode[leaderIndex(root)] != all.index()) {
            return null;
        }
        return new RankSet(
                node -> node == nodeOfRank[root] ? root : firstRanks[node], firstRanks.length, nodeOfRank[all.index()]);
    }
}
