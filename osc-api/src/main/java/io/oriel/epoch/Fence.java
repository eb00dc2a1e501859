package io.oriel.epoch;

import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.stats.WaitKind;
import io.oriel.window.state.WindowStateLayout;

/** A dissemination barrier on the control blocks: in round k each rank signals the one 2^k ahead. One thread at a time. */
final class Fence {
    private final PeerTable targets;
    private final long ownControl;
    private final IdleStrategy waiting;
    private final int rank;
    private final int size;
    private long epoch = WindowStateLayout.FIRST_EPOCH;

    Fence(PeerTable targets, long ownControl, IdleStrategy waiting) {
        this.targets = targets;
        this.ownControl = ownControl;
        this.waiting = waiting;
        rank = targets.group().rank();
        size = targets.group().size();
    }

    /** Returns once every rank has called it, with the operations that each made before complete. */
    void synchronise() {
        long start = targets.counters().clock();
        epoch++;
        int round = 0;
        WindowPeer next = targets.get(ahead(1));
        // If all that is pending goes to the first partner, the signal follows it without a round trip between.
        if (size > 1
                && next.hasChannel()
                && !next.channel().isAnswered()
                && !targets.hasPendingBeside(next.channel())) {
            next.signalWithOperations(WindowStateLayout.fence(round), epoch);
            awaitSignal(round++);
        }
        targets.complete();
        for (; 1L << round < size; round++) {
            targets.get(ahead(1 << round)).signal(WindowStateLayout.fence(round), epoch);
            awaitSignal(round);
        }
        targets.counters().waited(WaitKind.FENCE, start);
    }

    private void awaitSignal(int round) {
        for (long wait = 0; UnsafeMemory.getLongVolatile(ownControl + WindowStateLayout.fence(round)) < epoch; ) {
            targets.checkLive();
            wait = waiting.pause(wait, targets.group().process(ahead(size - (1 << round))), targets.window());
        }
    }

    private int ahead(int distance) {
        return distance < size - rank ? rank + distance : distance - (size - rank);
    }
}
