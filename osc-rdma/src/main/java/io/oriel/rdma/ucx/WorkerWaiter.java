package io.oriel.rdma.ucx;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.rdma.EventFdWaiter;

/**
 * Puts the progress thread to sleep on the worker's descriptor. Not all work shows there: a message to this process
 * itself does not, nor does room in a full queue in shared memory. So while work is waiting the thread only naps, ever
 * longer; and whoever leaves work behind ends a sleep that is longer than the first nap, which a busy program never meets.
 */
final class WorkerWaiter {
    private static final long FIRST_SLEEP_NANOS = 1_000_000;
    private static final long LONGEST_SLEEP_NANOS = 32_000_000;

    /** UCX will not be armed for as long as a peer's queue in shared memory is full. */
    private static final int ARM_FAILURES_BEFORE_SLEEP = 100;

    private final UcxWorker worker;
    private final EventFdWaiter eventFd = new EventFdWaiter();
    private final int descriptor;

    // Under the worker's lock.
    private boolean newWork;
    private boolean inLongSleep;
    private int armFailures;
    private long sleepNanos = FIRST_SLEEP_NANOS;

    WorkerWaiter(UcxWorker worker) {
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

    /** Notes that progress has got something done. The caller holds the worker's lock. */
    void worked() {
        armFailures = 0;
    }

    void awaitEvents(long nanos, PostedReceives receives, PendingRequests requests) {
        long limit = FIRST_SLEEP_NANOS;
        // Queueing for the lock would make its holder pay for a wake-up.
        if (worker.lock.tryLock()) {
            try {
                if (worker.isClosed() || receives.peek() != PostedReceives.EMPTY) {
                    return;
                }
                boolean armed = arm();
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

    /** Returns false if there are events to handle first. */
    private boolean arm() {
        int status = Ucp.arm(worker.handle());
        if (status != Ucp.OK && status != Ucp.BUSY) {
            throw new OrielException(ErrorClass.INTERN, "UCX cannot wait for events: " + Ucp.describe(status));
        }
        return status == Ucp.OK;
    }
}
