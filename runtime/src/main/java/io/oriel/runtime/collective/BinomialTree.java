package io.oriel.runtime.collective;

import io.oriel.Team;

/** This rank's place in a binomial tree. Counted from the root, each subtree is a range of consecutive indices that begins with its own root. */
final class BinomialTree {
    interface ChildAction {
        /** Takes a child's rank, its distance from this rank, and the number of ranks in its subtree. */
        void accept(int child, int distance, int ranks);
    }

    private final RankSet ranks;
    private final int relative;
    private final long span;

    BinomialTree(RankSet ranks, int rootIndex) {
        this.ranks = ranks;
        relative = Math.floorMod(ranks.index() - rootIndex, ranks.size());
        span = relative == 0 ? 2L * Integer.highestOneBit(ranks.size()) : Integer.lowestOneBit(relative);
    }

    boolean isRoot() {
        return relative == 0;
    }

    /** Returns the parent's rank, or PROC_NULL at the root. */
    int parent() {
        return isRoot() ? Team.PROC_NULL : ranks.ringNeighbour(-span);
    }

    /** Returns the number of ranks in this rank's subtree. */
    int size() {
        return (int) Math.min(span, ranks.size() - relative);
    }

    /** Visits the children, beginning with that of the largest subtree. */
    void forEachChild(ChildAction action) {
        for (int distance = (int) (span / 2); distance > 0; distance /= 2) {
            if (distance < size()) {
                action.accept(ranks.ringNeighbour(distance), distance, Math.min(distance, size() - distance));
            }
        }
    }
}
