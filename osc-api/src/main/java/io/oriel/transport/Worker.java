package io.oriel.transport;

import io.oriel.error.OrielException;

/**
 * A transport's queues for sending, receiving and completing, like a {@code ucp_worker} or a libfabric endpoint with its
 * completion queue. Any thread may call it, and the workers of one process share no lock on the data path.
 *
 * <p>Worker 0 is the <em>primary</em> worker. It is the target of the other processes' requests, reads and writes. Any
 * further worker only starts operations on primary workers, and receives their replies.
 */
public interface Worker {
    /** The callback for the messages that a worker has received. */
    interface Receiver {
        /**
         * Handles one message, which is readable until this method returns. It never waits for another message.
         *
         * @param sender a {@link WorkerId}
         */
        void receive(int sender, long address, int length);
    }

    /** Returns the address that another worker needs to connect to this one. */
    byte[] address();

    /**
     * Returns the endpoint to another worker, or to this one. It is called once for each, and never waits for it.
     *
     * @param peer a {@link WorkerId}
     */
    Endpoint connect(int peer, byte[] address);

    /**
     * Registers memory as the local buffer of this worker's reads and writes, where
     * {@link Capabilities#registersLocalMemory} demands that. The region has no remote key.
     *
     * @throws OrielException if the memory cannot be registered. The worker stays usable
     */
    default MemoryRegion registerLocal(long address, long bytes, Transport.Access access) {
        return MemoryRegion.NONE;
    }

    /** Delivers some messages and completions without waiting, and returns how many. One thread calls it at a time. */
    int progress(Receiver receiver);

    /** Blocks the progress thread until {@link #progress} may have work, {@link #signal} is called, or the time is up. */
    void awaitEvents(long nanos);

    /** Ends the current {@link #awaitEvents}. If none is in progress, it ends the next one. */
    void signal();
}
