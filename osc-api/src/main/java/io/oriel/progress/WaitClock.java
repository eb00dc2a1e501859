package io.oriel.progress;

import org.jspecify.annotations.Nullable;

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

    /** Returns the one-element array with this thread's sum, or null while the clock is off. */
    long @Nullable [] sum() {
        return running ? sums.get() : null;
    }
}
