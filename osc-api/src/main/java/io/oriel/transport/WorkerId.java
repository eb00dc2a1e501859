package io.oriel.transport;

/**
 * The number that names one {@link Worker} of a job. It has the worker's index above its process's world rank, so the id
 * of a primary worker is that world rank.
 */
public final class WorkerId {
    private static final int RANK_BITS = 24;

    /** The largest index of a worker. */
    public static final int MAX_INDEX = Integer.MAX_VALUE >> RANK_BITS;

    private WorkerId() {}

    public static int of(int worldRank, int index) {
        return index << RANK_BITS | worldRank;
    }

    public static int worldRank(int id) {
        return id & ((1 << RANK_BITS) - 1);
    }

    public static int index(int id) {
        return id >> RANK_BITS;
    }
}
