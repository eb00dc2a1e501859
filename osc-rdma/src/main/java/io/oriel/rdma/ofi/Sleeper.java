package io.oriel.rdma.ofi;

import io.oriel.rdma.Doorbell;
import org.jspecify.annotations.Nullable;

/**
 * Decides how the progress thread sleeps. On the provider's descriptor every arrival wakes it, which slows the sender
 * and takes the core from a program that is polling for that very message. So while another thread polls often, it
 * stands by on a timer instead.
 */
final class Sleeper {
    /** The longest that a request goes unserved after the program has stopped polling. */
    private static final long STANDBY_NANOS = 1_000_000;

    /** Another thread polls often if it does so this many nanoseconds apart, on average. */
    private static final long OFTEN_NANOS = 50_000;

    /** Between two polls when nothing would announce work. */
    private static final long BLIND_NANOS = 2_000_000;

    private final Doorbell bell = new Doorbell();
    private final Endpoint endpoint;
    private final Turnstile lock;

    // Racy: they only choose between two correct ways to sleep.
    private @Nullable Thread thread;
    private int otherPolls;
    private boolean stirred;

    // The sleeping thread's own.
    private int pollsSeen;
    private long seenAt = System.nanoTime();

    // Under the lock.
    private boolean onDescriptor;
    private boolean retrying;

    private volatile boolean asleep;
    private volatile boolean roused;

    Sleeper(Endpoint endpoint, Turnstile lock) {
        this.endpoint = endpoint;
        this.lock = lock;
    }

    /**
     * Notes a poll. Returns 1 for the first after the descriptor has ended a sleep, else 0: the provider serves reads,
     * writes and atomics without a completion, and that is work too, with more likely to follow.
     */
    @SuppressWarnings("ReferenceEquality") // Threads have identity.
    int polled() {
        if (Thread.currentThread() != thread) {
            otherPolls++;
            return 0;
        }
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

    /** Says whether the provider has refused something that only another poll will offer again. */
    void retrying(boolean now) {
        retrying = now;
        if (now) {
            disturb();
        }
    }

    void sleep(long nanos) {
        thread = Thread.currentThread();
        asleep = true;
        if (!roused && nanos > 0 && !standBy(nanos)) {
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

    /** Sleeps for as long as another thread polls often, and tells whether one did. */
    private boolean standBy(long nanos) {
        long start = System.nanoTime();
        long now = start;
        boolean slept = false;
        while (!roused && now - start < nanos && othersPollOften(now)) {
            bell.await(Doorbell.NO_DESCRIPTOR, Math.min(STANDBY_NANOS, nanos - (now - start)));
            now = System.nanoTime();
            slept = true;
        }
        return slept || roused;
    }

    private boolean othersPollOften(long now) {
        int polls = otherPolls;
        boolean often = (polls - pollsSeen) * OFTEN_NANOS > now - seenAt;
        pollsSeen = polls;
        seenAt = now;
        return often;
    }

    private void block(long nanos) {
        boolean announced;
        lock.lock();
        try {
            int verdict = retrying || endpoint.descriptor() == Doorbell.NO_DESCRIPTOR ? -1 : endpoint.tryWait();
            if (verdict == -Abi.FI_EAGAIN) {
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
            bell.await(Doorbell.NO_DESCRIPTOR, Math.min(nanos, BLIND_NANOS));
        }
    }
}
