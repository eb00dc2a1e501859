package io.oriel.progress;

import io.oriel.error.OrielException;

/**
 * An entry of a {@link PendingSendQueue}, which has one or more messages to send. The queue asks for each message only
 * when its turn has come, so a backlog holds no copies of the application's data. The queue calls all methods under the
 * progress lock.
 */
public interface PendingSend {
    /** Writes the next message, and returns its length. It returns 0 if there is nothing to send after all. */
    int pack(MessageBuffer message);

    /** Tells whether another message follows the one just packed. The entry then moves to the back of the queue. */
    default boolean hasMore() {
        return false;
    }

    /** Tells whether the peer must be woken for the message just packed, because its application will not poll for it. */
    boolean wakesPeer();

    /** Tells whether a thread is driving progress for this entry. If none is, a backlog signals the progress threads. */
    default boolean isPolled() {
        return false;
    }

    /** Is called once the endpoint has accepted the message that was packed last. */
    default void sent() {}

    /** Is called instead of any further {@link #pack} or {@link #sent} if the peer has ended. */
    default void fail(OrielException failure) {}
}
