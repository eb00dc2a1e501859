package io.oriel.datatype;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.datatype.layout.Cursor;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.function.Executable;

/** The assertions and helpers that this module's tests share. */
public final class DatatypeAssertions {
    private DatatypeAssertions() {}

    public static void assertRefused(ErrorClass expected, String cause, Executable call) {
        OrielException refusal = assertThrows(OrielException.class, call);
        assertEquals(expected, refusal.errorClass(), refusal::getMessage);
        assertTrue(refusal.getMessage().contains(cause), refusal::getMessage);
    }

    /** Returns the offset of each byte that a cursor has left, advancing it by random amounts. */
    public static long[] drain(Cursor cursor, SplittableRandom random) {
        LongStream.Builder offsets = LongStream.builder();
        while (cursor.length() > 0) {
            long piece = cursor.length() * cursor.blocks();
            long step = random.nextBoolean() ? piece : random.nextLong(piece + 1);
            for (long i = 0; i < step; i++) {
                offsets.add(cursor.offset() + i / cursor.length() * cursor.stride() + i % cursor.length());
            }
            cursor.advance(step);
        }
        return offsets.build().toArray();
    }
}
