package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.stream.LongStream;

@OnEveryTransport
class BufferTest {
    @MpiTest(ranks = {1, 2})
    void everyKindOfBufferServesEveryOperation(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8 * 2500, fixture -> {
            for (BufferStorage storage : BufferStorage.values()) {
                for (int n : new int[] {1, 3, 2500}) {
                    try (BufferStorage.Arenas arenas = new BufferStorage.Arenas()) {
                        exercise(fixture, storage, n, arenas);
                    }
                }
            }
        });
    }

    private static void exercise(WindowFixture fixture, BufferStorage storage, int n, BufferStorage.Arenas arenas) {
        Window window = fixture.window;
        long at = fixture.word(fixture.next, 0);
        Object origin =
                storage.copyOf(MemorySegment.ofArray(sequence(1, n)), arenas).object();
        BufferStorage.Buffer got = storage.copyOf(MemorySegment.ofArray(new long[n]), arenas);
        BufferStorage.Buffer old = storage.copyOf(MemorySegment.ofArray(new long[n]), arenas);
        BufferStorage.Buffer added = storage.copyOf(MemorySegment.ofArray(new long[1]), arenas);
        BufferStorage.Buffer swapped = storage.copyOf(MemorySegment.ofArray(new long[1]), arenas);
        Object five =
                storage.copyOf(MemorySegment.ofArray(new long[] {5}), arenas).object();
        fixture.epoch(() -> {
            window.put(origin, n, LONG, fixture.next, at, n, LONG);
            window.flush(fixture.next);
            window.get(got.object(), n, LONG, fixture.next, at, n, LONG);
            window.flush(fixture.next);
            window.accumulate(origin, n, LONG, fixture.next, at, n, LONG, Op.SUM);
            window.getAccumulate(origin, n, LONG, old.object(), n, LONG, fixture.next, at, n, LONG, Op.SUM);
            window.accumulateScaled(1, origin, n, LONG, fixture.next, at, n, LONG);
            window.fetchAndOp(origin, added.object(), LONG, fixture.next, at, Op.SUM);
            window.compareAndSwap(origin, five, swapped.object(), LONG, fixture.next, at);
        });
        String what = n + " in " + storage;
        long[] expected =
                LongStream.rangeClosed(1, n).map(i -> i == 1 ? 1 : 4 * i).toArray();
        assertArrayEquals(expected, fixture.load(0, n), what);
        assertArrayEquals(sequence(1, n), got.bytes().toArray(JAVA_LONG_UNALIGNED), what);
        assertArrayEquals(
                LongStream.rangeClosed(1, n).map(i -> 2 * i).toArray(),
                old.bytes().toArray(JAVA_LONG_UNALIGNED),
                what);
        assertEquals(4, added.bytes().get(JAVA_LONG_UNALIGNED, 0), what);
        assertEquals(5, swapped.bytes().get(JAVA_LONG_UNALIGNED, 0), what);
    }

    @MpiTest
    void arraysOfEveryPrimitiveTypeGoWhole(Communicator world) {
        Object[] sent = {
            new byte[] {1, -2, 3},
            new boolean[] {true, false, true},
            new short[] {1, -2, 3},
            new char[] {'a', 'b', 'c'},
            new int[] {1, -2, 3},
            new long[] {1, -2, 3},
            new float[] {1, -2.5f, 3},
            new double[] {1, -2.5, 3}
        };
        WindowFixture.each(world, 32L * sent.length, fixture -> {
            Object[] got = {
                new byte[3],
                new boolean[3],
                new short[3],
                new char[3],
                new int[3],
                new long[3],
                new float[3],
                new double[3]
            };
            fixture.epoch(() -> {
                for (int i = 0; i < sent.length; i++) {
                    fixture.window.put(sent[i], fixture.next, fixture.at(fixture.next, 32L * i + 1));
                    fixture.window.flush(fixture.next);
                    fixture.window.get(got[i], fixture.next, fixture.at(fixture.next, 32L * i + 1));
                }
            });
            assertArrayEquals(sent, got);
        });
    }

    @MpiTest
    void aNioBufferCountsFromZeroToItsCapacity(Communicator world) {
        WindowFixture.each(world, 24, fixture -> {
            LongBuffer narrowed = LongBuffer.wrap(sequence(1, 3)).position(1).limit(2);
            fixture.epoch(
                    () -> fixture.window.put(narrowed.asReadOnlyBuffer(), fixture.next, fixture.word(fixture.next, 0)));
            assertArrayEquals(sequence(1, 3), fixture.load(0, 3));
        });
    }

    @MpiTest(ranks = {1, 2})
    void scalarFormsCarryTheirValues(Communicator world) {
        WindowFixture.each(world, 24, fixture -> {
            Window window = fixture.window;
            int next = fixture.next;
            fixture.epoch(() -> {
                window.putInt(-7, next, fixture.word(next, 0));
                window.putLong(Long.MIN_VALUE, next, fixture.word(next, 1));
                window.putDouble(-0.5, next, fixture.word(next, 2));
                window.flush(next);
                assertEquals(-7, window.getInt(next, fixture.word(next, 0)));
                assertEquals(Long.MIN_VALUE, window.getLong(next, fixture.word(next, 1)));
                assertEquals(-0.5, window.getDouble(next, fixture.word(next, 2)));

                window.accumulate(3, Op.PROD, next, fixture.word(next, 0));
                window.accumulate(-1L, Op.SUM, next, fixture.word(next, 1));
                window.accumulate(2.0, Op.SUM, next, fixture.word(next, 2));
                assertEquals(-21, window.fetchAndOp(-30, Op.MIN, next, fixture.word(next, 0)));
                assertEquals(Long.MAX_VALUE, window.fetchAndOp(-3L, Op.REPLACE, next, fixture.word(next, 1)));
                assertEquals(1.5, window.fetchAndOp(4.0, Op.MAX, next, fixture.word(next, 2)));
                assertEquals(-30, window.compareAndSwap(-30, 8, next, fixture.word(next, 0)));
                assertEquals(-3, window.compareAndSwap(-3L, 9L, next, fixture.word(next, 1)));
            });
            assertArrayEquals(new long[] {8, 9, Double.doubleToLongBits(4)}, fixture.load(0, 3));
        });
    }

    @MpiTest
    void aTypedWindowGivesShortFormsItsTypeAndRefusesOthers(Communicator world) {
        int other = 1 - world.rank();
        try (Window window = Window.allocate(world, 4, Datatype.UINT32)) {
            window.fence();
            window.accumulate(-1, Op.MAX, other, 1);
            window.accumulate(new int[] {-2}, Op.MAX, other, 2);
            window.accumulate(MemorySegment.ofArray(new int[] {-3}), Op.MAX, other, 3);
            assertRefused(ErrorClass.TYPE, () -> window.putLong(1, other, 0), "holds UINT32", "passes LONG");
            assertRefused(ErrorClass.TYPE, () -> window.put(new float[1], other, 0), "holds UINT32", "passes FLOAT");
            assertRefused(ErrorClass.COUNT, () -> window.put(ByteBuffer.allocate(6), other, 0), "6 bytes");
            window.fence();
            assertArrayEquals(new int[] {0, -1, -2, -3}, window.memory().toArray(JAVA_INT));
        }
    }

    @MpiTest
    void aWindowsOwnMemoryIsABufferToo(Communicator world) {
        int n = 3000;
        WindowFixture.each(world, 24L * n, fixture -> {
            fixture.store(0, sequence(fixture.rank, n));
            fixture.epoch(() -> {
                fixture.window.put(fixture.memory, n, LONG, fixture.next, fixture.word(fixture.next, n), n, LONG);
                fixture.window.get(
                        fixture.memory.asSlice(16L * n), n, LONG, fixture.next, fixture.word(fixture.next, 0), n, LONG);
            });
            assertArrayEquals(sequence(fixture.previous, n), fixture.load(n, n));
            assertArrayEquals(sequence(fixture.next, n), fixture.load(2L * n, n));
        });
    }
}
