package io.oriel.transport;

import io.oriel.error.OrielException;

/**
 * One process's domain of a transport, like a {@code ucp_context} or an {@code fi_domain}. It reports the transport's
 * abilities, registers memory, and owns the {@link Worker}s that move bytes between processes. It knows nothing of
 * windows. Any thread may call it.
 *
 * <p>A transport reports a failure as an {@code OrielException}. The job goes on after a failure to open a
 * further worker, to register memory, to unpack a key, or of an operation on a {@link RemoteMemory}. Any other failure
 * fails the job.
 */
public interface Transport extends AutoCloseable {
    /**
     * The largest message that every transport carries. Together with a header, libfabric sends it without a
     * rendezvous.
     */
    int STANDARD_MESSAGE_BYTES = (16 << 10) - 64;

    /** The largest message of any transport. It holds 64 KiB of data with their headers. Over TCP, a longer message saves system calls. */
    int MAX_MESSAGE_BYTES = 65 << 10;

    /** What peers may do with registered memory. A device refuses to register read-only pages for writing. */
    enum Access {
        READ,
        READ_WRITE
    }

    Capabilities capabilities();

    /** Returns a worker, and opens it on first use. The primary worker, whose index is 0, is open from the start. */
    Worker worker(int index);

    /** Returns the identity of this process's node. Only the shared-memory transport has one, and it can connect to the processes with the same one. */
    default String node() {
        throw new UnsupportedOperationException("a network has no node");
    }

    /**
     * Registers a range of memory, so that peers can access it. The memory stays valid until the region is closed.
     *
     * @throws OrielException if the memory cannot be registered. The transport stays usable
     */
    MemoryRegion register(long address, long bytes, Access access);

    /**
     * Announces that the application has closed its job, so that peers do not take this process's exit for a failure.
     */
    void announceFinalize();

    /** Announces that the job has failed in this process, which goes on. Closing then delivers no more messages. */
    default void announceAbort() {}

    // Only a transport whose peers map this process's memory needs the next three methods.

    /** Announces that no operation of this process will touch its peers' memory again. */
    default void endAccess() {}

    /** Tells whether a live peer has yet to call {@link #endAccess} or to close. */
    default boolean isAccessedByPeers() {
        return false;
    }

    /** Tells whether a live peer has yet to close, so that its application can still load and store. It also works after {@link #close}. */
    default boolean isMappedByPeers() {
        return false;
    }

    /**
     * Delivers the messages that have been accepted to the peers that are alive, and frees everything. Progress has
     * stopped by then.
     */
    @Override
    void close();
}
