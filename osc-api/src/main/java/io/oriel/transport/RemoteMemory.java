package io.oriel.transport;

import io.oriel.error.OrielException;
import org.jspecify.annotations.Nullable;

/**
 * Another process's exposed memory, and what the backend can do with it unaided. The engine sends whatever is left as
 * messages, which that process serves. Any thread may call it.
 *
 * <p>A method that starts a transfer may throw an {@code OrielException}. The transfer has then not started, and its
 * completion is not called.
 */
public interface RemoteMemory {
    /** Is told once that a transfer has ended: in the call that started it, or in {@link Transport#progress}. */
    interface Completion {
        /** The data is at its destination, unless there is a failure. */
        void completed(@Nullable OrielException failure);
    }

    /** Returns where this process can load, store and use CPU atomics on the memory, or 0 if it cannot. */
    long mappedAddress();

    /** Returns the size from which a read or write beats messages; {@link Long#MAX_VALUE} if there are none. */
    long rmaThreshold();

    /**
     * Starts copying local memory, which stays valid until completion, into the region.
     *
     * @return false if it did not start: drive progress, consult {@link #rmaThreshold} anew, and try again
     */
    boolean tryWrite(long from, long offset, long bytes, Completion completion);

    /** Starts copying from the region into local memory; otherwise like {@link #tryWrite}. */
    boolean tryRead(long to, long offset, long bytes, Completion completion);

    /**
     * Starts an atomic that {@link Transport#atomics()} offers, on adjacent aligned words. Each word's update is atomic.
     * Operands and results are local memory that stays valid until completion.
     *
     * @param operands one for each word; for COMPARE_AND_SWAP, of one word, the new value and then the expected one
     * @param results where the old values go, or 0 if they are not wanted; not 0 for READ and COMPARE_AND_SWAP
     * @return false if it did not start: drive progress and try again
     */
    default boolean tryAtomic(
            AtomicCapabilities.Operation operation,
            int width,
            long offset,
            int words,
            long operands,
            long results,
            Completion completion) {
        throw new UnsupportedOperationException("this backend has no atomics of its own");
    }

    /** Frees what the backend keeps for the region, once its transfers have ended. A later transfer still works. */
    default void close() {}
}
