package io.oriel.lock;

import io.oriel.lock.TicketLock.Mode;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.window.state.WindowStateLayout;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Lets the far waiters of a {@link TicketLock} into its line one at a time. In the line they poll by round trips, so P of them
 * would send P squared messages; here each watches its own control block, until the one ahead has the lock.
 *
 * <p>The lock is right without it. So where a rank's one place is taken, its other threads go straight to the line.
 */
final class RemoteWaiterQueue {
    /** In a window of so few ranks, polling costs less than the queue's own messages. */
    private static final int FEW_RANKS = 4;

    /** Beside the lock's word. Like the links, it holds a rank plus one, so that 0 is nobody. */
    private static final long LAST = TicketLock.MCS_TAIL;

    private final PeerTable peers;
    private final long ownState;
    private final long self;
    private final IdleStrategy idleStrategy;
    private final AtomicBoolean reserved = new AtomicBoolean();

    RemoteWaiterQueue(PeerTable peers, long ownState, IdleStrategy idleStrategy) {
        this.peers = peers;
        this.ownState = ownState;
        this.idleStrategy = idleStrategy;
        self = peers.group().rank() + 1L;
    }

    /** Tells whether the caller is to {@link #enter}, and then to {@link #exit}. */
    boolean reserve(WindowPeer owner) {
        return owner.stateAddress() == 0 && peers.group().size() > FEW_RANKS && reserved.compareAndSet(false, true);
    }

    /** Returns once this rank is the first, with the state in which its wait goes on. */
    long enter(WindowPeer owner, Mode mode) {
        UnsafeMemory.putLongRelease(ownState + WindowStateLayout.MCS_NEXT, 0);
        UnsafeMemory.putLongRelease(ownState + WindowStateLayout.MCS_GRANTED, 0);
        long ahead = owner.exchangeWord(mode.word() + LAST, self);
        if (ahead == 0) {
            return 0;
        }
        member(ahead).signal(WindowStateLayout.MCS_NEXT, self);
        long wait = 0;
        while (UnsafeMemory.getLongVolatile(ownState + WindowStateLayout.MCS_GRANTED) == 0) {
            long before = wait;
            wait = idleStrategy.pauseForLock(wait, peers.windowId());
            if (IdleStrategy.becameOverdue(before, wait)) {
                idleStrategy.stallWarning().report(peers.windowId(), LockOwnerLog.describeQueued(owner, mode));
            }
        }
        return IdleStrategy.restart(wait);
    }

    void exit(WindowPeer owner, Mode mode) {
        if (behind() != 0 || owner.swapWord(mode.word() + LAST, self, 0) != self) {
            for (long wait = 0; behind() == 0; ) {
                wait = idleStrategy.pauseBriefly(wait);
            }
            member(behind()).signal(WindowStateLayout.MCS_GRANTED, 1);
        }
        reserved.set(false);
    }

    private long behind() {
        return UnsafeMemory.getLongVolatile(ownState + WindowStateLayout.MCS_NEXT);
    }

    private WindowPeer member(long link) {
        return peers.getEvenIfFreed((int) (link - 1));
    }
}
