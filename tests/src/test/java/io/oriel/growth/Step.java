package io.oriel.growth;

/** What the simulated ranks do, in this order; {@link SimulatedProgram} says how. */
enum Step {
    FIRST_CREATE,
    CREATE,
    FIRST_FENCE,
    FENCE,
    PUT_FENCE,
    PSCW,
    SHARED,
    LOCK_ALL,
    FIRST_EXCLUSIVE,
    EXCLUSIVE,
    LONE_LOCK_ALL,
    LONE_EXCLUSIVE,
    EXCLUSIVE_AGAIN,
    LOCK_ALL_AGAIN,
    CONTENDED,
    MIXED,
    FREE
}
