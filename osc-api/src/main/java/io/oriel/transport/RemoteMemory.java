package io.oriel.transport;

import io.oriel.error.OrielException;
import org.jspecify.annotations.Nullable;

/**
 * A peer's registered memory, with the RMA operations that the transport can carry out on it. The window protocols use
 * active messages for everything else. Any thread may call it.
 *
 * <p>A method that starts an operation may throw an {@code OrielException}. The operation has then not started, and its
 * completion is not called.
 */
public interface RemoteMemory {
    /**
     * The callback of an RMA operation. It runs once, either in the call that started the operation or in
     * {@link Worker#progress}.
     */
    interface Completion {
        /** Reports that the operation has ended. If the failure is null, the data is at its destination. */
        void completed(@Nullable OrielException failure);
    }

    /**
     * Returns the address at which this process can load, store and use CPU atomics on the memory, or 0 if it cannot.
     */
    long mappedAddress();

    /** Tells whether reads and writes are possible. The kernel may turn out to forbid them on the first try. */
    default boolean allowsRma() {
        return true;
    }

    /**
     * Starts copying local memory to the peer's. The local memory stays valid until the completion.
     *
     * @param local the region that holds the local memory, from {@link Worker#registerLocal}
     * @return false if the write did not start, in which case the caller drives progress, checks {@link #allowsRma},
     *     and tries again
     */
    boolean tryWrite(MemoryRegion local, long from, long offset, long bytes, Completion completion);

    /** Starts copying the peer's memory to local memory. In all other respects it is like {@link #tryWrite}. */
    boolean tryRead(MemoryRegion local, long to, long offset, long bytes, Completion completion);

    /**
     * Starts an atomic that {@link Capabilities#atomics()} offers, on adjacent aligned words. The update of each word is
     * atomic. The operands and results are in local memory that stays valid until the completion.
     *
     * @param operands the address of one operand for each word. COMPARE_AND_SWAP takes one word, and has the new value
     *     followed by the expected one
     * @param results the address for the old values, or 0 if they are not wanted. READ and COMPARE_AND_SWAP need one
     * @return false if the atomic did not start, in which case the caller drives progress and tries again
     */
    default boolean tryAtomic(
            AtomicCapabilities.Operation operation,
            int width,
            long offset,
            int words,
            long operands,
            long results,
            Completion completion) {
        throw new UnsupportedOperationException("this transport has no atomics of its own");
    }

    /** Releases the unpacked key, once the operations in flight have ended. A later operation unpacks it again. */
    default void close() {}
}
