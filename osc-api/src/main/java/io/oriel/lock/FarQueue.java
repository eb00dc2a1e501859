package io.oriel.lock;

import io.oriel.control.Control;
import io.oriel.lock.FairLock.Claim;
import io.oriel.memory.Raw;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import io.oriel.progress.Waiting;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Lets the far waiters of a {@link FairLock} into its line one at a time. In the line they poll by round trips, so P of them
 * would send P squared messages; here each watches its own control block, until the one ahead has the lock.
 *
 * <p>The lock is right without it. So where a rank's one place is taken, its other threads go straight to the line.
 */
final class FarQueue {
    /** In a window of so few ranks, polling costs less than the queue's own messages. */
    private static final int FEW_RANKS = 4;

    /** Beside the lock's word. Like the links, it holds a rank plus one, so that 0 is nobody. */
    private static final long LAST = FairLock.FAR_QUEUE_TAIL;

    private final Targets targets;
    private final long ownControl;
    private final long self;
    private final Waiting waiting;
    private final AtomicBoolean reserved = new AtomicBoolean();

    FarQueue(Targets targets, long ownControl, Waiting waiting) {
        this.targets = targets;
        this.ownControl = ownControl;
        this.waiting = waiting;
        self = targets.group().rank() + 1L;
    }

    /** Tells whether the caller is to {@link #enter}, and then to {@link #exit}. */
    boolean reserve(Target home) {
        return home.control() == 0 && targets.group().size() > FEW_RANKS && reserved.compareAndSet(false, true);
    }

    /** Returns once this rank is the first, with the state in which its wait goes on. */
    long enter(Target home, Claim claim) {
        Raw.putLongRelease(ownControl + Control.NEXT_IN_QUEUE, 0);
        Raw.putLongRelease(ownControl + Control.QUEUE_TURN, 0);
        long ahead = home.exchangeWord(claim.word() + LAST, self);
        if (ahead == 0) {
            return 0;
        }
        member(ahead).signal(Control.NEXT_IN_QUEUE, self);
        long wait = 0;
        while (Raw.getLongVolatile(ownControl + Control.QUEUE_TURN) == 0) {
            long before = wait;
            wait = waiting.pauseForLock(wait, targets.window());
            if (Waiting.fallsDue(before, wait)) {
                waiting.log().report(targets.window(), Holders.describeInLine(home, claim));
            }
        }
        return Waiting.anew(wait);
    }

    void exit(Target home, Claim claim) {
        if (behind() != 0 || home.swapWord(claim.word() + LAST, self, 0) != self) {
            for (long wait = 0; behind() == 0; ) {
                wait = waiting.pauseBriefly(wait);
            }
            member(behind()).signal(Control.QUEUE_TURN, 1);
        }
        reserved.set(false);
    }

    private long behind() {
        return Raw.getLongVolatile(ownControl + Control.NEXT_IN_QUEUE);
    }

    private Target member(long link) {
        return targets.getEvenIfFreed((int) (link - 1));
    }
}
