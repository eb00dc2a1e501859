package io.oriel.rdma.ofi;

import io.oriel.error.OrielException;
import io.oriel.rdma.ofi.FabricAbi.FiContext2;
import io.oriel.transport.RemoteMemory;
import org.jspecify.annotations.Nullable;

/**
 * A send, transfer or atomic whose completion the provider will report. Entries are pooled, and the worker's lock
 * protects them.
 */
final class TxEntry {
    /** The address of the entry's {@code fi_context2}, by which a completion identifies the entry. */
    final long context;

    /** The target of the operation, or null while the entry is in the pool. */
    @Nullable
    OfiPeer peer;

    /** The callback for the end of the operation, or null for a send. */
    RemoteMemory.@Nullable Completion completion;

    // These fields hold what a read or write has left to do, including the fragment in flight.
    boolean write;
    long address;
    long descriptor;
    long remote;
    long key;
    long bytes;

    /** Whether the entry's write has yet to be read back. */
    boolean needsReadBack;

    /** How many completions the provider has yet to report. A write and its read-back have one each. */
    int posted;

    @Nullable
    OrielException failure;

    // These fields hold the address and size of an atomic's results.
    long results;
    int resultBytes;

    TxEntry(long context) {
        this.context = context;
    }

    /** Returns the entry's own registered memory, which has room for a message and its header. */
    long buffer() {
        return context + FiContext2.BYTES;
    }
}
