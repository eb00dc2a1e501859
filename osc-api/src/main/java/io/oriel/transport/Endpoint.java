package io.oriel.transport;

/** A worker's connection to another worker, which is its peer. Any thread may call it. */
public interface Endpoint {
    /** What has become of the peer. */
    enum State {
        RUNNING,
        /** The peer's application has closed its job, but the peer still handles messages. */
        FINALIZED,
        /** The peer has finalised, and has then closed its transport. */
        EXITED,
        /** The job has failed in the peer, whose process goes on. */
        ABORTED,
        /** The peer's process has ended without closing its transport. */
        DEAD
    }

    /**
     * Sends a copy of a message. Each message arrives once, and in the order in which it was accepted.
     *
     * @return false if there is no room now, in which case the caller drives progress and tries again
     */
    boolean trySend(long address, int length);

    /**
     * Makes the peer handle the messages that have been sent, even if it is not polling. This is separate from sending
     * because it can cost a system call, which a busy peer makes needless.
     */
    void wakePeer();

    /**
     * Does the same as {@link #wakePeer}, but may do nothing while the peer is handling a message. The caller will soon
     * call again.
     */
    default void wakePeerIfIdle() {
        wakePeer();
    }

    /** Unpacks a remote key, and returns the memory that the peer registered under it. */
    RemoteMemory unpackKey(byte[] key);

    /** Returns the state of the peer, as far as the transport knows. This may cost a system call. */
    State state();
}
