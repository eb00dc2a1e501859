package io.oriel.lock;

import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.WaitReason;
import io.oriel.stats.WindowStats;
import io.oriel.window.state.WindowStateLayout;
import org.jspecify.annotations.Nullable;

/**
 * A fair reader-writer lock in a rank's window state, with two kinds of holder. Without contention, taking it and
 * releasing it cost one atomic each. It consists of five 64-bit words:
 *
 * <pre>
 * word 0   | waiters (20 bits) | holders of the second kind (20) | holders of the first kind (20) |
 * word 1   the tickets drawn so far
 * word 2   the waiters that have left the queue so far
 * word 3   the head of the queue: | its ticket | SUSPENDED | WANTED |, or 0
 * word 4   the tail of the {@link RemoteWaiterQueue}
 * </pre>
 *
 * <p>Only word 0 decides who holds the lock. The other words make it fair. A waiter counts itself in word 0, which
 * closes the fast path, and draws a ticket. It takes the lock once it is the head of the queue. It may become the head
 * when as many waiters have left the queue as drew a ticket before it.
 *
 * <p>If waiting could deadlock, a waiter whose rank holds another lock may instead <em>overtake</em> the head and join
 * the current holders. The head limits that with a {@link OvertakingSchedule}. A waiter that has overtaken has left the
 * queue out of turn, so several waiters may then qualify as the head. The one with the lowest ticket displaces the
 * others.
 */
record TicketLock(WindowStats stats, LockOwnerLog ownerLog, RemoteWaiterQueue queue, IdleStrategy idleStrategy) {
    private static final int FIELD_BITS = 20;
    private static final long FIELD = (1L << FIELD_BITS) - 1;
    private static final long FIRST = 1;
    private static final long SECOND = FIRST << FIELD_BITS;
    private static final long WAITER = SECOND << FIELD_BITS;

    private static final long TICKETS = Long.BYTES;
    private static final long DEPARTURES = 2 * Long.BYTES;
    private static final long HEAD = 3 * Long.BYTES;
    static final long MCS_TAIL = 4 * Long.BYTES;

    /** This bit of the head word says that a waiter wants to overtake. */
    private static final long WANTED = 1;

    /** This bit of the head word says that nobody may overtake just now. */
    private static final long SUSPENDED = 2;

    private static final int TICKET_SHIFT = 2;

    /**
     * A way to hold a lock.
     *
     * @param word the offset of the lock in the window state
     * @param unit what a holder adds to word 0
     * @param conflicts the bits of word 0 that count the holders with which this mode cannot share the lock
     */
    record Mode(long word, long unit, long conflicts) {
        static final Mode SHARED = new Mode(WindowStateLayout.LOCK, FIRST, FIELD * SECOND);
        static final Mode EXCLUSIVE = new Mode(WindowStateLayout.LOCK, SECOND, FIELD * (FIRST | SECOND));
        static final Mode ALL = new Mode(WindowStateLayout.GLOBAL_LOCK, FIRST, FIELD * SECOND);
        static final Mode ANY_EXCLUSIVE = new Mode(WindowStateLayout.GLOBAL_LOCK, SECOND, FIELD * FIRST);

        /** Tells whether the lock has holders, and a request in this mode may share it with all of them. */
        boolean canJoin(long seen) {
            return (seen & conflicts) == 0 && (seen & FIELD * unit) != 0;
        }
    }

    /** @param risk says when the request may overtake earlier ones. It is null if the request never may */
    void acquire(WindowPeer owner, Mode mode, @Nullable DeadlockRisk risk) {
        if ((owner.locks().fetchAndAdd(mode.word(), mode.unit()) & (mode.conflicts() | FIELD * WAITER)) != 0) {
            await(owner, mode, risk);
        }
    }

    /**
     * Joins the current holders in the same mode, even if others wait. It returns false if there are no such holders.
     */
    static boolean tryJoin(WindowPeer owner, Mode mode) {
        if (mode.canJoin(owner.locks().fetchAndAdd(mode.word(), mode.unit()))) {
            return true;
        }
        release(owner, mode);
        return false;
    }

    static void release(WindowPeer owner, Mode mode) {
        owner.locks().fetchAndAdd(mode.word(), -mode.unit());
    }

    static boolean hasWaiters(WindowPeer owner, long word) {
        return (owner.locks().load(word) & FIELD * WAITER) != 0;
    }

    private void await(WindowPeer owner, Mode mode, @Nullable DeadlockRisk risk) {
        stats.contended();
        long word = mode.word();
        owner.locks().fetchAndAdd(word, WAITER - mode.unit());
        // Nobody can leave an MCS queue early, so a request that may have to overtake stays out of it.
        boolean queues = risk == null && queue.reserve(owner, mode);
        long wait = queues ? IdleStrategy.restart(queue.acquire()) : 0;
        long ticket = owner.locks().fetchAndAdd(word + TICKETS, 1) + 1;
        long head = awaitTurn(wait, owner, mode, ticket, risk);
        while (head >>> TICKET_SHIFT == ticket) {
            long seen = owner.locks().compareAndSwap(word + HEAD, head, 0);
            head = seen == head ? 0 : seen;
        }
        owner.locks().fetchAndAdd(word + DEPARTURES, 1);
        if (queues) {
            queue.leave();
        }
    }

    /** Waits until this waiter holds the lock, and returns the head word as it last saw it. */
    private long awaitTurn(long firstWait, WindowPeer owner, Mode mode, long ticket, @Nullable DeadlockRisk risk) {
        long word = mode.word();
        long since = System.nanoTime();
        boolean qualifies = false;
        OvertakingSchedule schedule = null;
        long head = 0;
        for (long wait = firstWait; ; wait = idle(wait, owner, mode)) {
            if (!qualifies && owner.locks().load(word + DEPARTURES) >= ticket - 1) {
                qualifies = true;
                wait = IdleStrategy.restart(wait);
            }
            if (qualifies && (head == 0 || head >>> TICKET_SHIFT > ticket)) {
                long seen = owner.locks().compareAndSwap(word + HEAD, head, ticket << TICKET_SHIFT);
                head = seen == head ? ticket << TICKET_SHIFT : seen;
            } else if (qualifies || risk != null) {
                head = owner.locks().load(word + HEAD);
            }
            if (head >>> TICKET_SHIFT == ticket) {
                long seen = owner.locks().load(word);
                if ((seen & mode.conflicts()) == 0 && take(owner, mode, seen)) {
                    return head;
                }
                schedule = schedule == null && (head & WANTED) != 0 ? new OvertakingSchedule() : schedule;
                if (schedule != null) {
                    publish(owner, word, head, schedule.allows((head & WANTED) != 0));
                }
            } else if (risk != null && head != 0 && tryOvertake(owner, mode, head, risk, since)) {
                return head;
            }
        }
    }

    /** Tells the other waiters whether they may overtake. If the head word has changed, the next poll tries again. */
    private static void publish(WindowPeer owner, long word, long head, boolean allowed) {
        if (allowed == ((head & SUSPENDED) != 0)) {
            owner.locks().compareAndSwap(word + HEAD, head, (head ^ SUSPENDED) & ~WANTED);
        }
    }

    private static boolean tryOvertake(WindowPeer owner, Mode mode, long head, DeadlockRisk risk, long since) {
        long seen = owner.locks().load(mode.word());
        if (!mode.canJoin(seen) || !risk.exists(since)) {
            return false;
        }
        if ((head & WANTED) == 0) {
            owner.locks().compareAndSwap(mode.word() + HEAD, head, head | WANTED);
        }
        return (head & SUSPENDED) == 0 && take(owner, mode, seen);
    }

    /** Turns this waiter into a holder, if word 0 still has the value that was seen. */
    private static boolean take(WindowPeer owner, Mode mode, long seen) {
        return owner.locks().compareAndSwap(mode.word(), seen, seen - WAITER + mode.unit()) == seen;
    }

    private long idle(long wait, WindowPeer owner, Mode mode) {
        long next = idleStrategy.idle(wait, WaitReason.LOCK, IdleStrategy.ANY_PEER, stats);
        if (IdleStrategy.becameOverdue(wait, next)) {
            idleStrategy.stallWarning().report(stats, ownerLog.describe(owner, mode));
        }
        return next;
    }
}
