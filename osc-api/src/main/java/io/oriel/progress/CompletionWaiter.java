package io.oriel.progress;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Waits for a condition that progress makes true. A waiting thread either polls with the {@link IdleStrategy}, or parks in the
 * {@link WaiterQueue} until another thread's poll has met its condition. Any thread may test a condition, so a condition must
 * neither throw nor wait. It takes a token as its argument, so that one object can serve many waits.
 */
public final class CompletionWaiter {
    /** The limit of a wait that neither time nor an interrupt ends. */
    public static final long FOREVER = Long.MAX_VALUE;

    private static final int YIELDS_BEFORE_PARKING = 32;
    private static final long NANOS_BETWEEN_CHECKS = 1_000_000_000;

    private final ProgressEngine progress;
    private final WaiterQueue waiters;
    private final IdleStrategy idleStrategy;
    private final WaitClock waitClock;

    CompletionWaiter(ProgressEngine progress, IdleStrategy idleStrategy) {
        this.progress = progress;
        this.idleStrategy = idleStrategy;
        waiters = progress.waiters();
        waitClock = idleStrategy.waitClock();
    }

    /** Converts an application's time limit to nanoseconds. A negative limit counts as zero. */
    public static long limitOf(@Nullable Duration timeout) {
        if (timeout == null) {
            throw new OrielException(ErrorClass.ARG, "the time limit is null");
        }
        return Math.clamp(TimeUnit.NANOSECONDS.convert(timeout), 0, FOREVER - 1);
    }

    /** Returns once a peer has completed something. */
    public void await(LongPredicate isDone, long token, int peer, WaitScope scope) {
        boolean _ = await(isDone, token, WaitReason.REPLY, peer, scope, FOREVER);
    }

    /**
     * Returns true once the condition holds. Unless the limit is {@link #FOREVER}, it returns false when the time is up or the
     * thread is interrupted. The interrupt flag stays set.
     */
    public boolean await(LongPredicate isDone, long token, WaitReason reason, int peer, WaitScope scope, long nanos) {
        long start = nanos == FOREVER ? 0 : System.nanoTime();
        boolean polls = waiters.tryBecomePoller();
        try {
            polls = polls || (!Thread.currentThread().isVirtual() && yieldBriefly(isDone, token));
            for (long wait = 0; !isDone.test(token); ) {
                long left = nanos == FOREVER ? FOREVER : nanos - (System.nanoTime() - start);
                if (left != FOREVER && (left <= 0 || Thread.currentThread().isInterrupted())) {
                    return false;
                }
                polls = polls || waiters.tryBecomePoller();
                if (polls) {
                    wait = idleStrategy.idle(wait, limited(reason, nanos), peer, scope);
                } else {
                    boolean isFirst = wait == 0;
                    wait = idleStrategy.check(wait, limited(reason, nanos), peer, scope);
                    park(isDone, token, left, isFirst);
                }
            }
            return true;
        } finally {
            waiters.leave(polls);
        }
    }

    /**
     * Polls for as long as a waiter does so without sleeping, and tells whether the condition holds then. It returns false at once if
     * enough other threads are polling.
     */
    public boolean pollBriefly(LongPredicate isDone, long token, long nanos) {
        if (!waiters.tryBecomePoller()) {
            return false;
        }
        try {
            for (long wait = 0; !isDone.test(token); wait = idleStrategy.idleBriefly(wait)) {
                if (IdleStrategy.elapsed(wait) >= Math.min(nanos, IdleStrategy.YIELD_NANOS / 2)) {
                    return false;
                }
            }
            return true;
        } finally {
            waiters.leave(true);
        }
    }

    /**
     * Does the same as {@link #await}, for a condition that any other rank's application may meet. The thread leaves the polling to the progress threads, so
     * that rank has to wake them.
     */
    public void sleepUntil(LongPredicate isDone, long token, long nanos) {
        long start = System.nanoTime();
        long clock = waitClock.begin();
        try {
            progress.signalProgressThreads();
            for (long wait = 0; !isDone.test(token); ) {
                long slept = System.nanoTime() - start;
                if (nanos != FOREVER
                        && (slept >= nanos || Thread.currentThread().isInterrupted())) {
                    return;
                }
                wait = idleStrategy.check(
                        wait, limited(WaitReason.MATCHING_CALL, nanos), IdleStrategy.ANY_PEER, WaitScope.NONE);
                waiters.awaitDormant(isDone, token, Math.min(nanos - slept, NANOS_BETWEEN_CHECKS), nanos != FOREVER);
            }
        } finally {
            waitClock.end(clock);
        }
    }

    /**
     * Yields for about as long as a busy peer takes to answer, because parking and waking a platform thread costs several
     * times as much. It returns true if the thread has become a poller meanwhile.
     */
    private boolean yieldBriefly(LongPredicate isDone, long token) {
        long start = waitClock.begin();
        wakePoller();
        waiters.countYielding(1);
        try {
            for (int i = 0; i < YIELDS_BEFORE_PARKING && !isDone.test(token); i++) {
                if (waiters.tryBecomePoller()) {
                    return true;
                }
                Thread.yield();
            }
            return false;
        } finally {
            waiters.countYielding(-1);
            waitClock.end(start);
        }
    }

    private void park(LongPredicate isDone, long token, long nanos, boolean isFirst) {
        long start = waitClock.begin();
        if (isFirst) {
            wakePoller();
        }
        try {
            waiters.park(isDone, token, nanos);
        } catch (OutOfMemoryError _) {
            // A thread allocates when it first parks. The wait goes on without parking.
            Thread.yield();
        }
        waitClock.end(start);
    }

    /** A wait with a limit ends by itself, so it must not count as part of a deadlock. */
    private static WaitReason limited(WaitReason reason, long nanos) {
        return nanos != FOREVER && reason == WaitReason.MATCHING_CALL ? WaitReason.REPLY : reason;
    }

    /** The poller may have begun to sleep between its polls. */
    private void wakePoller() {
        progress.countAsBusy();
        VarHandle.fullFence();
        waiters.wakeSleeping();
    }
}
