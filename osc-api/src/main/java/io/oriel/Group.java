package io.oriel;

import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;

/**
 * An ordered set of the job's processes. A group is immutable. Two groups are equal if they have the same members in
 * the same order.
 */
public sealed interface Group permits RankGroup {
    /** The rank of a process that is not a member. */
    int UNDEFINED = -32766;

    /** Returns the group with no members. */
    static Group empty() {
        return RankGroup.EMPTY;
    }

    /** Returns the number of members. */
    int size();

    /** Returns this process's rank in the group, or {@link #UNDEFINED}. */
    int rank();

    /**
     * Returns the members with the given ranks, in the given order.
     *
     * @throws OrielException RANK if a rank is repeated or out of range
     */
    Group include(int... ranks);

    /**
     * Returns all members except those with the given ranks.
     *
     * @throws OrielException RANK if a rank is repeated or out of range
     */
    Group exclude(int... ranks);

    /** Returns this group's members, followed by those that only the other group has. */
    Group union(Group other);

    /** Returns the members that the other group has too, in this group's order. */
    Group intersection(Group other);

    /** Returns the members that the other group lacks, in this group's order. */
    Group difference(Group other);

    /**
     * Returns the rank that a member of this group has in another group, or {@link #UNDEFINED} if it is no member of
     * that.
     *
     * @throws OrielException RANK if the rank is out of range
     */
    int translate(int rank, Group other);
}
