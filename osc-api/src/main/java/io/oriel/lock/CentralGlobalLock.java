package io.oriel.lock;

import io.oriel.lock.TicketLock.Mode;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.window.state.WindowStateLayout;
import org.jspecify.annotations.Nullable;

/**
 * The global lock of a window whose ranks all map each other, or lock with the NIC's atomics. It is one {@link TicketLock} in the window state of rank
 * 0, and needs no messages.
 */
record CentralGlobalLock(TicketLock lock, LockOwnerLog ownerLog, PeerTable peers) implements GlobalLock {
    @Override
    public void acquireForAll() {
        lock.acquire(owner(), Mode.ALL, null);
        ownerLog.add(owner(), Mode.ALL);
    }

    @Override
    public void releaseForAll() {
        ownerLog.remove(owner(), Mode.ALL);
        TicketLock.release(owner(), Mode.ALL);
    }

    @Override
    public void acquireForExclusive(@Nullable DeadlockRisk risk) {
        lock.acquire(owner(), Mode.ANY_EXCLUSIVE, risk);
    }

    @Override
    public boolean joinExclusive() {
        return TicketLock.tryJoin(owner(), Mode.ANY_EXCLUSIVE);
    }

    @Override
    public void releaseForExclusive() {
        TicketLock.release(owner(), Mode.ANY_EXCLUSIVE);
    }

    @Override
    public boolean hasWaiters() {
        return TicketLock.hasWaiters(owner(), WindowStateLayout.GLOBAL_LOCK);
    }

    private WindowPeer owner() {
        return peers.getEvenIfFreed(0);
    }
}
