package io.oriel.am;

import io.oriel.error.OrielException;

/** Takes the failure of an operation, which may come to light after the operation's call has returned. */
public interface ErrorSink {
    /** Called by any thread, before the operation counts as complete. */
    void record(OrielException failure);
}
