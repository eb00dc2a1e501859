package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.assertZero;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.AttributeKey;
import io.oriel.Epoch;
import io.oriel.ErrorHandler;
import io.oriel.Flavor;
import io.oriel.Group;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.junit.MpiTest;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.function.Executable;

/** Tests a window's properties, info, attributes and error handler, and memory from {@code allocMem}. */
@OnEveryTransport
class ObjectTest {
    @MpiTest(ranks = {1, 3})
    void aWindowKnowsItsFlavorGroupUnitsAndName(Communicator world) {
        WindowFixture.each(world, 24, fixture -> {
            Window window = fixture.window;
            assertEquals(fixture.kind.flavor, window.flavor());
            assertEquals(world.group(), window.group());
            assertEquals(fixture.rank, window.group().rank());
            assertEquals(1, window.displacementUnit(fixture.next));
            if (window.flavor() == Flavor.DYNAMIC) {
                assertEquals(MemorySegment.NULL, window.memory());
            }
            assertEquals(
                    window.flavor() == Flavor.DYNAMIC ? 0 : 24, window.memory().byteSize());

            String name = " 100%s \"Größe\" " + fixture.rank;
            assertEquals("", window.name());
            window.setName(name);
            assertEquals(name, window.name());
            assertRefused(ErrorClass.RMA_SYNC, window::unlockAll, "rank " + fixture.rank, name, "unlockAll");
            assertRefused(ErrorClass.ARG, () -> window.setName(null), "name is null");
        });
    }

    @MpiTest(ranks = 3)
    void groupsFollowMpisSetRules(Communicator world) {
        Group all = world.group();
        Group ends = all.include(2, 0);
        assertEquals(new int[] {1, Group.UNDEFINED, 0}[world.rank()], ends.rank());
        assertEquals(all.include(2, 0, 1), ends.union(all));
        assertEquals(all.exclude(1), all.intersection(ends));
        assertEquals(all.include(1), all.difference(ends));
        assertEquals(Group.empty(), ends.difference(all));
        assertEquals(2, ends.translate(0, all));
        assertEquals(Group.UNDEFINED, all.translate(1, ends));
        assertRefused(ErrorClass.RANK, () -> all.include(1, 1), "twice");
        assertRefused(ErrorClass.RANK, () -> all.exclude(3), "rank 3");
    }

    @MpiTest
    void infoHasDefaultsKeepsUnmentionedKeysAndIgnoresUnknownOnes(Communicator world) {
        Map<String, String> given = Map.of("Accumulate_Ordering", " WAW, rar ", "same_size", "TRUE", "colour", "blue");
        try (Window plain = Window.allocate(world, 1, LONG);
                Window window = Window.allocate(world, 1, LONG, given)) {
            Map<String, String> expected = new HashMap<>(plain.info());
            assertTrue(expected.keySet()
                    .containsAll(Set.of(
                            "no_locks",
                            "accumulate_ordering",
                            "accumulate_ops",
                            "same_size",
                            "same_disp_unit",
                            "alloc_shared_noncontig",
                            "mpi_minimum_memory_alignment",
                            "mpi_accumulate_granularity")));
            assertEquals("rar,raw,war,waw", expected.get("accumulate_ordering"));
            assertEquals("false", expected.get("no_locks"));

            expected.putAll(Map.of("accumulate_ordering", "rar,waw", "same_size", "true"));
            assertEquals(expected, window.info());

            Map<String, String> change = Map.of("accumulate_ordering", "none", "accumulate_ops", "same_op");
            window.setInfo(change);
            expected.putAll(change);
            assertRefused(
                    ErrorClass.INFO_VALUE,
                    () -> window.setInfo(Map.of("no_locks", "true", "accumulate_ordering", "raw,wow")),
                    "accumulate_ordering",
                    "raw,wow");
            assertEquals(expected, window.info());
        }
    }

    @MpiTest
    void noLocksRefusesLocksUntilItIsUnset(Communicator world) {
        try (Window window = Window.allocate(world, 1, LONG, Map.of("no_locks", "true"))) {
            assertRefused(ErrorClass.RMA_SYNC, () -> window.lock(LockType.SHARED, 0), "no_locks");
            assertRefused(ErrorClass.RMA_SYNC, window::lockAll, "no_locks");
            window.setInfo(Map.of("no_locks", "false"));
            world.barrier();
            try (Epoch _ = window.lockAll()) {
                assertEquals(0, window.getLong(0, 0));
            }
        }
    }

    @MpiTest
    void allocatedMemoryIsAlignedAsAsked(Communicator world) {
        for (long alignment : new long[] {8, 4096, 1 << 21}) {
            try (Window _ = Window.allocate(world, 3, BYTE);
                    Window window =
                            Window.allocate(world, 3, BYTE, Map.of("mpi_minimum_memory_alignment", "" + alignment))) {
                assertEquals(0, window.memory().address() % alignment);
            }
        }
    }

    @MpiTest
    void attributesAreDeletedWhenReplacedRemovedOrFreed(Communicator world) {
        List<String> deleted = new ArrayList<>();
        AttributeKey<String> first = new AttributeKey<>((window, value) -> deleted.add(window.name() + value));
        AttributeKey<String> second = new AttributeKey<>((window, value) -> deleted.add(window.name() + value));
        WindowFixture.each(world, 8, fixture -> {
            Window window = fixture.window;
            deleted.clear();
            window.setName("w");
            window.setAttribute(first, "1");
            window.setAttribute(first, "2");
            assertEquals(Optional.of("2"), window.attribute(first));
            assertEquals(Optional.empty(), window.attribute(second));
            window.deleteAttribute(first);
            window.deleteAttribute(first);
            assertEquals(Optional.empty(), window.attribute(first));
            window.setAttribute(first, "3");
            window.setAttribute(second, "4");
            assertRefused(ErrorClass.KEYVAL, () -> window.attribute(null), "key is null");
            assertRefused(ErrorClass.ARG, () -> window.setAttribute(first, null), "value is null");
            assertEquals(List.of("w1", "w2"), deleted);
        });
        assertEquals(List.of("w1", "w2", "w4", "w3"), deleted);
    }

    @MpiTest
    void aCallbackThatThrowsKeepsTheValueAndTheWindow(Communicator world) {
        AtomicBoolean objects = new AtomicBoolean(true);
        AttributeKey<Integer> key = new AttributeKey<>((_, _) -> {
            if (objects.get()) {
                throw new IllegalStateException();
            }
        });
        try (Window window = Window.createDynamic(world)) {
            window.setAttribute(key, 1);
            assertThrows(IllegalStateException.class, window::free);
            assertEquals(Optional.of(1), window.attribute(key));
            objects.set(false);
        }
    }

    @MpiTest
    void theErrorHandlerSeesEachErrorOnceAndMayThrowItsOwn(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            Window window = fixture.window;
            List<Object> seen = new ArrayList<>();
            ErrorHandler recorder = (where, error) -> seen.addAll(List.of(where, error));
            assertSame(ErrorHandler.THROW, window.errorHandler());
            window.setErrorHandler(recorder);
            assertSame(recorder, window.errorHandler());
            List<Executable> mistakes = List.of(
                    () -> window.put(new long[1], 5, 0),
                    () -> window.accumulateScaled(1, "text", 0, 0),
                    () -> window.flush(0),
                    () -> window.setInfo(null));
            for (Executable mistake : mistakes) {
                seen.clear();
                OrielException thrown = assertThrows(OrielException.class, mistake);
                assertEquals(List.of(window, thrown), seen);
            }
            window.setErrorHandler((_, error) -> {
                throw new IllegalStateException(error);
            });
            assertThrows(IllegalStateException.class, window::complete);
        });
    }

    @MpiTest
    void allocMemIsZeroedAlignedAndEndsWithItsArena() {
        for (long bytes : new long[] {0, 1, 100, 100, 200_000, 200_000}) {
            Arena arena = Arena.ofConfined();
            MemorySegment memory = Window.allocMem(bytes, arena);
            assertEquals(bytes, memory.byteSize());
            assertEquals(0, memory.address() % 64);
            assertZero(memory);
            memory.fill((byte) -1);
            arena.close();
            assertFalse(memory.scope().isAlive());
            assertRefused(ErrorClass.ARG, () -> Window.allocMem(bytes, arena), "closed");
        }
        assertRefused(ErrorClass.SIZE, () -> Window.allocMem(-1, Arena.global()), "-1");
        assertRefused(ErrorClass.ARG, () -> Window.allocMem(1, null), "null");
    }
}
