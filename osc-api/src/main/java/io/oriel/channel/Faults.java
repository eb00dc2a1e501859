package io.oriel.channel;

import io.oriel.error.OrielException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The first failure among a window's operations that came to light after their calls had returned. */
public final class Faults {
    private final AtomicReference<@Nullable OrielException> first = new AtomicReference<>();

    void record(OrielException failure) {
        first.compareAndSet(null, failure);
    }

    public boolean isEmpty() {
        return first.get() == null;
    }

    public void clear() {
        first.setRelease(null);
    }

    /** Throws the failure, once. Calls that complete operations end with this. */
    public void raise() {
        OrielException failure = first.get() == null ? null : first.getAndSet(null);
        if (failure != null) {
            throw new OrielException(failure.errorClass(), "an earlier operation failed: " + failure.reason(), failure);
        }
    }
}
