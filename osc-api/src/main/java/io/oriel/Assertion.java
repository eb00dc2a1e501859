package io.oriel;

/** A promise that a program may make to a synchronisation call. None is ever needed. */
public enum Assertion {
    /**
     * To a lock: no conflicting lock is held or wanted meanwhile, so none is taken. To a start: the matching posts have
     * happened. To a post: the matching starts have not.
     */
    NO_CHECK,
    /** To a fence, on every rank: it completes no operation. */
    NO_PRECEDE,
    /** To a fence or post: no rank updates this one's window in the epoch that it opens. */
    NO_PUT,
    /** To a fence or post: this rank has not stored to its window since it last synchronised. */
    NO_STORE,
    /** To a fence, on every rank: it opens no epoch. */
    NO_SUCCEED
}
