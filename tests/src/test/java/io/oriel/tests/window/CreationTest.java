package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.assertZero;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Window;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

@OnEveryTransport
class CreationTest {
    @MpiTest(ranks = {3, 8})
    @AlsoOversubscribed
    void theTargetsUnitScalesADisplacement(Communicator world) {
        int rank = world.rank();
        long unit = 3L * rank + 1;
        long bytes = 2 * unit + 1;
        List<Supplier<Window>> makers = List.of(
                () -> Window.allocate(world, bytes, unit, Map.of()),
                () -> Window.create(world, Arena.ofAuto().allocate(bytes), unit, Map.of()),
                () -> Window.create(
                        world, Window.allocMem(bytes + 5, Arena.ofAuto()).asSlice(5), unit, Map.of()));
        for (Supplier<Window> maker : makers) {
            try (Window window = maker.get()) {
                int next = (rank + 1) % world.size();
                assertEquals(3L * next + 1, window.displacementUnit(next));
                window.fence();
                window.put(new byte[] {7}, next, 2);
                assertRefused(ErrorClass.RMA_RANGE, () -> window.put(new byte[2], next, 2), "rank " + next + "'s");
                window.fence();
                assertZero(window.memory().asSlice(0, 2 * unit));
                assertEquals(7, window.memory().get(JAVA_BYTE, 2 * unit));
            }
        }
    }

    @MpiTest(ranks = 3)
    void ranksMayExposeNothing(Communicator world) {
        WindowFixture.each(world, world.rank() == 1 ? 8 : 0, fixture -> {
            fixture.epoch(() -> {
                fixture.window.accumulate(1L, Op.SUM, 1, fixture.word(1, 0));
                assertRefused(ErrorClass.RMA_RANGE, () -> fixture.window.getLong(2, fixture.word(2, 0)), "rank 2");
            });
            assertArrayEquals(
                    fixture.rank == 1 ? new long[] {3} : new long[0], fixture.memory.toArray(JAVA_LONG_UNALIGNED));
        });
        try (Window window = Window.create(world, MemorySegment.NULL, BYTE)) {
            window.fence();
            assertEquals(0, window.memory().byteSize());
        }
    }

    @MpiTest(ranks = 3)
    void windowsWorkOnSelfAndOutliveTheirCommunicator(Job job) {
        WindowFixture.each(job.self(), 8, fixture -> {
            fixture.epoch(() -> fixture.window.putLong(5, 0, fixture.word(0, 0)));
            assertEquals(5, fixture.load(0));
        });
        int rank = job.world().rank();
        Communicator part = job.world().split(rank % 2, -rank);
        try (Window window = Window.create(part, Arena.ofAuto().allocate(8), LONG)) {
            part.close();
            window.fence();
            window.accumulate(rank + 1L, Op.SUM, 0, 0);
            window.fence();
            assertEquals(new long[] {0, 2, 4}[rank], window.memory().get(JAVA_LONG, 0));
        }
    }

    @MpiTest
    void createExposesTheCallersOwnMemoryAndFreeLeavesIt(Communicator world) throws IOException {
        for (WindowKind kind :
                List.of(WindowKind.CREATE_OVER_ALLOC_MEM, WindowKind.CREATE_OVER_ARENA, WindowKind.CREATE_OVER_FILE)) {
            try (Arena arena = Arena.ofShared()) {
                MemorySegment memory = kind.provide(24, arena);
                try (Window whole = Window.create(world, memory, LONG);
                        Window tail = Window.create(world, memory.asSlice(8), LONG)) {
                    assertEquals(memory, whole.memory());
                    whole.fence();
                    whole.put(sequence(1, 3), 1 - world.rank(), 0);
                    whole.fence();
                    tail.fence();
                    tail.accumulate(10L, Op.SUM, 1 - world.rank(), 0);
                    tail.fence();
                }
                assertArrayEquals(new long[] {1, 12, 3}, memory.toArray(JAVA_LONG));
            }
        }
    }

    @MpiTest(ranks = {1, 3})
    void oneRanksBadArgumentFailsAll(Communicator world) {
        boolean bad = world.rank() == world.size() - 1;
        Map<String, String> none = Map.of();
        assertRefused(
                ErrorClass.SIZE,
                () -> Window.allocate(world, bad ? -8 : 8, 1, none),
                "-8",
                "rank " + (world.size() - 1));
        assertRefused(ErrorClass.SIZE, () -> Window.allocateShared(world, bad ? Long.MAX_VALUE : 1, LONG), "overflows");
        assertRefused(ErrorClass.DISP, () -> Window.allocate(world, 8, bad ? 0 : 1, none), "unit, 0");
        assertRefused(ErrorClass.DISP, () -> Window.create(world, MemorySegment.NULL, bad ? -1 : 1, none), "unit, -1");
        assertRefused(ErrorClass.TYPE, () -> Window.allocate(world, 1, bad ? null : LONG), "null");
        assertRefused(ErrorClass.ARG, () -> Window.createDynamic(world, bad ? null : none), "info is null");
        assertRefused(
                ErrorClass.INFO_VALUE,
                () -> Window.createDynamic(world, bad ? Map.of("no_locks", "perhaps") : none),
                "perhaps");
        assertRefused(ErrorClass.COMM, () -> Window.createDynamic(null), "team is null");
        assertStillWorks(world);
    }

    @MpiTest(ranks = {1, 3})
    void memoryThatCannotBeExposedFailsAllAndHoldsNoArena(Communicator world) {
        try (Arena shared = Arena.ofShared();
                Arena confined = Arena.ofConfined()) {
            MemorySegment good = shared.allocate(8);
            unexposable(confined)
                    .forEach((cause, bad) -> assertRefused(
                            ErrorClass.BASE, () -> Window.create(world, world.rank() == 0 ? bad : good, LONG), cause));
        }
        assertStillWorks(world);
    }

    /**
     * Returns segments that no window accepts, each under a word that names its flaw. The order is the same on every
     * rank.
     */
    static Map<String, MemorySegment> unexposable(Arena confined) {
        Map<String, MemorySegment> segments = new LinkedHashMap<>();
        segments.put("null", null);
        segments.put("heap", MemorySegment.ofArray(new long[1]));
        segments.put("read-only", Arena.ofAuto().allocate(8).asReadOnly());
        segments.put("confined", confined.allocate(8));
        try (Arena arena = Arena.ofShared()) {
            segments.put("closed", arena.allocate(8));
        }
        return segments;
    }

    @MpiTest(ranks = 3)
    void ranksThatDisagreeOnTheFlavorAllFail(Communicator world) {
        assertRefused(
                ErrorClass.RMA_FLAVOR,
                () -> (world.rank() == 2 ? Window.createDynamic(world) : Window.allocate(world, 1, LONG)).free(),
                "ALLOCATE",
                "rank 2",
                "DYNAMIC");
        assertStillWorks(world);
    }

    static void assertStillWorks(Communicator world) {
        WindowFixture.on(WindowKind.ALLOCATE, world, 8, fixture -> {
            fixture.epoch(() -> fixture.window.putLong(1, fixture.next, 0));
            assertEquals(1, fixture.load(0));
        });
    }
}
