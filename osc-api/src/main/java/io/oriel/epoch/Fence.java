package io.oriel.epoch;

import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.peer.WindowStateAccess.Ordering;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.WaitReason;
import io.oriel.stats.WaitKind;
import io.oriel.window.state.WindowStateLayout;

/**
 * Implements a fence as a dissemination barrier on the window states. In round k, each rank stores the epoch's number
 * at the rank 2^k ahead of it. One thread uses it at a time.
 */
final class Fence {
    private final PeerTable peers;
    private final long ownState;
    private final IdleStrategy idleStrategy;
    private final int rank;
    private final int size;
    private long epoch = WindowStateLayout.FIRST_EPOCH;

    Fence(PeerTable peers, long ownState, IdleStrategy idleStrategy) {
        this.peers = peers;
        this.ownState = ownState;
        this.idleStrategy = idleStrategy;
        rank = peers.group().rank();
        size = peers.group().size();
    }

    /** Returns once every rank has called it, and the operations that each rank made before its call are complete. */
    void barrier() {
        long start = peers.stats().waitStart();
        epoch++;
        int round = 0;
        WindowPeer next = peers.get(ahead(1));
        // If all pending operations go to the first partner, the store can follow them in their batch. That saves a
        // round trip.
        if (size > 1
                && next.hasChannel()
                && !next.channel().isAcknowledged()
                && !peers.hasPendingExcept(next.channel())) {
            next.state().store(WindowStateLayout.fence(round), epoch, Ordering.WITH_OPERATIONS);
            awaitSignal(round++);
        }
        peers.complete();
        for (; 1L << round < size; round++) {
            peers.get(ahead(1 << round)).state().store(WindowStateLayout.fence(round), epoch, Ordering.IMMEDIATE);
            awaitSignal(round);
        }
        peers.stats().recordWaitSince(WaitKind.FENCE, start);
    }

    private void awaitSignal(int round) {
        for (long wait = 0; UnsafeMemory.getLongVolatile(ownState + WindowStateLayout.fence(round)) < epoch; ) {
            peers.checkLive();
            wait = idleStrategy.idle(
                    wait, WaitReason.MATCHING_CALL, peers.group().worldRank(ahead(size - (1 << round))), peers.stats());
        }
    }

    private int ahead(int distance) {
        return distance < size - rank ? rank + distance : distance - (size - rank);
    }
}
