package io.oriel.progress;

/**
 * A protocol that runs on the backends' messages. Its methods are called by whichever thread drives progress, one at a
 * time, under {@link ProgressEngine#lock()}. They never wait for a message or for room to send: {@link PendingSendQueue} is for that.
 */
public interface MessageHandler {
    /** The first byte of a message says which service gets it. */
    enum Id {
        NUDGE,
        CENSUS,
        BATCH,
        REPLY,
        FAULT,
        CLOSE,
        GLOBAL_LOCK,
        /** The host's own messages. */
        HOST;

        public byte tag() {
            return (byte) ordinal();
        }
    }

    /** Handles a message, tag included, which is readable until this returns. */
    void receive(int worldRank, long address, int length);

    /** Goes on with work that had to be put off, on every poll, and returns how much it did. */
    default int doPendingWork() {
        return 0;
    }

    /**
     * Tells whether work is put off. The progress threads stay awake for it once {@link ProgressEngine#signal()} has told them,
     * and the process does not exit before it is done. Called without the guard.
     */
    default boolean hasPendingWork() {
        return false;
    }

    /** Tells whether a backend is still reading or writing one of the program's buffers, for a peer that lives. */
    default boolean hasRmaInFlight() {
        return false;
    }

    /** Called about ten times a second. It must leave its state whole if it runs out of memory. */
    default void tick() {}
}
