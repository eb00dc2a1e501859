package io.oriel.check.analysis;

import org.jspecify.annotations.Nullable;

/** The moment at which some operations become complete, as one rank learns of it. It may still be in the future. */
final class Completion {
    private int rank;
    private long tick = Long.MAX_VALUE;

    /** Completions that happen no later than this one. */
    private @Nullable Completion earlier;

    Completion() {}

    Completion(@Nullable Completion earlier) {
        this.earlier = earlier;
    }

    /** Records that the moment is now, unless it has passed. */
    void happen(VectorClock clock) {
        for (Completion each = this; each != null && each.tick == Long.MAX_VALUE; ) {
            each.rank = clock.rank;
            each.tick = clock.tick();
            Completion next = each.earlier;
            each.earlier = null;
            each = next;
        }
    }

    boolean isKnownTo(VectorClock clock) {
        return clock.knows(rank, tick);
    }
}
