package io.oriel.progress;

/**
 * Handles the messages with one tag, which is a message's first byte. Whichever thread drives progress calls the methods,
 * one at a time and under the progress lock, unless a method says otherwise. A handler never waits for a message or for
 * room to send one: it sends through a {@link PendingSendQueue}.
 */
public interface MessageHandler {
    /** The tag of the messaging core's own {@link WaitForProbes}. */
    byte PROBE_TAG = 0;

    /** The tag of the host's point-to-point messages. */
    byte HOST_TAG = 1;

    /** The tag of the message in which a further worker sends its address to a primary one. */
    byte ADDRESS_TAG = 2;

    /** The tags from this one up to {@link #TAGS} are free for other protocols. */
    byte FIRST_FREE_TAG = 3;

    int TAGS = 9;

    /**
     * Handles a message, which includes its tag and is readable until this method returns. A handler reads all fields
     * before it changes its state, because reading a message that is too short throws.
     */
    void receive(int worldRank, MessageBuffer message);

    /** Tells whether the handler takes messages from further workers too. Its sender is then a worker id. */
    default boolean servesAllWorkers() {
        return false;
    }

    /** Tells whether the handler implements {@link #doPendingWork}. */
    default boolean defersWork() {
        return false;
    }

    /** Continues work that had to be put off, and returns how much it did. Every poll calls this method if the handler {@link #defersWork}. */
    default int doPendingWork() {
        return 0;
    }

    /**
     * Tells whether any work is put off. A progress thread that has been signalled keeps polling while there is, and the
     * process does not exit. This method is called without the progress lock.
     */
    default boolean hasPendingWork() {
        return false;
    }

    /** Tells whether a transport is still reading or writing one of the application's buffers, for a peer that is alive. */
    default boolean hasRmaInFlight() {
        return false;
    }

    /** Is called about ten times a second. It must leave the handler's state consistent if it runs out of memory. */
    default void tick() {}

    /**
     * Is called about seven times a second by a thread that has been waiting for another rank's application for the
     * given time. The thread does not hold the progress lock.
     *
     * @param awaitedPeer the world rank that the thread waits for, or {@link IdleStrategy#ANY_PEER}
     */
    default void onStall(int awaitedPeer, long nanos) {}
}
