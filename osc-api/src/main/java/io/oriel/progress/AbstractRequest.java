package io.oriel.progress;

import io.oriel.Request;
import io.oriel.error.OrielException;
import org.jspecify.annotations.Nullable;

/** A request that completes as progress is driven. */
public abstract class AbstractRequest implements Request {
    private final MessagingCore core;

    protected AbstractRequest(MessagingCore core) {
        this.core = core;
    }

    /** Tells whether the operation is complete, and throws if it failed. It does not drive progress. */
    protected abstract boolean isComplete();

    /** Waits until {@link #isComplete} returns true or throws. */
    protected abstract void awaitCompletion();

    /** Reports to the metrics how long this thread has waited for the operation. */
    protected abstract void recordWait();

    @Override
    public final boolean test() {
        try {
            if (!isComplete()) {
                core.progress().poll();
                core.idleStrategy().checkFailure();
                if (!isComplete()) {
                    return false;
                }
            }
            recordWait();
            return true;
        } catch (OrielException e) {
            core.awaitRmaIfFailed();
            throw e;
        }
    }

    @Override
    public final void await() {
        try {
            if (!isComplete()) {
                awaitCompletion();
            }
        } catch (OrielException e) {
            core.awaitRmaIfFailed();
            throw e;
        } finally {
            recordWait();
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
    public static long idleForAny(@Nullable Request[] requests, long wait) {
        for (Request request : requests) {
            if (request instanceof AbstractRequest pending) {
                try {
                    return pending.core.idleStrategy().idle(wait, WaitReason.MATCHING_CALL, IdleStrategy.ANY_PEER);
                } catch (OrielException e) {
                    pending.core.awaitRmaIfFailed();
                    throw e;
                }
            }
        }
        Thread.yield();
        return wait;
    }
}
