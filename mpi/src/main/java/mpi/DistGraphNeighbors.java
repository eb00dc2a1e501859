package mpi;

import io.oriel.runtime.communicator.DistGraphTopology;

/** The edges that enter and leave one rank of a distributed graph, in the order of the blocks of a neighbourhood collective. */
public final class DistGraphNeighbors {
    private final DistGraphTopology graph;

    DistGraphNeighbors(DistGraphTopology graph) {
        this.graph = graph;
    }

    /** Returns the number of edges that enter the rank. */
    public int getInDegree() {
        return graph.sources().length;
    }

    /** Returns the number of edges that leave the rank. */
    public int getOutDegree() {
        return graph.destinations().length;
    }

    /** Tells whether the graph was made with weights. If it was not, they are all 0. */
    public boolean isWeighted() {
        return graph.isWeighted();
    }

    /** Returns the rank from which an entering edge comes. */
    public int getSource(int edge) {
        return graph.sources()[edge];
    }

    /** Returns the weight of an entering edge. */
    public int getSourceWeight(int edge) {
        return graph.sourceWeights()[edge];
    }

    /** Returns the rank to which a leaving edge goes. */
    public int getDestination(int edge) {
        return graph.destinations()[edge];
    }

    /** Returns the weight of a leaving edge. */
    public int getDestinationWeight(int edge) {
        return graph.destinationWeights()[edge];
    }
}
