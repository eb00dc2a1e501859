package io.oriel.lock;

import io.oriel.LockType;
import io.oriel.lock.TicketLock.Mode;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.stats.WaitKind;
import io.oriel.stats.WindowStats;
import io.oriel.window.state.WindowStateLayout;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The locks of a window's passive-target epochs. A lock is held when its call returns, and each release is a full
 * memory fence. Locking has two levels. An exclusive lock takes the {@link GlobalLock} and then its target's
 * {@link TicketLock}. A {@code lockAll} takes only the global lock, and a shared lock takes only its target's.
 *
 * <p>Requests are served in order, with one exception. If a rank holds another lock of the window, an earlier waiter
 * may be waiting for that lock, perhaps through other ranks. So such a rank's request overtakes the earlier ones if any
 * rank waits for a lock that it holds. It also overtakes once it has waited for a second, because ranks may depend on
 * each other in ways that the locks do not show, such as through a message.
 */
public final class PassiveTargetLocks {
    private static final long OVERTAKE_AFTER_NANOS = 1_000_000_000;
    private static final int RANK_BITS = 20;

    private final PeerTable peers;
    private final WindowStats stats;
    private final LockOwnerLog ownerLog;
    private final TicketLock lock;
    private final GlobalLock global;
    private final Function<WindowPeer, @Nullable LockType> held;
    private final DeadlockRisk risk = this::couldDeadlock;

    // The next two fields only decide who may overtake, so a race on them cannot break mutual exclusion.

    /** Whether a request has waited for a second since this rank last held no lock. */
    private boolean waitedTooLong;

    /** The thread id and the target of one exclusive lock that this rank holds, or 0. */
    private long outerExclusive;

    /**
     * @param tree the global lock of a window whose locks need messages, and otherwise null
     * @param held returns the lock that this rank holds on a given rank, or null
     */
    public PassiveTargetLocks(
            PeerTable peers,
            long ownState,
            @Nullable TreeLock tree,
            Function<WindowPeer, @Nullable LockType> held,
            IdleStrategy idleStrategy) {
        this.peers = peers;
        this.held = held;
        stats = peers.stats();
        ownerLog = new LockOwnerLog(peers);
        lock = new TicketLock(stats, ownerLog, new RemoteWaiterQueue(peers, ownState, idleStrategy), idleStrategy);
        global = tree != null ? tree : new CentralGlobalLock(lock, ownerLog, peers);
    }

    public void lockShared(WindowPeer target, boolean holdsAnother) {
        long start = target.locks().address() == 0 ? stats.waitStart() : 0;
        lock.acquire(target, Mode.SHARED, riskOf(holdsAnother));
        ownerLog.add(target, Mode.SHARED);
        stats.recordWaitSince(WaitKind.LOCK, start);
    }

    public void lockExclusive(WindowPeer target, boolean holdsAnother) {
        long start = target.locks().address() == 0 ? stats.waitStart() : 0;
        long thread = Thread.currentThread().threadId();
        // A waiting lockAll needs the exclusive lock that this thread holds, so queueing behind it would certainly
        // deadlock.
        if (outerExclusive >>> RANK_BITS != thread || !global.joinExclusive()) {
            global.acquireForExclusive(riskOf(holdsAnother));
        }
        // Overtaking cannot help here, because any holder that blocks an earlier waiter blocks an exclusive request
        // too.
        lock.acquire(target, Mode.EXCLUSIVE, null);
        ownerLog.add(target, Mode.EXCLUSIVE);
        if (outerExclusive == 0) {
            outerExclusive = thread << RANK_BITS | target.rank();
        }
        stats.recordWaitSince(WaitKind.LOCK, start);
    }

    /** Completes the operations on a target, and unlocks it. */
    public void unlockShared(WindowPeer target) {
        unlock(target, Mode.SHARED);
    }

    /** Completes the operations on a target, and unlocks it. */
    public void unlockExclusive(WindowPeer target) {
        if ((outerExclusive & ((1 << RANK_BITS) - 1)) == target.rank()) {
            outerExclusive = 0;
        }
        unlock(target, Mode.EXCLUSIVE);
        global.releaseForExclusive();
    }

    public void lockAll() {
        long start = stats.waitStart();
        global.acquireForAll();
        stats.recordWaitSince(WaitKind.LOCK, start);
    }

    public void unlockAll() {
        global.releaseForAll();
    }

    private void unlock(WindowPeer target, Mode mode) {
        target.locks().orderOperationsBeforeNextUpdate();
        ownerLog.remove(target, mode);
        TicketLock.release(target, mode);
    }

    private @Nullable DeadlockRisk riskOf(boolean holdsAnother) {
        waitedTooLong &= holdsAnother;
        return holdsAnother ? risk : null;
    }

    private boolean couldDeadlock(long since) {
        waitedTooLong |= System.nanoTime() - since > OVERTAKE_AFTER_NANOS;
        return waitedTooLong || blocksWaiters();
    }

    private boolean blocksWaiters() {
        for (WindowPeer target : peers.all()) {
            LockType type = held.apply(target);
            if (type == LockType.EXCLUSIVE && global.hasWaiters()) {
                return true;
            }
            if (type != null && TicketLock.hasWaiters(target, WindowStateLayout.LOCK)) {
                return true;
            }
        }
        return false;
    }
}
