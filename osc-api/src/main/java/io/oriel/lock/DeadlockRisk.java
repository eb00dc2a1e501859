package io.oriel.lock;

/** Tells a lock request of a rank that holds other locks whether waiting for its turn could deadlock. */
interface DeadlockRisk {
    /** Returns the answer for a request that has been waiting since the given {@link System#nanoTime}. */
    boolean exists(long since);
}
