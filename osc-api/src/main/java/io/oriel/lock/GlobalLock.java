package io.oriel.lock;

import org.jspecify.annotations.Nullable;

/**
 * The upper level of a window's two-level locking. It keeps {@code lockAll} and exclusive locks apart, so that
 * {@code lockAll} need not lock every rank. Any number of {@code lockAll} calls may hold it together, and so may any
 * number of exclusive locks, but never both kinds.
 */
sealed interface GlobalLock permits CentralGlobalLock, TreeLock {
    void acquireForAll();

    void releaseForAll();

    /**
     * Waits until no {@code lockAll} holds the global lock, and takes it for one exclusive lock.
     *
     * @param risk says when the request may overtake a waiting {@code lockAll}. It is null if the rank holds no other
     *     lock
     */
    void acquireForExclusive(@Nullable DeadlockRisk risk);

    /**
     * Joins the exclusive locks that hold the global lock, even if others wait. It returns false if it cannot do so at
     * once.
     */
    boolean joinExclusive();

    void releaseForExclusive();

    /** Tells a rank that holds an exclusive lock whether a {@code lockAll} may be waiting for that lock. */
    boolean hasWaiters();
}
