package io.oriel.rdma.ofi;

import io.oriel.rdma.EventFdWaiter;

/** Puts the progress thread to sleep on the provider's descriptor, or on a timer if nothing would announce work there. */
final class CqWaiter {
    /** Between two polls when nothing would announce work. */
    private static final long POLL_INTERVAL_NANOS = 2_000_000;

    private final EventFdWaiter eventFd = new EventFdWaiter();
    private final OfiResources resources;
    private final DomainLock lock;

    /** Racy: it only keeps the progress thread awake a little longer. */
    private boolean wokenByProvider;

    // Under the lock.
    private boolean onDescriptor;
    private boolean retrying;

    private volatile boolean asleep;
    private volatile boolean signalled;

    CqWaiter(OfiResources resources, DomainLock lock) {

        this.resources = resources;
        this.lock = lock;
    }

    /**
     * Notes a poll. Returns 1 for the first after the descriptor has ended a sleep, else 0: the provider serves reads,
     * writes and atomics without a completion, and that is work too, with more likely to follow.
     */
    int polled() {
        int work = wokenByProvider ? 1 : 0;
        wokenByProvider = false;
        return work;
    }

    /** Makes the sleeper ask the provider anew, since a call may have left work that the descriptor does not show. */
    void rearm() {
        if (onDescriptor) {
            onDescriptor = false;
            eventFd.signal();
        }
    }

    /** Says whether the provider has refused something that only another poll will offer again. */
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
