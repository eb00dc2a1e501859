package io.oriel.window.state;

import io.oriel.group.RankTable;
import io.oriel.memory.UnsafeMemory;
import java.util.Arrays;

/**
 * The epoch numbers of the ranks with which this one has used post, start, complete or wait. A rank on this node stores its numbers in this
 * rank's window state, or sends them after its operations if those are messages. Any other rank always sends them. Any thread may call it.
 */
public final class PscwPartners {
    /** The epochs of this rank with one other. */
    public static final class Partner {
        /** The address of the partner's entry in this rank's window state, or 0 if the partner is on another node. */
        private final long entry;

        // The numbers of this rank's latest exposure epoch and latest access epoch with the partner.
        private long posted = WindowStateLayout.FIRST_EPOCH;
        private long started = WindowStateLayout.FIRST_EPOCH;

        // The latest numbers that have come by message.
        private volatile long sentPost;
        private volatile long sentComplete;

        private Partner(long entry) {
            this.entry = entry;
        }

        public boolean isLocal() {
            return entry != 0;
        }

        /** Returns the number of a new exposure epoch. */
        public long post() {
            return ++posted;
        }

        public void start() {
            started++;
        }

        /** Returns the number of the latest access epoch. */
        public long started() {
            return started;
        }

        public boolean hasPosted() {
            return (entry != 0 ? UnsafeMemory.getLongVolatile(entry) : sentPost) >= started;
        }

        public boolean hasCompleted() {
            return sentComplete >= posted
                    || (entry != 0 && UnsafeMemory.getLongVolatile(entry + WindowStateLayout.COMPLETE) >= posted);
        }

        public void receivePost(long number) {
            sentPost = number;
        }

        public void receiveComplete(long number) {
            sentComplete = number;
        }
    }

    private final int size;
    private final int[] localRanks;
    private final WindowStateLayout layout;
    private final long ownState;
    private final RankTable<Partner> partners;

    /** @param localRanks the window's ranks whose states this process maps, in ascending order */
    public PscwPartners(int size, int[] localRanks, WindowStateLayout layout, long ownState) {
        this.size = size;
        this.localRanks = localRanks;
        this.layout = layout;
        this.ownState = ownState;
        partners = new RankTable<>(size);
    }

    public boolean isRank(long rank) {
        return rank >= 0 && rank < size;
    }

    public Partner get(int rank) {
        Partner known = partners.get(rank);
        return known != null ? known : add(rank);
    }

    /** Returns the offset of a local rank's entry, which is the same in all window states of the node. */
    public long entryOffset(int rank) {
        return layout.partner(Arrays.binarySearch(localRanks, rank));
    }

    private Partner add(int rank) {
        boolean isLocal = Arrays.binarySearch(localRanks, rank) >= 0;
        return partners.putIfAbsent(rank, new Partner(isLocal ? ownState + entryOffset(rank) : 0));
    }
}
