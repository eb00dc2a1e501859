package io.oriel;

/** The kind of a lock on a window, which decides what other locks may be held on the same target. */
public enum LockType {
    /** Other ranks may hold shared locks at the same time, but no exclusive lock. */
    SHARED,
    /** No other rank may hold any lock on the target, or {@link Window#lockAll}. */
    EXCLUSIVE
}
