package io.oriel.am;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;

/**
 * The record in which a target says which bytes of an order it does not expose: the target's rank in the window (4), the
 * offset of the bytes (8) and their number (8).
 */
final class RangeError {
    static final int BYTES = 20;

    private static final int START = 4;
    private static final int LENGTH = 12;

    /** In place of a rank: the target does not know the order's window. */
    static final int NO_WINDOW = -1;

    private RangeError() {}

    static void write(long at, int rank, long start, long length) {
        UnsafeMemory.putInt(at, rank);
        UnsafeMemory.putLong(at + START, start);
        UnsafeMemory.putLong(at + LENGTH, length);
    }

    static OrielException read(long at) {
        int rank = UnsafeMemory.getInt(at);
        return rank == NO_WINDOW
                ? new OrielException(ErrorClass.WIN, "the target has released the window")
                : new OrielException(
                        ErrorClass.RMA_RANGE,
                        "rank %d does not expose the %d bytes at 0x%x"
                                .formatted(rank, UnsafeMemory.getLong(at + LENGTH), UnsafeMemory.getLong(at + START)));
    }
}
