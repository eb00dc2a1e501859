package io.oriel.lock;

import io.oriel.lock.TicketLock.Mode;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.peer.WindowStateAccess.Ordering;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.WaitReason;
import io.oriel.window.state.WindowStateLayout;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Admits the remote waiters of a {@link TicketLock} to its ticket queue one at a time. In the ticket queue a remote waiter
 * polls by round trips, so P of them would send P squared messages. In this MCS queue each polls its own window state.
 *
 * <p>The ticket lock is correct without this queue. A rank has only one MCS node in each window, so while one of its
 * threads uses the node, its other threads go straight to the ticket queue.
 */
final class RemoteWaiterQueue extends McsLock {
    /** In a window of so few ranks, polling costs less than this queue's own messages. */
    private static final int FEW_RANKS = 4;

    private final PeerTable peers;
    private final long ownState;
    private final IdleStrategy idleStrategy;
    private final AtomicBoolean reserved = new AtomicBoolean();

    // The lock that the node is reserved for.
    private @Nullable WindowPeer owner;
    private Mode mode = Mode.SHARED;

    RemoteWaiterQueue(PeerTable peers, long ownState, IdleStrategy idleStrategy) {
        super(peers.group().rank(), idleStrategy);
        this.peers = peers;
        this.ownState = ownState;
        this.idleStrategy = idleStrategy;
    }

    /** Reserves the node for a lock, if it is free and of use. The caller then calls {@link #acquire} and {@link #leave}. */
    boolean reserve(WindowPeer lockOwner, Mode lockMode) {
        if (lockOwner.locks().address() != 0
                || peers.group().size() <= FEW_RANKS
                || !reserved.compareAndSet(false, true)) {
            return false;
        }
        owner = lockOwner;
        mode = lockMode;
        return true;
    }

    /** Admits the next remote waiter, and frees the node. */
    void leave() {
        release();
        reserved.set(false);
    }

    @Override
    protected int swapTail(int value) {
        return (int) Objects.requireNonNull(owner).locks().swap(mode.word() + TicketLock.MCS_TAIL, value);
    }

    @Override
    protected int compareAndSwapTail(int expected, int value) {
        return (int) Objects.requireNonNull(owner)
                .locks()
                .compareAndSwap(mode.word() + TicketLock.MCS_TAIL, expected, value);
    }

    @Override
    protected int loadOwn(Field field) {
        return (int) UnsafeMemory.getLongVolatile(ownState + offset(field));
    }

    @Override
    protected void store(int rank, Field field, int value) {
        peers.getEvenIfFreed(rank).state().store(offset(field), value, Ordering.IMMEDIATE);
    }

    @Override
    protected long idle(long wait, int predecessor) {
        long next = idleStrategy.idle(wait, WaitReason.LOCK, IdleStrategy.ANY_PEER, peers.stats());
        if (IdleStrategy.becameOverdue(wait, next)) {
            idleStrategy
                    .stallWarning()
                    .report(peers.stats(), LockOwnerLog.describeQueued(Objects.requireNonNull(owner), mode));
        }
        return next;
    }

    private static long offset(Field field) {
        return field == Field.NEXT ? WindowStateLayout.MCS_NEXT : WindowStateLayout.MCS_GRANTED;
    }
}
