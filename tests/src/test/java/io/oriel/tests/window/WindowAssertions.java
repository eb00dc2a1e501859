package io.oriel.tests.window;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.Communicator;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.function.Executable;

/** The assertions and test data that the suites share. */
final class WindowAssertions {
    private WindowAssertions() {}

    /** Asserts that a call throws an error of a class, with a message that has each of some phrases. */
    static OrielException assertRefused(ErrorClass expected, Executable call, String... phrases) {
        OrielException error = assertThrows(OrielException.class, call, () -> "no error of class " + expected);
        assertEquals(expected, error.errorClass(), error::getMessage);
        for (String phrase : phrases) {
            assertTrue(error.reason().contains(phrase), () -> '"' + phrase + "\" is not in: " + error.reason());
        }
        return error;
    }

    static void assertSameBytes(MemorySegment expected, MemorySegment actual, Object what) {
        assertEquals(expected.byteSize(), actual.byteSize(), what::toString);
        long at = expected.mismatch(actual);
        if (at >= 0) {
            fail("%s: byte %d of %d is %d, not %d"
                    .formatted(what, at, actual.byteSize(), actual.get(JAVA_BYTE, at), expected.get(JAVA_BYTE, at)));
        }
    }

    static void assertZero(MemorySegment memory) {
        assertSameBytes(MemorySegment.ofArray(new byte[(int) memory.byteSize()]), memory, "untouched memory");
    }

    /** Asserts that all ranks' tickets together are 0, 1, 2 and so on, each once. The call is collective. */
    static void assertTickets(Communicator world, long[] mine) {
        long[] all = new long[mine.length * world.size()];
        world.allGather(mine, all);
        Arrays.sort(all);
        assertArrayEquals(sequence(0, all.length), all, "the tickets");
    }

    static MemorySegment randomBytes(long seed, long bytes) {
        byte[] array = new byte[Math.toIntExact(bytes)];
        new SplittableRandom(seed).nextBytes(array);
        return MemorySegment.ofArray(array);
    }

    static long[] filled(long value, int count) {
        long[] values = new long[count];
        Arrays.fill(values, value);
        return values;
    }

    static long[] sequence(long first, int count) {
        long[] values = new long[count];
        Arrays.setAll(values, i -> first + i);
        return values;
    }
}
