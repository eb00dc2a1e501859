package io.oriel.rdma.ofi;

import io.oriel.rdma.ofi.FabricAbi.FiContext2;
import io.oriel.transport.RemoteMemory;
import org.jspecify.annotations.Nullable;

/** A send, transfer or atomic that the provider will report on. Pooled, and touched only under the backend's lock. */
final class TxEntry {
    /** The address of the provider's scratch for it, by which a completion names it. */
    final long context;

    final MemoryRegistrar.Registration local = new MemoryRegistrar.Registration();

    /** Null while it is in the pool. */
    @Nullable
    OfiPeer peer;

    /** Null for a send. */
    RemoteMemory.@Nullable Completion completion;

    // What a read or write has left to do, the piece in flight included.
    boolean write;
    long address;
    long remote;
    long key;
    long bytes;

    // Where an atomic's results go, and how many bytes they are.
    long results;
    int resultBytes;

    TxEntry(long context) {
        this.context = context;
    }

    /** Returns its own registered memory, with room for a message in its envelope. */
    long buffer() {
        return context + FiContext2.BYTES;
    }
}
