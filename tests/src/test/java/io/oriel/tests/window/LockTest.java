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
class LockTest {
    @MpiTest(ranks = {1, 2, 3, 8})
    @AlsoOversubscribed
    void emptySingleAndMultiTargetEpochs(Communicator world) {
        WindowFixture.each(world, 16, rig -> {
            Window window = rig.window;
            for (LockType type : LockType.values()) {
                window.lock(type, rig.next).close();
                try (Epoch _ = window.lock(type, rig.next)) {
                    window.accumulate(1L, Op.SUM, rig.next, rig.word(rig.next, 0));
                }
                for (int target = 0; target < rig.size; target++) {
                    window.lock(type, target);
                    window.accumulate(1L, Op.SUM, target, rig.word(target, 1));
                    window.flush(target);
                }
                for (int target = 0; target < rig.size; target++) {
                    window.unlock(target);
                }
            }
            window.lockAll().close();
            rig.meet();
            assertArrayEquals(new long[] {2, 2L * rig.size}, rig.load(0, 2));
        });
    }

    @MpiTest(ranks = {2, 3, 8})
    @AlsoOversubscribed
    void anExclusiveLockGuardsOperationsAndTheOwnersLoadsAndStores(Communicator world) {
        WindowFixture.each(world, 8, rig -> {
            int rounds = rig.rounds(240, 240, 60) / rig.size;
            for (int round = 0; round < rounds; round++) {
                try (Epoch _ = rig.window.lock(LockType.EXCLUSIVE, 0)) {
                    if (rig.rank == 0) {
                        long seen = rig.load(0);
                        Thread.yield();
                        rig.store(0, seen + 1);
                    } else {
                        rig.window.putLong(rig.window.getLong(0, rig.word(0, 0)) + 1, 0, rig.word(0, 0));
                    }
                }
            }
            rig.meet();
            assertEquals(rig.rank == 0 ? rounds * rig.size : 0, rig.load(0));
        });
    }

    @MpiTest(ranks = 3)
    void sharedLocksAndLockAllAreHeldTogether(Communicator world) {
        WindowFixture.each(world, 8, rig -> {
            try (Epoch _ = rig.rank == 0 ? rig.window.lockAll() : rig.window.lock(LockType.SHARED, 1)) {
                rig.window.accumulate(1L, Op.SUM, 1, rig.word(1, 0));
                rig.window.flush(1);
                world.barrier();
                assertEquals(3, rig.window.fetchAndOp(0L, Op.NO_OP, 1, rig.word(1, 0)));
            }
        });
    }

    @MpiTest(ranks = 3)
    void exclusiveLocksOnDistinctTargetsAreHeldTogether(Communicator world) {
        WindowFixture.each(world, 8, rig -> {
            try (Epoch _ = rig.window.lock(LockType.EXCLUSIVE, rig.next)) {
                rig.window.putLong(1, rig.next, rig.word(rig.next, 0));
                rig.window.flush(rig.next);
                world.barrier();
            }
            rig.meet();
            assertEquals(1, rig.load(0));
        });
    }

    @MpiTest
    void dataIsVisibleOnceTheUnlockIsReportedEvenWithNoCheck(Communicator world) {
        WindowFixture.each(world, 8 * 3000, rig -> {
            for (int round = 1; round <= 20; round++) {
                long[] data = filled(round, round % 2 == 0 ? 3000 : 1);
                if (rig.rank == 0) {
                    try (Epoch _ = switch (round % 3) {
                        case 0 -> rig.window.lock(LockType.EXCLUSIVE, 1);
                        case 1 -> rig.window.lock(LockType.EXCLUSIVE, 1, Assertion.NO_CHECK);
                        default -> rig.window.lockAll(Assertion.NO_CHECK);
                    }) {
                        rig.window.put(data, 1, rig.word(1, 0));
                    }
                    rig.tell(1);
                    rig.hear(1);
                } else {
                    rig.hear(0);
                    rig.window.sync();
                    assertArrayEquals(data, rig.load(0, data.length));
                    rig.tell(0);
                }
            }
        });
    }

    @MpiTest(ranks = 3)
    void aHolderOfAnExclusiveLockGoesAheadOfAWaitingLockAll(Communicator world) {
        holderGoesFirst(world, LockType.EXCLUSIVE, rig -> rig.window.lockAll());
    }

    /** The waiter is first in line for rank 1, and keeps a lock-all waiting, when the holder wants rank 2. */
    @MpiTest(ranks = 3)
    void aHolderOfASharedLockGoesAheadOfAnExclusiveWaiterAndTheLockAllBehindIt(Communicator world) {
        holderGoesFirst(world, LockType.SHARED, rig -> rig.window.lock(LockType.EXCLUSIVE, 1));
    }

    private static void holderGoesFirst(Communicator world, LockType first, Function<WindowFixture, Epoch> waiter) {
        WindowFixture.each(WindowKind.ROUTES, world, 8, rig -> {
            Window window = rig.window;
            if (rig.rank == 0) {
                try (Epoch _ = window.lock(first, 1)) {
                    assertEquals(0, window.getLong(1, rig.word(1, 0)));
                    world.barrier();
                    Threads.sleep(60);
                    try (Epoch _ = window.lock(LockType.EXCLUSIVE, 2)) {
                        window.putLong(2, 2, rig.word(2, 0));
                    }
                    window.putLong(1, 1, rig.word(1, 0));
                }
            } else if (rig.rank == 1) {
                world.barrier();
                try (Epoch _ = waiter.apply(rig)) {
                    assertEquals(1, window.getLong(1, rig.word(1, 0)));
                }
            } else {
                world.barrier();
                Threads.sleep(20);
                window.lockAll().close();
            }
        });
    }

    /** Each holds a shared lock that a writer waits for, and wants the other's. Queueing would deadlock them all. */
    @MpiTest(ranks = {3, 8})
    @AlsoOversubscribed
    void holdersPassWaitingWriters(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8, rig -> {
            Window window = rig.window;
            int mine = rig.rank % 2;
            if (rig.rank < 2) {
                try (Epoch _ = window.lock(LockType.SHARED, mine)) {
                    assertEquals(0, window.getLong(mine, rig.word(mine, 0)));
                    world.barrier();
                    Threads.sleep(50);
                    try (Epoch _ = window.lock(LockType.SHARED, 1 - mine)) {
                        window.getLong(1 - mine, rig.word(1 - mine, 0));
                    }
                    assertEquals(0, window.getLong(mine, rig.word(mine, 0)));
                }
            } else {
                world.barrier();
                Threads.run(2, target -> {
                    try (Epoch _ = window.lock(LockType.EXCLUSIVE, target)) {
                        window.accumulate(1L, Op.SUM, target, rig.word(target, 0));
                    }
                });
            }
            rig.meet();
            assertEquals(rig.rank < 2 ? rig.size - 2 : 0, rig.load(0));
        });
    }

    /** All ranks but one take a lock over and over, so that it is never free, until the last has had its turn. */
    @MpiTest(ranks = {3, 8})
    @AlsoOversubscribed
    void noWaiterStarves(Communicator world) {
        WindowFixture.each(EnumSet.of(WindowKind.ALLOCATE, WindowKind.CREATE_OVER_ARENA), world, 8, rig -> {
            Window window = rig.window;
            Supplier<Epoch> shared = () -> window.lock(LockType.SHARED, 1);
            Supplier<Epoch> exclusive = () -> window.lock(LockType.EXCLUSIVE, 1);
            Supplier<Epoch> all = window::lockAll;
            List<Supplier<Epoch>> crowds = List.of(shared, all, exclusive, exclusive, exclusive);
            List<Supplier<Epoch>> loners = List.of(exclusive, exclusive, shared, all, exclusive);
            for (int turn = 0; turn < crowds.size(); turn++) {
                world.barrier();
                if (rig.rank == 0) {
                    Threads.sleep(10);
                    try (Epoch _ = loners.get(turn).get()) {
                        window.accumulate(1L, Op.SUM, 1, rig.word(1, 0));
                    }
                }
                for (long turns = 0; rig.rank != 0 && turns != turn + 1; ) {
                    try (Epoch _ = crowds.get(turn).get()) {
                        turns = window.fetchAndOp(0L, Op.NO_OP, 1, rig.word(1, 0));
                        Threads.sleep(1);
                    }
                }
            }
            rig.meet();
            assertEquals(rig.rank == 1 ? crowds.size() : 0, rig.load(0));
        });
    }

    /** The readers overlap, so the lock is never free. Each also holds a lock that a second writer may be waiting for. */
    @MpiTest(ranks = 3)
    void readersThatHoldAnotherLockDoNotStarveAWriter(Communicator world) {
        for (boolean blocksAnother : new boolean[] {false, true}) {
            WindowFixture.on(WindowKind.ALLOCATE, world, 8, rig -> {
                Window window = rig.window;
                if (rig.rank == 0) {
                    world.barrier();
                    Threads.run(blocksAnother ? 3 : 1, target -> {
                        Threads.sleep(target == 0 ? 30 : 0);
                        try (Epoch _ = window.lock(LockType.EXCLUSIVE, target)) {
                            window.putLong(1, target, 0);
                        }
                    });
                    return;
                }
                try (Epoch _ = window.lock(LockType.SHARED, rig.rank)) {
                    world.barrier();
                    for (long seen = 0; seen == 0; ) {
                        try (Epoch _ = window.lock(LockType.SHARED, 0)) {
                            seen = window.getLong(0, 0);
                            Threads.sleep(2L + rig.rank);
                        }
                    }
                }
            });
        }
    }

    @MpiTest
    void threadsWhoseExclusiveLocksOverlapDoNotStarveALockAll(Communicator world) {
        WindowFixture.on(WindowKind.ALLOCATE, world, 8, rig -> {
            Window window = rig.window;
            if (rig.rank == 0) {
                Threads.sleep(30);
                try (Epoch _ = window.lockAll()) {
                    window.putLong(1, 0, 0);
                    window.putLong(1, 1, 0);
                }
            } else if (rig.rank == 1) {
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

    /** Rank 0 reads, a thread of rank 1 waits to write, and rank 2, which holds an unrelated lock, comes last. */
    @MpiTest(ranks = 3)
    @Setup(name = "sm")
    @Setup(name = "two-hosts", hosts = 2, environment = "ORIEL_TRANSPORT=auto", jvmOptions = OnEveryTransport.QUICK_JIT)
    void aHolderWaitsItsTurnUnlessTheWaitProvesToBeADeadlock(Communicator world) {
        for (boolean readerNeedsAMessage : new boolean[] {false, true}) {
            WindowFixture.on(WindowKind.ALLOCATE, world, 8, rig -> {
                Window window = rig.window;
                if (rig.rank == 0) {
                    try (Epoch _ = window.lock(LockType.SHARED, 0)) {
                        rig.tell(1);
                        rig.hear(2);
                        if (readerNeedsAMessage) {
                            rig.hear(2);
                        } else {
                            Threads.sleep(50);
                        }
                    }
                } else if (rig.rank == 1) {
                    rig.hear(0);
                    var writer = Threads.startBlocked(() -> {
                        try (Epoch _ = window.lock(LockType.EXCLUSIVE, 0)) {
                            window.putLong(1, 0, 0);
                        }
                    });
                    awaitWaiter(window);
                    rig.tell(2);
                    Threads.join(writer);
                } else {
                    try (Epoch _ = window.lock(LockType.SHARED, 2)) {
                        rig.hear(1);
                        rig.tell(0);
                        long start = System.nanoTime();
                        try (Epoch _ = window.lock(LockType.SHARED, 0)) {
                            boolean passed = window.getLong(0, 0) == 0;
                            assertTrue(passed || !readerNeedsAMessage);
                            assertTrue(!passed || System.nanoTime() - start > 1_000_000_000, "it passed without need");
                        }
                        // Once it has had to pass, it does not wait a second each time.
                        for (int i = 0; i < 200 && readerNeedsAMessage; i++) {
                            window.lock(LockType.SHARED, 0).close();
                        }
                        if (readerNeedsAMessage) {
                            rig.tell(0);
                        }
                    }
                }
            });
        }
    }

    /** Returns once a waiter has drawn its ticket for the lock on rank 0, which no call of the API tells. */
    private static void awaitWaiter(Window window) {
        PeerTable targets = (PeerTable) ReflectionSupport.tryToReadFieldValue(
                        assertDoesNotThrow(() -> Window.class.getDeclaredField("targets")), window)
                .toOptional()
                .orElseThrow();
        while (targets.get(0).readWord(WindowStateLayout.LOCK + Long.BYTES) == 0) {
            Threads.sleep(1);
        }
    }

    /** Writers move money between two ranks; whoever holds lock-all must find none missing. */
    @MpiTest(
            ranks = {2, 3, 8},
            timeoutSeconds = 120)
    @AlsoOversubscribed
    void lockAllAndExclusiveLocksExcludeEachOtherUnderStress(Communicator world) {
        WindowFixture.each(EnumSet.of(WindowKind.ALLOCATE, WindowKind.CREATE_OVER_ARENA), world, 16, rig -> {
            Window window = rig.window;
            SplittableRandom random = new SplittableRandom(rig.rank);
            int rounds = rig.rounds(80_000, 4000, 600) / rig.size / rig.size;
            long moves = 0;
            for (int round = 0; round < rounds; round++) {
                if (random.nextInt(4) == 0) {
                    try (Epoch _ = window.lockAll()) {
                        long total = 0;
                        for (int target = 0; target < rig.size; target++) {
                            total += window.getLong(target, rig.word(target, 0));
                        }
                        assertEquals(0, total);
                    }
                    continue;
                }
                int low = random.nextInt(rig.size - 1);
                int high = random.nextInt(low + 1, rig.size);
                try (Epoch _ = window.lock(LockType.EXCLUSIVE, low)) {
                    add(rig, low, 0, -round);
                    add(rig, low, 1, 1);
                    try (Epoch _ = window.lock(LockType.EXCLUSIVE, high)) {
                        add(rig, high, 0, round);
                    }
                }
                moves++;
            }
            rig.meet();
            assertEquals(0, world.allReduce(rig.load(0), Op.SUM));
            assertEquals(0, world.allReduce(rig.load(1) - moves, Op.SUM));
        });
    }

    private static void add(WindowFixture rig, int target, int word, long amount) {
        long at = rig.word(target, word);
        rig.window.putLong(rig.window.getLong(target, at) + amount, target, at);
    }

    @MpiTest
    void aRankThatOnceLockedExclusivelyNeedNotCallAgainForALockAllToSucceed(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8, rig -> {
            if (rig.rank == 1) {
                try (Epoch _ = rig.window.lock(LockType.EXCLUSIVE, 1)) {
                    rig.store(0, 5);
                }
                rig.tell(0);
                rig.hear(0);
            } else {
                rig.hear(1);
                try (Epoch _ = rig.window.lockAll()) {
                    assertEquals(5, rig.window.getLong(1, rig.word(1, 0)));
                }
                rig.tell(1);
            }
        });
    }

    @MpiTest
    void noCheckAcquiresNothingAndSoReleasesNothing(Communicator world) {
        WindowFixture.each(world, 8, rig -> {
            Window window = rig.window;
            if (rig.rank == 1) {
                try (Epoch _ = window.lock(LockType.EXCLUSIVE, 1)) {
                    rig.tell(0);
                    rig.hear(0);
                    Threads.sleep(5);
                    rig.store(0, 7);
                }
                return;
            }
            rig.hear(1);
            window.lock(LockType.EXCLUSIVE, 1, Assertion.NO_CHECK).close();
            window.lockAll(Assertion.NO_CHECK).close();
            rig.tell(1);
            try (Epoch _ = window.lock(LockType.SHARED, 1)) {
                assertEquals(7, window.getLong(1, rig.word(1, 0)));
            }
        });
    }
}
