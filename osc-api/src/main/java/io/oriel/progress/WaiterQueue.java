package io.oriel.progress;

import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The threads that wait on one {@link ProgressEngine}. Of those that wait for a completion, only a few are
 * <em>pollers</em>. The others park, and whichever thread drives progress wakes each when its completion has arrived.
 * Whenever a thread is parked, another is a poller, or has been woken and will become one or wake the next.
 *
 * <p>A thread that has polled in vain for long takes timed sleeps between its polls. Any work ends such a sleep. A thread
 * may also leave all polling to the progress threads, and is then <em>dormant</em> until its condition holds.
 */
public final class WaiterQueue {
    private static final ThreadLocal<Waiter> OWN = ThreadLocal.withInitial(Waiter::new);

    /** What a virtual poller adds to the count. It keeps no platform thread from polling, because it may lack a carrier for long. */
    private static final int VIRTUAL_POLLER = 1 << 20;

    /** One thread's node in a circular list. */
    private static final class Waiter {
        final Thread thread = Thread.currentThread();
        Waiter previous = this;
        Waiter next = this;
        boolean linked;

        /** The condition that ends a wait by parking, or null. */
        @Nullable
        LongPredicate isDone;

        long token;
        volatile boolean woken;
    }

    /** A list of waiters. The queue's monitor protects it, but any thread may read its size. */
    private static final class WaiterList {
        final Waiter head = new Waiter();
        volatile int size;

        @SuppressWarnings("NonAtomicVolatileUpdate") // The caller holds the monitor.
        void add(Waiter waiter) {
            waiter.linked = true;
            waiter.next = head;
            waiter.previous = head.previous;
            head.previous.next = waiter;
            head.previous = waiter;
            size++;
        }

        @SuppressWarnings("NonAtomicVolatileUpdate") // The caller holds the monitor.
        void remove(Waiter waiter) {
            waiter.linked = false;
            waiter.previous.next = waiter.next;
            waiter.next.previous = waiter.previous;
            size--;
        }
    }

    private final int maxPollers;
    private final AtomicInteger pollers = new AtomicInteger();
    private final WaiterList parked = new WaiterList();
    private final WaiterList sleeping = new WaiterList();
    private final WaiterList dormant = new WaiterList();

    /** The threads that have been woken from parking, and have not run yet. */
    private final AtomicInteger waking = new AtomicInteger();

    /** The threads that are yielding before they park. */
    private final AtomicInteger yielding = new AtomicInteger();

    /** @param maxPollers how many platform threads may poll in turns. A virtual thread polls only if no other does */
    WaiterQueue(int maxPollers) {
        this.maxPollers = maxPollers;
    }

    /** Tells whether no thread waits beside the pollers, so that none could add to a batch that is about to be sent. */
    public boolean isEmpty() {
        return parked.size == 0 && !anyRunnable();
    }

    /** Tells whether woken threads are about to run. Each is likely to start its next operation at once. */
    public boolean anyWaking() {
        return waking.get() > 0;
    }

    /** Tells whether other waiters may need this thread's core. */
    boolean anyRunnable() {
        return waking.get() > 0 || yielding.get() > 0;
    }

    void countYielding(int change) {
        yielding.addAndGet(change);
    }

    /** Wakes the parked threads whose completion has arrived, and the sleeping ones. */
    public void wakeCompleted() {
        // This fence orders the completions before the load of the list's size.
        VarHandle.fullFence();
        if (parked.size > 0) {
            wake(parked, Integer.MAX_VALUE, false);
        }
        wakeDormant(false);
        wakeSleeping();
    }

    void wakeSleeping() {
        if (sleeping.size > 0) {
            wake(sleeping, Integer.MAX_VALUE, true);
        }
    }

    /** Wakes the dormant threads whose condition holds, or all of them. */
    void wakeDormant(boolean all) {
        if (dormant.size > 0) {
            wake(dormant, Integer.MAX_VALUE, all);
        }
    }

    /** Wakes all parked threads, so that each checks its peer and its stall warning. */
    void wakeAll() {
        if (parked.size > 0) {
            wake(parked, Integer.MAX_VALUE, true);
        }
    }

    boolean tryBecomePoller() {
        int seen = pollers.get();
        boolean hasRoom =
                Thread.currentThread().isVirtual() ? seen == 0 : seen % VIRTUAL_POLLER < Math.max(1, maxPollers);
        return hasRoom && pollers.compareAndSet(seen, seen + weight());
    }

    /** Ends a wait, and wakes a parked thread if nobody is left to poll for it. */
    void leave(boolean wasPoller) {
        if (wasPoller) {
            pollers.addAndGet(-weight());
        }
        if (parked.size > 0 && pollers.get() == 0 && waking.get() == 0) {
            wake(parked, 1, true);
        }
    }

    /**
     * Parks until a condition holds, or this thread has to poll or make its checks. Unless the limit is {@link
     * CompletionWaiter#FOREVER}, the time's end and an interrupt end the parking too.
     */
    void park(LongPredicate isDone, long token, long nanos) {
        Waiter waiter = enqueue(parked, isDone, token);
        // The store of the list's size comes before these loads, so either this thread sees a change or its author
        // sees this thread.
        boolean parks = pollers.get() > 0 && !isDone.test(token);
        if (parks && nanos != CompletionWaiter.FOREVER) {
            LockSupport.parkNanos(nanos);
        }
        if ((parks && nanos == CompletionWaiter.FOREVER) || !withdraw(parked, waiter)) {
            awaitWaking(waiter, Long.MAX_VALUE);
            waking.decrementAndGet();
        }
    }

    /** Sleeps until a poll finds work, or the time is up. The condition tells whether a poll has found work just now. */
    void sleep(LongPredicate hasWorked, long token, long nanos) {
        Waiter waiter = enqueue(sleeping, null, 0);
        try {
            awaitWaking(waiter, hasWorked.test(token) ? 0 : nanos);
        } finally {
            if (!withdraw(sleeping, waiter)) {
                awaitWaking(waiter, Long.MAX_VALUE);
            }
        }
    }

    /** Sleeps until a condition holds or the time is up, or also until an interrupt. */
    void awaitDormant(LongPredicate isDone, long token, long nanos, boolean isInterruptible) {
        Waiter waiter = enqueue(dormant, isDone, token);
        try {
            long left = isDone.test(token) ? 0 : nanos;
            if (isInterruptible) {
                LockSupport.parkNanos(left);
            } else {
                awaitWaking(waiter, left);
            }
        } finally {
            if (!withdraw(dormant, waiter)) {
                awaitWaking(waiter, Long.MAX_VALUE);
            }
        }
    }

    private static int weight() {
        return Thread.currentThread().isVirtual() ? VIRTUAL_POLLER : 1;
    }

    private Waiter enqueue(WaiterList list, @Nullable LongPredicate isDone, long token) {
        Waiter waiter = OWN.get();
        synchronized (this) {
            waiter.isDone = isDone;
            waiter.token = token;
            waiter.woken = false;
            list.add(waiter);
        }
        return waiter;
    }

    /** Takes a waiter out of its list. It returns false if another thread has, which will then wake it. */
    private synchronized boolean withdraw(WaiterList list, Waiter waiter) {
        waiter.isDone = null;
        if (!waiter.linked) {
            return false;
        }
        list.remove(waiter);
        return true;
    }

    /** Unparks outside the monitor, because a woken thread may take the core at once and enqueue again. */
    @SuppressWarnings("ReferenceEquality") // The lists are told apart by identity.
    private void wake(WaiterList list, int most, boolean unconditionally) {
        Waiter first = list.head;
        Waiter last = list.head;
        int count = 0;
        synchronized (this) {
            for (Waiter waiter = list.head.next, next; waiter != list.head && count < most; waiter = next) {
                next = waiter.next;
                if (unconditionally || Objects.requireNonNull(waiter.isDone).test(waiter.token)) {
                    list.remove(waiter);
                    waiter.isDone = null;
                    if (count++ == 0) {
                        first = waiter;
                    } else {
                        last.next = waiter;
                    }
                    last = waiter;
                }
            }
            waking.addAndGet(list == parked ? count : 0);
        }
        for (Waiter waiter = first, next; count-- > 0; waiter = next) {
            next = waiter.next;
            waiter.woken = true;
            LockSupport.unpark(waiter.thread);
        }
    }

    /** An interrupt neither ends nor shortens the wait, and the thread's flag is set again afterwards. */
    private static void awaitWaking(Waiter waiter, long nanos) {
        boolean interrupted = false;
        long start = nanos == Long.MAX_VALUE ? 0 : System.nanoTime();
        for (long left = nanos; !waiter.woken && left > 0; ) {
            interrupted |= Thread.interrupted();
            if (nanos == Long.MAX_VALUE) {
                LockSupport.park();
            } else {
                LockSupport.parkNanos(left);
                left = nanos - (System.nanoTime() - start);
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
