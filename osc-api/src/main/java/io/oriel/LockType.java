package io.oriel;

/** Whom a lock keeps out of its target. */
public enum LockType {
    /** Exclusive locks only. */
    SHARED,
    /** Every other lock, and {@link Window#lockAll}. */
    EXCLUSIVE
}
