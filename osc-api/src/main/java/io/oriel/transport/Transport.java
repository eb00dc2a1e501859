package io.oriel.transport;

import io.oriel.error.OrielException;

/**
 * One process's instance of a transport. It moves bytes between processes, and knows nothing of windows. Any thread may
 * call it.
 *
 * <p>A transport reports a failure as an {@code OrielException}. The job goes on after a failure of {@link #register},
 * of {@link Endpoint#unpackKey} or of an operation on a {@link RemoteMemory}. A failure of any other method fails the
 * job.
 */
public interface Transport extends AutoCloseable {
    /**
     * The largest message that every transport carries. Together with a header, libfabric sends it without a
     * rendezvous.
     */
    int MAX_MESSAGE_BYTES = (16 << 10) - 64;

    /** What peers may do with registered memory. A device refuses to register read-only pages for writing. */
    enum Access {
        READ,
        READ_WRITE
    }

    /** The callback for the messages that a transport has received. */
    interface Receiver {
        /** Handles one message, which is readable until this method returns. It never waits for another message. */
        void receive(int worldRank, long address, int length);
    }

    /** Returns the address that a peer needs to connect to this process. */
    byte[] address();

    /** Tells whether this transport can connect to the process with the given address. */
    boolean reaches(byte[] address);

    /**
     * Returns the endpoint to a process, which may be this one. It is called once for each process, and never waits for
     * it.
     */
    Endpoint connect(int worldRank, byte[] address);

    /**
     * Registers a range of memory, so that peers can access it. The memory stays valid until the region is closed.
     *
     * @throws OrielException if the memory cannot be registered. The transport stays usable
     */
    MemoryRegion register(long address, long bytes, Access access);

    /** Returns what the transport's own atomics can do. Mapped memory needs none. */
    default AtomicCapabilities atomics() {
        return AtomicCapabilities.NONE;
    }

    /** Delivers some messages and completions without waiting, and returns how many. One thread calls it at a time. */
    int progress(Receiver receiver);

    /**
     * Blocks the progress thread until {@link #progress} may have work, {@link #signal} is called, or the time is up.
     */
    void awaitEvents(long nanos);

    /** Ends the current {@link #awaitEvents}. If none is in progress, it ends the next one. */
    void signal();

    /**
     * Announces that the application has closed its job, so that peers do not take this process's exit for a failure.
     */
    void announceFinalize();

    /**
     * Delivers the messages that have been accepted to the peers that are alive, and frees everything. Progress has
     * stopped by then.
     */
    @Override
    void close();
}
