package io.oriel.progress;

/**
 * Adds up the time that each thread spends in {@link IdleStrategy}, until the call that waited takes the sum and reports it
 * to the metrics. So every wait is measured, wherever in the call it happens. The clock is off until there are metrics.
 */
public final class WaitClock {
    private final ThreadLocal<long[]> sums = ThreadLocal.withInitial(() -> new long[1]);

    /** This field is not volatile. A thread that sees it late only misses a few waits. */
    private boolean running;

    public void start() {
        running = true;
    }

    /** Returns how many nanoseconds this thread has waited since it last asked. */
    public long take() {
        if (!running) {
            return 0;
        }
        long[] sum = sums.get();
        long nanos = sum[0];
        sum[0] = 0;
        return nanos;
    }

    /** Begins a step of a wait, and returns what to pass to {@link #end}. That is 0 while the clock is off. */
    long begin() {
        return running ? (System.nanoTime() - sums.get()[0]) | 1 : 0;
    }

    /** A handler that runs during a step may wait too. Setting the sum, and not adding to it, counts that once. */
    void end(long origin) {
        if (origin != 0) {
            sums.get()[0] = Math.max(0, System.nanoTime() - origin);
        }
    }
}
