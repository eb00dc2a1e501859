package io.oriel.lock;

import org.jspecify.annotations.Nullable;

/**
 * Keeps {@code lockAll} and exclusive locks apart, so that {@code lockAll} need not lock every rank. Any number of
 * {@code lockAll} calls may hold it together, and so may any number of exclusive locks, but never both kinds.
 */
sealed interface GlobalLock permits SharedMemoryGlobalLock, TreeLock {
    void acquireForAll();

    void releaseForAll();

    /**
     * Waits until no {@code lockAll} holds the lock, and takes it for one exclusive lock.
     *
     * @param risk says when the request may pass a waiting {@code lockAll}; null if the rank holds no other lock
     */
    void acquireForExclusive(@Nullable DeadlockRisk risk);

    /** Joins the exclusive locks that hold it, whoever waits. Returns false if it cannot do that at once. */
    boolean joinExclusive();

    void releaseForExclusive();

    /** Tells a rank that holds an exclusive lock whether a {@code lockAll} may be waiting for that. */
    boolean hasWaiters();
}
