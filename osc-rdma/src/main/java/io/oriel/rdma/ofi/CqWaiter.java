package io.oriel.rdma.ofi;

import io.oriel.rdma.EventFdWaiter;
import io.oriel.rdma.WorkerLock;

/**
 * Puts the progress thread to sleep on the completion queue's file descriptor, or on a timer if the descriptor would
 * not announce work.
 */
final class CqWaiter {
    /** The time between two polls when the descriptor would not announce work. */
    private static final long POLL_INTERVAL_NANOS = 2_000_000;

    private final EventFdWaiter eventFd = new EventFdWaiter();
    private final OfiResources resources;
    private final WorkerLock lock;

    /** A race on this flag is harmless, because it only keeps the progress thread awake a little longer. */
    private boolean wokenByProvider;

    // The worker's lock protects these fields.
    private boolean onDescriptor;
    private boolean retrying;

    private volatile boolean asleep;
    private volatile boolean signalled;

    CqWaiter(OfiResources resources, WorkerLock lock) {
        this.resources = resources;
        this.lock = lock;
    }

    /**
     * Notes a poll. It returns 1 for the first poll after the descriptor has ended a sleep, and otherwise 0. The
     * provider serves remote reads, writes and atomics without a completion. That counts as work too, and more is
     * likely to follow.
     */
    int polled() {
        int work = wokenByProvider ? 1 : 0;
        wokenByProvider = false;
        return work;
    }

    /**
     * Makes the sleeping thread call {@code fi_trywait} again, because a call may have left work that the descriptor
     * does not show.
     */
    void rearm() {
        if (onDescriptor) {
            onDescriptor = false;
            eventFd.signal();
        }
    }

    /** Notes whether the provider has refused an operation that only another poll will retry. */
    void retrying(boolean now) {
        retrying = now;
        if (now) {
            rearm();
        }
    }

    void awaitEvents(long nanos) {
        asleep = true;
        if (!signalled && nanos > 0) {
            block(nanos);
        }
        asleep = false;
        signalled = false;
    }

    void signal() {
        if (!signalled) {
            signalled = true;
            if (asleep) {
                eventFd.signal();
            }
        }
    }

    void close() {
        eventFd.close();
    }

    private void block(long nanos) {
        boolean announced;
        lock.lock();
        try {
            int verdict = retrying || resources.descriptor() == EventFdWaiter.NO_DESCRIPTOR ? -1 : resources.tryWait();
            if (verdict == -FabricAbi.FI_EAGAIN) {
                return;
            }
            announced = verdict == 0;
            onDescriptor = announced;
        } finally {
            lock.unlock();
        }
        if (announced) {
            wokenByProvider = eventFd.await(resources.descriptor(), nanos);
            lock.lock();
            onDescriptor = false;
            lock.unlock();
        } else {
            eventFd.await(EventFdWaiter.NO_DESCRIPTOR, Math.min(nanos, POLL_INTERVAL_NANOS));
        }
    }
}
