package io.oriel.rdma;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * The lock around all calls that one worker makes to its library. It costs one atomic instruction and allocates nothing. It is not reentrant.
 */
public final class WorkerLock {
    private static final int SPINS = 128;

    private final AtomicInteger held = new AtomicInteger();
    private final AtomicInteger waiting = new AtomicInteger();

    public boolean tryLock() {
        return held.compareAndSet(0, 1);
    }

    public void lock() {
        if (!held.compareAndSet(0, 1)) {
            contend();
        }
    }

    /**
     * Takes the lock after all waiting threads. A thread that polls holds the lock nearly all the time, and would
     * otherwise starve them.
     */
    public void lockAfterWaiters() {
        for (int spin = 0; waiting.get() != 0 && spin <= SPINS; spin++) {
            pause(spin);
        }
        lock();
    }

    public void unlock() {
        held.setRelease(0);
    }

    private void contend() {
        waiting.incrementAndGet();
        for (long spin = 0; held.get() != 0 || !held.compareAndSet(0, 1); spin++) {
            pause(spin);
        }
        waiting.decrementAndGet();
    }

    private static void pause(long spin) {
        if (spin < SPINS) {
            Thread.onSpinWait();
        } else {
            Thread.yield();
        }
    }
}
