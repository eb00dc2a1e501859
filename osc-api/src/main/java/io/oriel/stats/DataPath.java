package io.oriel.stats;

/** How an operation's bytes travel. The names of the constants appear in meter tags, so they must not change. */
public enum DataPath {
    /** The origin's own loads and stores move them. */
    MAPPED,
    /** The kernel copies them between two processes. */
    CROSS_MEMORY,
    /** They travel in an active message, within a node or over a network. */
    MESSAGE,
    /** A network's RMA read, write or atomic moves them. */
    FABRIC
}
