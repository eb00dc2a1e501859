package io.oriel.window;

import io.oriel.am.WindowMessage;
import io.oriel.am.WindowTable;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.MessagingCore;
import io.oriel.progress.PendingSendQueue;
import io.oriel.transport.Transport;

/**
 * Carries the requests of the {@link WindowDirectory}s, and their answers. A message consists of the tag (1 byte) and the window's id (8).
 * In an answer, the sender's record follows.
 */
final class PeerRecordHandler implements MessageHandler {
    private static final int WINDOW = 1;
    private static final int RECORD = WINDOW + Long.BYTES;

    /** The directories of the windows that fetch records. It is used under the progress lock. */
    final WindowTable<WindowDirectory> directories = new WindowTable<>();

    private final MessagingCore core;
    private final MessageBuffer outgoing =
            new MessageBuffer(Transport.STANDARD_MESSAGE_BYTES).putByte(0, WindowMessage.PEER_RECORD.tag());

    PeerRecordHandler(MessagingCore core) {
        this.core = core;
    }

    void request(int worldRank, long window) {
        // Connecting may have to ask the launcher, which should not hold up progress.
        PendingSendQueue _ = core.progress().queueTo(worldRank);
        core.lock();
        try {
            send(worldRank, window, new byte[0]);
        } finally {
            core.unlock();
        }
    }

    /** A window is released only after all its ranks have ended it, which also ends their waits for its records. */
    @Override
    public void receive(int worldRank, MessageBuffer message) {
        long window = message.getLong(WINDOW);
        WindowDirectory directory = directories.get(window);
        if (directory != null && message.length() == RECORD) {
            send(worldRank, window, directory.ownRecord());
        } else if (directory != null) {
            directory.receive(worldRank, message.getBytes(RECORD, message.length() - RECORD));
        }
    }

    private void send(int worldRank, long window, byte[] record) {
        outgoing.putLong(WINDOW, window).putBytes(RECORD, record);
        core.progress().queueTo(worldRank).send(outgoing, RECORD + record.length, true);
    }
}
