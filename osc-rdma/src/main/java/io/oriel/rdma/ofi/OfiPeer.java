package io.oriel.rdma.ofi;

import org.jspecify.annotations.Nullable;

/** What the backend knows of its traffic to one process. Touched only under the backend's lock. */
final class OfiPeer {
    final int worldRank;

    /** Its {@code fi_addr_t}. */
    final long address;

    /** That of the next message. */
    int sequence;

    /** Whether it has been sent messages, and no farewell since. */
    boolean needsFin;

    /** Its operations that the provider has yet to report on. */
    int pending;

    /** Why a message to it was lost, after which no other can be delivered in order. */
    @Nullable
    String failure;

    OfiPeer(int worldRank, long address) {
        this.worldRank = worldRank;
        this.address = address;
    }
}
