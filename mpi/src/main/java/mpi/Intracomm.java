package mpi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.communicator.DistGraphTopology;
import io.oriel.runtime.communicator.JobCommunicator;
import java.nio.Buffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An intracommunicator, which is the only kind that Oriel has. The calls that create a communicator are collective. On
 * a rank that is not a member, they return a communicator that {@linkplain #isNull is null}.
 */
public class Intracomm extends Comm {
    /** Creates a predefined communicator, which Init connects to the job. */
    Intracomm(String name) {
        super(null, MPI.ERRORS_ARE_FATAL, name);
    }

    Intracomm(@Nullable JobCommunicator communicator, Errhandler handler) {
        super(communicator, handler, "");
    }

    @Override
    public Intracomm dup() throws MPIException {
        return (Intracomm) super.dup();
    }

    @Override
    public Intracomm dupWithInfo(Info info) throws MPIException {
        return (Intracomm) super.dupWithInfo(info);
    }

    @Override
    public Intracomm iDup() throws MPIException {
        return (Intracomm) super.iDup();
    }

    @Override
    public Intracomm clone() {
        return (Intracomm) super.clone();
    }

    /**
     * Returns a communicator of the ranks that pass this color, ordered by key and then by rank. The color may be
     * UNDEFINED.
     */
    public final Intracomm split(int color, int key) throws MPIException {
        return part(live -> live.splitOrUndefined(color, key));
    }

    /**
     * Returns a communicator of the ranks on this node, if the type is {@link #TYPE_SHARED}. The type may also be
     * {@link MPI#UNDEFINED}.
     */
    public final Intracomm splitType(int splitType, int key, Info info) throws MPIException {
        return part(live -> {
            live.checkOnAllRanks(() -> {
                if (splitType != TYPE_SHARED && splitType != MPI.UNDEFINED) {
                    throw new OrielException(
                            ErrorClass.ARG,
                            "the split type is " + splitType + ", but must be Comm.TYPE_SHARED or MPI.UNDEFINED");
                }
            });
            return live.splitByNode(splitType == TYPE_SHARED, key);
        });
    }

    /** Returns a communicator of a subgroup. Ranks may pass different groups if those are disjoint. */
    public final Intracomm create(Group group) throws MPIException {
        return part(live -> {
            live.checkOnAllRanks(() -> Group.of(group));
            return live.create(Group.of(group));
        });
    }

    /**
     * Works like {@link #create}, but is collective over the group only. The tag separates calls by different threads.
     */
    public final Intracomm createGroup(Group group, int tag) throws MPIException {
        return part(live -> live.createGroup(Group.of(group), tag));
    }

    /** Returns a Cartesian communicator of the first ranks, in row-major order. Ranks are never reordered. */
    public final CartComm createCart(int[] dimensions, boolean[] periodic, boolean reorder) throws MPIException {
        return new CartComm(
                this.<@Nullable JobCommunicator>call(
                        live -> live.createCart(dimensions, CartComm.trimmed(periodic, dimensions))),
                handler());
    }

    /** Gives each rank the combined elements of all ranks up to and including itself. This call is collective. */
    public final void scan(@Nullable Object send, @Nullable Object receive, int count, Datatype type, Op op)
            throws MPIException {
        collective(all -> all.scan(send, receive, count, Datatype.of(type), Op.forReduction(op, type)));
    }

    /** Scans in place. The result replaces this rank's elements. */
    public final void scan(@Nullable Object buffer, int count, Datatype type, Op op) throws MPIException {
        scan(buffer, buffer, count, type, op);
    }

    /** Gives each rank the combined elements of all ranks below it. Rank 0 gets nothing. This call is collective. */
    public final void exScan(@Nullable Object send, @Nullable Object receive, int count, Datatype type, Op op)
            throws MPIException {
        collective(all -> all.exclusiveScan(send, receive, count, Datatype.of(type), Op.forReduction(op, type)));
    }

    /** Scans in place, without this rank's own elements. The result replaces those elements, except at rank 0. */
    public final void exScan(@Nullable Object buffer, int count, Datatype type, Op op) throws MPIException {
        exScan(buffer, buffer, count, type, op);
    }

    /** Starts {@link #scan(Object, Object, int, Datatype, Op)}. */
    public final Request iScan(@Nullable Buffer send, @Nullable Buffer receive, int count, Datatype type, Op op)
            throws MPIException {
        return startCollective(all -> all.scan(send, receive, count, Datatype.of(type), Op.forReduction(op, type)));
    }

    /** Starts {@link #scan(Object, int, Datatype, Op)}. */
    public final Request iScan(@Nullable Buffer buffer, int count, Datatype type, Op op) throws MPIException {
        return iScan(buffer, buffer, count, type, op);
    }

    /** Starts {@link #exScan(Object, Object, int, Datatype, Op)}. */
    public final Request iExScan(@Nullable Buffer send, @Nullable Buffer receive, int count, Datatype type, Op op)
            throws MPIException {
        return startCollective(
                all -> all.exclusiveScan(send, receive, count, Datatype.of(type), Op.forReduction(op, type)));
    }

    /** Starts {@link #exScan(Object, int, Datatype, Op)}. */
    public final Request iExScan(@Nullable Buffer buffer, int count, Datatype type, Op op) throws MPIException {
        return iExScan(buffer, buffer, count, type, op);
    }

    /** Returns a communicator of the first ranks, which are the nodes of a graph. The edges of node i end in {@code edges} before {@code index[i]}. Ranks are never reordered. */
    public final GraphComm createGraph(int[] index, int[] edges, boolean reorder) throws MPIException {
        return new GraphComm(this.<@Nullable JobCommunicator>call(live -> live.createGraph(index, edges)), handler());
    }

    /** Returns a communicator with a distributed graph, to which each rank adds any edges. The next {@code degrees[i]} destinations belong to {@code sources[i]}. */
    public final GraphComm createDistGraph(
            int[] sources, int[] degrees, int[] destinations, int[] weights, Info info, boolean reorder)
            throws MPIException {
        return new GraphComm(
                call(live -> live.createDistGraph(
                        () -> DistGraphTopology.distribute(live, sources, degrees, destinations, weights, true))),
                handler());
    }

    /** Does the same for a graph without weights. */
    public final GraphComm createDistGraph(int[] sources, int[] degrees, int[] destinations, Info info, boolean reorder)
            throws MPIException {
        return new GraphComm(
                call(live -> live.createDistGraph(
                        () -> DistGraphTopology.distribute(live, sources, degrees, destinations, null, false))),
                handler());
    }

    /** Returns a communicator with a distributed graph, in which each rank names the edges that enter and leave it. */
    public final GraphComm createDistGraphAdjacent(
            int[] sources,
            int[] sourceWeights,
            int[] destinations,
            int[] destinationWeights,
            Info info,
            boolean reorder)
            throws MPIException {
        return new GraphComm(
                call(live -> live.createDistGraph(() -> DistGraphTopology.adjacent(
                        live, sources, sourceWeights, destinations, destinationWeights, true))),
                handler());
    }

    /** Does the same for a graph without weights. */
    public final GraphComm createDistGraphAdjacent(int[] sources, int[] destinations, Info info, boolean reorder)
            throws MPIException {
        return new GraphComm(
                call(live -> live.createDistGraph(
                        () -> DistGraphTopology.adjacent(live, sources, null, destinations, null, false))),
                handler());
    }

    @Override
    Comm wrap(@Nullable JobCommunicator other) {
        return new Intracomm(other, handler());
    }

    private Intracomm part(Function<JobCommunicator, @Nullable JobCommunicator> division) throws MPIException {
        return new Intracomm(this.<@Nullable JobCommunicator>call(division), handler());
    }
}
