package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.assertZero;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Epoch;
import io.oriel.Flavor;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.junit.MpiTest;
import io.oriel.runtime.Communicator;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Memory stays valid for as long as any rank may touch it, and no longer. */
@OnEveryTransport
class LifetimeTest {
    private static final List<WindowKind> IN_ARENAS = List.of(
            WindowKind.CREATE_OVER_ALLOC_MEM,
            WindowKind.CREATE_OVER_ARENA,
            WindowKind.CREATE_OVER_FILE,
            WindowKind.DYNAMIC_WITH_ALLOC_MEM,
            WindowKind.DYNAMIC_WITH_ARENA);

    private static Window expose(WindowKind kind, Communicator world, MemorySegment memory) {
        if (kind.flavor == Flavor.CREATE) {
            return Window.create(world, memory, BYTE);
        }
        Window window = Window.createDynamic(world);
        window.attach(memory);
        return window;
    }

    private static long start(WindowKind kind, Communicator world, MemorySegment memory, int rank) {
        return world.allGather(kind.flavor == Flavor.CREATE ? 0 : memory.address())[rank];
    }

    @MpiTest(ranks = 3)
    @Tag("slow")
    void freeWaitsForEveryRanksOperations(Communicator world) {
        List<MemorySegment> kept = new ArrayList<>();
        WindowFixture.on(WindowKind.CREATE_OVER_DIRECT_BUFFER, world, 8, fixture -> {
            kept.add(fixture.memory);
            if (fixture.rank == 2) {
                Threads.sleep(50);
                try (Epoch _ = fixture.window.lockAll()) {
                    IntStream.range(0, 3).forEach(target -> fixture.window.putLong(7, target, 0));
                }
            }
        });
        assertEquals(7, kept.getFirst().get(JAVA_LONG, 0));
    }

    @MpiTest
    void anAllocatedWindowServesOthersAfterOneRankHasClosedIt(Communicator world) {
        Window window = Window.allocate(world, 1, LONG);
        window.memory().set(JAVA_LONG, 0, 5);
        if (world.rank() == 0) {
            window.close();
        }
        world.barrier();
        if (world.rank() == 1) {
            try (window;
                    Epoch _ = window.lock(LockType.EXCLUSIVE, 0)) {
                assertEquals(5, window.getLong(0, 0));
            }
        }
    }

    /** Rank 1 has nothing attached. If its close returned at once, its next call would make rank 0 give up waiting. */
    @MpiTest(ranks = 3)
    @Tag("slow")
    void closeGivesTheProgramsMemoryBackThoughOneRankIsLate(Communicator world) throws IOException {
        for (WindowKind kind : List.of(WindowKind.CREATE_OVER_ARENA, WindowKind.DYNAMIC_WITH_ARENA)) {
            Arena arena = Arena.ofShared();
            try (Window _ = expose(kind, world, kind.provide(world.rank() == 1 ? 0 : 8, arena))) {
                Threads.sleep(world.rank() == 2 ? 500 : 0);
            }
            arena.close();
            world.broadcast(new long[1], 0);
        }
    }

    @MpiTest
    void memoryTouchedAfterFreeThrows(Communicator world) {
        List<MemorySegment> stale = new ArrayList<>();
        WindowFixture.each(EnumSet.of(WindowKind.ALLOCATE, WindowKind.SHARED), world, 8, fixture -> {
            stale.add(fixture.memory);
            stale.add(fixture.window.sharedMemory(fixture.kind == WindowKind.SHARED ? fixture.next : fixture.rank));
        });
        WindowFixture.on(
                WindowKind.ALLOCATE,
                world,
                8,
                fixture -> fixture.epoch(() -> {
                    for (MemorySegment memory : stale) {
                        assertThrows(IllegalStateException.class, () -> memory.set(JAVA_LONG, 0, 1));
                        assertRefused(ErrorClass.BUFFER, () -> fixture.window.get(memory, fixture.next, 0), "closed");
                    }
                }));
    }

    @MpiTest
    void aNewWindowIsZeroedWhateverTheLastOneHeld(Communicator world) {
        for (long bytes : new long[] {100, 100, 300_001, 300_001}) {
            WindowFixture.each(
                    EnumSet.of(WindowKind.ALLOCATE, WindowKind.SHARED, WindowKind.CREATE_OVER_ALLOC_MEM),
                    world,
                    bytes,
                    fixture -> {
                        assertZero(fixture.memory);
                        fixture.memory.fill((byte) -1);
                    });
        }
    }

    @MpiTest
    void theArenaOfExposedMemoryCannotBeClosedUntilTheWindowIsFreed(Communicator world) throws IOException {
        int other = 1 - world.rank();
        for (WindowKind kind : IN_ARENAS) {
            Arena arena = Arena.ofShared();
            MemorySegment memory = kind.provide(8, arena);
            Window window = expose(kind, world, memory);
            assertThrows(IllegalStateException.class, arena::close, kind::name);
            long at = start(kind, world, memory, other);
            window.fence();
            window.putLong(7, other, at);
            window.fence();
            window.free();
            assertEquals(7, memory.get(JAVA_LONG, 0));
            arena.close();
        }
    }

    @MpiTest
    @Tag("slow")
    void anArenaCanBeClosedOnceItsLastSegmentIsDetached(Communicator world) {
        try (Window window = Window.createDynamic(world)) {
            Arena arena = Arena.ofShared();
            List<MemorySegment> segments = List.of(arena.allocate(8), Window.allocMem(8, arena));
            segments.forEach(window::attach);
            for (MemorySegment segment : segments) {
                assertThrows(IllegalStateException.class, arena::close);
                window.detach(segment);
            }
            arena.close();
        }
    }

    @MpiTest
    void aWindowWhoseMemoryAnotherExposesCannotBeFreedFirst(Communicator world) {
        WindowFixture.on(WindowKind.ALLOCATE, world, 8, fixture -> {
            try (Window _ = Window.create(world, fixture.memory, LONG)) {
                assertRefused(ErrorClass.BASE, fixture.window::free, "other window");
                fixture.epoch(() -> fixture.window.putLong(7, fixture.next, 0));
                assertEquals(7, fixture.load(0));
            }
        });
    }

    /**
     * Either the get is complete, or its completion throws, or the arena stays open. Its data never arrives after the
     * arena has closed.
     */
    @MpiTest
    void closingTheArenaOfAPendingGetWritesNoFreedMemory(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8 * 4000, fixture -> {
            fixture.memory.fill((byte) 1);
            fixture.epoch(() -> {
                for (int round = 0; round < 8; round++) {
                    Arena arena = round % 2 == 0 ? Arena.ofShared() : Arena.ofConfined();
                    // The test's own view outlives the arena, so it shows any write to the freed memory.
                    MemorySegment backing = Arena.ofAuto().allocate(round < 4 ? 8 : 8 * 4000);
                    MemorySegment buffer = backing.reinterpret(arena, _ -> backing.fill((byte) 0));
                    fixture.window.get(
                            round % 4 < 2 ? buffer : buffer.asByteBuffer(),
                            fixture.next,
                            fixture.word(fixture.next, 0));
                    arena.close();
                    try {
                        fixture.window.flush(fixture.next);
                    } catch (OrielException e) {
                        assertRefused(
                                ErrorClass.BUFFER,
                                () -> {
                                    throw e;
                                },
                                "closed");
                    }
                    assertZero(backing);
                    assertEquals(0x01010101, fixture.window.getInt(fixture.next, fixture.word(fixture.next, 0)));
                }
            });
        });
    }

    @MpiTest
    void exposedMemorySurvivesACollectionWithNoReferenceLeft(Communicator world) throws IOException {
        int other = 1 - world.rank();
        for (WindowKind kind : IN_ARENAS) {
            MemorySegment memory = kind.provide(8, Arena.ofAuto());
            WeakReference<Object> owner = new WeakReference<>(memory.scope());
            try (Window window = expose(kind, world, memory)) {
                memory.set(JAVA_LONG, 0, 7);
                long at = start(kind, world, memory, other);
                memory = null;
                System.gc();
                assertNotNull(owner.get(), kind::name);
                window.fence();
                assertEquals(7, window.getLong(other, at));
                window.fence();
            }
        }
    }

    /**
     * If the buffer was collected, the get must have been complete. The test checks that through its own view of the
     * same bytes.
     */
    @MpiTest
    void aPendingGetKeepsItsBufferReachable(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8, fixture -> {
            fixture.store(0, 7);
            fixture.epoch(() -> {
                MemorySegment backing = Arena.ofAuto().allocate(JAVA_LONG);
                MemorySegment buffer = backing.reinterpret(Arena.ofAuto(), null);
                WeakReference<Object> owner = new WeakReference<>(buffer.scope());
                fixture.window.get(buffer, fixture.next, fixture.word(fixture.next, 0));
                buffer = null;
                System.gc();
                assertTrue(owner.get() != null || backing.get(JAVA_LONG, 0) == 7);
                fixture.window.flush(fixture.next);
                assertEquals(7, backing.get(JAVA_LONG, 0));
            });
        });
    }

    /** The buffer's bytes are overwritten when it is collected, as they would be if the memory were reused. */
    @MpiTest
    void aPendingPutKeepsItsBufferReachable(Communicator world) {
        int n = 20_000;
        WindowFixture.each(WindowKind.ENDS, world, 8L * n, fixture -> {
            fixture.epoch(() -> {
                MemorySegment backing = Arena.ofAuto().allocateFrom(JAVA_LONG, sequence(1, n));
                MemorySegment buffer = backing.reinterpret(Arena.ofAuto(), null);
                WeakReference<Object> owner = new WeakReference<>(buffer.scope());
                fixture.window.put(buffer, fixture.next, fixture.word(fixture.next, 0));
                buffer = null;
                System.gc();
                if (owner.get() == null) {
                    backing.fill((byte) -1);
                }
            });
            assertArrayEquals(sequence(1, n), fixture.load(0, n));
        });
    }
}
