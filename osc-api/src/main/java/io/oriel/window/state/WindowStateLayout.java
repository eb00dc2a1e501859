package io.oriel.window.state;

/**
 * The layout of a rank's control block: the shareable words on which a window's protocols run. All start at zero.
 * Words that different ranks fight over are two cache lines apart.
 *
 * <pre>
 *    0  lock             this rank's window lock, as a {@code FairLock} lays it out
 *  128  global lock      the same, at rank 0 of a window whose ranks all map each other
 *  256  tree             in other windows: how this rank uses the global lock, and which children have a grant of it
 *  272  queue            while this rank queues for a far lock: the rank behind it, and whether its turn has come
 *  384  accumulate lock
 *  512  singles          this rank's threads that are in a single-word atomic
 *  640  dynamic          this rank's threads that are using a cached attachment
 *  768  detaches         how often this rank has detached memory
 *  896  fence            for each round, the last fence that its partner has reached
 *  ...  partners         for each rank, its last post to this one, and its last complete
 *  ...  holders          for each rank, how it holds the lock, and the global lock; only for the log of a long wait
 * </pre>
 */
public final class WindowStateLayout {
    public static final long SPACING = 128;

    public static final long LOCK = 0;
    public static final long GLOBAL_LOCK = SPACING;
    public static final long TREE_USE = 2 * SPACING;
    public static final long TREE_CHILDREN = TREE_USE + Long.BYTES;
    public static final long MCS_NEXT = TREE_USE + 2 * Long.BYTES;
    public static final long MCS_GRANTED = TREE_USE + 3 * Long.BYTES;
    public static final long ACCUMULATE_LOCK = 3 * SPACING;
    public static final long ATOMIC_READERS = 4 * SPACING;
    public static final long ATTACHMENT_READERS = 5 * SPACING;
    public static final long DETACHES = 6 * SPACING;
    private static final long FENCE = 7 * SPACING;

    /** Epochs count up from here, so that every program, and every test, passes the point where an int would wrap. */
    public static final long FIRST_EPOCH = Integer.MAX_VALUE - 2L;

    private static final long PARTNER_BYTES = 2 * Long.BYTES;

    private final long partners;
    private final long owners;
    private final long bytes;

    public WindowStateLayout(int ranks) {
        int rounds = Integer.SIZE - Integer.numberOfLeadingZeros(ranks - 1);
        partners = fence(rounds);
        owners = partners + Math.ceilDiv(ranks * PARTNER_BYTES, SPACING) * SPACING;
        bytes = owners + ranks * PARTNER_BYTES;
    }

    public static long fence(int round) {
        return FENCE + round * SPACING;
    }

    public long postBy(int rank) {
        return partners + rank * PARTNER_BYTES;
    }

    public long completeBy(int rank) {
        return postBy(rank) + Long.BYTES;
    }

    /** Returns where a rank notes that it holds the {@link #LOCK} or the {@link #GLOBAL_LOCK}. */
    public long ownerEntry(int rank, long lock) {
        return owners + rank * PARTNER_BYTES + (lock == LOCK ? 0 : Long.BYTES);
    }

    public long bytes() {
        return bytes;
    }
}
