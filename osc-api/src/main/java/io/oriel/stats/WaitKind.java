package io.oriel.stats;

/** What a rank has waited for. The names of the constants appear in meter tags, so they must not change. */
public enum WaitKind {
    FENCE,
    /** A target's post, or the origins' complete. */
    PSCW,
    /** A lock that is held by others, or that is remote. */
    LOCK,
    /** The completion of operations, in a flush or an unlock. */
    FLUSH,
    /**
     * An operation's result, room to send it, or another rank's accumulate. The wait is in the operation's call or in
     * its request.
     */
    OPERATION,
    /** Notifications from other ranks. */
    NOTIFICATION,
    /** A send, a receive or a probe. */
    MESSAGE,
    /** A collective call of a communicator, or the creation or the end of a window. */
    COLLECTIVE
}
