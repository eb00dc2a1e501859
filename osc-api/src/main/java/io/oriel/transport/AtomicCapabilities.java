package io.oriel.transport;

/**
 * Describes a transport's own atomics on integers of 4 and 8 bytes, which are called words here. All ranks of a window
 * must report the same.
 */
public interface AtomicCapabilities {
    /** The capabilities of a transport that has no atomics. */
    AtomicCapabilities NONE = (_, _) -> 0;

    /** An atomic operation on a word. */
    enum Operation {
        READ,
        SWAP,
        ADD,
        AND,
        OR,
        XOR,
        MIN,
        MAX,
        UNSIGNED_MIN,
        UNSIGNED_MAX,
        COMPARE_AND_SWAP
    }

    /**
     * Returns how many words of a width one call can update, whether or not it fetches. It returns 0 if the operation
     * is missing.
     */
    int maxWords(Operation operation, int width);

    /**
     * Tells whether the target's CPU executes the atomics with its own atomic instructions. A NIC's atomics are not
     * atomic with respect to those.
     */
    default boolean byCpu() {
        return false;
    }

    /** Tells whether all atomics on one endpoint are applied in the order in which they were started. */
    default boolean ordered() {
        return false;
    }
}
