package io.oriel.lock;

import io.oriel.LockType;
import io.oriel.lock.TicketLock.Claim;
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
    private static final long PATIENCE_NANOS = 1_000_000_000;
    private static final int RANK_BITS = 20;

    private final PeerTable targets;
    private final WindowStats counters;
    private final LockOwnerLog holders;
    private final TicketLock lock;
    private final GlobalLock global;
    private final IntFunction<@Nullable LockType> held;
    private final DeadlockRisk risk = this::couldDeadlock;

    // The next two only decide who may pass, and so a race on them cannot break mutual exclusion.

    /** Whether a request has waited for a second since this rank last held no lock. */
    private boolean impatient;

    /** The thread id and the target of one exclusive lock that this rank holds, or 0. */
    private long outerExclusive;

    /**
     * @param tree null if all ranks map each other
     * @param held by rank, the lock that this rank holds on it
     */
    public PassiveTargetLocks(
            PeerTable targets,
            long ownControl,
            @Nullable TreeLock tree,
            IntFunction<@Nullable LockType> held,
            IdleStrategy waiting) {
        this.targets = targets;
        this.held = held;
        counters = targets.counters();
        holders = new LockOwnerLog(targets);
        lock = new TicketLock(counters, holders, new RemoteWaiterQueue(targets, ownControl, waiting), waiting);
        global = tree != null ? tree : new SharedMemoryGlobalLock(lock, holders, targets.get(0));
    }

    public void lockShared(WindowPeer target, boolean holdsAnother) {
        long start = target.control() == 0 ? counters.clock() : 0;
        lock.acquire(target, Claim.SHARED, riskOf(holdsAnother));
        holders.add(target, Claim.SHARED);
        counters.waited(WaitKind.LOCK, start);
    }

    public void lockExclusive(WindowPeer target, boolean holdsAnother) {
        long start = target.control() == 0 ? counters.clock() : 0;
        long thread = Thread.currentThread().threadId();
        // A waiting lockAll needs this very thread's outer lock, so to wait behind it would be a certain deadlock.
        if (outerExclusive >>> RANK_BITS != thread || !global.joinExclusive()) {
            global.acquireForExclusive(riskOf(holdsAnother));
        }
        // Passing cannot help here: whoever keeps an earlier waiter from the target keeps this request from it too.
        lock.acquire(target, Claim.EXCLUSIVE, null);
        holders.add(target, Claim.EXCLUSIVE);
        if (outerExclusive == 0) {
            outerExclusive = thread << RANK_BITS | target.rank();
        }
        counters.waited(WaitKind.LOCK, start);
    }

    /** Completes the operations on a target, and unlocks it. */
    public void unlockShared(WindowPeer target) {
        unlock(target, Claim.SHARED);
    }

    /** Completes the operations on a target, and unlocks it. */
    public void unlockExclusive(WindowPeer target) {
        if ((outerExclusive & ((1 << RANK_BITS) - 1)) == target.rank()) {
            outerExclusive = 0;
        }
        unlock(target, Claim.EXCLUSIVE);
        global.releaseForExclusive();
    }

    public void lockAll() {
        long start = counters.clock();
        global.acquireForAll();
        counters.waited(WaitKind.LOCK, start);
    }

    public void unlockAll() {
        global.releaseForAll();
    }

    private void unlock(WindowPeer target, Claim claim) {
        target.completeWithNextWord();
        holders.remove(target, claim);
        TicketLock.release(target, claim);
    }

    private @Nullable DeadlockRisk riskOf(boolean holdsAnother) {
        impatient &= holdsAnother;
        return holdsAnother ? risk : null;
    }

    private boolean couldDeadlock(long since) {
        impatient |= System.nanoTime() - since > PATIENCE_NANOS;
        return impatient || blocksWaiters();
    }

    private boolean blocksWaiters() {
        for (int rank = 0; rank < targets.group().size(); rank++) {
            LockType type = held.apply(rank);
            if (type == LockType.EXCLUSIVE && global.hasWaiters()) {
                return true;
            }
            if (type != null && TicketLock.hasWaiters(targets.getEvenIfFreed(rank), WindowStateLayout.LOCK)) {
                return true;
            }
        }
        return false;
    }
}
