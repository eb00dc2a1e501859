package io.oriel.am;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.progress.MessageBuffer;

/**
 * The record in which a target reports that it does not expose the bytes of an operation. It consists of the target's
 * rank in the window (4 bytes), the offset of the range (8) and its length (8).
 */
final class RangeError {
    static final int BYTES = 20;

    private static final int START = 4;
    private static final int LENGTH = 12;

    /** Stands for the rank if the target does not know the operation's window. */
    static final int NO_WINDOW = -1;

    private RangeError() {}

    static void write(MessageBuffer message, int at, int rank, long start, long length) {
        message.putInt(at, rank).putLong(at + START, start).putLong(at + LENGTH, length);
    }

    static OrielException read(MessageBuffer message, int at) {
        int rank = message.getInt(at);
        return rank == NO_WINDOW
                ? new OrielException(ErrorClass.WIN, "the target has released the window")
                : new OrielException(
                        ErrorClass.RMA_RANGE,
                        "rank %d does not expose the %d bytes at 0x%x"
                                .formatted(rank, message.getLong(at + LENGTH), message.getLong(at + START)));
    }
}
