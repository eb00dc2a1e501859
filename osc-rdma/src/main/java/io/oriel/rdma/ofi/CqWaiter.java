package io.oriel.rdma.ofi;

import io.oriel.rdma.EventFdWaiter;

/** Puts the progress thread to sleep on the provider's descriptor, or on a timer if nothing would announce work there. */
final class CqWaiter {
    /** Between two polls when nothing would announce work. */
    private static final long BLIND_NANOS = 2_000_000;

    private final EventFdWaiter bell = new EventFdWaiter();
    private final OfiResources endpoint;
    private final Lanes lanes;
    private final DomainLock lock;

    /** Racy: it only keeps the progress thread awake a little longer. */
    private boolean stirred;

    // Under the lock.
    private boolean onDescriptor;
    private boolean retrying;

    private volatile boolean asleep;
    private volatile boolean roused;

    CqWaiter(OfiResources endpoint, Lanes lanes, DomainLock lock) {
        this.lanes = lanes;
        this.endpoint = endpoint;
        this.lock = lock;
    }

    /**
     * Notes a poll. Returns 1 for the first after the descriptor has ended a sleep, else 0: the provider serves reads,
     * writes and atomics without a completion, and that is work too, with more likely to follow.
     */
    int polled() {
        int work = stirred ? 1 : 0;
        stirred = false;
        return work;
    }

    /** Makes the sleeper ask the provider anew, since a call may have left work that the descriptor does not show. */
    void disturb() {
        if (onDescriptor) {
            onDescriptor = false;
            bell.ring();
        }
    }

    /** Follows any call in which the provider may have filled a lane, which the descriptor would not show. */
    void checkLanes() {
        if (onDescriptor && lanes.haveNews()) {
            disturb();
        }
    }

    /** Says whether the provider has refused something that only another poll will offer again. */
    void retrying(boolean now) {
        retrying = now;
        if (now) {
            disturb();
        }
    }

    void sleep(long nanos) {
        asleep = true;
        if (!roused && nanos > 0) {
            block(nanos);
        }
        asleep = false;
        roused = false;
    }

    void rouse() {
        if (!roused) {
            roused = true;
            if (asleep) {
                bell.ring();
            }
        }
    }

    void close() {
        bell.close();
    }

    private void block(long nanos) {
        boolean announced;
        lock.lock();
        try {
            int verdict = retrying || endpoint.descriptor() == EventFdWaiter.NO_DESCRIPTOR ? -1 : endpoint.tryWait();
            if (verdict == -FabricAbi.FI_EAGAIN || lanes.haveNews()) {
                return;
            }
            announced = verdict == 0;
            onDescriptor = announced;
        } finally {
            lock.unlock();
        }
        if (announced) {
            stirred = bell.await(endpoint.descriptor(), nanos);
            lock.lock();
            onDescriptor = false;
            lock.unlock();
        } else {
            bell.await(EventFdWaiter.NO_DESCRIPTOR, Math.min(nanos, BLIND_NANOS));
        }
    }
}
