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
    private static final long FIRST_NAP_NANOS = 1_000_000;
    private static final long LONGEST_NAP_NANOS = 32_000_000;

    /** UCX will not be armed for as long as a peer's queue in shared memory is full. */
    private static final int REFUSALS_BEFORE_NAPPING = 100;

    private final UcxWorker worker;
    private final EventFdWaiter doorbell = new EventFdWaiter();
    private final int descriptor;

    // Under the worker's lock.
    private boolean newWork;
    private boolean deep;
    private int refusals;
    private long nap = FIRST_NAP_NANOS;

    WorkerWaiter(UcxWorker worker) {
        this.worker = worker;
        descriptor = worker.descriptor();
    }

    /** Makes sure that progress is driven soon. The caller holds the worker's lock. */
    void workIsWaiting() {
        newWork = true;
        if (deep) {
            deep = false;
            doorbell.ring();
        }
    }

    /** Notes that progress has got something done. The caller holds the worker's lock. */
    void worked() {
        refusals = 0;
    }

    void sleep(long nanos, PostedReceives inbox, PendingRequests flights) {
        long limit = FIRST_NAP_NANOS;
        // Queueing for the lock would make its holder pay for a wake-up.
        if (worker.lock.tryLock()) {
            try {
                if (worker.isClosed() || inbox.peek() != PostedReceives.EMPTY) {
                    return;
                }
                boolean armed = arm();
                if (!armed && refusals < REFUSALS_BEFORE_NAPPING) {
                    refusals++;
                    nap = FIRST_NAP_NANOS / 2;
                    return;
                }
                nap = newWork ? FIRST_NAP_NANOS : Math.min(2 * nap, LONGEST_NAP_NANOS);
                limit = newWork || !armed || !flights.isEmpty() ? nap : nanos;
                deep = !newWork;
                newWork = false;
            } finally {
                worker.lock.unlock();
            }
        }
        doorbell.await(descriptor, Math.min(nanos, limit));
    }

    void rouse() {
        doorbell.ring();
    }

    void close() {
        doorbell.close();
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
