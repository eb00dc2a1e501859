package io.oriel.transport;

/** What a backend's own atomics, on integers of 4 and 8 bytes, can do. Every process of a job gets the same answers. */
public interface AtomicCapabilities {
    /** The report of a backend that has none. */
    AtomicCapabilities NONE = (_, _) -> 0;

    /** An update of a word. */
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

    /** Returns how many words of a width one call takes, with results or without; 0 if the operation is missing. */
    int maxWords(Operation operation, int width);

    /** Tells whether the target's CPU applies them, with its own atomics; if a NIC does, the two do not mix. */
    default boolean byCpu() {
        return false;
    }

    /** Tells whether all atomics on one link apply in the order in which they were started. */
    default boolean ordered() {
        return false;
    }
}
