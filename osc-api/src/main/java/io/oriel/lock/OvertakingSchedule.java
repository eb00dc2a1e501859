package io.oriel.lock;

/**
 * Decides when requests may overtake the first waiter of a lock. Overtaking prevents a deadlock, but a stream of such
 * requests would starve the waiter. So overtaking is allowed and suspended in turns, and each suspension is twice as
 * long as the previous one. A suspension soon outlasts the current holders, and the waiter then gets the lock. If the
 * holders do depend on the overtaking requests, the application goes on at half its speed or better, because overtaking
 * is allowed for as long as it was suspended.
 *
 * <p>One thread uses a schedule at a time.
 */
final class OvertakingSchedule {
    private static final long FIRST_TURN_NANOS = 4_000_000;

    private boolean allowed = true;
    private long turnNanos = FIRST_TURN_NANOS;

    /** Whether the current turn's time is running. It starts with the first request that wants to overtake. */
    private boolean timing;

    private long turnStart;

    /** Tells whether requests may overtake now, given whether any request wants to. */
    boolean allows(boolean wanted) {
        long now = System.nanoTime();
        if (!timing) {
            timing = wanted;
            turnStart = now;
        } else if (now - turnStart >= turnNanos) {
            turnNanos = allowed ? 2 * turnNanos : now - turnStart;
            turnStart = now;
            allowed = !allowed;
            timing = allowed;
        }
        return allowed;
    }
}
