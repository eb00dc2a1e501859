package io.oriel.runtime.communicator;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.collective.Neighbours;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A graph that every rank knows whole. Its nodes are the first ranks. */
public final class GraphTopology implements Topology {
    /** For each node, the number of edges that leave it and the nodes before it. */
    private final int[] index;

    private final int[] edges;
    private final boolean isSymmetric;

    /** Creates a topology, or throws ARG or RANK unless the arrays describe a graph of at most {@code ranks} nodes. */
    public GraphTopology(int @Nullable [] index, int @Nullable [] edges, int ranks) {
        if (index == null || edges == null) {
            throw new OrielException(
                    ErrorClass.ARG, "the array of " + (index == null ? "indices" : "edges") + " is null");
        }
        if (index.length > ranks) {
            throw new OrielException(
                    ErrorClass.ARG, "the graph has " + index.length + " nodes, but there are only " + ranks + " ranks");
        }
        this.index = index.clone();
        Map<Long, Integer> unanswered = new HashMap<>();
        for (int node = 0; node < index.length; node++) {
            if (index[node] < firstEdge(node) || index[node] > edges.length) {
                throw new OrielException(
                        ErrorClass.ARG,
                        "index %d is %d, but the indices must not decrease, nor exceed the %d edges"
                                .formatted(node, index[node], edges.length));
            }
            for (int edge = firstEdge(node); edge < index[node]; edge++) {
                int other = checkNode(edges[edge]);
                unanswered.merge(
                        (long) Math.min(node, other) << Integer.SIZE | Math.max(node, other),
                        Integer.compare(node, other),
                        Integer::sum);
            }
        }
        this.edges = Arrays.copyOf(edges, firstEdge(index.length));
        isSymmetric = unanswered.values().stream().allMatch(count -> count == 0);
    }

    public int size() {
        return index.length;
    }

    public int[] index() {
        return index.clone();
    }

    public int[] edges() {
        return edges.clone();
    }

    /** Returns the nodes to which a node has edges, or throws RANK. */
    public int[] edgesOf(int node) {
        return Arrays.copyOfRange(edges, firstEdge(checkNode(node)), index[node]);
    }

    @Override
    public Neighbours neighbours(int rank) {
        if (!isSymmetric) {
            throw new OrielException(
                    ErrorClass.TOPOLOGY,
                    "a neighbourhood collective needs a graph in which each edge has one in the other direction");
        }
        return new Neighbours(edgesOf(rank), edgesOf(rank), false);
    }

    private int firstEdge(int node) {
        return node == 0 ? 0 : index[node - 1];
    }

    private int checkNode(int node) {
        if (node < 0 || node >= index.length) {
            throw new OrielException(
                    ErrorClass.RANK, "rank " + node + " is not among the graph's " + index.length + " nodes");
        }
        return node;
    }
}
