package io.oriel;

import io.oriel.group.RankGroup;
import io.oriel.lock.McsLock;
import io.oriel.ops.Op;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.WaitReason;
import io.oriel.stats.WaitKind;
import io.oriel.stats.WindowStats;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link Mutexes} as {@link McsLock}s whose fields lie in a window of ints. A rank has one node for each
 * mutex, so its threads first queue among themselves, by ticket. Each parks until its predecessor wakes it. Each rank's part of the window holds:
 *
 * <pre>
 * for each mutex                      the fields NEXT and GRANTED of this rank's node
 * for each mutex m with m % P = rank  the tail of its queue
 * </pre>
 */
final class McsMutexes {

    private final Window window;
    private final WindowStats stats;
    private final RankGroup group;
    private final int self;
    private final int count;
    private final IdleStrategy idleStrategy;
    /** The node of each mutex, created on first use. Only the thread whose ticket is being served touches an entry. */
    private final @Nullable Node[] nodes;

    private final AtomicIntegerArray nextTicket;
    private final AtomicIntegerArray serving;
    private final AtomicReferenceArray<@Nullable Thread> owners;

    /** The threads that wait for their turn, by mutex and ticket. */
    private final Map<Long, Thread> parked = new ConcurrentHashMap<>();

    McsMutexes(Window window, int count, IdleStrategy idleStrategy) {
        this.window = window;
        stats = window.stats();
        this.count = count;
        this.idleStrategy = idleStrategy;
        group = RankGroup.of(window.group());
        self = group.rank();
        nodes = new Node[count];
        nextTicket = new AtomicIntegerArray(count);
        serving = new AtomicIntegerArray(count);
        owners = new AtomicReferenceArray<>(count);
    }

    static long words(int count, int ranks) {
        return 2L * count + Math.ceilDiv(count, ranks);
    }

    void lock(int lock) {
        int ticket = nextTicket.getAndIncrement(lock);
        if (serving.get(lock) != ticket) {
            awaitTurn(lock, ticket);
        }
        Node node = node(lock);
        node.waited = idleStrategy.waitClock().take();
        node.acquire();
        stats.addWait(WaitKind.LOCK, node.waited);
        owners.set(lock, Thread.currentThread());
    }

    boolean tryLock(int lock) {
        int ticket = serving.get(lock);
        if (!nextTicket.compareAndSet(lock, ticket, ticket + 1)) {
            return false;
        }
        if (!node(lock).tryAcquire()) {
            serveNext(lock);
            return false;
        }
        owners.set(lock, Thread.currentThread());
        return true;
    }

    void unlock(int lock) {
        owners.set(lock, null);
        node(lock).release();
        serveNext(lock);
    }

    boolean isHeldByCurrentThread(int lock) {
        return Thread.currentThread().equals(owners.get(lock));
    }

    boolean isWanted(int lock) {
        return serving.get(lock) != nextTicket.get(lock);
    }

    private void awaitTurn(int lock, int ticket) {
        parked.put(key(lock, ticket), Thread.currentThread());
        try {
            for (long wait = 0; serving.get(lock) != ticket; ) {
                wait = idleStrategy.parkUntilUnparked(wait);
            }
        } finally {
            parked.remove(key(lock, ticket));
        }
    }

    private void serveNext(int lock) {
        int ticket = serving.incrementAndGet(lock);
        if (nextTicket.get(lock) != ticket) {
            LockSupport.unpark(parked.get(key(lock, ticket)));
        }
    }

    private static long key(int lock, int ticket) {
        return (long) lock << Integer.SIZE | Integer.toUnsignedLong(ticket);
    }

    private Node node(int lock) {
        Node node = nodes[lock];
        if (node == null) {
            node = new Node(lock);
            nodes[lock] = node;
        }
        return node;
    }

    /** This rank's node of one mutex. It reaches the fields through the window's atomic operations. */
    private final class Node extends McsLock {
        private final int lock;

        /** The time waited for the lock. It is taken from the clock at once, or the window's next call would report it. */
        long waited;

        Node(int lock) {
            super(self, idleStrategy);
            this.lock = lock;
        }

        @Override
        protected int swapTail(int value) {
            return window.fetchAndOp(value, Op.REPLACE, lock % group.size(), tail());
        }

        @Override
        protected int compareAndSwapTail(int expected, int value) {
            return window.compareAndSwap(expected, value, lock % group.size(), tail());
        }

        @Override
        protected int loadOwn(Field field) {
            return window.fetchAndOp(0, Op.NO_OP, self, 2L * lock + field.ordinal());
        }

        @Override
        protected void store(int owner, Field field, int value) {
            window.accumulate(value, Op.REPLACE, owner, 2L * lock + field.ordinal());
            window.flush(owner);
        }

        @Override
        protected long idle(long wait, int predecessor) {
            long next = idleStrategy.idle(wait, WaitReason.MATCHING_CALL, group.worldRank(predecessor));
            waited += idleStrategy.waitClock().take();
            return next;
        }

        private long tail() {
            return 2L * count + lock / group.size();
        }
    }
}
