package io.oriel.progress;

import io.oriel.transport.Uninterruptible;
import java.util.function.IntSupplier;

/**
 * Keeps a fabric's progress thread off the fabric's descriptor while the program polls. There every arrival would wake it,
 * which slows the sender and takes the core from the thread that is polling for that very message.
 */
final class ProgressThreadBackoff {
    /** About the longest that a request goes unserved after the program has stopped polling. */
    private static final long PARK_NANOS = 1_000_000;

    /** The program polls often if it does so this many nanoseconds apart, on average. */
    private static final long OFTEN_NANOS = 50_000;

    private final IntSupplier polls;
    private int pollsSeen;
    private long seenAt = System.nanoTime();

    ProgressThreadBackoff(IntSupplier polls) {
        this.polls = polls;
    }

    /** Naps for as long as the program polls often, up to a limit, and tells whether it did. */
    boolean parkWhileApplicationPolls(long nanos) {
        long start = System.nanoTime();
        long now = start;
        while (now - start < nanos && pollsOften(now)) {
            Uninterruptible.sleep(PARK_NANOS);
            now = System.nanoTime();
        }
        return now != start;
    }

    private boolean pollsOften(long now) {
        int count = polls.getAsInt();
        boolean often = (count - pollsSeen) * OFTEN_NANOS > now - seenAt;
        pollsSeen = count;
        seenAt = now;
        return often;
    }
}
