package io.oriel.transport;

import io.oriel.error.OrielException;

/**
 * Moves bytes between processes, and knows nothing of windows. Any thread may call it.
 *
 * <p>A backend reports a failure as an {@code OrielException}. The engine works on after one from {@link #register},
 * {@link Endpoint#unpackKey} or a {@link RemoteMemory}'s transfers. One from any other method fails the job.
 */
public interface Transport extends AutoCloseable {
    /** Every backend carries messages of up to this many bytes: with an envelope, what libfabric sends without a rendezvous. */
    int MAX_MESSAGE_BYTES = (16 << 10) - 64;

    /** What other processes may do with exposed memory. A device refuses to register read-only pages for writing. */
    enum Access {
        READ,
        READ_WRITE
    }

    /** Takes the messages that a backend has received. */
    interface Receiver {
        /** Handles one message, which is readable until this returns. Never waits for another message. */
        void receive(int worldRank, long address, int length);
    }

    /** Returns what another process needs to connect to this one. */
    byte[] address();

    /** Tells whether this backend can connect to the process with that address. */
    boolean reaches(byte[] address);

    /** Returns the link to a process, which may be this one. Called once for each, and never waits for that process. */
    Endpoint connect(int worldRank, byte[] address);

    /**
     * Lets other processes reach a range of memory, which stays valid until the exposure is closed.
     *
     * @throws OrielException if the memory cannot be registered; the backend works on
     */
    MemoryRegion register(long address, long bytes, Access access);

    /** Returns what the backend's own atomics can do. Memory that is mapped needs none. */
    default AtomicCapabilities atomics() {
        return AtomicCapabilities.NONE;
    }

    /** Delivers some messages and completions without waiting, and returns how many. One thread calls it at a time. */
    int progress(Receiver receiver);

    /** Blocks the progress thread until {@link #progress} may have work, {@link #signal} is called, or time is up. */
    void awaitEvents(long nanos);

    /** Ends the current {@link #awaitEvents}, or else the next. */
    void signal();

    /** Announces that this process's program has finished with Oriel, so that its exit is no failure. */
    void announceFinalize();

    /** Sees the accepted messages off, as far as their receivers live, and frees everything. Progress has stopped. */
    @Override
    void close();
}
