package io.oriel.rdma.ofi;

import org.jspecify.annotations.Nullable;

/** The state of the traffic to one peer. The domain lock protects it. */
final class OfiPeer {
    final int worldRank;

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

    OfiPeer(int worldRank, long address) {
        this.worldRank = worldRank;
        this.address = address;
    }
}
