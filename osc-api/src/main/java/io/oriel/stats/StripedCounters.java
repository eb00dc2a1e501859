package io.oriel.stats;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Sums that many threads add to. A thread that gets a stripe to itself adds with plain stores, since three atomic
 * instructions would cost as much as the put that they count. The other threads share atomic cells.
 */
final class StripedCounters {
    private static final int STRIPES = 32;
    private static final VarHandle STRIPE = MethodHandles.arrayElementVarHandle(long[][].class);
    private static final VarHandle CELL = MethodHandles.arrayElementVarHandle(long[].class);

    /** In each, the cells and then the id of the thread that owns them. */
    private final long[] @Nullable [] stripes = new long[STRIPES][];

    private final AtomicLongArray shared;

    /** The thread that created the window most often uses it too, and finds its stripe with the fewest loads. */
    private final long creator;

    private final long[] creatorStripe;

    StripedCounters(int cells, long creator) {
        this.creator = creator;
        creatorStripe = new long[cells];
        shared = new AtomicLongArray(cells);
    }

    /** Adds 1 to a cell, and an amount both to the next and to another. Returns true at least for the cell's first 1. */
    boolean add(int cell, int other, long amount) {
        long[] own = ownStripe();
        if (own != null) {
            own[cell + 1] += amount;
            own[other] += amount;
            return own[cell]++ == 0;
        }
        shared.addAndGet(cell + 1, amount);
        shared.addAndGet(other, amount);
        return shared.getAndIncrement(cell) == 0;
    }

    /** Adds 1 to a cell. Returns true at least for its first 1. */
    boolean increment(int cell) {
        long[] own = ownStripe();
        return (own != null ? own[cell]++ : shared.getAndIncrement(cell)) == 0;
    }

    long sum(int cell) {
        long sum = shared.get(cell) + (long) CELL.getOpaque(creatorStripe, cell);
        for (int i = 0; i < STRIPES; i++) {
            long[] stripe = (long[]) STRIPE.getAcquire(stripes, i);
            sum += stripe == null ? 0 : (long) CELL.getOpaque(stripe, cell);
        }
        return sum;
    }

    private long @Nullable [] ownStripe() {
        long thread = Thread.currentThread().threadId();
        return thread == creator ? creatorStripe : stripeOf(thread);
    }

    private long @Nullable [] stripeOf(long thread) {
        long[] stripe = stripes[(int) thread & (STRIPES - 1)];
        if (stripe == null) {
            return claim(thread);
        }
        return stripe[stripe.length - 1] == thread ? stripe : null;
    }

    private long @Nullable [] claim(long thread) {
        long[] stripe = new long[shared.length() + 1];
        stripe[stripe.length - 1] = thread;
        return STRIPE.compareAndSet(stripes, (int) thread & (STRIPES - 1), (long[]) null, stripe) ? stripe : null;
    }
}
