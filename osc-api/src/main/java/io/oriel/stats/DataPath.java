package io.oriel.stats;

/** How an operation's bytes travel. */
public enum DataPath {
    /** By the origin's own loads and stores. */
    MAPPED,
    /** By the kernel's copy between two processes. */
    CROSS_MEMORY,
    /** In a message that the target serves, on its node or over a fabric. */
    MESSAGE,
    /** By a fabric's own read, write or atomic. */
    FABRIC
}
