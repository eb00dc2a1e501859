package io.oriel.spi;

/**
 * All that windows need from the MPI that hosts them: a set of ranks that can exchange a few bytes. Oriel calls a host
 * only while it starts an engine or creates a window, and to abort.
 */
public interface Host {
    /** Returns this process's rank, from 0 to {@code size() - 1}. */
    int rank();

    /** Returns the number of ranks. */
    int size();

    /** Collective: returns every rank's bytes, by rank. Lengths may differ, and may be zero. */
    byte[][] allGather(byte[] mine);

    /** Ends every process of the job with an exit status. Does not return. Any thread may call it, at any time. */
    void abort(int status);
}
