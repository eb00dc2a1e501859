package io.oriel.spi;

import java.util.function.BinaryOperator;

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

    /**
     * Combines the bytes of all ranks in rank order, and returns the same result on every rank. This call is collective. The default
     * gathers all bytes on each rank. A host of many ranks should instead combine them along a tree, which makes the cost of
     * creating a window logarithmic.
     *
     * @param combine joins the bytes of two adjacent ranges of ranks, the lower range first. It is associative, may return any length, changes neither
     *     argument, and does not throw
     */
    default byte[] allReduce(byte[] mine, BinaryOperator<byte[]> combine) {
        byte[][] all = allGather(mine).clone();
        for (int distance = 1; distance < all.length; distance *= 2) {
            for (int rank = 0; rank + distance < all.length; rank += 2 * distance) {
                all[rank] = combine.apply(all[rank], all[rank + distance]);
            }
        }
        return all[0];
    }

    /** Ends every process of the job with an exit status, and does not return. Any thread may call it at any time. */
    void abort(int status);
}
