package io.oriel.group;

import io.oriel.Group;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** The implementation of {@link Group}, as the list of its members' world ranks. */
public final class RankGroup implements Group {
    public static final RankGroup EMPTY = new RankGroup(new int[0], UNDEFINED);

    private final int[] worldRanks;
    private final int self;

    /**
     * A sorted index. Each entry has a member's world rank in its high half, and its rank in this group in the low
     * half.
     */
    private final long[] byWorldRank;

    private RankGroup(int[] processes, int self) {
        this.worldRanks = processes;
        this.self = self;
        byWorldRank = new long[processes.length];
        for (int rank = 0; rank < processes.length; rank++) {
            byWorldRank[rank] = (long) processes[rank] << Integer.SIZE | rank;
        }
        Arrays.sort(byWorldRank);
    }

    /** Returns the group of all ranks of a job, for the process whose world rank is {@code self}. */
    public static RankGroup world(int size, int self) {
        int[] processes = new int[size];
        for (int i = 0; i < size; i++) {
            processes[i] = i;
        }
        return new RankGroup(processes, self);
    }

    public static RankGroup of(@Nullable Group group) {
        if (group == null) {
            throw new OrielException(ErrorClass.GROUP, "the group is null");
        }
        return (RankGroup) group;
    }

    public int worldRank(int rank) {
        return worldRanks[rank];
    }

    /** Returns the rank that a world rank has in this group, or {@link #UNDEFINED}. */
    public int rankOf(int worldRank) {
        if (worldRank >= 0 && worldRank < worldRanks.length && worldRanks[worldRank] == worldRank) {
            return worldRank;
        }
        int found = Arrays.binarySearch(byWorldRank, (long) worldRank << Integer.SIZE);
        int at = found >= 0 ? found : -found - 1;
        return at < byWorldRank.length && byWorldRank[at] >> Integer.SIZE == worldRank
                ? (int) byWorldRank[at]
                : UNDEFINED;
    }

    @Override
    public int size() {
        return worldRanks.length;
    }

    @Override
    public int rank() {
        return rankOf(self);
    }

    @Override
    public Group include(int... ranks) {
        distinct(ranks);
        int[] chosen = new int[ranks.length];
        for (int i = 0; i < ranks.length; i++) {
            chosen[i] = worldRanks[ranks[i]];
        }
        return new RankGroup(chosen, self);
    }

    @Override
    public Group exclude(int... ranks) {
        BitSet excluded = distinct(ranks);
        return filter(worldRank -> !excluded.get(rankOf(worldRank)));
    }

    @Override
    public Group union(Group other) {
        RankGroup added = of(of(other).difference(this));
        int[] all = Arrays.copyOf(worldRanks, size() + added.size());
        System.arraycopy(added.worldRanks, 0, all, size(), added.size());
        return new RankGroup(all, self == UNDEFINED ? added.self : self);
    }

    @Override
    public Group intersection(Group other) {
        RankGroup others = of(other);
        return filter(worldRank -> others.rankOf(worldRank) != UNDEFINED);
    }

    @Override
    public Group difference(Group other) {
        RankGroup others = of(other);
        return filter(worldRank -> others.rankOf(worldRank) == UNDEFINED);
    }

    @Override
    public int translate(int rank, Group other) {
        checkRank(rank);
        return of(other).rankOf(worldRanks[rank]);
    }

    public void checkRank(int rank) {
        if (rank < 0 || rank >= worldRanks.length) {
            throw new OrielException(ErrorClass.RANK, "rank " + rank + " is not in a group of size " + size());
        }
    }

    private RankGroup filter(IntPredicate wanted) {
        return new RankGroup(Arrays.stream(worldRanks).filter(wanted).toArray(), self);
    }

    private BitSet distinct(int @Nullable [] ranks) {
        if (ranks == null) {
            throw new OrielException(ErrorClass.ARG, "the array of ranks is null");
        }
        BitSet seen = new BitSet();
        for (int rank : ranks) {
            checkRank(rank);
            if (seen.get(rank)) {
                throw new OrielException(ErrorClass.RANK, "rank " + rank + " is listed twice");
            }
            seen.set(rank);
        }
        return seen;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RankGroup members && Arrays.equals(worldRanks, members.worldRanks);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(worldRanks);
    }

    @Override
    public String toString() {
        return "Group" + Arrays.toString(worldRanks);
    }
}
