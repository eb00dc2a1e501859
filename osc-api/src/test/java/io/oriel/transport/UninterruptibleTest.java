package io.oriel.transport;

import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class UninterruptibleTest {
    private static final long NANOS = 20_000_000;

    /** A sleep that ended early would make the loop around it spin. */
    @Test
    void eachSleepOfAnInterruptedThreadLastsItsWholeTime() {
        Thread.currentThread().interrupt();
        long start = System.nanoTime();
        for (int i = 0; i < 3; i++) {
            Uninterruptible.sleep(NANOS);
        }
        long slept = System.nanoTime() - start;
        assertTrue(Thread.interrupted());
        assertTrue(slept >= 3 * NANOS, "slept " + slept + " ns");
    }
}
