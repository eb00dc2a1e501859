package io.oriel.lock;

/** Tells a lock request of a rank that holds other locks whether waiting for its turn could deadlock. */
interface DeadlockRisk {
    /** Answers for a request that has been waiting since a {@link System#nanoTime}. */
    boolean exists(long since);
}
