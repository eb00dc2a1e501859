package io.oriel.tests.window;

import static io.oriel.tests.window.WindowAssertions.filled;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Assertion;
import io.oriel.Epoch;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.WindowOperations;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.peer.PeerTable;
import io.oriel.runtime.Communicator;
import io.oriel.window.state.WindowStateLayout;
import java.util.EnumSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.platform.commons.support.ReflectionSupport;

@OnEveryTransport
@Setup(
        name = "two hosts, NIC atomics",
        hosts = 2,
        environment = {"ORIEL_TRANSPORT=auto", "ORIEL_WINDOW_INFO=oriel_integer_atomics=nic"},
        jvmOptions = OnEveryTransport.QUICK_JIT,
        onlyRanks = 3)
class LockTest {
    @MpiTest(ranks = {1, 2, 3, 8})
    @AlsoOversubscribed
    void emptySingleAndMultiTargetEpochs(Communicator world) {
        WindowFixture.each(world, 16, fixture -> {
            Window window = fixture.window;
            for (LockType type : LockType.values()) {
                window.lock(type, fixture.next).close();
                try (Epoch _ = window.lock(type, fixture.next)) {
                    window.accumulate(1L, Op.SUM, fixture.next, fixture.word(fixture.next, 0));
                }
                for (int target = 0; target < fixture.size; target++) {
                    window.lock(type, target);
                    window.accumulate(1L, Op.SUM, target, fixture.word(target, 1));
                    window.flush(target);
                }
                for (int target = 0; target < fixture.size; target++) {
                    window.unlock(target);
                }
            }
            window.lockAll().close();
            fixture.syncAll();
            assertArrayEquals(new long[] {2, 2L * fixture.size}, fixture.load(0, 2));
        });
    }

    @MpiTest(ranks = {2, 3, 8})
    @AlsoOversubscribed
    void anExclusiveLockGuardsOperationsAndTheOwnersLoadsAndStores(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            int rounds = fixture.rounds(240, 240, 60) / fixture.size;
            for (int round = 0; round < rounds; round++) {
                try (Epoch _ = fixture.window.lock(LockType.EXCLUSIVE, 0)) {
                    if (fixture.rank == 0) {
                        long seen = fixture.load(0);
                        Thread.yield();
                        fixture.store(0, seen + 1);
                    } else {
                        fixture.window.putLong(
                                fixture.window.getLong(0, fixture.word(0, 0)) + 1, 0, fixture.word(0, 0));
                    }
                }
            }
            fixture.syncAll();
            assertEquals(fixture.rank == 0 ? rounds * fixture.size : 0, fixture.load(0));
        });
    }

    @MpiTest(ranks = 3)
    void sharedLocksAndLockAllAreHeldTogether(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            try (Epoch _ = fixture.rank == 0 ? fixture.window.lockAll() : fixture.window.lock(LockType.SHARED, 1)) {
                fixture.window.accumulate(1L, Op.SUM, 1, fixture.word(1, 0));
                fixture.window.flush(1);
                world.barrier();
                assertEquals(3, fixture.window.fetchAndOp(0L, Op.NO_OP, 1, fixture.word(1, 0)));
            }
        });
    }

    @MpiTest(ranks = 3)
    void exclusiveLocksOnDistinctTargetsAreHeldTogether(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            try (Epoch _ = fixture.window.lock(LockType.EXCLUSIVE, fixture.next)) {
                fixture.window.putLong(1, fixture.next, fixture.word(fixture.next, 0));
                fixture.window.flush(fixture.next);
                world.barrier();
            }
            fixture.syncAll();
            assertEquals(1, fixture.load(0));
        });
    }

    @MpiTest
    void dataIsVisibleOnceTheUnlockIsReportedEvenWithNoCheck(Communicator world) {
        WindowFixture.each(world, 8 * 3000, fixture -> {
            for (int round = 1; round <= 20; round++) {
                long[] data = filled(round, round % 2 == 0 ? 3000 : 1);
                if (fixture.rank == 0) {
                    try (Epoch _ = switch (round % 3) {
                        case 0 -> fixture.window.lock(LockType.EXCLUSIVE, 1);
                        case 1 -> fixture.window.lock(LockType.EXCLUSIVE, 1, Assertion.NO_CHECK);
                        default -> fixture.window.lockAll(Assertion.NO_CHECK);
                    }) {
                        fixture.window.put(data, 1, fixture.word(1, 0));
                    }
                    fixture.sendSignal(1);
                    fixture.hear(1);
                } else {
                    fixture.hear(0);
                    fixture.window.sync();
                    assertArrayEquals(data, fixture.load(0, data.length));
                    fixture.sendSignal(0);
                }
            }
        });
    }

    @MpiTest(ranks = 3)
    void aHolderOfAnExclusiveLockGoesAheadOfAWaitingLockAll(Communicator world) {
        holderGoesFirst(world, LockType.EXCLUSIVE, fixture -> fixture.window.lockAll());
    }

    /** The waiter is first in the queue for rank 1, and keeps a lock-all waiting, when the holder asks for rank 2. */
    @MpiTest(ranks = 3)
    void aHolderOfASharedLockGoesAheadOfAnExclusiveWaiterAndTheLockAllBehindIt(Communicator world) {
        holderGoesFirst(world, LockType.SHARED, fixture -> fixture.window.lock(LockType.EXCLUSIVE, 1));
    }

    private static void holderGoesFirst(Communicator world, LockType first, Function<WindowFixture, Epoch> waiter) {
        WindowFixture.each(WindowKind.ROUTES, world, 8, fixture -> {
            Window window = fixture.window;
            if (fixture.rank == 0) {
                try (Epoch _ = window.lock(first, 1)) {
                    assertEquals(0, window.getLong(1, fixture.word(1, 0)));
                    world.barrier();
                    Threads.sleep(60);
                    try (Epoch _ = window.lock(LockType.EXCLUSIVE, 2)) {
                        window.putLong(2, 2, fixture.word(2, 0));
                    }
                    window.putLong(1, 1, fixture.word(1, 0));
                }
            } else if (fixture.rank == 1) {
                world.barrier();
                try (Epoch _ = waiter.apply(fixture)) {
                    assertEquals(1, window.getLong(1, fixture.word(1, 0)));
                }
            } else {
                world.barrier();
                Threads.sleep(20);
                window.lockAll().close();
            }
        });
    }

    /**
     * Two ranks each hold a shared lock that a writer waits for, and ask for each other's lock. Queueing would deadlock
     * them all.
     */
    @MpiTest(ranks = {3, 8})
    @AlsoOversubscribed
    void holdersOvertakeWaitingWriters(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8, fixture -> {
            Window window = fixture.window;
            int mine = fixture.rank % 2;
            if (fixture.rank < 2) {
                try (Epoch _ = window.lock(LockType.SHARED, mine)) {
                    assertEquals(0, window.getLong(mine, fixture.word(mine, 0)));
                    world.barrier();
                    Threads.sleep(50);
                    try (Epoch _ = window.lock(LockType.SHARED, 1 - mine)) {
                        window.getLong(1 - mine, fixture.word(1 - mine, 0));
                    }
                    assertEquals(0, window.getLong(mine, fixture.word(mine, 0)));
                }
            } else {
                world.barrier();
                Threads.run(2, target -> {
                    try (Epoch _ = window.lock(LockType.EXCLUSIVE, target)) {
                        window.accumulate(1L, Op.SUM, target, fixture.word(target, 0));
                    }
                });
            }
            fixture.syncAll();
            assertEquals(fixture.rank < 2 ? fixture.size - 2 : 0, fixture.load(0));
        });
    }

    /** All ranks but one take a lock over and over, so that it is never free, until the last has had its turn. */
    @MpiTest(ranks = {3, 8})
    @AlsoOversubscribed
    void noWaiterStarves(Communicator world) {
        WindowFixture.each(EnumSet.of(WindowKind.ALLOCATE, WindowKind.CREATE_OVER_ARENA), world, 8, fixture -> {
            Window window = fixture.window;
            Supplier<Epoch> shared = () -> window.lock(LockType.SHARED, 1);
            Supplier<Epoch> exclusive = () -> window.lock(LockType.EXCLUSIVE, 1);
            Supplier<Epoch> all = window::lockAll;
            List<Supplier<Epoch>> crowds = List.of(shared, all, exclusive, exclusive, exclusive);
            List<Supplier<Epoch>> loners = List.of(exclusive, exclusive, shared, all, exclusive);
            for (int turn = 0; turn < crowds.size(); turn++) {
                world.barrier();
                if (fixture.rank == 0) {
                    Threads.sleep(10);
                    try (Epoch _ = loners.get(turn).get()) {
                        window.accumulate(1L, Op.SUM, 1, fixture.word(1, 0));
                    }
                }
                for (long turns = 0; fixture.rank != 0 && turns != turn + 1; ) {
                    try (Epoch _ = crowds.get(turn).get()) {
                        turns = window.fetchAndOp(0L, Op.NO_OP, 1, fixture.word(1, 0));
                        Threads.sleep(1);
                    }
                }
            }
            fixture.syncAll();
            assertEquals(fixture.rank == 1 ? crowds.size() : 0, fixture.load(0));
        });
    }

    /** The readers overlap, so the lock is never free. Each also holds a lock that a second writer may be waiting for. */
    @MpiTest(ranks = 3)
    void readersThatHoldAnotherLockDoNotStarveAWriter(Communicator world) {
        for (boolean blocksAnother : new boolean[] {false, true}) {
            WindowFixture.on(WindowKind.ALLOCATE, world, 8, fixture -> {
                Window window = fixture.window;
                if (fixture.rank == 0) {
                    world.barrier();
                    Threads.run(blocksAnother ? 3 : 1, target -> {
                        Threads.sleep(target == 0 ? 30 : 0);
                        try (Epoch _ = window.lock(LockType.EXCLUSIVE, target)) {
                            window.putLong(1, target, 0);
                        }
                    });
                    return;
                }
                try (Epoch _ = window.lock(LockType.SHARED, fixture.rank)) {
                    world.barrier();
                    for (long seen = 0; seen == 0; ) {
                        try (Epoch _ = window.lock(LockType.SHARED, 0)) {
                            seen = window.getLong(0, 0);
                            Threads.sleep(2L + fixture.rank);
                        }
                    }
                }
            });
        }
    }

    @MpiTest
    void threadsWhoseExclusiveLocksOverlapDoNotStarveALockAll(Communicator world) {
        WindowFixture.on(WindowKind.ALLOCATE, world, 8, fixture -> {
            Window window = fixture.window;
            if (fixture.rank == 0) {
                Threads.sleep(30);
                try (Epoch _ = window.lockAll()) {
                    window.putLong(1, 0, 0);
                    window.putLong(1, 1, 0);
                }
            } else if (fixture.rank == 1) {
                Threads.run(2, target -> {
                    for (long seen = 0; seen == 0; ) {
                        try (Epoch _ = window.lock(LockType.EXCLUSIVE, target)) {
                            seen = window.getLong(target, 0);
                            Threads.sleep(2L + target);
                        }
                    }
                });
            }
        });
    }

    /**
     * Rank 0 holds a shared lock, and a thread of rank 1 waits for the exclusive lock. Rank 2, which holds an unrelated
     * lock, asks last.
     */
    @MpiTest(ranks = 3)
    @Setup(name = "sm")
    @Setup(name = "two-hosts", hosts = 2, environment = "ORIEL_TRANSPORT=auto", jvmOptions = OnEveryTransport.QUICK_JIT)
    void aHolderWaitsItsTurnUnlessTheWaitProvesToBeADeadlock(Communicator world) {
        for (boolean readerNeedsAMessage : new boolean[] {false, true}) {
            WindowFixture.on(WindowKind.ALLOCATE, world, 8, fixture -> {
                Window window = fixture.window;
                if (fixture.rank == 0) {
                    try (Epoch _ = window.lock(LockType.SHARED, 0)) {
                        fixture.sendSignal(1);
                        fixture.hear(2);
                        if (readerNeedsAMessage) {
                            fixture.hear(2);
                        } else {
                            Threads.sleep(50);
                        }
                    }
                } else if (fixture.rank == 1) {
                    fixture.hear(0);
                    var writer = Threads.startBlocked(() -> {
                        try (Epoch _ = window.lock(LockType.EXCLUSIVE, 0)) {
                            window.putLong(1, 0, 0);
                        }
                    });
                    awaitWaiter(window);
                    fixture.sendSignal(2);
                    Threads.join(writer);
                } else {
                    try (Epoch _ = window.lock(LockType.SHARED, 2)) {
                        fixture.hear(1);
                        fixture.sendSignal(0);
                        long start = System.nanoTime();
                        try (Epoch _ = window.lock(LockType.SHARED, 0)) {
                            boolean passed = window.getLong(0, 0) == 0;
                            assertTrue(passed || !readerNeedsAMessage);
                            assertTrue(!passed || System.nanoTime() - start > 1_000_000_000, "it passed without need");
                        }
                        // Once the rank has had to overtake, it does not wait for a second each time.
                        for (int i = 0; i < 200 && readerNeedsAMessage; i++) {
                            window.lock(LockType.SHARED, 0).close();
                        }
                        if (readerNeedsAMessage) {
                            fixture.sendSignal(0);
                        }
                    }
                }
            });
        }
    }

    /** Returns once a waiter has drawn its ticket for the lock on rank 0. The API does not show that. */
    private static void awaitWaiter(Window window) {
        PeerTable peers = (PeerTable) ReflectionSupport.tryToReadFieldValue(
                        assertDoesNotThrow(
                                () -> WindowOperations.class.getSuperclass().getDeclaredField("peers")),
                        window)
                .toOptional()
                .orElseThrow();
        while (peers.get(0).state().load(WindowStateLayout.LOCK + Long.BYTES) == 0) {
            Threads.sleep(1);
        }
    }

    /** Writers move money between two ranks. A holder of lock-all must always find the same total. */
    @MpiTest(
            ranks = {2, 3, 8},
            timeoutSeconds = 120)
    @AlsoOversubscribed
    void lockAllAndExclusiveLocksExcludeEachOtherUnderStress(Communicator world) {
        WindowFixture.each(EnumSet.of(WindowKind.ALLOCATE, WindowKind.CREATE_OVER_ARENA), world, 16, fixture -> {
            Window window = fixture.window;
            SplittableRandom random = new SplittableRandom(fixture.rank);
            int rounds = fixture.rounds(80_000, 4000, 600) / fixture.size / fixture.size;
            long moves = 0;
            for (int round = 0; round < rounds; round++) {
                if (random.nextInt(4) == 0) {
                    try (Epoch _ = window.lockAll()) {
                        long total = 0;
                        for (int target = 0; target < fixture.size; target++) {
                            total += window.getLong(target, fixture.word(target, 0));
                        }
                        assertEquals(0, total);
                    }
                    continue;
                }
                int low = random.nextInt(fixture.size - 1);
                int high = random.nextInt(low + 1, fixture.size);
                try (Epoch _ = window.lock(LockType.EXCLUSIVE, low)) {
                    add(fixture, low, 0, -round);
                    add(fixture, low, 1, 1);
                    try (Epoch _ = window.lock(LockType.EXCLUSIVE, high)) {
                        add(fixture, high, 0, round);
                    }
                }
                moves++;
            }
            fixture.syncAll();
            assertEquals(0, world.allReduce(fixture.load(0), Op.SUM));
            assertEquals(0, world.allReduce(fixture.load(1) - moves, Op.SUM));
        });
    }

    private static void add(WindowFixture fixture, int target, int word, long amount) {
        long at = fixture.word(target, word);
        fixture.window.putLong(fixture.window.getLong(target, at) + amount, target, at);
    }

    @MpiTest
    void aRankThatOnceLockedExclusivelyNeedNotCallAgainForALockAllToSucceed(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8, fixture -> {
            if (fixture.rank == 1) {
                try (Epoch _ = fixture.window.lock(LockType.EXCLUSIVE, 1)) {
                    fixture.store(0, 5);
                }
                fixture.sendSignal(0);
                fixture.hear(0);
            } else {
                fixture.hear(1);
                try (Epoch _ = fixture.window.lockAll()) {
                    assertEquals(5, fixture.window.getLong(1, fixture.word(1, 0)));
                }
                fixture.sendSignal(1);
            }
        });
    }

    @MpiTest
    void noCheckAcquiresNothingAndSoReleasesNothing(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            Window window = fixture.window;
            if (fixture.rank == 1) {
                try (Epoch _ = window.lock(LockType.EXCLUSIVE, 1)) {
                    fixture.sendSignal(0);
                    fixture.hear(0);
                    Threads.sleep(5);
                    fixture.store(0, 7);
                }
                return;
            }
            fixture.hear(1);
            window.lock(LockType.EXCLUSIVE, 1, Assertion.NO_CHECK).close();
            window.lockAll(Assertion.NO_CHECK).close();
            fixture.sendSignal(1);
            try (Epoch _ = window.lock(LockType.SHARED, 1)) {
                assertEquals(7, window.getLong(1, fixture.word(1, 0)));
            }
        });
    }
}
