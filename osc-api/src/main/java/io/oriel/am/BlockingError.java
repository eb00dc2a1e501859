package io.oriel.am;

import io.oriel.error.OrielException;
import org.jspecify.annotations.Nullable;

/** Holds the failure of an operation whose own call waits for it. The call checks it once the operation is complete. */
public final class BlockingError implements ErrorSink {
    private volatile @Nullable OrielException failure;

    @Override
    public void record(OrielException found) {
        if (failure == null) {
            failure = found;
        }
    }

    /** Throws the failure if there is one, and forgets it, so that this object can serve the next operation. */
    public void throwIfPresent() {
        OrielException found = failure;
        if (found != null) {
            failure = null;
            // A new exception has the caller's stack trace, and not that of the thread that drove progress.
            throw new OrielException(found.errorClass(), found.reason(), found.getCause());
        }
    }
}
