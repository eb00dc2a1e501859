package io.oriel;

import io.oriel.group.RankGroup;
import io.oriel.ops.Op;
import io.oriel.progress.IdleStrategy;
import io.oriel.stats.WaitKind;
import io.oriel.stats.WindowStats;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * MCS locks on a window of ints. Ranks queue by swapping themselves into a lock's tail, and each then polls its own memory
 * until the one ahead hands over. A rank's threads first queue among themselves, by ticket.
 *
 * <pre>
 * each rank:  for each lock   who is behind this rank, whether it is this rank's turn
 *             then the tails  of the locks whose number leaves this rank when divided by the size
 * </pre>
 *
 * Ranks are stored plus one, so that 0 is nobody.
 */
final class McsMutexes {
    private static final int NOBODY = 0;

    private final Window window;
    private final WindowStats stats;
    private final RankGroup group;
    private final int self;
    private final int count;
    private final IdleStrategy idleStrategy;
    private final AtomicIntegerArray nextTicket;
    private final AtomicIntegerArray serving;
    private final AtomicReferenceArray<@Nullable Thread> owners;

    McsMutexes(Window window, int count, IdleStrategy idleStrategy) {
        this.window = window;
        stats = window.stats();
        this.count = count;
        this.idleStrategy = idleStrategy;
        group = RankGroup.of(window.group());
        self = group.rank();
        nextTicket = new AtomicIntegerArray(count);
        serving = new AtomicIntegerArray(count);
        owners = new AtomicReferenceArray<>(count);
    }

    static long words(int count, int ranks) {
        return 2L * count + Math.ceilDiv(count, ranks);
    }

    void lock(int lock) {
        int ticket = nextTicket.getAndIncrement(lock);
        for (long wait = 0; serving.get(lock) != ticket; ) {
            wait = idleStrategy.pauseBriefly(wait);
        }
        // Taken at once, or the next call on the window would report the time as its own.
        long waited = idleStrategy.waitClock().take();
        int ahead = window.fetchAndOp(self + 1, Op.REPLACE, home(lock), tail(lock)) - 1;
        if (ahead >= 0) {
            tell(ahead, behind(lock), self + 1);
            for (long wait = 0; !take(turn(lock)); ) {
                wait = idleStrategy.pause(wait, group.worldRank(ahead));
                waited += idleStrategy.waitClock().take();
            }
        }
        stats.addWait(WaitKind.LOCK, waited);
        owners.set(lock, Thread.currentThread());
    }

    boolean tryLock(int lock) {
        int ticket = serving.get(lock);
        if (!nextTicket.compareAndSet(lock, ticket, ticket + 1)) {
            return false;
        }
        if (window.compareAndSwap(NOBODY, self + 1, home(lock), tail(lock)) != NOBODY) {
            serving.incrementAndGet(lock);
            return false;
        }
        owners.set(lock, Thread.currentThread());
        return true;
    }

    void unlock(int lock) {
        owners.set(lock, null);
        if (read(behind(lock)) != NOBODY
                || window.compareAndSwap(self + 1, NOBODY, home(lock), tail(lock)) != self + 1) {
            // A rank has swapped itself into the tail, and is about to say so.
            for (long wait = 0; read(behind(lock)) == NOBODY; ) {
                wait = idleStrategy.pauseBriefly(wait);
            }
            tell(window.fetchAndOp(NOBODY, Op.REPLACE, self, behind(lock)) - 1, turn(lock), 1);
        }
        serving.incrementAndGet(lock);
    }

    boolean isHeldByCurrentThread(int lock) {
        return Thread.currentThread().equals(owners.get(lock));
    }

    boolean isWanted(int lock) {
        return serving.get(lock) != nextTicket.get(lock);
    }

    private void tell(int rank, long word, int value) {
        window.accumulate(value, Op.REPLACE, rank, word);
        window.flush(rank);
    }

    private int read(long word) {
        return window.fetchAndOp(0, Op.NO_OP, self, word);
    }

    private boolean take(long word) {
        return read(word) != 0 && window.fetchAndOp(0, Op.REPLACE, self, word) != 0;
    }

    private int home(int lock) {
        return lock % group.size();
    }

    private long tail(int lock) {
        return 2L * count + lock / group.size();
    }

    private static long behind(int lock) {
        return 2L * lock;
    }

    private static long turn(int lock) {
        return 2L * lock + 1;
    }
}
