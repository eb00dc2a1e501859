package io.oriel.am;

import io.oriel.progress.MalformedMessageException;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.PendingSendQueue;
import org.jspecify.annotations.Nullable;

/**
 * The windows that this process exposes to active messages, by id. It is used under the progress lock.
 *
 * <p>It also sends and receives the message that reports a refused operation which has no status in a reply. That message
 * consists of the tag (1 byte), the window's id (8) and a {@link RangeError}.
 */
public final class WindowRegistry implements MessageHandler {
    private static final int WINDOW = 1;
    private static final int ERROR = 9;

    private final WindowTable<ExposedWindow> windows = new WindowTable<>();
    private final MessageBuffer outgoing =
            new MessageBuffer(ERROR + RangeError.BYTES).putByte(0, WindowMessage.RANGE_ERROR.tag());

    public void add(ExposedWindow window) {
        windows.put(window.id(), window);
    }

    public void remove(long id) {
        windows.remove(id);
    }

    @Nullable
    ExposedWindow find(long id) {
        return windows.get(id);
    }

    void sendRangeError(PendingSendQueue origin, ExposedWindow window, long start, long bytes) {
        RangeError.write(outgoing.putLong(WINDOW, window.id()), ERROR, window.rank(), start, bytes);
        origin.send(outgoing, outgoing.length(), false);
    }

    @Override
    public void receive(int worldRank, MessageBuffer message) {
        ExposedWindow window = find(message.getLong(WINDOW));
        ErrorSink errors = window == null ? null : window.errors().apply(worldRank);
        if (errors == null) {
            throw new MalformedMessageException("it reports an error in no known window");
        }
        errors.record(RangeError.read(message, ERROR));
    }
}
