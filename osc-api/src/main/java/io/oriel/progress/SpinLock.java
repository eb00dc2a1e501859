package io.oriel.progress;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/**
 * A lock among this process's threads that costs one atomic instruction, allocates nothing, and drives progress while
 * it is contended. Not reentrant.
 */
public final class SpinLock {
    private final AtomicInteger held = new AtomicInteger();
    private final IdleStrategy idleStrategy;

    public SpinLock(IdleStrategy idleStrategy) {
        this.idleStrategy = idleStrategy;
    }

    public void lock() {
        if (!held.compareAndSet(0, 1)) {
            for (long wait = 0; !tryLock(); ) {
                wait = idleStrategy.pauseBriefly(wait);
            }
        }
    }

    /** Runs an action under the lock, even after a peer has died: for setting up and cleaning up. */
    public void run(Runnable action) {
        lockRegardless();
        try {
            action.run();
        } finally {
            unlock();
        }
    }

    /** Like {@link #run}, for an action with a result. */
    public <T> T call(Supplier<T> action) {
        lockRegardless();
        try {
            return action.get();
        } finally {
            unlock();
        }
    }

    private void lockRegardless() {
        while (!tryLock()) {
            Thread.yield();
        }
    }

    public boolean tryLock() {
        return held.get() == 0 && held.compareAndSet(0, 1);
    }

    public void unlock() {
        held.setRelease(0);
    }
}
