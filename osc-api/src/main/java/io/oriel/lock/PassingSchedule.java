package io.oriel.lock;

/**
 * Decides when requests may pass the first waiter of a lock. Passing prevents a deadlock, but a stream of requests that
 * pass would starve the waiter. So passing is allowed and suspended in turns, each turn twice as long as the last. A
 * suspension soon outlasts the holders, and the waiter gets the lock. If the holders do depend on the requests, the
 * program goes on at half its speed or better, since passing is allowed for as long as it was suspended.
 *
 * <p>One thread uses a schedule at a time.
 */
final class PassingSchedule {
    private static final long FIRST_TURN_NANOS = 4_000_000;

    private boolean allowed = true;
    private long turnNanos = FIRST_TURN_NANOS;

    /** A turn's time runs from the first request that wants to pass during it. */
    private boolean timing;

    private long turnStart;

    /** Tells whether requests may pass now, given whether any wants to. */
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
