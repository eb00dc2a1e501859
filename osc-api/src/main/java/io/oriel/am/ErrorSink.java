package io.oriel.am;

import io.oriel.error.OrielException;

/** Receives the failure of an operation, which may be found after the operation's call has returned. */
public interface ErrorSink {
    /** Records a failure. Any thread may call this method, and does so before the operation counts as complete. */
    void record(OrielException failure);
}
