package io.oriel.lock;

import io.oriel.lock.FairLock.Claim;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import io.oriel.progress.Waiting;

/** A window's locks among its ranks. Each is held when its call returns, and each release is a full fence. */
public final class Locks {
    private final FairLock lock;
    private final Gate gate;

    public Locks(Targets targets, long ownControl, Waiting waiting) {
        lock = new FairLock(targets.window(), waiting);
        gate = new Gate(targets, lock, ownControl);
    }

    /** Locks a target; {@code holdsAnother} lets this rank go ahead of waiters that hold nothing. */
    public void lock(Target target, boolean exclusive, boolean holdsAnother) {
        if (exclusive) {
            gate.enterExclusive(holdsAnother);
            lock.acquire(target, Claim.EXCLUSIVE, holdsAnother, null);
        } else {
            lock.acquire(target, Claim.SHARED, holdsAnother, null);
        }
    }

    public void unlock(Target target, boolean exclusive) {
        if (exclusive) {
            FairLock.release(target, Claim.EXCLUSIVE);
            gate.exitExclusive();
        } else {
            FairLock.release(target, Claim.SHARED);
        }
    }

    public void lockAll() {
        gate.enterAll();
    }

    public void unlockAll() {
        gate.exitAll();
    }
}
