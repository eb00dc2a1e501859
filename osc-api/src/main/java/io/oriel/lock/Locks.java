package io.oriel.lock;

import io.oriel.lock.FairLock.Claim;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import io.oriel.progress.BiasedGuard;
import io.oriel.progress.Waiting;

/** A window's locks among its ranks. Each is held when its call returns, and each release is a full fence. */
public final class Locks {
    private final FairLock lock;
    private final Gate gate;

    public Locks(Targets targets, long ownControl, BiasedGuard guard, Waiting waiting) {
        lock = new FairLock(targets.window(), waiting);
        gate = new Gate(targets, lock, ownControl, guard, waiting);
    }

    /** Comes before {@link #lockExclusive}, under the guard. */
    public void announceExclusive() {
        gate.countExclusive(1);
    }

    /** Comes before {@link #unlockExclusive}, under the guard. While operations may be pending, the lock still counts. */
    public void retractExclusive(Target target) {
        if (!target.hasChannel()) {
            gate.countExclusive(-1);
        }
    }

    /** Locks a target; {@code holdsAnother} lets this rank go ahead of waiters that hold nothing. */
    public void lockShared(Target target, boolean holdsAnother) {
        lock.acquire(target, Claim.SHARED, holdsAnother, null);
    }

    public void lockExclusive(Target target, boolean holdsAnother) {
        boolean held = FairLock.claim(target, Claim.EXCLUSIVE, holdsAnother);
        if (!gate.isLeased()) {
            FairLock.release(target, Claim.EXCLUSIVE);
            gate.takeLease(holdsAnother);
            lock.acquire(target, Claim.EXCLUSIVE, holdsAnother, null);
        } else if (!held) {
            lock.await(target, Claim.EXCLUSIVE, holdsAnother, null);
        }
    }

    /** Completes the operations on a target, and unlocks it. */
    public void unlockShared(Target target) {
        target.completeWithNextWord();
        FairLock.release(target, Claim.SHARED);
    }

    /** Completes the operations on a target, and unlocks it. */
    public void unlockExclusive(Target target) {
        target.completeWithNextWord();
        FairLock.release(target, Claim.EXCLUSIVE);
        if (target.hasChannel()) {
            gate.recountExclusive(-1);
        }
        gate.yieldIfRevoked();
    }

    public void lockAll() {
        gate.enterAll();
    }

    public void unlockAll() {
        gate.exitAll();
    }
}
