package mpi;

import io.oriel.runtime.communicator.CartTopology;
import io.oriel.runtime.communicator.DimsCreate;
import io.oriel.runtime.communicator.JobCommunicator;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A communicator whose ranks form a grid, in row-major order. */
public final class CartComm extends Intracomm {
    CartComm(@Nullable JobCommunicator communicator, Errhandler handler) {
        super(communicator, handler);
    }

    /**
     * Replaces the zeros among the dimensions with numbers that are as equal as possible, so that the product is
     * {@code ranks}.
     */
    public static void createDims(int ranks, int[] dimensions) throws MPIException {
        Errhandler.general().run(() -> DimsCreate.fill(ranks, dimensions));
    }

    @Override
    public CartComm dup() throws MPIException {
        return (CartComm) super.dup();
    }

    @Override
    public CartComm dupWithInfo(Info info) throws MPIException {
        return (CartComm) super.dupWithInfo(info);
    }

    @Override
    public CartComm iDup() throws MPIException {
        return (CartComm) super.iDup();
    }

    @Override
    public CartComm clone() {
        return (CartComm) super.clone();
    }

    /** Returns the grid's shape, and this rank's coordinates in it. */
    public CartParms getTopo() throws MPIException {
        return call(live -> new CartParms(
                grid(live).dimensions(), grid(live).periodic(), grid(live).coordinates(live.rank())));
    }

    /** Returns the rank at some coordinates, which wrap around where the grid is periodic. */
    public int getRank(int[] coordinates) throws MPIException {
        return call(live -> grid(live).rank(trimmed(coordinates, grid(live).dimensions())));
    }

    /** Returns the coordinates of a rank. */
    public int[] getCoords(int rank) throws MPIException {
        return call(live -> grid(live).coordinates(rank));
    }

    /** Returns the ranks that are some steps before and after this one along a dimension. */
    public ShiftParms shift(int dimension, int steps) throws MPIException {
        return call(live -> new ShiftParms(
                grid(live).neighbour(live.rank(), dimension, -(long) steps),
                grid(live).neighbour(live.rank(), dimension, steps)));
    }

    /** Returns the subgrid that contains this rank and has only the kept dimensions. This call is collective. */
    public CartComm sub(boolean[] kept) throws MPIException {
        return wrap(call(live -> live.cartSub(trimmed(kept, grid(live).dimensions()))));
    }

    /** Returns the rank that this process would have in a new grid, or {@link MPI#UNDEFINED} if it would be outside. */
    public int map(int[] dimensions, boolean[] periodic) throws MPIException {
        return call(live ->
                live.rank() < new CartTopology(dimensions, trimmed(periodic, dimensions), live.size()).size()
                        ? live.rank()
                        : MPI.UNDEFINED);
    }

    @Override
    CartComm wrap(@Nullable JobCommunicator other) {
        return new CartComm(other, handler());
    }

    /**
     * Returns the first entries of an array. As in C, an array with an entry for each dimension may be longer than
     * that.
     */
    static boolean[] trimmed(boolean[] flags, int[] dimensions) {
        boolean longer = flags != null && dimensions != null && flags.length > dimensions.length;
        return longer ? Arrays.copyOf(flags, dimensions.length) : flags;
    }

    private static int[] trimmed(int[] values, int[] dimensions) {
        return values != null && values.length > dimensions.length ? Arrays.copyOf(values, dimensions.length) : values;
    }

    private static CartTopology grid(JobCommunicator communicator) {
        return (CartTopology) Objects.requireNonNull(communicator.topology());
    }
}
