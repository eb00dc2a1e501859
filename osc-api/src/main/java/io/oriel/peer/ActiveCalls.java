package io.oriel.peer;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Tracks which threads are inside a call on one window, so that the window's memory is not released under them.
 *
 * <p>A call first {@linkplain #enter enters}, and then checks its epoch, or that the window is live. The thread that
 * ends the window first makes those checks fail, and then {@linkplain #awaitNone waits} for the calls. At least one of
 * the two threads sees the other's store. Entering is an ordinary store into the thread's own slot, because the ending
 * thread supplies the fence between that store and the check with an {@link AsymmetricFence}.
 *
 * <p>All windows share one table, in which a thread's id selects its slot. If another live thread owns that slot, the
 * thread counts its calls with an atomic instruction instead. Calls do not nest.
 *
 * <p>An operation enters as late as it can, after checking its arguments, because the store delays the loads that
 * follow it.
 */
public final class ActiveCalls {
    private static final int SLOTS = 1024;

    /**
     * A slot fills a cache line. It holds its owner's thread id, and then the number of the window that the owner is
     * in, or 0.
     */
    private static final int SLOT_LONGS = 8;

    private static final int NO_SLOT = -1;
    private static final long[] TABLE = new long[SLOTS * SLOT_LONGS];
    private static final VarHandle CELL = MethodHandles.arrayElementVarHandle(long[].class);
    private static final AtomicReferenceArray<@Nullable WeakReference<Thread>> OWNERS =
            new AtomicReferenceArray<>(SLOTS);

    /** No slot from this one on has ever had an owner. Thread ids start low, so this shortens the search for calls. */
    private static final AtomicInteger CLAIMED = new AtomicInteger();

    private static final AtomicLong NUMBERS = new AtomicLong();

    private final long number = NUMBERS.incrementAndGet();
    private final AtomicInteger callsWithoutSlot = new AtomicInteger();

    /** Notes that this thread is in a call, and returns what to pass to {@link #exit}. */
    public int enter() {
        long thread = Thread.currentThread().threadId();
        int slot = ((int) thread & (SLOTS - 1)) * SLOT_LONGS;
        if (TABLE[slot] != thread && !claim(slot)) {
            callsWithoutSlot.incrementAndGet();
            return NO_SLOT;
        }
        CELL.setOpaque(TABLE, slot + 1, number);
        return slot;
    }

    public void exit(int slot) {
        if (slot == NO_SLOT) {
            callsWithoutSlot.decrementAndGet();
        } else {
            CELL.setRelease(TABLE, slot + 1, 0L);
        }
    }

    /** Returns once every call that may have found the window live has ended. */
    void awaitNone(LongUnaryOperator pause) {
        VarHandle.fullFence();
        boolean fenced = false;
        for (int index = 0, end = CLAIMED.get(); index < end; index++) {
            // A thread that claims a slot from now on does so with an atomic instruction, and so sees that the window
            // is freed.
            if (isOwnedByAnother(OWNERS.get(index))) {
                if (!fenced) {
                    AsymmetricFence.run();
                    fenced = true;
                }
                for (long wait = 0; (long) CELL.getAcquire(TABLE, index * SLOT_LONGS + 1) == number; ) {
                    wait = pause.applyAsLong(wait);
                }
            }
        }
        for (long wait = 0; callsWithoutSlot.get() > 0; ) {
            wait = pause.applyAsLong(wait);
        }
    }

    private static boolean claim(int slot) {
        Thread self = Thread.currentThread();
        if (CLAIMED.get() <= slot / SLOT_LONGS) {
            CLAIMED.accumulateAndGet(slot / SLOT_LONGS + 1, Math::max);
        }
        WeakReference<Thread> owner = OWNERS.get(slot / SLOT_LONGS);
        if (isOwnedByAnother(owner) || !OWNERS.compareAndSet(slot / SLOT_LONGS, owner, new WeakReference<>(self))) {
            return false;
        }
        TABLE[slot] = self.threadId();
        return true;
    }

    private static boolean isOwnedByAnother(@Nullable WeakReference<Thread> owner) {
        Thread thread = owner == null ? null : owner.get();
        return thread != null && thread.isAlive() && !thread.equals(Thread.currentThread());
    }
}
