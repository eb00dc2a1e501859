package io.oriel.failure;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.Uninterruptible;
import org.jspecify.annotations.Nullable;

/**
 * Holds the reason why this process's job cannot go on: a rank has died, the transport has failed, or an {@link Error}
 * has cut a protocol short. From then on every wait throws, and the {@link FailureWatcher} aborts the job, or revokes it if it is embedded.
 *
 * <p>Any thread may call it.
 */
public final class JobFailure {
    private final int self;
    private final boolean embedded;
    private volatile boolean revoked;
    private volatile @Nullable Throwable cause;

    public JobFailure(int self, boolean embedded) {
        this.self = self;
        this.embedded = embedded;
    }

    /**
     * Fails the job. Only the first cause is kept, because later ones follow from it. The method neither allocates nor
     * calls another one, so that it works when the heap or the stack is full.
     */
    public void record(Throwable failure) {
        if (cause == null) {
            cause = failure;
        }
    }

    /** Fails the job because another rank has died or cannot be reached. */
    public void recordLoss(String reason) {
        record(new OrielException(ErrorClass.PROC_FAILED, reason));
    }

    /** Returns the cause of the job's failure, or null while the job is healthy. */
    public @Nullable Throwable cause() {
        return cause;
    }

    public boolean hasOccurred() {
        return cause != null;
    }

    /** Tells whether the job has failed, and the process goes on nonetheless. */
    public boolean isSurvived() {
        return embedded && cause != null;
    }

    /** Notes that neither a transport nor another rank's operation touches this process's memory any more. */
    public void markRevoked() {
        revoked = true;
    }

    /** Waits for {@link #markRevoked}. An interrupt stays pending. */
    public void awaitRevoked() {
        while (!revoked) {
            Uninterruptible.sleep(1_000_000);
        }
    }

    /** Returns the error class that waits throw. Its code is the status with which the job is aborted. */
    public ErrorClass errorClass() {
        Throwable known = cause;
        if (known instanceof OrielException error) {
            return error.errorClass();
        }
        if (known instanceof OutOfMemoryError) {
            return ErrorClass.NO_MEM;
        }
        return known instanceof StackOverflowError ? ErrorClass.OTHER : ErrorClass.INTERN;
    }

    /** Returns a new exception for a call to throw, once the job has failed. */
    public OrielException toException() {
        Throwable known = cause;
        return known instanceof OrielException error
                ? new OrielException(errorClass(), error.reason(), error.getCause())
                : new OrielException(
                        errorClass(), "rank " + self + " cannot go on after " + known + " inside Oriel", known);
    }
}
