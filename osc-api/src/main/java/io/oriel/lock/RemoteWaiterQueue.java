package io.oriel.lock;

import io.oriel.lock.TicketLock.Claim;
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
    private static final long LAST = TicketLock.FAR_QUEUE_TAIL;

    private final PeerTable targets;
    private final long ownControl;
    private final long self;
    private final IdleStrategy waiting;
    private final AtomicBoolean reserved = new AtomicBoolean();

    RemoteWaiterQueue(PeerTable targets, long ownControl, IdleStrategy waiting) {
        this.targets = targets;
        this.ownControl = ownControl;
        this.waiting = waiting;
        self = targets.group().rank() + 1L;
    }

    /** Tells whether the caller is to {@link #enter}, and then to {@link #exit}. */
    boolean reserve(WindowPeer home) {
        return home.control() == 0 && targets.group().size() > FEW_RANKS && reserved.compareAndSet(false, true);
    }

    /** Returns once this rank is the first, with the state in which its wait goes on. */
    long enter(WindowPeer home, Claim claim) {
        UnsafeMemory.putLongRelease(ownControl + WindowStateLayout.NEXT_IN_QUEUE, 0);
        UnsafeMemory.putLongRelease(ownControl + WindowStateLayout.QUEUE_TURN, 0);
        long ahead = home.exchangeWord(claim.word() + LAST, self);
        if (ahead == 0) {
            return 0;
        }
        member(ahead).signal(WindowStateLayout.NEXT_IN_QUEUE, self);
        long wait = 0;
        while (UnsafeMemory.getLongVolatile(ownControl + WindowStateLayout.QUEUE_TURN) == 0) {
            long before = wait;
            wait = waiting.pauseForLock(wait, targets.window());
            if (IdleStrategy.fallsDue(before, wait)) {
                waiting.log().report(targets.window(), LockOwnerLog.describeInLine(home, claim));
            }
        }
        return IdleStrategy.anew(wait);
    }

    void exit(WindowPeer home, Claim claim) {
        if (behind() != 0 || home.swapWord(claim.word() + LAST, self, 0) != self) {
            for (long wait = 0; behind() == 0; ) {
                wait = waiting.pauseBriefly(wait);
            }
            member(behind()).signal(WindowStateLayout.QUEUE_TURN, 1);
        }
        reserved.set(false);
    }

    private long behind() {
        return UnsafeMemory.getLongVolatile(ownControl + WindowStateLayout.NEXT_IN_QUEUE);
    }

    private WindowPeer member(long link) {
        return targets.getEvenIfFreed((int) (link - 1));
    }
}
