package io.oriel.rdma.ofi;

import io.oriel.backend.Region;
import io.oriel.rdma.ofi.Abi.FiContext2;
import org.jspecify.annotations.Nullable;

/** A send, transfer or atomic that the provider will report on. Pooled, and touched only under the backend's lock. */
final class Operation {
    /** The address of the provider's scratch for it, by which a completion names it. */
    final long context;

    final Registry.Registration local = new Registry.Registration();

    /** Null while it is in the pool. */
    @Nullable
    Peer peer;

    /** Null for a send. */
    Region.@Nullable Completion completion;

    // What a read or write has left to do, the piece in flight included.
    boolean write;
    long address;
    long remote;
    long key;
    long bytes;

    // Where an atomic's results go, and how many bytes they are.
    long results;
    int resultBytes;

    Operation(long context) {
        this.context = context;
    }

    /** Returns its own registered memory, with room for a message in its envelope. */
    long buffer() {
        return context + FiContext2.BYTES;
    }
}
