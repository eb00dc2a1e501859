package io.oriel.rdma.ofi;

import io.oriel.transport.WorkerId;
import org.jspecify.annotations.Nullable;

/** The state of the traffic to one peer. The worker's lock protects it. */
final class OfiPeer {
    /** The peer's {@link WorkerId}. */
    final int id;

    /** The peer's {@code fi_addr_t}. */
    final long address;

    /** The sequence number of the next message. */
    int sequence;

    /** Whether messages have been sent to the peer, and no FIN since. */
    boolean needsFin;

    /** The number of operations to the peer whose completion the provider has yet to report. */
    int pending;

    /** The reason why a message to the peer was lost. After a loss, no later message can be delivered in order. */
    @Nullable
    String failure;

    OfiPeer(int id, long address) {
        this.id = id;
        this.address = address;
    }

    int worldRank() {
        return WorkerId.worldRank(id);
    }

    /** Tells whether the peer is a primary worker. Any other worker gets only replies, and so needs no FIN. */
    boolean isPrimary() {
        return WorkerId.index(id) == 0;
    }
}
