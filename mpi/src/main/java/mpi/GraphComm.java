package mpi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.communicator.DistGraphTopology;
import io.oriel.runtime.communicator.GraphTopology;
import io.oriel.runtime.communicator.JobCommunicator;
import org.jspecify.annotations.Nullable;

/** A communicator whose ranks form a graph. Every rank knows the whole graph, unless it is a distributed one. */
public final class GraphComm extends Intracomm {
    GraphComm(@Nullable JobCommunicator communicator, Errhandler handler) {
        super(communicator, handler);
    }

    @Override
    public GraphComm dup() throws MPIException {
        return (GraphComm) super.dup();
    }

    @Override
    public GraphComm dupWithInfo(Info info) throws MPIException {
        return (GraphComm) super.dupWithInfo(info);
    }

    @Override
    public GraphComm iDup() throws MPIException {
        return (GraphComm) super.iDup();
    }

    @Override
    public GraphComm clone() {
        return (GraphComm) super.clone();
    }

    /** Returns the whole graph, which must not be a distributed one. */
    public GraphParms getDims() throws MPIException {
        return call(live -> new GraphParms(graph(live).index(), graph(live).edges()));
    }

    /** Returns the ranks to which a rank has edges, in a graph that is not a distributed one. */
    public int[] getNeighbors(int rank) throws MPIException {
        return call(live -> graph(live).edgesOf(rank));
    }

    /** Returns the edges of this rank in a distributed graph. */
    public DistGraphNeighbors getDistGraphNeighbors() throws MPIException {
        return call(live -> {
            if (live.topology() instanceof DistGraphTopology graph) {
                return new DistGraphNeighbors(graph);
            }
            throw new OrielException(ErrorClass.TOPOLOGY, "the graph is not a distributed one: call getNeighbors");
        });
    }

    /** Returns the rank that this process would have in a new graph, or {@link MPI#UNDEFINED} if it would be outside. */
    public int map(int[] index, int[] edges) throws MPIException {
        return call(live ->
                live.rank() < new GraphTopology(index, edges, live.size()).size() ? live.rank() : MPI.UNDEFINED);
    }

    @Override
    GraphComm wrap(@Nullable JobCommunicator other) {
        return new GraphComm(other, handler());
    }

    private static GraphTopology graph(JobCommunicator communicator) {
        if (communicator.topology() instanceof GraphTopology graph) {
            return graph;
        }
        throw new OrielException(ErrorClass.TOPOLOGY, "the graph is a distributed one: call getDistGraphNeighbors");
    }
}
