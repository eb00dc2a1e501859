package io.oriel.lock;

import io.oriel.LockType;
import io.oriel.lock.TicketLock.Mode;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.stats.WaitKind;
import io.oriel.stats.WindowStats;
import io.oriel.window.state.WindowStateLayout;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A window's locks among its ranks. Each is held when its call returns, and each release is a full fence. An exclusive
 * lock takes the {@link GlobalLock} and then its target's {@link TicketLock}; {@code lockAll} takes only the former, and a
 * shared lock only the latter.
 *
 * <p>Requests are served in order. The exception is a request of a rank that holds another lock of the window: an
 * earlier waiter may be waiting, perhaps through other ranks, for that lock. Such a request passes the earlier ones if
 * some rank waits for a lock that this rank holds. It also passes once it has waited for a second, because the ranks may
 * depend on each other in ways that the locks do not show, such as a message.
 */
public final class PassiveTargetLocks {
    private static final long OVERTAKE_AFTER_NANOS = 1_000_000_000;
    private static final int RANK_BITS = 20;

    private final PeerTable peers;
    private final WindowStats stats;
    private final LockOwnerLog ownerLog;
    private final TicketLock lock;
    private final GlobalLock global;
    private final IntFunction<@Nullable LockType> held;
    private final DeadlockRisk risk = this::couldDeadlock;

    // The next two only decide who may pass, and so a race on them cannot break mutual exclusion.

    /** Whether a request has waited for a second since this rank last held no lock. */
    private boolean waitedTooLong;

    /** The thread id and the target of one exclusive lock that this rank holds, or 0. */
    private long outerExclusive;

    /**
     * @param tree null if all ranks map each other
     * @param held by rank, the lock that this rank holds on it
     */
    public PassiveTargetLocks(
            PeerTable peers,
            long ownState,
            @Nullable TreeLock tree,
            IntFunction<@Nullable LockType> held,
            IdleStrategy idleStrategy) {
        this.peers = peers;
        this.held = held;
        stats = peers.stats();
        ownerLog = new LockOwnerLog(peers);
        lock = new TicketLock(stats, ownerLog, new RemoteWaiterQueue(peers, ownState, idleStrategy), idleStrategy);
        global = tree != null ? tree : new SharedMemoryGlobalLock(lock, ownerLog, peers.get(0));
    }

    public void lockShared(WindowPeer target, boolean holdsAnother) {
        long start = target.stateAddress() == 0 ? stats.waitStart() : 0;
        lock.acquire(target, Mode.SHARED, riskOf(holdsAnother));
        ownerLog.add(target, Mode.SHARED);
        stats.recordWaitSince(WaitKind.LOCK, start);
    }

    public void lockExclusive(WindowPeer target, boolean holdsAnother) {
        long start = target.stateAddress() == 0 ? stats.waitStart() : 0;
        long thread = Thread.currentThread().threadId();
        // A waiting lockAll needs this very thread's outer lock, so to wait behind it would be a certain deadlock.
        if (outerExclusive >>> RANK_BITS != thread || !global.joinExclusive()) {
            global.acquireForExclusive(riskOf(holdsAnother));
        }
        // Passing cannot help here: whoever keeps an earlier waiter from the target keeps this request from it too.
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
        target.state().orderOperationsBeforeNextUpdate();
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
        for (int rank = 0; rank < peers.group().size(); rank++) {
            LockType type = held.apply(rank);
            if (type == LockType.EXCLUSIVE && global.hasWaiters()) {
                return true;
            }
            if (type != null && TicketLock.hasWaiters(peers.getEvenIfFreed(rank), WindowStateLayout.LOCK)) {
                return true;
            }
        }
        return false;
    }
}
