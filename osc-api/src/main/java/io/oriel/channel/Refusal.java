package io.oriel.channel;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Raw;

/**
 * The record in which a target says which bytes of an order it does not expose: the target's rank in the window (4), the
 * offset of the bytes (8) and their number (8).
 */
final class Refusal {
    static final int BYTES = 20;

    private static final int START = 4;
    private static final int LENGTH = 12;

    /** In place of a rank: the target does not know the order's window. */
    static final int NO_WINDOW = -1;

    private Refusal() {}

    static void write(long at, int rank, long start, long length) {
        Raw.putInt(at, rank);
        Raw.putLong(at + START, start);
        Raw.putLong(at + LENGTH, length);
    }

    static OrielException read(long at) {
        int rank = Raw.getInt(at);
        return rank == NO_WINDOW
                ? new OrielException(ErrorClass.WIN, "the target has released the window")
                : new OrielException(
                        ErrorClass.RMA_RANGE,
                        "rank %d does not expose the %d bytes at 0x%x"
                                .formatted(rank, Raw.getLong(at + LENGTH), Raw.getLong(at + START)));
    }
}
