package io.oriel.rdma.ucx;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.rdma.EventFdWaiter;

/**
 * Puts the progress thread to sleep on the worker's file descriptor. The descriptor does not announce all work. It
 * misses a message from this process to itself, and new room in a full shared-memory queue.
 *
 * <p>While such work is waiting, the thread therefore sleeps for a limited time, which grows with each sleep. A thread
 * that leaves such work behind ends any sleep that is longer than the shortest. A busy application never meets such a
 * sleep.
 */
final class WorkerWaiter {
    private static final long FIRST_SLEEP_NANOS = 1_000_000;
    private static final long LONGEST_SLEEP_NANOS = 32_000_000;

    /** UCX refuses to arm the worker for as long as a peer's shared-memory queue is full. */
    private static final int ARM_FAILURES_BEFORE_SLEEP = 100;

    private final WorkerHandle worker;
    private final EventFdWaiter eventFd = new EventFdWaiter();
    private final int descriptor;

    // The worker's lock protects these fields.
    private boolean newWork;
    private boolean inLongSleep;
    private int armFailures;
    private long sleepNanos = FIRST_SLEEP_NANOS;

    WorkerWaiter(WorkerHandle worker) {
        this.worker = worker;
        descriptor = worker.descriptor();
    }

    /** Makes sure that progress is driven soon. The caller holds the worker's lock. */
    void workIsWaiting() {
        newWork = true;
        if (inLongSleep) {
            inLongSleep = false;
            eventFd.signal();
        }
    }

    /** Notes that progress has done some work. The caller holds the worker's lock. */
    void worked() {
        armFailures = 0;
    }

    void awaitEvents(long nanos, PostedReceives receives, PendingRequests requests) {
        long limit = FIRST_SLEEP_NANOS;
        // Waiting for the lock would make its holder pay for a wake-up.
        if (worker.lock.tryLock()) {
            try {
                if (worker.isClosed() || receives.peek() != PostedReceives.EMPTY) {
                    return;
                }
                boolean armed = arm();
                // A verbs device raises no event for a completion that was added before its queue was armed.
                if (armed && worker.progress() > 0) {
                    return;
                }
                if (!armed && armFailures < ARM_FAILURES_BEFORE_SLEEP) {
                    armFailures++;
                    sleepNanos = FIRST_SLEEP_NANOS / 2;
                    return;
                }
                sleepNanos = newWork ? FIRST_SLEEP_NANOS : Math.min(2 * sleepNanos, LONGEST_SLEEP_NANOS);
                limit = newWork || !armed || !requests.isEmpty() ? sleepNanos : nanos;
                inLongSleep = !newWork;
                newWork = false;
            } finally {
                worker.lock.unlock();
            }
        }
        eventFd.await(descriptor, Math.min(nanos, limit));
    }

    void signal() {
        eventFd.signal();
    }

    void close() {
        eventFd.close();
    }

    /** Arms the worker, or returns false if there are events to handle first. */
    private boolean arm() {
        int status = Ucp.arm(worker.handle());
        if (status != Ucp.OK && status != Ucp.BUSY) {
            throw new OrielException(ErrorClass.INTERN, "UCX cannot wait for events: " + Ucp.describe(status));
        }
        return status == Ucp.OK;
    }
}
