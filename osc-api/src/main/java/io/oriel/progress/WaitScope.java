package io.oriel.progress;

/** The object that a wait belongs to, such as a window. Its {@code toString} names it in the warning about a long wait. */
public interface WaitScope {
    /** The scope of a wait that belongs to no such object. */
    WaitScope NONE = () -> 0;

    /** Returns a number that is the same on all ranks that share the object. Only {@link #NONE} has 0. */
    long id();

    /** Returns the peer that a wait for any peer in this scope depends on just now, if that is known. */
    default int awaitedPeer() {
        return IdleStrategy.ANY_PEER;
    }
}
