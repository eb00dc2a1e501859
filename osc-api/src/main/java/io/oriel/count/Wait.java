package io.oriel.count;

/** Where a rank waits for others. */
public enum Wait {
    FENCE,
    /** For a post, or for the origins to complete. */
    PSCW,
    /** For a lock that is taken or far away. */
    LOCK,
    /** For operations that were not complete when their calls returned: in a flush or an unlock. */
    FLUSH
}
