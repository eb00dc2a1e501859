package io.oriel.transfer;

import io.oriel.ops.Op;
import io.oriel.peer.Span;
import io.oriel.peer.Target;

/** One way to apply an accumulate or a compare-and-swap. */
interface Updater {
    /**
     * Applies a stretch of a transfer whose displacement is at {@code offset} in the target's window.
     *
     * @param op the transfer's own, or NO_OP where it only fetches
     * @param position where the stretch starts among the transfer's bytes
     */
    void update(Transfer transfer, Target target, Span span, long offset, Op op, long position, long bytes);
}
