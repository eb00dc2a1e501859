package io.oriel.stats;

/** Where a rank waits for others. */
public enum WaitKind {
    FENCE,
    /** For a post, or for the origins to complete. */
    PSCW,
    /** For a lock that is taken or far away. */
    LOCK,
    /** For operations that were not complete when their calls returned: in a flush or an unlock. */
    FLUSH,
    /** In an operation or its request: for its result, for room to send it, or for another rank's accumulate. */
    OPERATION,
    /** In a send, a receive or a probe. */
    MESSAGE,
    /** In a collective call of a communicator, or in creating or ending a window. */
    COLLECTIVE
}
