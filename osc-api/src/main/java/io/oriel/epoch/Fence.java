package io.oriel.epoch;

import io.oriel.control.Control;
import io.oriel.memory.Raw;
import io.oriel.peer.Targets;
import io.oriel.progress.Waiting;

/** A dissemination barrier on the control blocks: in round k each rank signals the one 2^k ahead. One thread at a time. */
final class Fence {
    private final Targets targets;
    private final long ownControl;
    private final Waiting waiting;
    private final int rank;
    private final int size;
    private long epoch = Control.FIRST_EPOCH;

    Fence(Targets targets, long ownControl, Waiting waiting) {
        this.targets = targets;
        this.ownControl = ownControl;
        this.waiting = waiting;
        rank = targets.group().rank();
        size = targets.group().size();
    }

    /** Returns once every rank has called it, with the operations that each made before complete. */
    void synchronise() {
        targets.complete();
        epoch++;
        for (int round = 0, distance = 1; distance < size; round++, distance *= 2) {
            int ahead = rank + distance - (rank + distance < size ? 0 : size);
            int behind = rank - distance + (rank < distance ? size : 0);
            targets.get(ahead).signal(Control.fence(round), epoch);
            for (long wait = 0; Raw.getLongVolatile(ownControl + Control.fence(round)) < epoch; ) {
                wait = waiting.pause(wait, targets.group().process(behind));
            }
        }
    }
}
