package io.oriel.spi;

/**
 * What Oriel's windows need from the MPI that hosts them, which is a set of ranks that can exchange a few bytes. Oriel
 * calls a host only to start an engine, to create a window and to abort.
 */
public interface Host {
    /** Returns this process's rank, from 0 to {@code size() - 1}. */
    int rank();

    /** Returns the number of ranks. */
    int size();

    /**
     * Returns the bytes that every rank has passed, indexed by rank. The lengths may differ, and may be zero. This call
     * is collective.
     */
    byte[][] allGather(byte[] mine);

    /** Ends every process of the job with an exit status, and does not return. Any thread may call it at any time. */
    void abort(int status);
}
