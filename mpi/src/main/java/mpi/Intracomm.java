package mpi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.communicator.JobCommunicator;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A communicator within one group, as all are here. Making another from it is collective, and gives a rank that is not
 * a member one that {@linkplain #isNull is null}.
 */
public class Intracomm extends Comm {
    /** Creates a predefined communicator, which Init binds. */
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
    public Intracomm clone() {
        return (Intracomm) super.clone();
    }

    /** Returns the ranks that pass this color, ordered by key and then by rank. The color may be UNDEFINED. */
    public final Intracomm split(int color, int key) throws MPIException {
        return part(live -> live.splitOrUndefined(color, key));
    }

    /** Returns the ranks of this node, for {@link #TYPE_SHARED}. The type may also be {@link MPI#UNDEFINED}. */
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

    /** Returns the ranks of a subgroup. Ranks may pass different groups if those are disjoint. */
    public final Intracomm create(Group group) throws MPIException {
        return part(live -> {
            live.checkOnAllRanks(() -> Group.of(group));
            return live.create(Group.of(group));
        });
    }

    /** Like {@link #create}, but collective over the group only. The tag keeps apart calls by different threads. */
    public final Intracomm createGroup(Group group, int tag) throws MPIException {
        return part(live -> live.createGroup(Group.of(group), tag));
    }

    /** Returns a grid of the first ranks, in row-major order. Ranks are never reordered. */
    public final CartComm createCart(int[] dimensions, boolean[] periodic, boolean reorder) throws MPIException {
        return new CartComm(
                this.<@Nullable JobCommunicator>call(
                        live -> live.createCart(dimensions, CartComm.fitted(periodic, dimensions))),
                handler());
    }

    /** Collective: gives each rank the combined elements of the ranks up to and including itself. */
    public final void scan(@Nullable Object send, @Nullable Object receive, int count, Datatype type, Op op)
            throws MPIException {
        collective(all -> all.scan(send, receive, count, Datatype.of(type), Op.forReduction(op, type)));
    }

    /** In place. */
    public final void scan(@Nullable Object buffer, int count, Datatype type, Op op) throws MPIException {
        scan(buffer, buffer, count, type, op);
    }

    /** Collective: gives each rank the combined elements of the ranks below it, and rank 0 nothing. */
    public final void exScan(@Nullable Object send, @Nullable Object receive, int count, Datatype type, Op op)
            throws MPIException {
        collective(all -> all.exclusiveScan(send, receive, count, Datatype.of(type), Op.forReduction(op, type)));
    }

    /** In place. */
    public final void exScan(@Nullable Object buffer, int count, Datatype type, Op op) throws MPIException {
        exScan(buffer, buffer, count, type, op);
    }

    @Override
    Comm sibling(JobCommunicator other) {
        return new Intracomm(other, handler());
    }

    private Intracomm part(Function<JobCommunicator, @Nullable JobCommunicator> division) throws MPIException {
        return new Intracomm(this.<@Nullable JobCommunicator>call(division), handler());
    }
}
