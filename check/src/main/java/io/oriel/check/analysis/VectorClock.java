package io.oriel.check.analysis;

import org.jspecify.annotations.Nullable;

/** What has happened before the present event of one rank. The rank's own tick advances whenever other ranks can learn of it. */
final class VectorClock {
    final int rank;
    private long tick = 1;

    /** Timestamps share this array, so a change replaces it. */
    private long[] known;

    VectorClock(int rank, int size) {
        this.rank = rank;
        known = new long[size];
    }

    long tick() {
        return tick;
    }

    long[] known() {
        return known;
    }

    boolean knows(int other, long itsTick) {
        return (other == rank ? tick : known[other]) >= itsTick;
    }

    /** Returns the present moment, for another rank to acquire, and begins the next. */
    Timestamp release() {
        return new Timestamp(known, rank, tick++);
    }

    void acquire(@Nullable Timestamp moment) {
        if (moment != null) {
            acquire(moment.known(), moment.rank(), moment.tick());
        }
    }

    void acquire(long[] itsKnown, int other, long itsTick) {
        // A tick becomes known only together with all that its rank knew then.
        if (!knows(other, itsTick)) {
            long[] joined = new long[known.length];
            for (int i = 0; i < joined.length; i++) {
                joined[i] = Math.max(known[i], itsKnown[i]);
            }
            joined[other] = itsTick;
            known = joined;
        }
    }
}
