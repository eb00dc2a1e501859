package io.oriel.lock;

import io.oriel.control.Control;
import io.oriel.lock.FairLock.Claim;
import io.oriel.peer.Target;
import org.jspecify.annotations.Nullable;

/** The global lock of a window whose ranks all map each other: one {@link FairLock} at rank 0, which needs no messages. */
record SharedMemoryGlobalLock(FairLock lock, Holders holders, Target home) implements GlobalLock {
    @Override
    public void acquireForAll() {
        lock.acquire(home, Claim.ALL, null);
        holders.add(home, Claim.ALL);
    }

    @Override
    public void releaseForAll() {
        holders.remove(home, Claim.ALL);
        FairLock.release(home, Claim.ALL);
    }

    @Override
    public void acquireForExclusive(@Nullable DeadlockRisk risk) {
        lock.acquire(home, Claim.ANY_EXCLUSIVE, risk);
    }

    @Override
    public boolean joinExclusive() {
        return FairLock.tryJoin(home, Claim.ANY_EXCLUSIVE);
    }

    @Override
    public void releaseForExclusive() {
        FairLock.release(home, Claim.ANY_EXCLUSIVE);
    }

    @Override
    public boolean hasWaiters() {
        return FairLock.hasWaiters(home, Control.GLOBAL_LOCK);
    }
}
