package io.oriel.rma;

import io.oriel.ops.Op;
import io.oriel.peer.WindowPeer;

/** A protocol that applies an accumulate or a compare-and-swap. {@link RmaProtocols} runs them. */
interface AccumulateProtocol {
    /**
     * Applies a fragment of an operation.
     *
     * @param op the operation's own {@code Op}, or NO_OP for a fragment that only fetches
     * @param position the position of the fragment in the operation's data
     */
    void update(RmaDescriptor descriptor, WindowPeer target, Op op, long position, long bytes);
}
