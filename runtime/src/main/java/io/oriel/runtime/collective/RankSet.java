package io.oriel.runtime.collective;

import java.util.function.IntUnaryOperator;

/**
 * The ranks of a communicator among which one part of an algorithm runs, in order.
 *
 * @param ranks maps an index to its rank
 * @param index this rank's index
 */
record RankSet(IntUnaryOperator ranks, int size, int index) {

    static RankSet all(int size, int rank) {
        return new RankSet(IntUnaryOperator.identity(), size, rank);
    }

    int rank(int at) {
        return ranks.applyAsInt(at);
    }

    /** Returns the rank at a distance from this one, wrapping around at the ends. */
    int ringNeighbour(long distance) {
        return rank(Math.floorMod(index + distance, size));
    }
}
