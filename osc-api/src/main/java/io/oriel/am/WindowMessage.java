package io.oriel.am;

import io.oriel.progress.MessageHandler;

/** The kinds of message that the window protocols exchange. Each has a tag and a {@link MessageHandler} of its own. */
public enum WindowMessage {
    BATCH,
    REPLY,

    FREE,
    GLOBAL_LOCK,
    DEADLOCK_DETECTION,
    PEER_RECORD;

    public byte tag() {
        return (byte) (MessageHandler.FIRST_FREE_TAG + ordinal());
    }
}
