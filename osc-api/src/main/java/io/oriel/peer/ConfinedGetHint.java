package io.oriel.peer;

import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Logs one hint if an application often fetches into confined arenas without completing the operations in between. Each
 * such call waits for its own round trip, where the calls on any other buffer would overlap. Races on the counts only
 * delay the hint.
 */
public final class ConfinedGetHint {
    private static final int OFTEN = 1000;

    private final int selfRank;
    private final AtomicBoolean logged = new AtomicBoolean();
    private boolean blockedSinceCompletion;
    private int needlessWaits;

    public ConfinedGetHint(int selfRank) {
        this.selfRank = selfRank;
    }

    /** Notes a call that has waited for its result only because the buffer's arena is confined. */
    public void onBlockingFetch() {
        if (blockedSinceCompletion && ++needlessWaits >= OFTEN && !logged.getAndSet(true)) {
            System.getLogger("io.oriel")
                    .log(
                            System.Logger.Level.INFO,
                            "rank " + selfRank + " has made over " + OFTEN
                                    + " gets into confined arenas, and each has waited for a"
                                    + " round trip. Gets into an array, a direct buffer, Arena.ofShared() or Arena.ofAuto() return"
                                    + " at once, and complete together at the next flush");
        }
        blockedSinceCompletion = true;
    }

    /** Notes a call that completes operations, and so would have waited for them anyway. */
    public void onCompletion() {
        if (blockedSinceCompletion) {
            blockedSinceCompletion = false;
        }
    }
}
