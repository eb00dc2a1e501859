package io.oriel.progress;

import io.oriel.Request;
import io.oriel.error.OrielException;
import org.jspecify.annotations.Nullable;

/** A request that completes as progress is driven. */
public abstract class AbstractRequest implements Request {
    private final ProgressEngine progress;

    protected AbstractRequest(ProgressEngine progress) {
        this.progress = progress;
    }

    /** Tells whether the operation is complete, without driving progress; throws if it failed. */
    protected abstract boolean isDone();

    /** Takes one step of {@link IdleStrategy} for whatever completes the operation. */
    protected abstract long pause(long wait);

    /** Reports the time that this thread has waited for the operation to the metrics. */
    protected abstract void countWait();

    @Override
    public final boolean test() {
        try {
            if (!isDone()) {
                progress.poll();
                progress.waiting().checkPeers();
                if (!isDone()) {
                    return false;
                }
            }
            countWait();
            return true;
        } catch (OrielException e) {
            progress.awaitTransfersIfFailed();
            throw e;
        }
    }

    @Override
    public final void await() {
        try {
            for (long wait = 0; !isDone(); ) {
                wait = pause(wait);
            }
        } catch (OrielException e) {
            progress.awaitTransfersIfFailed();
            throw e;
        } finally {
            countWait();
        }
    }

    public static boolean anyActive(@Nullable Request[] requests) {
        for (Request request : requests) {
            if (request != null) {
                return true;
            }
        }
        return false;
    }

    /** Takes one step of waiting for any of several requests. */
    public static long pause(@Nullable Request[] requests, long wait) {
        for (Request request : requests) {
            if (request instanceof AbstractRequest pending) {
                try {
                    return pending.progress.waiting().pause(wait, IdleStrategy.ANYONE);
                } catch (OrielException e) {
                    pending.progress.awaitTransfersIfFailed();
                    throw e;
                }
            }
        }
        Thread.yield();
        return wait;
    }
}
