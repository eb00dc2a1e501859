package io.oriel.transport;

/** A backend's way to one process. Any thread may call it. */
public interface Endpoint {
    /** What has become of the process at the other end. */
    enum State {
        RUNNING,
        /** Its program has finished with Oriel, but it still serves messages. */
        FINALIZED,
        /** It left, and then ended. */
        EXITED,
        /** It ended without leaving. */
        DEAD
    }

    /**
     * Sends a copy of a message. Messages arrive once, and in the order in which they were accepted.
     *
     * @return false if there is no room now: drive progress and try again
     */
    boolean trySend(long address, int length);

    /**
     * Makes sure that the messages sent so far are served even if the process is not polling. It is apart from sending
     * because it can cost a system call, which a busy receiver makes needless.
     */
    void wakePeer();

    /** Like {@link #wakePeer}, for a caller that will soon call again: it may do nothing while the process is serving. */
    default void wakePeerIfIdle() {
        wakePeer();
    }

    /** Returns the memory that the process exposed under a key. */
    RemoteMemory unpackKey(byte[] key);

    /** Returns the state of the process, as far as the backend knows. May cost a system call. */
    State state();
}
