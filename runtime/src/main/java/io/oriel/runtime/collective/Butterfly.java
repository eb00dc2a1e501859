package io.oriel.runtime.collective;

import io.oriel.Team;

/**
 * The partners of recursive doubling, which needs a number of ranks that is a power of two. The first ranks therefore pair up. The lower of a pair
 * hands its operand to the higher, which takes part in the rounds and then sends back the result.
 */
record Butterfly(RankSet ranks) {
    /** Returns the other rank of this one's pair, or PROC_NULL. */
    int mate() {
        return ranks.index() < 2 * pairs() ? ranks.rank(ranks.index() ^ 1) : Team.PROC_NULL;
    }

    /** Tells whether this rank takes part in the rounds. */
    boolean isActive() {
        return ranks.index() >= 2 * pairs() || ranks.index() % 2 == 1;
    }

    /** The distances of the rounds are 1, 2, 4 and so on. */
    boolean hasRound(int distance) {
        return distance < Integer.highestOneBit(ranks.size());
    }

    int partner(int distance) {
        int other = position() ^ distance;
        return ranks.rank(other < pairs() ? 2 * other + 1 : other + pairs());
    }

    /** Tells whether this rank precedes its partner of a round. */
    boolean isLower(int distance) {
        return (position() & distance) == 0;
    }

    private int position() {
        return ranks.index() < 2 * pairs() ? ranks.index() / 2 : ranks.index() - pairs();
    }

    private int pairs() {
        return ranks.size() - Integer.highestOneBit(ranks.size());
    }
}
