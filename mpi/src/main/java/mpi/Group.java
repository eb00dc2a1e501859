package mpi;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An ordered set of the job's processes. */
public final class Group implements Freeable {
    /** This field is null once the group is freed. */
    private io.oriel.@Nullable Group members;

    Group(io.oriel.Group members) {
        this.members = members;
    }

    static io.oriel.Group of(@Nullable Group group) {
        io.oriel.Group members = group == null ? null : group.members;
        if (members == null) {
            throw new OrielException(ErrorClass.GROUP, group == null ? "the group is null" : "the group was freed");
        }
        return members;
    }

    /** Returns the number of members. */
    public int getSize() throws MPIException {
        return Errhandler.general().call(() -> of(this).size());
    }

    /** Returns this process's rank, or {@link MPI#UNDEFINED} if it is not a member. */
    public int getRank() throws MPIException {
        return Errhandler.general().call(() -> of(this).rank());
    }

    /** Returns the group of the members with the given ranks, in the given order. */
    public Group incl(int[] ranks) throws MPIException {
        return make(() -> of(this).include(ranks));
    }

    /** Returns the group of all members but those with the given ranks. */
    public Group excl(int[] ranks) throws MPIException {
        return make(() -> of(this).exclude(ranks));
    }

    /** Works like {@link #incl}, but takes ranges, each of which has a first rank, a last rank and a stride. */
    public Group rangeIncl(int[][] ranges) throws MPIException {
        return make(() -> of(this).include(ranksIn(ranges)));
    }

    /** Works like {@link #excl}, but takes ranges, each of which has a first rank, a last rank and a stride. */
    public Group rangeExcl(int[][] ranges) throws MPIException {
        return make(() -> of(this).exclude(ranksIn(ranges)));
    }

    /** Returns the first group's members, followed by those that only the second has. */
    public static Group union(Group first, Group second) throws MPIException {
        return make(() -> of(first).union(of(second)));
    }

    /** Returns the first group's members that the second has too. */
    public static Group intersection(Group first, Group second) throws MPIException {
        return make(() -> of(first).intersection(of(second)));
    }

    /** Returns the first group's members that the second lacks. */
    public static Group difference(Group first, Group second) throws MPIException {
        return make(() -> of(first).difference(of(second)));
    }

    /**
     * Returns the ranks that members of one group have in another, or {@link MPI#UNDEFINED} for those that it lacks.
     * PROC_NULL is translated to itself.
     */
    public static int[] translateRanks(Group from, int[] ranks, Group to) throws MPIException {
        return Errhandler.general().call(() -> {
            io.oriel.Group source = of(from);
            io.oriel.Group target = of(to);
            return Arrays.stream(Errhandler.required(ranks, "array of ranks"))
                    .map(rank -> rank == MPI.PROC_NULL ? rank : source.translate(rank, target))
                    .toArray();
        });
    }

    /**
     * Returns {@link MPI#IDENT} for the same members in the same order, {@link MPI#SIMILAR} if only the order differs,
     * and otherwise {@link MPI#UNEQUAL}.
     */
    public static int compare(Group first, Group second) throws MPIException {
        return Errhandler.general().call(() -> compare(of(first), of(second)));
    }

    static int compare(io.oriel.Group first, io.oriel.Group second) {
        if (first.equals(second)) {
            return MPI.IDENT;
        }
        return first.size() == second.size() && first.difference(second).size() == 0 ? MPI.SIMILAR : MPI.UNEQUAL;
    }

    @Override
    public void free() throws MPIException {
        getSize();
        if (!equals(MPI.GROUP_EMPTY)) {
            members = null;
        }
    }

    /** Tells whether the group was freed. */
    public boolean isNull() {
        return members == null;
    }

    private static Group make(Supplier<io.oriel.Group> members) throws MPIException {
        return new Group(Errhandler.general().call(members));
    }

    private int[] ranksIn(int @Nullable [][] ranges) {
        // One rank more than the group has is enough to make the check of the ranks fail.
        int limit = of(this).size() + 1;
        return Arrays.stream(Errhandler.required(ranges, "array of ranges"))
                .flatMapToInt(range -> ranksIn(range, limit))
                .toArray();
    }

    private static IntStream ranksIn(int @Nullable [] range, int limit) {
        if (range == null || range.length < 3 || range[2] == 0 || ((long) range[1] - range[0]) * range[2] < 0) {
            throw new OrielException(
                    ErrorClass.RANK,
                    "the range " + Arrays.toString(range)
                            + " is not a first rank, a last rank and a stride that leads from one to the other");
        }
        long steps = ((long) range[1] - range[0]) / range[2];
        return IntStream.rangeClosed(0, (int) Math.min(steps, limit)).map(step -> range[0] + step * range[2]);
    }
}
