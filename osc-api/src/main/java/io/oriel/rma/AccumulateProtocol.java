package io.oriel.rma;

import io.oriel.ops.Op;
import io.oriel.peer.TargetRange;
import io.oriel.peer.WindowPeer;

/** One way to apply an accumulate or a compare-and-swap. */
interface AccumulateProtocol {
    /**
     * Applies a stretch of a transfer whose displacement is at {@code offset} in the target's window.
     *
     * @param op the transfer's own, or NO_OP where it only fetches
     * @param position where the stretch starts among the transfer's bytes
     */
    void update(
            RmaDescriptor descriptor,
            WindowPeer target,
            TargetRange range,
            long offset,
            Op op,
            long position,
            long bytes);
}
