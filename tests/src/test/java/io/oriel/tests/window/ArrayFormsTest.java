package io.oriel.tests.window;

import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.filled;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.List;

/** The forms that take a range of an array, and those that take a {@code float}. */
@OnEveryTransport
class ArrayFormsTest {
    private static final int LARGE = 30_000;

    @MpiTest(ranks = {1, 2})
    void aRangeMovesOnlyItsElements(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8L * LARGE, fixture -> {
            long at = fixture.word(fixture.next, 0);
            for (int length : new int[] {0, 1, 100, LARGE}) {
                long[] data = sequence(length, length + 5);
                long[] result = filled(-1, length + 5);
                LongBuffer direct = ByteBuffer.allocateDirect(8 * data.length)
                        .order(ByteOrder.nativeOrder())
                        .asLongBuffer()
                        .put(data);
                fixture.epoch(() -> fixture.window.put(data, 3, length, fixture.next, at));
                assertArrayEquals(sequence(length + 3, length), fixture.load(0, length));
                fixture.epoch(() -> fixture.window.accumulate(direct, 1, length, Op.SUM, fixture.next, at));
                fixture.epoch(() -> fixture.window.accumulate(data, 5, length, Op.SUM, fixture.next, at));
                fixture.epoch(() -> {
                    fixture.window.get(result, 2, length, fixture.next, at);
                    fixture.window.get(direct, 4, length, fixture.next, at);
                });
                for (int i = 0; i < data.length; i++) {
                    assertEquals(i < 2 || i >= length + 2 ? -1 : 3L * (length + i - 2) + 9, result[i]);
                    assertEquals(i < 4 || i >= length + 4 ? data[i] : 3L * (length + i - 4) + 9, direct.get(i));
                }
            }
        });
    }

    @MpiTest(ranks = 2)
    void bothRanksAddARangeOfMegabytesToOneTarget(Communicator world) {
        int length = 250_001;
        long[] data = sequence(0, length + 3);
        try (Window window = Window.allocate(world, world.rank() == 0 ? length + 2 : 0, Datatype.LONG)) {
            window.fence();
            window.accumulate(data, 3, length, Op.SUM, 0, 1);
            window.fence();
            if (world.rank() == 0) {
                long[] expected = new long[length + 2];
                Arrays.setAll(expected, i -> i == 0 || i > length ? 0 : 2 * data[i + 2]);
                assertArrayEquals(expected, window.memory().toArray(JAVA_LONG));
            }
        }
    }

    @MpiTest(ranks = 2)
    void aRangeCountsJavaElementsAndMustFit(Communicator world) {
        int other = 1 - world.rank();
        try (Window window = Window.allocate(world, 2, Datatype.DOUBLE_COMPLEX)) {
            double[] parts = {1, 2, 3, 4, 5};
            window.fence();
            assertRefused(ErrorClass.COUNT, () -> window.put(parts, 0, 3, other, 0), "whole number");
            assertRefused(ErrorClass.COUNT, () -> window.put(parts, 0, -2, other, 0), "length -2");
            assertRefused(ErrorClass.BUFFER, () -> window.get(parts, 4, 2, other, 0), "offset 4", "5 elements");
            assertRefused(ErrorClass.BUFFER, () -> window.put(parts, -1, 2, other, 0), "offset -1");
            assertRefused(ErrorClass.BUFFER, () -> window.accumulate(parts, Integer.MAX_VALUE, 2, Op.SUM, other, 0));
            assertRefused(ErrorClass.RMA_RANGE, () -> window.put(parts, 0, 4, other, 1));
            assertRefused(ErrorClass.TYPE, () -> window.put(new int[4], 0, 4, other, 0));
            window.put(parts, 1, 2, other, 1);
            window.put(MemorySegment.ofArray(parts), 1, 1, other, 0);
            window.fence();
            assertArrayEquals(new double[] {3, 4, 2, 3}, window.memory().toArray(JAVA_DOUBLE));
        }
    }

    @MpiTest(ranks = 2)
    void aWindowOfFloatsTakesFloatScalars(Communicator world) {
        int other = 1 - world.rank();
        try (Window floats = Window.allocate(world, 2, Datatype.FLOAT);
                Epoch _ = floats.lockAll()) {
            floats.putFloat(-0.1f, other, 1);
            floats.flush(other);
            floats.accumulate(1.5f, Op.SUM, other, 1);
            assertEquals(-0.1f + 1.5f, (float) floats.fetchAndOp(-2f, Op.PROD, other, 1));
            assertEquals((-0.1f + 1.5f) * -2f, floats.getFloat(other, 1));
            assertEquals(0, floats.getFloat(other, 0));
            assertRefused(ErrorClass.TYPE, () -> floats.accumulate(1.5, Op.SUM, other, 0));
        }
    }

    @MpiTest(ranks = 2)
    void aFloatOperandIsStillADoubleOnOtherWindows(Communicator world) {
        int other = 1 - world.rank();
        for (Datatype element : List.of(Datatype.DOUBLE, Datatype.BYTE)) {
            try (Window window = Window.allocate(world, 8, element);
                    Epoch _ = window.lockAll()) {
                window.accumulate(0.1, Op.SUM, other, 0);
                window.accumulate(1.5f, Op.SUM, other, 0);
                assertEquals(0.1 + 1.5, window.fetchAndOp(1f, Op.SUM, other, 0));
                assertEquals(0.1 + 1.5 + 1, window.getDouble(other, 0));
            }
        }
    }
}
