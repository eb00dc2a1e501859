package io.oriel.am;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The failures that the next flush, unlock, fence or complete has to report for one target of one window. They are those
 * of operations without a request, and those of requests that have not thrown theirs yet. Any thread may call it.
 */
public final class DeferredErrors implements ErrorSink {
    /**
     * The first failure of each source. A source is a request, or this object itself for the operations without one.
     */
    private @Nullable Map<ErrorSink, OrielException> failures;

    private volatile boolean any;
    private volatile long count;

    @Override
    public void record(OrielException failure) {
        add(this, failure);
    }

    /** Throws the earliest failure, and forgets them all. */
    public void throwIfPresent() {
        OrielException failure = take(null);
        if (failure != null) {
            throw failure;
        }
    }

    /**
     * Forgets the failures, and returns the exception that reports them, or null if there are none.
     *
     * @param earlier the exception for other targets, or null. If there is one, it is returned, with this target's
     *     failure added as suppressed
     */
    public @Nullable OrielException take(@Nullable OrielException earlier) {
        OrielException first = any ? removeAll() : null;
        if (first == null) {
            return earlier;
        }
        if (earlier == null) {
            return new OrielException(first.errorClass(), "an earlier operation failed: " + first.reason(), first);
        }
        earlier.addSuppressed(first);
        return earlier;
    }

    /** Returns how many failures there have ever been. */
    public long count() {
        return count;
    }

    /** Throws if there has been a failure since {@link #count} returned a number, even if another thread has reported it. */
    public void throwIfFailedSince(long earlierCount) {
        if (count != earlierCount) {
            throwIfPresent();
            throw new OrielException(
                    ErrorClass.OTHER, "an operation on the rank has failed, as another thread's call has reported");
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // The monitor is held.
    synchronized void add(ErrorSink source, OrielException failure) {
        if (failures == null) {
            failures = new LinkedHashMap<>();
        }
        failures.putIfAbsent(source, failure);
        any = true;
        count++;
    }

    /** Forgets the failure of a request that has thrown it. */
    synchronized void remove(ErrorSink source) {
        if (failures != null) {
            failures.remove(source);
        }
    }

    private synchronized @Nullable OrielException removeAll() {
        Map<ErrorSink, OrielException> found = failures;
        failures = null;
        any = false;
        return found == null || found.isEmpty()
                ? null
                : found.values().iterator().next();
    }
}
