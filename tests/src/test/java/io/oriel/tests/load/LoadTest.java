package io.oriel.tests.load;

import static io.oriel.tests.load.LoadTest.NO_DEAD_WOOD;
import static io.oriel.tests.load.LoadTest.ONE_CARRIER;
import static io.oriel.tests.load.LoadTest.SMALL_HEAP;
import static io.oriel.tests.load.LoadTest.TOUCHED;
import static io.oriel.tests.load.LoadTest.WHOLE_HEAP;
import static io.oriel.tests.window.OnEveryTransport.QUICK_JIT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Epoch;
import io.oriel.Flavor;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.tests.window.Linux;
import io.oriel.tests.window.Threads;
import io.oriel.tests.window.WindowFixture;
import io.oriel.tests.window.WindowKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;

/**
 * Checks that long runs need little memory. The heap is resident from the start and the optimising compiler is off, so
 * any other memory that becomes resident belongs to Oriel or to a fabric.
 */
@Setup(
        name = "small heap",
        jvmOptions = {SMALL_HEAP, WHOLE_HEAP, TOUCHED, NO_DEAD_WOOD, QUICK_JIT, ONE_CARRIER})
@Setup(
        name = "small heap, ofi",
        environment = "ORIEL_TRANSPORT=ofi",
        jvmOptions = {SMALL_HEAP, WHOLE_HEAP, TOUCHED, NO_DEAD_WOOD, QUICK_JIT, ONE_CARRIER})
@Setup(
        name = "small heap, ucx",
        environment = {"ORIEL_TRANSPORT=ucx", "UCX_TLS=tcp,self"},
        jvmOptions = {SMALL_HEAP, WHOLE_HEAP, TOUCHED, NO_DEAD_WOOD, QUICK_JIT, ONE_CARRIER})
@Tag("slow")
class LoadTest {
    static final String SMALL_HEAP = "-Xmx24m";
    static final String WHOLE_HEAP = "-Xms24m";
    static final String TOUCHED = "-XX:+AlwaysPreTouch";
    static final String NO_DEAD_WOOD = "-XX:MarkSweepDeadRatio=0";
    static final String ONE_CARRIER = "-Djdk.virtualThreadScheduler.maxPoolSize=1";

    private static final long MIB = 1 << 20;
    private static final long PAGE = 4096;

    /**
     * The allowance for the JVM's own growth. A leak of one page, or of 100 bytes of heap, in each of 2,000 windows
     * would exceed it.
     */
    private static final Footprint FLAT = new Footprint(6 * MIB, 190_000, 20, 2, 2);

    private static final Duration TIME_TO_SETTLE = Duration.ofSeconds(20);

    @MpiTest(timeoutSeconds = 600)
    void tenThousandWindowsLeaveMemoryMappingsDescriptorsAndThreadsFlat(Communicator world) throws Exception {
        createAndFree(world, 200);
        Footprint before = Footprint.now();
        // On a fabric, each window takes a dozen round trips.
        createAndFree(world, WindowFixture.ON_FABRIC ? 2000 : 10_000);
        // The threads that held arenas open take a moment to end.
        long deadline = System.nanoTime() + TIME_TO_SETTLE.toNanos();
        Footprint growth = Footprint.now().minus(before);
        while (!growth.isWithin(FLAT)) {
            assertTrue(System.nanoTime() - deadline < 0, "the process grew by " + growth);
            Thread.sleep(50);
            growth = Footprint.now().minus(before);
        }
    }

    /**
     * Creates and frees windows of each flavour. Only some use a shared arena, because that needs a thread to keep it
     * open and a pause to close it.
     */
    private static void createAndFree(Communicator world, int count) {
        MemorySegment lasting = Arena.ofAuto().allocate(PAGE);
        for (int i = 0; i < count; i++) {
            if (i % 25 != 0) {
                createAndFree(world, Flavor.values()[i % 4], lasting.fill((byte) 0));
                continue;
            }
            try (Arena arena = Arena.ofShared()) {
                createAndFree(
                        world, Flavor.values()[i % 4], i % 8 < 4 ? arena.allocate(PAGE) : Window.allocMem(PAGE, arena));
            }
        }
    }

    /** The other rank updates the window, so that its memory and its keys have been in use. */
    private static void createAndFree(Communicator world, Flavor flavor, MemorySegment own) {
        int other = 1 - world.rank();
        Window window = switch (flavor) {
            case ALLOCATE -> Window.allocate(world, PAGE, Datatype.BYTE);
            case SHARED -> Window.allocateShared(world, PAGE, Datatype.BYTE);
            case CREATE -> Window.create(world, own, Datatype.BYTE);
            case DYNAMIC -> Window.createDynamic(world);
        };
        long at = flavor == Flavor.DYNAMIC ? world.allGather(window.attach(own))[other] : 0;
        try (Epoch _ = window.lockAll()) {
            assertEquals(0, window.fetchAndOp(1L, Op.SUM, other, at));
        }
        window.free();
    }

    /** No call completes the operations until the end. If each kept 16 bytes, they would exceed the allowance. */
    @MpiTest(timeoutSeconds = 300)
    void aMillionOperationsInOneEpochUseBoundedMemory(Communicator world) {
        int words = 1000;
        MemorySegment got = Arena.ofAuto().allocate(ValueLayout.JAVA_LONG, words);
        WindowFixture.each(
                WindowFixture.ON_FABRIC
                        ? EnumSet.of(WindowKind.ALLOCATE, WindowKind.CREATE_OVER_ARENA)
                        : WindowKind.ROUTES,
                world,
                8L * 3 * words,
                fixture -> {
                    // Resets the peak of resident memory.
                    Files.writeString(Path.of("/proc/self/clear_refs"), "5");
                    long before = Linux.bytes("/proc/self/status", "VmRSS:");
                    fixture.window.fence();
                    for (int i = 0; fixture.rank == 0 && i < 1_000_000; i++) {
                        if (i % 100 == 0) {
                            fixture.window.get(got.asSlice(8L * (i / 100 % words), 8), 1, fixture.word(1, 2L * words));
                        } else if (i % 2 == 0) {
                            fixture.window.putLong(7, 1, fixture.word(1, words + i % words));
                        } else {
                            fixture.window.accumulate(1L, Op.SUM, 1, fixture.word(1, i % words));
                        }
                    }
                    fixture.window.fence();
                    long growth = Linux.bytes("/proc/self/status", "VmHWM:") - before;
                    assertTrue(growth < 12 * MIB, "the peak of resident memory grew by " + growth + " bytes");
                    for (int word = 0; fixture.rank == 1 && word < words; word++) {
                        assertEquals(word % 2 * 1000L, fixture.load(word));
                        assertEquals(word % 2 == 0 && word % 100 != 0 ? 7 : 0, fixture.load(words + word));
                    }
                });
    }

    @MpiTest
    void hundredsOfVirtualThreadsDrawTicketsOnOneCarrier(Communicator world) {
        int threads = 400;
        WindowFixture.each(WindowKind.ENDS, world, 8, fixture -> {
            long[] tickets = new long[threads];
            fixture.epoch(() -> Threads.run(
                    Thread.ofVirtual(),
                    threads,
                    thread -> tickets[thread] =
                            fixture.window.fetchAndOp(1L, Op.SUM, fixture.next, fixture.word(fixture.next, 0))));
            Arrays.sort(tickets);
            assertArrayEquals(LongStream.range(0, threads).toArray(), tickets);
        });
    }

    /** The thread that would end the wait needs the only carrier, on which the waiter runs. */
    @MpiTest
    void aVirtualThreadThatWaitsForALockGivesUpItsCarrier(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8, fixture -> {
            if (fixture.rank == 1) {
                try (Epoch _ = fixture.window.lock(LockType.EXCLUSIVE, 1)) {
                    world.barrier();
                    world.barrier();
                    fixture.window.putLong(7, 1, fixture.word(1, 0));
                }
                return;
            }
            world.barrier();
            CountDownLatch started = new CountDownLatch(1);
            FutureTask<Long> waiter = new FutureTask<>(() -> {
                started.countDown();
                try (Epoch _ = fixture.window.lock(LockType.SHARED, 1)) {
                    return fixture.window.getLong(1, fixture.word(1, 0));
                }
            });
            Thread.startVirtualThread(waiter);
            started.await();
            Thread.startVirtualThread(world::barrier).join();
            assertEquals(7, waiter.get());
        });
    }
}
