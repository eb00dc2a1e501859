package io.oriel.lock;

import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.stats.WindowStats;
import io.oriel.window.state.WindowStateLayout;
import org.jspecify.annotations.Nullable;

/**
 * A lock in a control block, for two kinds of claim. Free of contention it costs one atomic to take and one to give.
 *
 * <pre>
 * word 0   | waiters (20 bits) | holders of the second kind (20) | holders of the first kind (20) |
 * word 1   the tickets drawn so far
 * word 2   the waiters that have left the queue so far
 * word 3   the head of the queue: | its ticket | SUSPENDED | WANTED |, or 0
 * word 4   the tail of the {@link RemoteWaiterQueue}
 * </pre>
 *
 * <p>Only word 0 decides who holds the lock; the others make it fair. A waiter shuts the fast path, draws a ticket, and
 * takes the lock when it is the head of the queue. It may become the head once as many waiters have left as drew a
 * ticket before it.
 *
 * <p>A waiter whose rank holds another lock may instead <em>pass</em> the head and join the present holders, if waiting
 * could deadlock. The head limits that by a {@link PassingSchedule}. A waiter that has passed has left the queue out of
 * turn, so several waiters may then qualify as the head. The one with the lowest ticket displaces the others.
 */
final class TicketLock {
    private static final int FIELD_BITS = 20;
    private static final long FIELD = (1L << FIELD_BITS) - 1;
    private static final long FIRST = 1;
    private static final long SECOND = FIRST << FIELD_BITS;
    private static final long WAITER = SECOND << FIELD_BITS;

    private static final long TICKETS = Long.BYTES;
    private static final long DEPARTURES = 2 * Long.BYTES;
    private static final long HEAD = 3 * Long.BYTES;
    static final long FAR_QUEUE_TAIL = 4 * Long.BYTES;

    /** A waiter wants to pass the head. */
    private static final long WANTED = 1;

    /** The head lets nobody pass just now. */
    private static final long SUSPENDED = 2;

    private static final int TICKET_SHIFT = 2;

    /** A way to hold a lock: which word, what a holder adds to it, and which holders it cannot share it with. */
    record Claim(long word, long unit, long conflicts) {
        static final Claim SHARED = new Claim(WindowStateLayout.LOCK, FIRST, FIELD * SECOND);
        static final Claim EXCLUSIVE = new Claim(WindowStateLayout.LOCK, SECOND, FIELD * (FIRST | SECOND));
        static final Claim ALL = new Claim(WindowStateLayout.GLOBAL_LOCK, FIRST, FIELD * SECOND);
        static final Claim ANY_EXCLUSIVE = new Claim(WindowStateLayout.GLOBAL_LOCK, SECOND, FIELD * FIRST);

        /** Tells whether a lock word has holders, and all of them are of this kind and may share the lock. */
        boolean canJoin(long seen) {
            return (seen & conflicts) == 0 && (seen & FIELD * unit) != 0;
        }
    }

    private final long window;
    private final WindowStats counters;
    private final LockOwnerLog holders;
    private final RemoteWaiterQueue queue;
    private final IdleStrategy waiting;

    TicketLock(WindowStats counters, LockOwnerLog holders, RemoteWaiterQueue queue, IdleStrategy waiting) {
        this.window = counters.id();
        this.counters = counters;
        this.holders = holders;
        this.queue = queue;
        this.waiting = waiting;
    }

    /** @param risk says when the request may pass earlier ones; null if it never may */
    void acquire(WindowPeer home, Claim claim, @Nullable DeadlockRisk risk) {
        if ((home.addWord(claim.word(), claim.unit()) & (claim.conflicts() | FIELD * WAITER)) != 0) {
            await(home, claim, risk);
        }
    }

    /** Joins the holders of the claim's kind, whoever waits. Returns false if there are none. */
    static boolean tryJoin(WindowPeer home, Claim claim) {
        if (claim.canJoin(home.addWord(claim.word(), claim.unit()))) {
            return true;
        }
        release(home, claim);
        return false;
    }

    static void release(WindowPeer home, Claim claim) {
        home.addWord(claim.word(), -claim.unit());
    }

    static boolean hasWaiters(WindowPeer home, long word) {
        return (home.readWord(word) & FIELD * WAITER) != 0;
    }

    private void await(WindowPeer home, Claim claim, @Nullable DeadlockRisk risk) {
        counters.contended();
        long word = claim.word();
        home.addWord(word, WAITER - claim.unit());
        // Nobody can leave the far queue early, so a request that may have to pass stays out of it.
        boolean queues = risk == null && queue.reserve(home);
        long wait = queues ? queue.enter(home, claim) : 0;
        long ticket = home.addWord(word + TICKETS, 1) + 1;
        long head = awaitTurn(wait, home, claim, ticket, risk);
        while (head >>> TICKET_SHIFT == ticket) {
            long seen = home.swapWord(word + HEAD, head, 0);
            head = seen == head ? 0 : seen;
        }
        home.addWord(word + DEPARTURES, 1);
        if (queues) {
            queue.exit(home, claim);
        }
    }

    /** Returns once this waiter holds the lock, with the head word as it last saw it. */
    private long awaitTurn(long firstWait, WindowPeer home, Claim claim, long ticket, @Nullable DeadlockRisk risk) {
        long word = claim.word();
        long since = System.nanoTime();
        boolean qualifies = false;
        PassingSchedule schedule = null;
        long head = 0;
        for (long wait = firstWait; ; wait = pause(wait, home, claim)) {
            if (!qualifies && home.readWord(word + DEPARTURES) >= ticket - 1) {
                qualifies = true;
                wait = IdleStrategy.anew(wait);
            }
            if (qualifies && (head == 0 || head >>> TICKET_SHIFT > ticket)) {
                long seen = home.swapWord(word + HEAD, head, ticket << TICKET_SHIFT);
                head = seen == head ? ticket << TICKET_SHIFT : seen;
            } else if (qualifies || risk != null) {
                head = home.readWord(word + HEAD);
            }
            if (head >>> TICKET_SHIFT == ticket) {
                long seen = home.readWord(word);
                if ((seen & claim.conflicts()) == 0 && take(home, claim, seen)) {
                    return head;
                }
                schedule = schedule == null && (head & WANTED) != 0 ? new PassingSchedule() : schedule;
                if (schedule != null) {
                    publish(home, word, head, schedule.allows((head & WANTED) != 0));
                }
            } else if (risk != null && head != 0 && tryPass(home, claim, head, risk, since)) {
                return head;
            }
        }
    }

    /** Tells the other waiters whether they may pass. If the head word has changed, the next poll tries again. */
    private static void publish(WindowPeer home, long word, long head, boolean allowed) {
        if (allowed == ((head & SUSPENDED) != 0)) {
            home.swapWord(word + HEAD, head, (head ^ SUSPENDED) & ~WANTED);
        }
    }

    private static boolean tryPass(WindowPeer home, Claim claim, long head, DeadlockRisk risk, long since) {
        long seen = home.readWord(claim.word());
        if (!claim.canJoin(seen) || !risk.exists(since)) {
            return false;
        }
        if ((head & WANTED) == 0) {
            home.swapWord(claim.word() + HEAD, head, head | WANTED);
        }
        return (head & SUSPENDED) == 0 && take(home, claim, seen);
    }

    /** Turns this waiter into a holder, if the lock word is still as it was seen. */
    private static boolean take(WindowPeer home, Claim claim, long seen) {
        return home.swapWord(claim.word(), seen, seen - WAITER + claim.unit()) == seen;
    }

    private long pause(long wait, WindowPeer home, Claim claim) {
        long next = waiting.pauseForLock(wait, window);
        if (IdleStrategy.fallsDue(wait, next)) {
            waiting.log().report(window, holders.describe(home, claim));
        }
        return next;
    }
}
