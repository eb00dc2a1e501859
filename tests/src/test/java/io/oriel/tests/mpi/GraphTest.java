package io.oriel.tests.mpi;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.junit.MpiTest;
import java.nio.IntBuffer;
import java.util.List;
import java.util.stream.IntStream;
import mpi.CartComm;
import mpi.DistGraphNeighbors;
import mpi.GraphComm;
import mpi.MPI;
import mpi.MPIException;

/** Graph topologies, and the corners of the neighbourhood collectives. */
class GraphTest extends MpiSuite {
    @MpiTest(ranks = 3)
    void aGraphHasTheFirstRanks() throws MPIException {
        int[] index = {2, 4};
        int[] edges = {1, 1, 0, 0};
        GraphComm graph = world.createGraph(index, edges, true);
        assertEquals(rank == 2, graph.isNull());
        if (rank < 2) {
            GraphComm copy = graph.iDup();
            copy.getRequest().waitFor();
            assertEquals(MPI.GRAPH, copy.getTopology());
            assertEquals(4, copy.getDims().getEdgeCount());
            assertArrayEquals(new int[] {0, 0}, copy.getNeighbors(1));
            assertEquals(rank == 0 ? 0 : MPI.UNDEFINED, copy.map(new int[1], new int[0]));
            int[] received = new int[2];
            copy.neighborAllToAll(new int[] {10 + rank, 20 + rank}, 1, MPI.INT, received, 1, MPI.INT);
            assertArrayEquals(new int[] {11 - rank, 21 - rank}, received);
            assertFails(MPI.ERR_RANK, "rank 2", () -> copy.getNeighbors(2));
            assertFails(MPI.ERR_TOPOLOGY, "not a distributed", copy::getDistGraphNeighbors);
        }
        assertFails(MPI.ERR_ARG, "4 nodes", () -> world.createGraph(new int[4], edges, false));
        assertFails(MPI.ERR_NOT_SAME, "a graph of", () -> world.createGraph(new int[rank], edges, false));
        GraphComm oneWay = world.createGraph(new int[] {1, 1, 1}, new int[] {1}, false);
        assertFails(
                MPI.ERR_TOPOLOGY,
                "other direction",
                () -> oneWay.neighborAllGather(null, 0, MPI.INT, null, 0, MPI.INT));
        assertFails(MPI.ERR_TOPOLOGY, "no topology", () -> world.neighborAllGather(null, 0, MPI.INT, null, 0, MPI.INT));
    }

    @MpiTest(ranks = {1, 3})
    void anyRankMayNameAnyEdge() throws MPIException {
        int count = rank == size - 1 ? size : 0;
        int[] sources = IntStream.range(0, count).toArray();
        GraphComm ring = world.createDistGraph(
                sources,
                IntStream.of(sources).map(_ -> 1).toArray(),
                IntStream.of(sources).map(source -> (source + 1) % size).toArray(),
                IntStream.of(sources).map(source -> 50 + source).toArray(),
                MPI.INFO_NULL,
                false);
        DistGraphNeighbors own = ring.dup().getDistGraphNeighbors();
        assertEquals(MPI.DIST_GRAPH, ring.getTopology());
        assertTrue(own.isWeighted());
        assertEquals(
                List.of(1, previous, 50 + previous, 1, next, 50 + rank),
                List.of(
                        own.getInDegree(),
                        own.getSource(0),
                        own.getSourceWeight(0),
                        own.getOutDegree(),
                        own.getDestination(0),
                        own.getDestinationWeight(0)));
        IntBuffer received = ints(-1);
        ring.iNeighborAllGather(ints(rank), 1, MPI.INT, received, 1, MPI.INT).waitFor();
        assertHolds(received, previous);

        int[] none = {};
        assertFails(
                MPI.ERR_TOPOLOGY,
                "disagree",
                () -> world.createDistGraphAdjacent(none, new int[] {next}, MPI.INFO_NULL, false));
        assertFails(
                MPI.ERR_RANK,
                "include 9",
                () -> world.createDistGraphAdjacent(rank == 0 ? new int[] {9} : none, none, MPI.INFO_NULL, false));
        world.createDistGraph(none, none, none, MPI.INFO_NULL, false)
                .neighborAllToAll(null, 1, MPI.INT, null, 1, MPI.INT);
    }

    @MpiTest(ranks = {1, 2})
    void aShortPeriodicDimensionKeepsItsDirections() throws MPIException {
        CartComm grid =
                world.createCart(new int[] {size}, new boolean[] {true}, false).iDup();
        int[] received = new int[2];
        grid.neighborAllToAll(new int[] {10 + rank, 20 + rank}, 1, MPI.INT, received, 1, MPI.INT);
        assertArrayEquals(new int[] {20 + previous, 10 + next}, received);
        assertEquals(rank == 0 ? 0 : MPI.UNDEFINED, grid.map(new int[] {1}, new boolean[1]));
    }
}
