package io.oriel.progress;

import io.oriel.Request;
import org.jspecify.annotations.Nullable;

/** A request that completes as progress is driven. */
public abstract class Pending implements Request {
    private final Progress progress;

    protected Pending(Progress progress) {
        this.progress = progress;
    }

    /** Tells whether the operation is complete, without driving progress; throws if it failed. */
    protected abstract boolean isDone();

    /** Takes one step of {@link Waiting} for whatever completes the operation. */
    protected abstract long pause(long wait);

    @Override
    public final boolean test() {
        if (isDone()) {
            return true;
        }
        progress.poll();
        progress.waiting().checkPeers();
        return isDone();
    }

    @Override
    public final void await() {
        for (long wait = 0; !isDone(); ) {
            wait = pause(wait);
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
            if (request instanceof Pending pending) {
                return pending.progress.waiting().pause(wait, Waiting.ANYONE);
            }
        }
        Thread.yield();
        return wait;
    }
}
