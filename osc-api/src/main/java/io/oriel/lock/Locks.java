package io.oriel.lock;

import io.oriel.count.Wait;
import io.oriel.count.WindowCounters;
import io.oriel.lock.FairLock.Claim;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import io.oriel.progress.BiasedGuard;
import io.oriel.progress.Waiting;

/** A window's locks among its ranks. Each is held when its call returns, and each release is a full fence. */
public final class Locks {
    private final WindowCounters counters;
    private final Holders holders;
    private final FairLock lock;
    private final Gate gate;

    public Locks(Targets targets, long ownControl, BiasedGuard guard, Waiting waiting) {
        counters = targets.counters();
        holders = new Holders(targets.group());
        lock = new FairLock(counters, holders, new FarQueue(targets, ownControl, waiting), waiting);
        gate = new Gate(targets, lock, holders, ownControl, guard, waiting);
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
        long start = target.control() == 0 ? counters.clock() : 0;
        if (!FairLock.claim(target, Claim.SHARED, holdsAnother)) {
            start = start != 0 ? start : counters.clock();
            lock.await(target, Claim.SHARED, holdsAnother, null);
        }
        holders.add(target, Claim.SHARED);
        counters.waited(Wait.LOCK, start);
    }

    public void lockExclusive(Target target, boolean holdsAnother) {
        long start = target.control() == 0 ? counters.clock() : 0;
        boolean claims = gate.seemsLeased();
        boolean held = claims && FairLock.claim(target, Claim.EXCLUSIVE, holdsAnother);
        if (!claims || !gate.isLeased()) {
            start = start != 0 ? start : counters.clock();
            if (claims) {
                FairLock.release(target, Claim.EXCLUSIVE);
            }
            gate.takeLease(holdsAnother);
            lock.acquire(target, Claim.EXCLUSIVE, holdsAnother, null);
        } else if (!held) {
            start = start != 0 ? start : counters.clock();
            lock.await(target, Claim.EXCLUSIVE, holdsAnother, null);
        }
        holders.add(target, Claim.EXCLUSIVE);
        counters.waited(Wait.LOCK, start);
    }

    /** Completes the operations on a target, and unlocks it. */
    public void unlockShared(Target target) {
        target.completeWithNextWord();
        holders.remove(target, Claim.SHARED);
        FairLock.release(target, Claim.SHARED);
    }

    /** Completes the operations on a target, and unlocks it. */
    public void unlockExclusive(Target target) {
        target.completeWithNextWord();
        holders.remove(target, Claim.EXCLUSIVE);
        FairLock.release(target, Claim.EXCLUSIVE);
        if (target.hasChannel()) {
            gate.recountExclusive(-1);
        }
        gate.yieldIfRevoked();
    }

    public void lockAll() {
        long start = counters.clock();
        gate.enterAll();
        counters.waited(Wait.LOCK, start);
    }

    public void unlockAll() {
        gate.exitAll();
    }
}
