package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.assertSameBytes;
import static io.oriel.tests.window.WindowAssertions.assertZero;
import static io.oriel.tests.window.WindowAssertions.filled;
import static io.oriel.tests.window.WindowAssertions.randomBytes;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.transport.Transport;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;

/** Tests many operations, many windows, and sizes that do not fit an {@code int}. */
@OnEveryTransport
@Tag("slow")
class VolumeTest {
    private static final long GIB = 1L << 30;

    @MpiTest(ranks = {2, 3})
    void thousandsOfTinyUpdatesInOneEpoch(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8, fixture -> {
            int each = fixture.rounds(5000, 5000, 1000);
            SyncMode.FENCE.around(fixture, () -> {
                for (int i = 0; i < each * fixture.size; i++) {
                    fixture.window.accumulate(1L, Op.SUM, i % fixture.size, fixture.word(i % fixture.size, 0));
                }
            });
            assertEquals((long) each * fixture.size, fixture.load(0));
        });
    }

    @MpiTest
    void thousandsOfGetsInOneEpoch(Communicator world) {
        int large = 128 << 10;
        WindowFixture.each(WindowKind.ROUTES, world, large, fixture -> {
            fixture.memory.copyFrom(randomBytes(fixture.rank, large));
            MemorySegment expected = randomBytes(fixture.next, large);
            List<MemorySegment> copies = Stream.generate(() -> Arena.ofAuto().allocate(large))
                    .limit(fixture.rounds(100, 100, 30))
                    .toList();
            MemorySegment words = MemorySegment.ofArray(new long[fixture.rounds(large / 8, large / 8, 2000)]);
            fixture.epoch(() -> {
                copies.forEach(copy -> fixture.window.get(copy, fixture.next, fixture.at(fixture.next, 0)));
                for (long at = 0; at < words.byteSize(); at += 8) {
                    fixture.window.get(words.asSlice(at, 8), fixture.next, fixture.at(fixture.next, at));
                }
            });
            copies.forEach(copy -> assertSameBytes(expected, copy, "a large get"));
            assertSameBytes(expected.asSlice(0, words.byteSize()), words, "the small gets");
        });
    }

    @MpiTest
    void everySizeAroundThePowersOfTwoArrivesExactly(Communicator world) {
        int most = (1 << 21) + 2;
        MemorySegment data = Arena.ofAuto().allocate(most).copyFrom(randomBytes(5, most));
        MemorySegment back = Arena.ofAuto().allocate(most);
        int[] sizes = IntStream.concat(
                        IntStream.rangeClosed(1, 21)
                                .flatMap(bit -> IntStream.rangeClosed((1 << bit) - 1, (1 << bit) + 1)),
                        IntStream.of(Transport.STANDARD_MESSAGE_BYTES, Transport.MAX_MESSAGE_BYTES)
                                .flatMap(limit -> IntStream.rangeClosed(limit - 90, limit)))
                .toArray();
        WindowFixture.each(WindowFixture.ON_FABRIC ? WindowKind.ENDS : WindowKind.ROUTES, world, most, fixture -> {
            for (int bytes : sizes) {
                fixture.memory.asSlice(0, bytes + 1).fill((byte) 0);
                back.asSlice(0, bytes + 1).fill((byte) 0);
                fixture.epoch(() -> {
                    fixture.window.put(data, bytes, BYTE, fixture.next, fixture.at(fixture.next, 0), bytes, BYTE);
                    fixture.window.flush(fixture.next);
                    fixture.window.get(back, bytes, BYTE, fixture.next, fixture.at(fixture.next, 0), bytes, BYTE);
                });
                for (MemorySegment copy : List.of(fixture.memory, back)) {
                    assertSameBytes(data.asSlice(0, bytes), copy.asSlice(0, bytes), "a copy");
                    assertZero(copy.asSlice(bytes, 1));
                }
            }
        });
    }

    @MpiTest
    void onePutOfThirtyThousandBlocksTakesLittleMemory(Communicator world) {
        int blocks = 30_000;
        long length = 2000;
        long[] starts =
                LongStream.range(0, blocks).map(i -> i * 2010 + i * i % 7).toArray();
        Datatype type = Datatype.hindexedBlock(length, starts, BYTE);
        MemorySegment data = randomBytes(6, world.rank() == 0 ? blocks * length : 0);
        WindowFixture.each(
                EnumSet.of(WindowKind.ALLOCATE, WindowKind.CREATE_OVER_ARENA),
                world,
                world.rank() == 1 ? type.extent() : 0,
                fixture -> {
                    fixture.epoch(() -> {
                        if (fixture.rank == 0) {
                            long before = AllocationTest.allocatedHere();
                            fixture.window.put(data, data.byteSize(), BYTE, 1, 0, 1, type);
                            assertTrue(AllocationTest.allocatedHere() - before < data.byteSize() / 4);
                        }
                    });
                    MemorySegment expected = randomBytes(6, fixture.rank == 1 ? blocks * length : 0);
                    for (int i = 0; fixture.rank == 1 && i < blocks; i++) {
                        assertSameBytes(
                                expected.asSlice(i * length, length), fixture.memory.asSlice(starts[i], length), i);
                    }
                });
    }

    @MpiTest
    void fiveHundredWindowsLiveAtOnce(Communicator world) {
        int other = 1 - world.rank();
        List<Window> windows = new ArrayList<>();
        for (int i = 0; i < 500; i++) {
            windows.add(
                    i % 2 == 0
                            ? Window.allocate(world, 1, LONG)
                            : Window.create(world, Arena.ofAuto().allocate(8), LONG));
            windows.get(i).fence();
            windows.get(i).putLong(i, other, 0);
        }
        windows.reversed().forEach(Window::fence);
        assertArrayEquals(
                sequence(0, 500),
                windows.stream()
                        .mapToLong(window -> window.memory().get(JAVA_LONG, 0))
                        .toArray());
        Collections.shuffle(windows, new SplittableRandom(8));
        windows.forEach(Window::free);
    }

    @MpiTest(ranks = 3, timeoutSeconds = 180)
    void emptySmallAndGibibyteSegmentsShareAWindow(Communicator world) throws IOException {
        assumeMemory(world, 2 * GIB);
        long[] sizes = {0, 8, GIB};
        // A shared window is the same on every transport, and takes all its memory at once.
        Set<WindowKind> kinds = WindowFixture.ON_FABRIC
                ? EnumSet.of(WindowKind.CREATE_OVER_FILE)
                : EnumSet.of(WindowKind.SHARED, WindowKind.CREATE_OVER_FILE);
        WindowFixture.each(kinds, world, sizes[world.rank()], fixture -> {
            fixture.epoch(() -> {
                fixture.window.accumulate(1L, Op.SUM, 1, 0);
                fixture.window.accumulate(1L, Op.SUM, 2, GIB - 8);
            });
            assertEquals(sizes[fixture.rank], fixture.memory.byteSize());
            if (fixture.rank > 0) {
                assertEquals(3, fixture.load(sizes[fixture.rank] / 8 - 1));
            }
        });
    }

    /** The file is sparse, and so takes only the pages that are touched. */
    @MpiTest(timeoutSeconds = 300)
    void aWindowOfEightAndAHalfGigabytesIsAccessedInTheRightPlaces(Communicator world) {
        long bytes = 8_500_000_000L;
        int n = 4096;
        long[] places = {0, 2 * GIB - 8, 4 * GIB - 8, 6 * GIB + 8, bytes - 8L * n};
        WindowFixture.on(WindowKind.CREATE_OVER_FILE, world, world.rank() == 1 ? bytes : 0, fixture -> {
            fixture.epoch(() -> {
                for (int i = 0; fixture.rank == 0 && i < places.length; i++) {
                    fixture.window.put(Arena.ofAuto().allocateFrom(JAVA_LONG, sequence(places[i], n)), 1, places[i]);
                    fixture.window.flush(1);
                    fixture.window.accumulate(filled(1, n), Op.SUM, 1, places[i]);
                    assertEquals(places[i] + 1, fixture.window.fetchAndOp(0L, Op.NO_OP, 1, places[i]));
                }
                assertRefused(ErrorClass.RMA_RANGE, () -> fixture.window.getLong(1, bytes - 7), bytes + " bytes");
            });
            for (int i = 0; fixture.rank == 1 && i < places.length; i++) {
                assertArrayEquals(sequence(places[i] + 1, n), fixture.load(places[i] / 8, n));
            }
        });
    }

    @MpiTest(timeoutSeconds = 300)
    @Setup(name = "sm")
    void singleTransfersPassTwoGibibytes(Communicator world) throws IOException {
        long words = 2 * GIB / 8 + 5000;
        long[] marks = {0, words / 3, 2 * GIB / 8 - 1, 2 * GIB / 8, words - 1};
        assumeMemory(world, 8 * GIB);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(JAVA_LONG, world.rank() == 0 ? words : 0);
            for (WindowKind kind : List.of(WindowKind.ALLOCATE, WindowKind.CREATE_OVER_ARENA)) {
                // The test also accesses memory that Oriel allocates beyond 4 GiB.
                long at = kind == WindowKind.ALLOCATE ? 2 * GIB : 0;
                WindowFixture.on(kind, world, world.rank() == 1 ? at + 8 * words : 0, fixture -> {
                    fixture.epoch(() -> {
                        if (fixture.rank == 0) {
                            LongStream.of(marks).forEach(mark -> buffer.setAtIndex(JAVA_LONG, mark, mark + 1));
                            fixture.window.put(buffer, 1, at);
                            fixture.window.flush(1);
                            fixture.window.accumulate(buffer, words, LONG, 1, at, words, LONG, Op.SUM);
                            fixture.window.flush(1);
                            fixture.window.get(buffer, 1, at);
                        }
                    });
                    MemorySegment sums = fixture.rank == 0 ? buffer : fixture.memory.asSlice(at);
                    for (long mark : marks) {
                        assertEquals(2 * (mark + 1), sums.getAtIndex(JAVA_LONG, mark));
                    }
                });
            }
        }
    }

    /** Skips a test on a machine that has too little memory for it. The call is collective. */
    private static void assumeMemory(Communicator world, long bytes) throws IOException {
        long available = world.allReduce(Linux.bytes("/proc/meminfo", "MemAvailable:"), Op.MIN);
        assumeTrue(available >= bytes, "the test needs " + bytes + " bytes of memory");
    }
}
