package io.oriel.progress;

import io.oriel.Request;
import io.oriel.error.OrielException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A request that completes as progress is driven. */
public abstract class AbstractRequest implements Request {
    private final MessagingCore core;

    protected AbstractRequest(MessagingCore core) {
        this.core = core;
    }

    /** Tells whether the operation is complete, and throws if it failed. It does not drive progress. */
    protected abstract boolean isComplete();

    /** Tells whether the operation has completed or failed. Any thread may call it, and it neither throws nor waits. */
    protected abstract boolean hasEnded();

    /** Returns what the operation's end depends on just now. Any thread may call it. */
    protected abstract WaitReason waitReason();

    /** Returns the world rank that can end the operation, or {@link IdleStrategy#ANY_PEER}. */
    protected abstract int awaitedPeer();

    protected WaitScope scope() {
        return WaitScope.NONE;
    }

    /** Is called with 1 when a thread begins to wait for the request, and with -1 when it stops. */
    protected void countWaiter(int change) {}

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
            core.beforeThrowing(e);
            throw e;
        }
    }

    @Override
    public final void await() {
        boolean _ = awaitEnd(CompletionWaiter.FOREVER);
    }

    @Override
    public final boolean await(Duration timeout) throws InterruptedException {
        long limit = CompletionWaiter.limitOf(timeout);
        if (test() || awaitEnd(limit)) {
            return true;
        }
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return false;
    }

    private boolean awaitEnd(long nanos) {
        countWaiter(1);
        try {
            long start = nanos == CompletionWaiter.FOREVER ? 0 : System.nanoTime();
            while (!isComplete()) {
                long left = nanos == CompletionWaiter.FOREVER ? nanos : nanos - (System.nanoTime() - start);
                WaitReason reason = waitReason();
                int peer = awaitedPeer();
                if (!core.waiter()
                        .await(
                                _ -> hasEnded() || waitReason() != reason || awaitedPeer() != peer,
                                0,
                                reason,
                                peer,
                                scope(),
                                left)) {
                    return false;
                }
            }
            return true;
        } catch (OrielException e) {
            core.beforeThrowing(e);
            throw e;
        } finally {
            countWaiter(-1);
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
                    pending.core.beforeThrowing(e);
                    throw e;
                }
            }
        }
        Thread.yield();
        return wait;
    }
}
