package io.oriel.progress;

import java.lang.foreign.Arena;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A {@link SpinLock} that costs the thread that made it no atomic instruction, until another thread first wants it. A lock,
 * a put and an unlock would otherwise spend a third of their time here.
 *
 * <p>The owner notes that it is inside and then reads whether the bias still holds, with no fence between. The thread that
 * ends the bias supplies that fence from outside, once: it closes a shared arena, for which the JVM has every thread pass
 * a handshake. After that either it sees the owner inside, or the owner sees that the bias is gone.
 */
public final class BiasedGuard {
    private final long owner = Thread.currentThread().threadId();
    private final AtomicBoolean ownerInside = new AtomicBoolean();
    private final AtomicBoolean biased = new AtomicBoolean(true);
    private final SpinLock shared;
    private final IdleStrategy idleStrategy;

    /** Whether the owner has been seen outside since the bias ended. Under the shared guard. */
    private boolean settled;

    public BiasedGuard(IdleStrategy idleStrategy) {
        this.idleStrategy = idleStrategy;
        shared = new SpinLock(idleStrategy);
    }

    public void lock() {
        if (Thread.currentThread().threadId() == owner) {
            ownerInside.setOpaque(true);
            if (biased.getOpaque()) {
                return;
            }
            ownerInside.setRelease(false);
        }
        shared.lock();
        if (!settled) {
            endBias();
        }
    }

    public void unlock() {
        if (Thread.currentThread().threadId() == owner && ownerInside.getPlain()) {
            ownerInside.setRelease(false);
        } else {
            shared.unlock();
        }
    }

    private void endBias() {
        biased.set(false);
        Arena.ofShared().close();
        for (long wait = 0; ownerInside.get(); ) {
            wait = idleStrategy.pauseBriefly(wait);
        }
        settled = true;
    }
}
