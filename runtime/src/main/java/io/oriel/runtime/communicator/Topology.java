package io.oriel.runtime.communicator;

import io.oriel.runtime.collective.Neighbours;

/** The immutable arrangement of a communicator's ranks, as one rank knows it. */
public sealed interface Topology permits CartTopology, GraphTopology, DistGraphTopology {
    /**
     * Returns the calling rank's partners in a neighbourhood collective.
     *
     * @throws io.oriel.error.OrielException TOPOLOGY if the topology allows none
     */
    Neighbours neighbours(int rank);
}
