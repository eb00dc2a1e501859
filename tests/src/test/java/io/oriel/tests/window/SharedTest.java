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
    private static final Map<String, String> APART = Map.of("alloc_shared_noncontig", "true");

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
        for (Map<String, String> info : List.of(Map.<String, String>of(), APART)) {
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
                Window window = Window.allocateShared(node, 3, BYTE, APART)) {
            for (int rank = 0; rank < node.size(); rank++) {
                assertEquals(0, window.sharedMemory(rank).address() % 64);
                assertEquals(3, window.sharedMemory(rank).byteSize());
            }
        }
    }

    @MpiTest(ranks = 3)
    void atomicsWorkOnAMisalignedSegment(Communicator world) {
        assumeTrue(WindowFixture.isOneNode(world));
        WindowFixture.on(WindowKind.SHARED, world, 61, rig -> {
            assertNotEquals(0, rig.window.sharedMemory(1).address() % 4);
            long[] tickets = new long[20_000];
            rig.epoch(() -> Arrays.setAll(tickets, _ -> rig.window.fetchAndOp(1L, Op.SUM, 1, 0)));
            assertTickets(world, tickets);
        });
    }

    @MpiTest(ranks = {1, 3})
    void procNullGivesTheLowestSegmentThatIsNotEmpty(Communicator world) {
        try (Communicator node = world.splitByNode()) {
            int lowest = node.size() / 2;
            for (Map<String, String> info : List.of(Map.<String, String>of(), APART)) {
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
        WindowFixture.each(world, 8, rig -> {
            if (rig.kind.flavor == Flavor.DYNAMIC) {
                assertRefused(ErrorClass.RMA_FLAVOR, () -> rig.window.sharedMemory(0), "dynamic");
                return;
            }
            assertRefused(ErrorClass.RANK, () -> rig.window.sharedMemory(2), "rank 2");
            assertEquals(rig.memory, rig.window.sharedMemory(rig.rank));
            rig.store(0, rig.rank + 1L);
            rig.meet();
            long[] theirs = rig.window.sharedMemory(rig.next).toArray(JAVA_LONG);
            boolean mapped = theirs.length > 0 || rig.kind == WindowKind.SHARED;
            assertArrayEquals(mapped ? new long[] {rig.next + 1} : new long[0], theirs);
            if (rig.kind == WindowKind.CREATE_OVER_ALLOC_MEM) {
                try (Window allocated = Window.allocate(world, 1, LONG)) {
                    assertEquals(
                            allocated.sharedMemory(rig.next).byteSize(),
                            8L * theirs.length,
                            "allocMem is as near as allocate");
                }
            }
        });
    }

    @MpiTest
    void loadsAndStoresAreOrderedByPostStartCompleteAndWait(Communicator world) {
        assumeTrue(WindowFixture.isOneNode(world));
        WindowFixture.on(WindowKind.SHARED, world, 8, rig -> {
            Group other = world.group().include(rig.next);
            MemorySegment word = rig.window.sharedMemory(1);
            if (rig.rank == 0) {
                try (Epoch _ = rig.window.start(other)) {
                    word.set(JAVA_LONG, 0, word.get(JAVA_LONG, 0) + 1);
                }
            } else {
                Threads.sleep(20);
                rig.store(0, 10);
                rig.window.post(other);
                rig.window.await();
                assertEquals(11, rig.load(0));
            }
        });
    }

    @MpiTest(ranks = 3)
    void procNullGivesTheLowestSegmentOfACreatedOrAllocatedWindowToo(Communicator world) {
        WindowFixture.each(EnumSet.complementOf(EnumSet.copyOf(WindowKind.DYNAMIC)), world, 8L * world.rank(), rig -> {
            // That segment is empty where this rank cannot map it.
            assertEquals(rig.window.sharedMemory(1), rig.window.sharedMemory(Team.PROC_NULL));
        });
    }

    @MpiTest(ranks = 3)
    void aLockOnAMappedPeerGuardsLoadsAndStoresFromTheMomentItReturns(Communicator world) {
        try (Communicator node = world.splitByNode()) {
            WindowFixture.on(WindowKind.SHARED, node, 8, rig -> {
                int rounds = rig.rounds(2000, 2000, 50);
                MemorySegment counter = rig.window.sharedMemory(0);
                for (int round = 0; round < rounds; round++) {
                    try (Epoch _ = rig.window.lock(LockType.EXCLUSIVE, 0)) {
                        long seen = counter.get(JAVA_LONG, 0);
                        Thread.yield();
                        counter.set(JAVA_LONG, 0, seen + 1);
                    }
                }
                rig.meet();
                assertEquals((long) rounds * rig.size, counter.get(JAVA_LONG, 0));
            });
        }
    }

    /** Each rank sets its flag and then reads the other's. Only a store that passes a later load lets both miss. */
    @MpiTest
    @Setup(name = "sm")
    void syncKeepsAStoreBeforeALaterLoad(Communicator world) {
        int rounds = 500_000;
        WindowFixture.on(WindowKind.SHARED, world, 8L * rounds, rig -> {
            MemorySegment theirs = rig.window.sharedMemory(rig.next);
            long[] seen = new long[rounds];
            rig.epoch(() -> {
                for (int round = 0; round < rounds; round++) {
                    // Keeps the two in step while both have a core, so that their stores are in flight together.
                    for (int spins = 0;
                            spins < 200 && round > 0 && theirs.getAtIndex(JAVA_LONG, round - 1) == 0;
                            spins++) {
                        VarHandle.acquireFence();
                    }
                    rig.store(round, 1);
                    rig.window.sync();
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
