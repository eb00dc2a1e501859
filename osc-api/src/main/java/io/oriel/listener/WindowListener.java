package io.oriel.listener;

import io.oriel.LockType;
import io.oriel.Request;
import io.oriel.group.RankGroup;
import org.jspecify.annotations.Nullable;

/**
 * Hears of the calls on one window or context, in the calling thread, once their arguments have been checked. A method whose name ends in "ing" is
 * called before other ranks can notice the call. The others are called after the call has taken effect. Ranks are those of the window.
 */
public interface WindowListener {
    /** Stands for every rank of the window. */
    int ALL = -1;

    /** Returns the listener of a new context of the window. */
    WindowListener newContext();

    /** This process can load and store some bytes of a rank's window, from an offset on, at an address. */
    void mapped(int rank, long offset, long address, long bytes);

    void detached(long address);

    void renamed();

    void starting(Operation operation);

    /** A scalar atomic has returned the value that it has read. */
    void fetched(int rank, long offset, int bytes);

    /** This thread's next operation will have a request. */
    void requesting();

    /** Returns the request that the application gets in place of the given one. */
    Request issued(Request request);

    /** The operations on a rank are complete, at the origin only if {@code local} is true. */
    void flushed(int rank, boolean local);

    void fencing();

    void fenced();

    void posting(RankGroup origins);

    void started();

    /** This rank has waited for a target's post. */
    void sawPost(int rank);

    void completing(RankGroup targets);

    /** All origins of the exposure epoch have completed. */
    void awaited(RankGroup origins);

    void locking(int rank, boolean exclusive);

    /** The type is null if the epoch was opened with NO_CHECK, and so takes no lock. */
    void locked(int rank, @Nullable LockType type);

    void unlocking(int rank);

    void notifying(int rank, int counter);

    /** A call that asked for a counter to reach one value has found another. */
    void notified(int counter, long atLeast, long value);

    void freeing();

    /** The window has ended on this rank, which may have waited for the others. */
    void freed(boolean waited);
}
