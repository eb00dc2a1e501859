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
 *  392  atomic users        a bit for each rank of the node that has updated a single element since the last bulk accumulate
 *  512  atomic readers      a flag for each thread of this rank that is in a single-element atomic
 *  640  attachment readers  a flag for each thread of this rank that is using a cached region of a dynamic window
 *  768  detaches            how often this rank has detached memory
 *  896  owners              which ranks hold the two locks; only the warning about a long wait reads these
 * 1920  fence               for each round, the number of the last fence that the partner has reached
 *  ...  counters            for each notification counter, its value and the number of threads that sleep on it
 *  ...  partners            for each rank of the node, the numbers of its last post and its last complete to this rank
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
    public static final long ATOMIC_USERS = ACCUMULATE_LOCK + Long.BYTES;
    public static final long ATOMIC_READERS = 4 * SPACING;
    public static final long ATTACHMENT_READERS = 5 * SPACING;
    public static final long DETACHES = 6 * SPACING;

    /** Ranks that are this far apart share an entry among the owners. */
    public static final int OWNER_ENTRIES = 64;

    private static final long OWNERS = 7 * SPACING;
    private static final long OWNER_BYTES = 2 * Long.BYTES;
    private static final long FENCE = OWNERS + OWNER_ENTRIES * OWNER_BYTES;

    /**
     * Epochs are numbered from here, so that every application and every test passes the point where an int would wrap.
     */
    public static final long FIRST_EPOCH = Integer.MAX_VALUE - 2L;

    /** The distance from a notification counter's value to its number of sleeping threads. */
    public static final long SLEEPERS = Long.BYTES;

    /** The distance from the number of a partner's post to that of its complete. */
    public static final long COMPLETE = Long.BYTES;

    private static final long COUNTER_BYTES = 2 * Long.BYTES;
    private static final long PARTNER_BYTES = 2 * Long.BYTES;

    private final long partners;

    private final long counters;

    public WindowStateLayout(int ranks, int counterCount) {
        int rounds = Integer.SIZE - Integer.numberOfLeadingZeros(ranks - 1);
        counters = fence(rounds);
        partners = counters + Math.ceilDiv(counterCount * COUNTER_BYTES, SPACING) * SPACING;
    }

    public static long fence(int round) {
        return FENCE + round * SPACING;
    }

    /** Returns the offset of the entry of a rank, given its index among the window's ranks on the node. */
    public long partner(int index) {
        return partners + index * PARTNER_BYTES;
    }

    /**
     * Returns the offset of the entry in which a rank records that it holds the {@link #LOCK} or the
     * {@link #GLOBAL_LOCK}.
     */
    public static long ownerEntry(int rank, long lock) {
        return OWNERS + rank % OWNER_ENTRIES * OWNER_BYTES + (lock == LOCK ? 0 : Long.BYTES);
    }

    /** Returns the offset of a notification counter's value. */
    public long counter(int index) {
        return counters + index * COUNTER_BYTES;
    }

    /** Returns the size of a state, given how many of the window's ranks are on the node. */
    public long bytes(int localRanks) {
        return partner(localRanks);
    }
}
