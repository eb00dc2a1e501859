package io.oriel.lock;

import io.oriel.control.Control;
import io.oriel.count.WindowCounters;
import io.oriel.peer.Target;
import io.oriel.progress.Waiting;
import org.jspecify.annotations.Nullable;

/**
 * A lock in a control block, for two kinds of claim. Free of contention it costs one atomic to take and one to give.
 *
 * <pre>
 *  60     59        40 39        20 19         0
 * | head | urgent     | second     | first      |     then: next ticket, ticket being served, last far waiter
 * </pre>
 *
 * <p>Waiters line up by ticket, and the one at the head shuts the fast path, so none starves. An <em>urgent</em> waiter
 * holds another lock already. It passes the line and waits for the holders alone, since a waiter ahead of it might be
 * waiting, through others, for the lock that it holds.
 */
final class FairLock {
    private static final int FIELD_BITS = 20;
    private static final long FIELD = (1L << FIELD_BITS) - 1;
    private static final long FIRST = 1;
    private static final long SECOND = FIRST << FIELD_BITS;
    private static final long URGENT = SECOND << FIELD_BITS;
    private static final long HEAD = URGENT << FIELD_BITS;
    private static final long NEXT_TICKET = Long.BYTES;
    private static final long SERVING = 2 * Long.BYTES;

    /** A way to hold a lock: which word, what a holder adds to it, and which holders it cannot share it with. */
    record Claim(long word, long unit, long conflicts) {
        static final Claim SHARED = new Claim(Control.LOCK, FIRST, FIELD * SECOND);
        static final Claim EXCLUSIVE = new Claim(Control.LOCK, SECOND, FIELD * (FIRST | SECOND));
        static final Claim ALL = new Claim(Control.GATE, FIRST, FIELD * SECOND);
        static final Claim LEASE = new Claim(Control.GATE, SECOND, FIELD * FIRST);
    }

    private final long window;
    private final WindowCounters counters;
    private final Holders holders;
    private final FarQueue queue;
    private final Waiting waiting;

    FairLock(WindowCounters counters, Holders holders, FarQueue queue, Waiting waiting) {
        this.window = counters.id();
        this.counters = counters;
        this.holders = holders;
        this.queue = queue;
        this.waiting = waiting;
    }

    /** Takes a claim; {@code clearWay} runs while other holders are all that it waits for. */
    void acquire(Target home, Claim claim, boolean urgent, @Nullable Runnable clearWay) {
        if (!claim(home, claim, urgent)) {
            await(home, claim, urgent, clearWay);
        }
    }

    /** Adds a claim, and tells whether that took the lock. If not, {@link #await} or {@link #release} must follow. */
    static boolean claim(Target home, Claim claim, boolean urgent) {
        long before = home.addWord(claim.word(), claim.unit());
        return (before & (urgent ? claim.conflicts() : claim.conflicts() | FIELD * URGENT | HEAD)) == 0;
    }

    static void release(Target home, Claim claim) {
        home.addWord(claim.word(), -claim.unit());
    }

    void await(Target home, Claim claim, boolean urgent, @Nullable Runnable clearWay) {
        counters.contended();
        long word = claim.word();
        if (urgent) {
            home.addWord(word, URGENT - claim.unit());
            take(0, home, claim, claim.conflicts(), URGENT, clearWay);
            return;
        }
        release(home, claim);
        boolean queues = queue.reserve(home);
        long wait = queues ? queue.enter(home, claim) : 0;
        long ticket = home.addWord(word + NEXT_TICKET, 1);
        while (home.readWord(word + SERVING) != ticket) {
            wait = pause(wait, home, claim);
        }
        home.addWord(word, HEAD);
        take(Waiting.anew(wait), home, claim, claim.conflicts() | FIELD * URGENT, HEAD, clearWay);
        home.addWord(word + SERVING, 1);
        if (queues) {
            queue.exit(home, claim);
        }
    }

    /** Turns this waiter's mark into its claim, once nothing blocks it. */
    private void take(long firstWait, Target home, Claim claim, long blockers, long mark, @Nullable Runnable clearWay) {
        for (long wait = firstWait; ; wait = pause(wait, home, claim)) {
            long seen = home.readWord(claim.word());
            if ((seen & blockers) == 0 && home.swapWord(claim.word(), seen, seen - mark + claim.unit()) == seen) {
                return;
            }
            if (clearWay != null) {
                clearWay.run();
            }
        }
    }

    private long pause(long wait, Target home, Claim claim) {
        long next = waiting.pauseForLock(wait, window);
        if (Waiting.fallsDue(wait, next)) {
            waiting.log().report(window, holders.describe(home, claim));
        }
        return next;
    }
}
