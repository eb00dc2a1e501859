package io.oriel.window.state;

/**
 * The layout of a <em>window state</em>, which is the shared memory in which one rank keeps the synchronisation fields
 * of one window. All fields start at zero. Fields that different ranks contend for are two cache lines apart.
 *
 * <pre>
 *    0  lock                the lock on this rank's window, as {@code TicketLock} lays it out
 *  128  global lock         another such lock, used at rank 0 of a window whose locks need no messages
 *  256  tree                in other windows, how this rank holds the global lock, and which children have a grant
 *  272  MCS node            this rank's successor and grant flag while it queues for a remote lock
 *  384  accumulate lock
 *  512  atomic readers      a flag for each thread of this rank that is in a single-element atomic
 *  640  attachment readers  a flag for each thread of this rank that is using a cached region of a dynamic window
 *  768  detaches            how often this rank has detached memory
 *  896  fence               for each round, the number of the last fence that the partner has reached
 *  ...  partners            for each rank, the numbers of its last post and its last complete to this rank
 *  ...  owners              for each rank, how it holds the two locks; only the warning about a long wait reads these
 *  ...  counters            for each notification counter, its value and the number of threads that sleep on it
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

    /**
     * Epochs are numbered from here, so that every application and every test passes the point where an int would wrap.
     */
    public static final long FIRST_EPOCH = Integer.MAX_VALUE - 2L;

    /** The distance from a notification counter's value to its number of sleeping threads. */
    public static final long SLEEPERS = Long.BYTES;

    private static final long COUNTER_BYTES = 2 * Long.BYTES;
    private static final long PARTNER_BYTES = 2 * Long.BYTES;

    private final long partners;
    private final long owners;
    private final long counters;

    public WindowStateLayout(int ranks) {
        int rounds = Integer.SIZE - Integer.numberOfLeadingZeros(ranks - 1);
        partners = fence(rounds);
        owners = partners + Math.ceilDiv(ranks * PARTNER_BYTES, SPACING) * SPACING;
        counters = owners + Math.ceilDiv(ranks * PARTNER_BYTES, SPACING) * SPACING;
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

    /**
     * Returns the offset of the entry in which a rank records that it holds the {@link #LOCK} or the
     * {@link #GLOBAL_LOCK}.
     */
    public long ownerEntry(int rank, long lock) {
        return owners + rank * PARTNER_BYTES + (lock == LOCK ? 0 : Long.BYTES);
    }

    /** Returns the offset of a notification counter's value. */
    public long counter(int index) {
        return counters + index * COUNTER_BYTES;
    }

    /** Returns the size of a state with that many notification counters. */
    public long bytes(int counterCount) {
        return counter(counterCount);
    }
}
