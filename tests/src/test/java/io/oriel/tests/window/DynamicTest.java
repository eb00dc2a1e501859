package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.assertZero;
import static io.oriel.tests.window.WindowAssertions.filled;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

@OnEveryTransport
class DynamicTest {
    /** Returns memory of the fixture's kind that is not attached. */
    private static MemorySegment spare(WindowFixture fixture, long bytes) throws IOException {
        return fixture.kind.provide(bytes, Arena.ofAuto());
    }

    /** A target that checks an address may report it as late as the next completion. */
    private static void assertUnattached(WindowFixture fixture, Runnable access) {
        assertRefused(
                ErrorClass.RMA_RANGE,
                () -> {
                    access.run();
                    fixture.window.flushAll();
                },
                "rank " + fixture.next,
                "0x");
    }

    @MpiTest(ranks = {1, 2})
    void unattachedMemoryIsOutOfRangeForEveryOperation(Communicator world) {
        int n = 4000;
        WindowFixture.each(WindowKind.DYNAMIC, world, 8, fixture -> {
            Window window = fixture.window;
            MemorySegment memory = spare(fixture, 24L * n);
            long start = world.allGather(window.attach(memory.asSlice(8L * n, 8L * n)))[fixture.next];
            MemorySegment ones = Arena.ofAuto().allocateFrom(JAVA_LONG, filled(1, n));
            fixture.epoch(() -> {
                for (long at : new long[] {0, start - 8, start - 1, start + 8L * n - 7, start + 8L * n}) {
                    assertUnattached(fixture, () -> window.putLong(1, fixture.next, at));
                    assertUnattached(fixture, () -> window.getLong(fixture.next, at));
                    assertUnattached(fixture, () -> window.accumulate(1L, Op.SUM, fixture.next, at));
                    assertUnattached(fixture, () -> window.fetchAndOp(1L, Op.SUM, fixture.next, at));
                    assertUnattached(fixture, () -> window.compareAndSwap(0L, 1L, fixture.next, at));
                    assertUnattached(
                            fixture,
                            () -> window.rget(new long[1], fixture.next, at).await());
                }
                assertUnattached(fixture, () -> window.put(ones, fixture.next, start + 1));
                // The zeros leave too little room in a batch of either size for the last put, most of which is
                // attached.
                for (int[] earlier : new int[][] {{1700}, {n, n}}) {
                    assertUnattached(fixture, () -> {
                        IntStream.of(earlier).forEach(count -> window.put(new long[count], fixture.next, start));
                        window.put(filled(1, 1500), fixture.next, start + 8L * (n - 1499));
                    });
                }
                assertUnattached(
                        fixture, () -> window.accumulate(ones, n, LONG, fixture.next, start + 8, n, LONG, Op.SUM));
                assertEquals(0, window.getLong(fixture.next, start));
            });
            assertZero(memory);
        });
    }

    @MpiTest(ranks = {1, 2})
    void oneTransferMaySpanAdjacentAttachmentsAndSkipUnattachedHoles(Communicator world) {
        int n = 6000;
        WindowFixture.each(WindowKind.DYNAMIC, world, 8, fixture -> {
            Window window = fixture.window;
            MemorySegment memory = spare(fixture, 8L * n + 16);
            // The boundary between the two attachments is inside an element.
            window.attach(memory.asSlice(4L * n + 3, 4L * n - 3));
            window.attach(memory.asSlice(8L * n + 8));
            long start = world.allGather(window.attach(memory.asSlice(0, 4L * n + 3)))[fixture.next];
            Datatype skipping = Datatype.vector(2, 1, 2, LONG);
            long[] got = new long[n];
            fixture.epoch(() -> {
                window.put(Arena.ofAuto().allocateFrom(JAVA_LONG, sequence(0, n)), fixture.next, start);
                window.flush(fixture.next);
                window.getAccumulate(filled(1, n), got, Op.SUM, fixture.next, start);
                assertEquals(1, window.fetchAndOp(0L, Op.NO_OP, fixture.next, start));
                window.accumulate(new long[] {0, 9}, 2, LONG, fixture.next, start + 8L * n - 8, 1, skipping, Op.SUM);
            });
            assertArrayEquals(sequence(0, n), got);
            assertArrayEquals(sequence(1, n), memory.asSlice(0, 8L * n).toArray(JAVA_LONG));
            assertArrayEquals(new long[] {0, 9}, memory.asSlice(8L * n).toArray(JAVA_LONG));
        });
    }

    @MpiTest
    void whatAnOriginKnowsGoesStaleWithADetach(Communicator world) {
        WindowFixture.each(WindowKind.DYNAMIC, world, 16, fixture -> {
            Window window = fixture.window;
            long first = fixture.word(fixture.next, 0);
            fixture.epoch(() -> window.put(new long[] {1, 2}, fixture.next, first));
            window.detach(fixture.memory);
            fixture.epoch(() -> assertUnattached(fixture, () -> window.putLong(-1, fixture.next, first)));

            window.attach(fixture.memory.asSlice(0, 8));
            fixture.epoch(() -> {
                assertEquals(1, window.fetchAndOp(10L, Op.SUM, fixture.next, first));
                assertUnattached(fixture, () -> window.putLong(-1, fixture.next, first + 8));
            });

            window.attach(fixture.memory.asSlice(8));
            fixture.epoch(() -> window.accumulate(20L, Op.SUM, fixture.next, first + 8));
            assertArrayEquals(new long[] {11, 22}, fixture.load(0, 2));
        });
    }

    @MpiTest
    void aThousandSmallBuffersAttachAndDetachEachByItself(Communicator world) {
        int count = 1000;
        WindowFixture.each(WindowKind.DYNAMIC, world, 8, fixture -> {
            Window window = fixture.window;
            MemorySegment memory = spare(fixture, 8L * count);
            List<MemorySegment> pieces =
                    new ArrayList<>(memory.elements(JAVA_LONG).toList());
            long start = world.allGather(memory.address())[fixture.next];
            Collections.shuffle(pieces, new SplittableRandom(4));
            pieces.forEach(window::attach);
            fixture.epoch(() ->
                    LongStream.range(0, count).forEach(i -> window.putLong(i, fixture.next, start + 8 * i)));
            assertArrayEquals(sequence(0, count), memory.toArray(JAVA_LONG));

            pieces.stream().filter(piece -> piece.get(JAVA_LONG, 0) % 10 != 0).forEach(window::detach);
            fixture.epoch(() -> {
                for (long i = 0; i < count; i += 10) {
                    long at = start + 8 * i;
                    assertEquals(i, window.getLong(fixture.next, at));
                    assertUnattached(fixture, () -> window.getLong(fixture.next, at + 8));
                }
            });
        });
    }

    @MpiTest
    void onlyTrueOverlapAndUnfitMemoryAreRefused(Communicator world) {
        try (Arena arena = Arena.ofShared();
                Arena confined = Arena.ofConfined();
                Window window = Window.createDynamic(world)) {
            MemorySegment memory = arena.allocate(64);
            assertEquals(memory.address() + 16, window.attach(memory.asSlice(16, 16)));
            for (long[] range : new long[][] {{16, 16}, {0, 17}, {31, 2}, {20, 1}, {0, 64}}) {
                assertRefused(
                        ErrorClass.RMA_ATTACH, () -> window.attach(memory.asSlice(range[0], range[1])), "overlap");
            }
            CreationTest.unexposable(confined)
                    .forEach((cause, bad) -> assertRefused(ErrorClass.RMA_ATTACH, () -> window.attach(bad), cause));
            assertRefused(ErrorClass.BASE, () -> window.detach(memory.asSlice(17)), "no attached memory starts");
            assertRefused(ErrorClass.BASE, () -> window.detach(null), "null");

            List<MemorySegment> fitting = List.of(memory.asSlice(0, 16), memory.asSlice(32), memory.asSlice(16, 0));
            fitting.forEach(window::attach);
            fitting.forEach(window::detach);
            window.detach(memory.asSlice(16));
            assertRefused(ErrorClass.BASE, () -> window.detach(memory.asSlice(16)), "no attached memory starts");
        }
    }

    @MpiTest
    void onlyADynamicWindowAttaches(Communicator world) {
        WindowFixture.each(EnumSet.complementOf(EnumSet.copyOf(WindowKind.DYNAMIC)), world, 8, fixture -> {
            assertRefused(
                    ErrorClass.RMA_FLAVOR, () -> fixture.window.attach(fixture.memory), fixture.kind.flavor.name());
            assertRefused(
                    ErrorClass.RMA_FLAVOR, () -> fixture.window.detach(fixture.memory), fixture.kind.flavor.name());
        });
    }

    /** Rank 0 attaches and detaches while the other ranks write all the time, on every data path. */
    @MpiTest(ranks = 3, timeoutSeconds = 120)
    void nothingIsWrittenAfterDetachReturns(Communicator world) {
        int n = 8192;
        WindowFixture.each(WindowKind.DYNAMIC, world, 8, fixture -> {
            Window window = fixture.window;
            MemorySegment memory = spare(fixture, 8L * n);
            long start = world.allGather(memory.address())[0];
            MemorySegment ones = Arena.ofAuto().allocateFrom(JAVA_LONG, filled(1, n));
            fixture.epoch(() -> {
                for (int round = 0; fixture.rank == 0 && round < fixture.rounds(150, 100, 30); round++) {
                    window.attach(memory);
                    while (memory.get(JAVA_LONG, 0) == 0) {
                        window.sync();
                    }
                    window.detach(memory);
                    memory.fill((byte) 0);
                    Threads.sleep(round % 2);
                    window.sync();
                    assertZero(memory);
                }
                if (fixture.rank == 0) {
                    window.accumulate(1L, Op.REPLACE, 0, fixture.word(0, 0));
                    window.flush(0);
                }
                for (int round = 0; window.fetchAndOp(0L, Op.NO_OP, 0, fixture.word(0, 0)) == 0; round++) {
                    int count = round % 3 == 0 ? 1 : n;
                    try {
                        if (round % 2 == 0) {
                            window.put(ones, count, LONG, 0, start, count, LONG);
                        } else {
                            window.accumulate(ones, count, LONG, 0, start, count, LONG, Op.SUM);
                        }
                    } catch (OrielException e) {
                        assertEquals(ErrorClass.RMA_RANGE, e.errorClass());
                    }
                    flushDespiteRefusals(window);
                }
            });
        });
    }

    private static void flushDespiteRefusals(Window window) {
        try {
            window.flush(0);
        } catch (OrielException e) {
            assertEquals(ErrorClass.RMA_RANGE, e.errorClass());
        }
    }
}
