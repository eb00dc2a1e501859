package io.oriel.stats;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * An array of counters that many threads add to. A thread that owns a stripe, which is a copy of the array, adds with
 * plain stores. Three atomic instructions would cost as much as the put that they count. The threads without a stripe
 * share atomic counters.
 */
final class StripedCounters {
    private static final int STRIPES = 32;
    private static final VarHandle STRIPE = MethodHandles.arrayElementVarHandle(long[][].class);
    private static final VarHandle CELL = MethodHandles.arrayElementVarHandle(long[].class);

    /** Each stripe has the counters, followed by the id of the thread that owns it. */
    private final long[] @Nullable [] stripes = new long[STRIPES][];

    private final AtomicLongArray shared;

    /**
     * The thread that created the window most often uses it too, so it has a stripe that takes the fewest loads to
     * find.
     */
    private final long creator;

    private final long[] creatorStripe;

    StripedCounters(int cells, long creator) {
        this.creator = creator;
        creatorStripe = new long[cells];
        shared = new AtomicLongArray(cells);
    }

    /**
     * Adds a count to a counter, and an amount both to the next counter and to another one. It returns true for the counter's
     * first addition, and may do so for later ones.
     */
    boolean add(int cell, long count, int other, long amount) {
        long[] own = ownStripe();
        if (own != null) {
            own[cell + 1] += amount;
            own[other] += amount;
            own[cell] += count;
            return own[cell] == count;
        }
        shared.addAndGet(cell + 1, amount);
        shared.addAndGet(other, amount);
        return shared.getAndAdd(cell, count) == 0;
    }

    /** Adds a count to a counter. It returns true for the first addition, and may do so for later ones. */
    boolean add(int cell, long count) {
        long[] own = ownStripe();
        if (own == null) {
            return shared.getAndAdd(cell, count) == 0;
        }
        own[cell] += count;
        return own[cell] == count;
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
