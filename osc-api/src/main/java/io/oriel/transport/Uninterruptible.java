package io.oriel.transport;

import java.util.concurrent.locks.LockSupport;

/** Waits that an interrupt does not end. Other ranks rely on this rank's calls to finish, so no call gives up. */
public final class Uninterruptible {
    private static final long JOIN_POLL_NANOS = 50_000;

    private Uninterruptible() {}

    /** Sleeps for the whole time, and leaves the thread's interrupt flag set if it was set before or meanwhile. */
    public static void sleep(long nanos) {
        boolean interrupted = false;
        long end = System.nanoTime() + nanos;
        try {
            // An interrupt also ends the thread's next park at once, so one park is not enough.
            for (long left = nanos; left > 0; left = end - System.nanoTime()) {
                interrupted |= Thread.interrupted();
                LockSupport.parkNanos(left);
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Waits for a thread to end, and leaves the caller's interrupt flag set if it was set before or meanwhile. */
    public static void join(Thread thread) {
        while (thread.isAlive()) {
            sleep(JOIN_POLL_NANOS);
        }
    }
}
