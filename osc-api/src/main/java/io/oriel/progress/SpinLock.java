package io.oriel.progress;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/**
 * A lock among this process's threads that costs one atomic instruction and allocates nothing. It is not reentrant. A
 * thread that may have to wait takes it with {@link IdleStrategy#acquire}, which drives progress meanwhile.
 */
public final class SpinLock {
    private final AtomicInteger held = new AtomicInteger();

    public boolean tryLock() {
        return held.get() == 0 && held.compareAndSet(0, 1);
    }

    public void unlock() {
        held.setRelease(0);
    }

    /** Runs an action under the lock, even if the job has failed. This is for setting up and cleaning up. */
    public <T> T call(Supplier<T> action) {
        while (!tryLock()) {
            Thread.yield();
        }
        try {
            return action.get();
        } finally {
            unlock();
        }
    }

    /** Does the same as {@link #call} for an action without a result. */
    public void run(Runnable action) {
        call(() -> {
            action.run();
            return this;
        });
    }
}
