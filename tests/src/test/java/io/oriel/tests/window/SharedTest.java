package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.assertTickets;
import static io.oriel.tests.window.WindowAssertions.filled;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.oriel.Assertion;
import io.oriel.Epoch;
import io.oriel.Flavor;
import io.oriel.Group;
import io.oriel.LockType;
import io.oriel.Team;
import io.oriel.Window;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.function.LongUnaryOperator;

@OnEveryTransport
class SharedTest {
    private static final Map<String, String> OWN_JVMS = Map.of("alloc_shared_noncontig", "true");

    @MpiTest(ranks = {1, 2, 3, 8})
    @AlsoOversubscribed
    void segmentsAbutInRankOrderEmptyOnesIncluded(Communicator world) {
        LongUnaryOperator bytes = rank -> rank % 3 == 1 ? 0 : 5 * rank + 3;
        try (Communicator node = world.splitByNode();
                Window window = Window.allocateShared(node, bytes.applyAsLong(node.rank()), BYTE)) {
            long address = window.sharedMemory(0).address();
            for (int rank = 0; rank < node.size(); rank++) {
                assertEquals(address, window.sharedMemory(rank).address());
                assertEquals(bytes.applyAsLong(rank), window.sharedMemory(rank).byteSize());
                address += bytes.applyAsLong(rank);
            }
            assertEquals(window.memory(), window.sharedMemory(node.rank()));
        }
    }

    @MpiTest(ranks = {2, 8})
    @AlsoOversubscribed
    void storeSyncBarrierSyncLoad(Communicator world) {
        for (Map<String, String> info : List.of(Map.<String, String>of(), OWN_JVMS)) {
            try (Communicator node = world.splitByNode();
                    Window window = Window.allocateShared(node, 2, LONG, info);
                    Epoch _ = window.lockAll(Assertion.NO_CHECK)) {
                int next = (node.rank() + 1) % node.size();
                MemorySegment theirs = window.sharedMemory(next);
                for (long round = 1; round <= 50; round++) {
                    theirs.setAtIndex(JAVA_LONG, round % 2, 100 * round + next);
                    window.sync();
                    node.barrier();
                    window.sync();
                    for (int rank = 0; rank < node.size(); rank++) {
                        assertEquals(
                                100 * round + rank, window.sharedMemory(rank).getAtIndex(JAVA_LONG, round % 2));
                    }
                }
            }
        }
    }

    @MpiTest(ranks = 3)
    void segmentsThatMayLieApartAreAligned(Communicator world) {
        try (Communicator node = world.splitByNode();
                Window window = Window.allocateShared(node, 3, BYTE, OWN_JVMS)) {
            for (int rank = 0; rank < node.size(); rank++) {
                assertEquals(0, window.sharedMemory(rank).address() % 64);
                assertEquals(3, window.sharedMemory(rank).byteSize());
            }
        }
    }

    @MpiTest(ranks = 3)
    void atomicsWorkOnAMisalignedSegment(Communicator world) {
        assumeTrue(WindowFixture.isOneNode(world));
        WindowFixture.on(WindowKind.SHARED, world, 61, fixture -> {
            assertNotEquals(0, fixture.window.sharedMemory(1).address() % 4);
            long[] tickets = new long[20_000];
            fixture.epoch(() -> Arrays.setAll(tickets, _ -> fixture.window.fetchAndOp(1L, Op.SUM, 1, 0)));
            assertTickets(world, tickets);
        });
    }

    @MpiTest(ranks = {1, 3})
    void procNullGivesTheLowestSegmentThatIsNotEmpty(Communicator world) {
        try (Communicator node = world.splitByNode()) {
            int lowest = node.size() / 2;
            for (Map<String, String> info : List.of(Map.<String, String>of(), OWN_JVMS)) {
                try (Window window =
                                Window.allocateShared(node, node.rank() < lowest ? 0 : node.rank() + 1, LONG, info);
                        Window empty = Window.allocateShared(node, 0, LONG, info)) {
                    assertEquals(window.sharedMemory(lowest), window.sharedMemory(Team.PROC_NULL));
                    assertEquals(
                            8L * (lowest + 1),
                            window.sharedMemory(Team.PROC_NULL).byteSize());
                    assertEquals(0, empty.sharedMemory(Team.PROC_NULL).byteSize());
                }
            }
        }
    }

    @MpiTest
    void theQueryTakesEveryFlavorButDynamic(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            if (fixture.kind.flavor == Flavor.DYNAMIC) {
                assertRefused(ErrorClass.RMA_FLAVOR, () -> fixture.window.sharedMemory(0), "dynamic");
                return;
            }
            assertRefused(ErrorClass.RANK, () -> fixture.window.sharedMemory(2), "rank 2");
            assertEquals(fixture.memory, fixture.window.sharedMemory(fixture.rank));
            fixture.store(0, fixture.rank + 1L);
            fixture.syncAll();
            long[] theirs = fixture.window.sharedMemory(fixture.next).toArray(JAVA_LONG);
            boolean mapped = theirs.length > 0 || fixture.kind == WindowKind.SHARED;
            assertArrayEquals(mapped ? new long[] {fixture.next + 1} : new long[0], theirs);
            if (fixture.kind == WindowKind.CREATE_OVER_ALLOC_MEM) {
                try (Window allocated = Window.allocate(world, 1, LONG)) {
                    assertEquals(
                            allocated.sharedMemory(fixture.next).byteSize(),
                            8L * theirs.length,
                            "allocMem is as near as allocate");
                }
            }
        });
    }

    @MpiTest
    void loadsAndStoresAreOrderedByPostStartCompleteAndWait(Communicator world) {
        assumeTrue(WindowFixture.isOneNode(world));
        WindowFixture.on(WindowKind.SHARED, world, 8, fixture -> {
            Group other = world.group().include(fixture.next);
            MemorySegment word = fixture.window.sharedMemory(1);
            if (fixture.rank == 0) {
                try (Epoch _ = fixture.window.start(other)) {
                    word.set(JAVA_LONG, 0, word.get(JAVA_LONG, 0) + 1);
                }
            } else {
                Threads.sleep(20);
                fixture.store(0, 10);
                fixture.window.post(other);
                fixture.window.await();
                assertEquals(11, fixture.load(0));
            }
        });
    }

    @MpiTest(ranks = 3)
    void procNullGivesTheLowestSegmentOfACreatedOrAllocatedWindowToo(Communicator world) {
        WindowFixture.each(
                EnumSet.complementOf(EnumSet.copyOf(WindowKind.DYNAMIC)), world, 8L * world.rank(), fixture -> {
                    // That segment is empty where this rank cannot map it.
                    assertEquals(fixture.window.sharedMemory(1), fixture.window.sharedMemory(Team.PROC_NULL));
                });
    }

    @MpiTest(ranks = 3)
    void aLockOnAMappedPeerGuardsLoadsAndStoresFromTheMomentItReturns(Communicator world) {
        try (Communicator node = world.splitByNode()) {
            WindowFixture.on(WindowKind.SHARED, node, 8, fixture -> {
                int rounds = fixture.rounds(2000, 2000, 50);
                MemorySegment counter = fixture.window.sharedMemory(0);
                for (int round = 0; round < rounds; round++) {
                    try (Epoch _ = fixture.window.lock(LockType.EXCLUSIVE, 0)) {
                        long seen = counter.get(JAVA_LONG, 0);
                        Thread.yield();
                        counter.set(JAVA_LONG, 0, seen + 1);
                    }
                }
                fixture.syncAll();
                assertEquals((long) rounds * fixture.size, counter.get(JAVA_LONG, 0));
            });
        }
    }

    /**
     * Each rank sets its flag and then reads the other's. Both can miss the other's flag only if a store is reordered
     * with a later load.
     */
    @MpiTest
    @Setup(name = "sm")
    void syncKeepsAStoreBeforeALaterLoad(Communicator world) {
        int rounds = 500_000;
        WindowFixture.on(WindowKind.SHARED, world, 8L * rounds, fixture -> {
            MemorySegment theirs = fixture.window.sharedMemory(fixture.next);
            long[] seen = new long[rounds];
            fixture.epoch(() -> {
                for (int round = 0; round < rounds; round++) {
                    // The loop keeps the two ranks in step while both have a core, so that their stores are in flight
                    // together.
                    for (int spins = 0;
                            spins < 200 && round > 0 && theirs.getAtIndex(JAVA_LONG, round - 1) == 0;
                            spins++) {
                        VarHandle.acquireFence();
                    }
                    fixture.store(round, 1);
                    fixture.window.sync();
                    seen[round] = theirs.getAtIndex(JAVA_LONG, round);
                }
            });
            world.allReduce(seen, Op.MAX);
            assertArrayEquals(filled(1, rounds), seen);
        });
    }

    @MpiTest(ranks = 3)
    void noProcessStandsForTheSameRankEverywhereThoughNotAllCanMapIt(Communicator world) {
        int owner = world.size() - 2;
        long bytes = world.rank() < owner ? 0 : 8L * (1 + world.rank());
        try (Window window = Window.create(world, Arena.ofAuto().allocate(bytes), 1, Map.of())) {
            assertEquals(
                    world.rank() == owner ? bytes : 0,
                    window.sharedMemory(Team.PROC_NULL).byteSize());
        }
    }
}
