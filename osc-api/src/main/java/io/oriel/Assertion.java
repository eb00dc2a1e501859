package io.oriel;

/**
 * A promise that a program may make to a synchronisation call, so that the call can skip work. No call requires one.
 */
public enum Assertion {
    /**
     * For a lock, it promises that no other rank holds or requests a conflicting lock during the epoch, so no lock is
     * taken. For a start, it promises that the matching posts have happened. For a post, it promises that the matching
     * starts have not.
     */
    NO_CHECK,
    /** The fence completes no operation. If one rank passes this assertion, all must. */
    NO_PRECEDE,
    /** No rank updates this rank's window in the epoch that the fence or post opens. */
    NO_PUT,
    /**
     * This rank has not stored to its window since its last synchronisation call. A fence or a post takes this
     * assertion.
     */
    NO_STORE,
    /** The fence opens no epoch. If one rank passes this assertion, all must. */
    NO_SUCCEED
}
