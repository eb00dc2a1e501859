package io.oriel.lock;

import io.oriel.progress.IdleStrategy;

/**
 * One rank's node of an MCS queue lock (Mellor-Crummey and Scott). A rank queues by swapping itself into the lock's tail.
 * It then polls its own memory until its predecessor hands the lock over, so a waiter sends no messages.
 *
 * <p>The tail and the {@code NEXT} field hold a rank plus one, so that 0 means nobody. A node's fields are 0 whenever the
 * rank is not in the queue. One thread uses a node at a time.
 */
public abstract class McsLock {
    /** The fields that each rank has. */
    protected enum Field {
        /** The rank that is queued behind this one. */
        NEXT,

        /** Is not 0 once the predecessor has handed the lock over. */
        GRANTED
    }

    private final int rank;
    private final IdleStrategy idleStrategy;

    protected McsLock(int rank, IdleStrategy idleStrategy) {
        this.rank = rank;
        this.idleStrategy = idleStrategy;
    }

    protected abstract int swapTail(int value);

    /** Stores a value in the tail if that is as expected, and returns the old value either way. */
    protected abstract int compareAndSwapTail(int expected, int value);

    protected abstract int loadOwn(Field field);

    /** Stores a field of any rank, so that the rank sees it without a further call by this one. */
    protected abstract void store(int owner, Field field, int value);

    /** Takes one step of waiting for the predecessor to hand the lock over. */
    protected abstract long idle(long wait, int predecessor);

    /** Returns once this rank holds the lock. The result is the state of the wait, or 0 if the lock was free. */
    public final long acquire() {
        int predecessor = swapTail(rank + 1) - 1;
        long wait = 0;
        if (predecessor >= 0) {
            store(predecessor, Field.NEXT, rank + 1);
            while (loadOwn(Field.GRANTED) == 0) {
                wait = idle(wait, predecessor);
            }
            store(rank, Field.GRANTED, 0);
        }
        return wait;
    }

    public final boolean tryAcquire() {
        return compareAndSwapTail(0, rank + 1) == 0;
    }

    public final void release() {
        int next = loadOwn(Field.NEXT);
        if (next == 0 && compareAndSwapTail(rank + 1, 0) == rank + 1) {
            return;
        }
        // A successor has swapped itself into the tail, and may not have linked itself to this node yet.
        for (long wait = 0; next == 0; next = loadOwn(Field.NEXT)) {
            wait = idleStrategy.idleBriefly(wait);
        }
        store(rank, Field.NEXT, 0);
        store(next - 1, Field.GRANTED, 1);
    }
}
