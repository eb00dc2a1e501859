package mpi;

/** A graph, in the form that {@link Intracomm#createGraph} takes. */
public final class GraphParms {
    private final int[] index;
    private final int[] edges;

    GraphParms(int[] index, int[] edges) {
        this.index = index;
        this.edges = edges;
    }

    /** Returns the number of nodes. */
    public int getIndexCount() {
        return index.length;
    }

    /** Returns the number of edges that leave a node and the nodes before it. */
    public int getIndex(int node) {
        return index[node];
    }

    /** Returns the number of edges. */
    public int getEdgeCount() {
        return edges.length;
    }

    /** Returns the node at which an edge ends. */
    public int getEdge(int edge) {
        return edges[edge];
    }
}
