package io.oriel.lock;

import io.oriel.lock.TicketLock.Claim;
import io.oriel.peer.WindowPeer;
import io.oriel.window.state.WindowStateLayout;
import org.jspecify.annotations.Nullable;

/** The global lock of a window whose ranks all map each other: one {@link TicketLock} at rank 0, which needs no messages. */
record SharedMemoryGlobalLock(TicketLock lock, LockOwnerLog holders, WindowPeer home) implements GlobalLock {
    @Override
    public void acquireForAll() {
        lock.acquire(home, Claim.ALL, null);
        holders.add(home, Claim.ALL);
    }

    @Override
    public void releaseForAll() {
        holders.remove(home, Claim.ALL);
        TicketLock.release(home, Claim.ALL);
    }

    @Override
    public void acquireForExclusive(@Nullable DeadlockRisk risk) {
        lock.acquire(home, Claim.ANY_EXCLUSIVE, risk);
    }

    @Override
    public boolean joinExclusive() {
        return TicketLock.tryJoin(home, Claim.ANY_EXCLUSIVE);
    }

    @Override
    public void releaseForExclusive() {
        TicketLock.release(home, Claim.ANY_EXCLUSIVE);
    }

    @Override
    public boolean hasWaiters() {
        return TicketLock.hasWaiters(home, WindowStateLayout.GLOBAL_LOCK);
    }
}
