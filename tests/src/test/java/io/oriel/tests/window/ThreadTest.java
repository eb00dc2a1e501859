package io.oriel.tests.window;

import static io.oriel.tests.window.WindowAssertions.assertTickets;
import static io.oriel.tests.window.WindowAssertions.filled;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Epoch;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.function.IntConsumer;
import java.util.stream.Stream;

/** Tests several threads of each rank on one window. */
@OnEveryTransport
class ThreadTest {
    private static final int BLOCK = 2100;

    @MpiTest(
            ranks = {1, 2},
            timeoutSeconds = 120)
    void aDozenThreadsMixAllOperations(Communicator world) {
        mix(world, Thread.ofPlatform().daemon(), 12, WindowFixture.ON_FABRIC ? 6 : 60);
    }

    @MpiTest(timeoutSeconds = 120)
    void aHundredVirtualThreadsMixAllOperations(Communicator world) {
        mix(world, Thread.ofVirtual(), 100, WindowFixture.ON_FABRIC ? 1 : 6);
    }

    /** All threads accumulate into block 0. Each thread also has one block of the next rank to itself. */
    private static void mix(Communicator world, Thread.Builder builder, int threads, int rounds) {
        WindowFixture.each(WindowKind.ROUTES, world, 8L * BLOCK * (threads + 1), fixture -> {
            Window window = fixture.window;
            long[] tickets = new long[threads * rounds];
            fixture.epoch(() -> Threads.run(builder, threads, thread -> {
                long own = fixture.word(fixture.next, BLOCK * (thread + 1L));
                for (int round = 0; round < rounds; round++) {
                    tickets[thread * rounds + round] = window.fetchAndOp(1L, Op.SUM, 0, fixture.word(0, 0));
                    window.accumulate(filled(1, 20), Op.SUM, 0, fixture.word(0, 1));
                    window.accumulate(1L, Op.SUM, 0, fixture.word(0, 1));

                    long[] data = sequence(1000L * thread + round, (thread + round) % 3 == 0 ? BLOCK : 5);
                    long[] back = new long[data.length];
                    window.put(Arena.ofAuto().allocateFrom(JAVA_LONG, data), fixture.next, own);
                    window.flush(fixture.next);
                    window.get(back, fixture.next, own);
                    window.flushLocalAll();
                    assertArrayEquals(data, back);
                }
            }));
            assertTickets(world, tickets);
            long all = fixture.rank == 0 ? (long) tickets.length * fixture.size : 0;
            assertArrayEquals(new long[] {2 * all, all}, fixture.load(1, 2));
        });
    }

    @MpiTest(ranks = 3, timeoutSeconds = 120)
    void threadsLockDistinctTargetsAtOnce(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8, fixture -> {
            int rounds = fixture.rounds(80, 80, 15);
            Threads.run(fixture.size, target -> {
                for (int round = 0; round < rounds; round++) {
                    try (Epoch _ = fixture.window.lock(LockType.EXCLUSIVE, target)) {
                        long at = fixture.word(target, 0);
                        fixture.window.putLong(fixture.window.getLong(target, at) + 1, target, at);
                    }
                }
            });
            fixture.epoch(() -> assertEquals(
                    (long) rounds * fixture.size, fixture.window.getLong(fixture.next, fixture.word(fixture.next, 0))));
        });
    }

    /**
     * One thread waits behind a lock-all. Another thread of its rank overtakes the lock-all, and then releases all its
     * locks.
     */
    @MpiTest(ranks = 3)
    void aThreadThatWaitsBehindALockAllDoesNotKeepItOut(Communicator world) {
        WindowFixture.on(WindowKind.ALLOCATE, world, 8, fixture -> {
            IntConsumer add = target -> {
                try (Epoch _ = fixture.window.lock(LockType.EXCLUSIVE, target)) {
                    fixture.window.accumulate(1L, Op.SUM, target, 0);
                }
            };
            if (fixture.rank == 0) {
                try (Epoch _ = fixture.window.lock(LockType.EXCLUSIVE, 0)) {
                    fixture.window.putLong(1, 0, 0);
                    fixture.window.flush(0);
                    fixture.sendSignal(1);
                    fixture.hear(2);
                }
            } else if (fixture.rank == 1) {
                fixture.hear(0);
                FutureTask<Boolean> all = Threads.startBlocked(() -> {
                    try (Epoch _ = fixture.window.lockAll()) {
                        assertEquals(1, fixture.window.getLong(0, 0));
                    }
                });
                fixture.sendSignal(2);
                Threads.join(all);
            } else {
                fixture.hear(1);
                FutureTask<Boolean> first = Threads.startBlocked(() -> add.accept(1));
                FutureTask<Boolean> second = new FutureTask<>(() -> add.accept(2), true);
                Thread.ofPlatform().daemon().start(second);
                Threads.sleep(50);
                fixture.sendSignal(0);
                Threads.join(first);
                Threads.join(second);
            }
            fixture.syncAll();
            assertEquals(1, fixture.load(0));
        });
    }

    /**
     * Each thread of ranks 1 and 2 increments both words of one target. Rank 0 must always find the two words equal.
     */
    @MpiTest(ranks = 3, timeoutSeconds = 120)
    void threadsExclusiveLocksAndLockAllExcludeEachOtherUnderStress(Communicator world) {
        WindowFixture.each(EnumSet.of(WindowKind.ALLOCATE, WindowKind.CREATE_OVER_ARENA), world, 16, fixture -> {
            int rounds = fixture.rounds(1500, 500, 60);
            Window window = fixture.window;
            for (long done = 0; fixture.rank == 0 && done < 2L * rounds * fixture.size; ) {
                done = 0;
                try (Epoch _ = window.lockAll()) {
                    for (int target = 0; target < fixture.size; target++) {
                        long count = window.getLong(target, 0);
                        assertEquals(count, window.getLong(target, 8));
                        done += count;
                    }
                }
            }
            if (fixture.rank != 0) {
                Threads.run(fixture.size, target -> {
                    for (int round = 0; round < rounds; round++) {
                        try (Epoch _ = window.lock(LockType.EXCLUSIVE, target)) {
                            window.putLong(window.getLong(target, 0) + 1, target, 0);
                            window.putLong(window.getLong(target, 8) + 1, target, 8);
                        }
                    }
                });
            }
        });
    }

    @MpiTest
    void threadsShareAnActiveEpoch(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            for (SyncMode sync : List.of(SyncMode.FENCE, SyncMode.PSCW)) {
                sync.around(
                        fixture,
                        () -> Threads.run(
                                4,
                                _ -> fixture.window.accumulate(
                                        1L, Op.SUM, fixture.next, fixture.word(fixture.next, 0))));
            }
            assertEquals(8, fixture.load(0));
        });
    }

    @MpiTest
    void threadsCreateUseAndFreeWindowsOfTheirOwnAtOnce(Communicator world) {
        List<Communicator> teams = Stream.generate(world::dup).limit(3).toList();
        Threads.run(
                teams.size(),
                thread -> WindowFixture.each(teams.get(thread), 8, fixture -> {
                    SyncMode.FENCE.around(
                            fixture,
                            () -> fixture.window.putLong(thread + 1L, fixture.next, fixture.word(fixture.next, 0)));
                    assertEquals(thread + 1, fixture.load(0));
                }));
        teams.forEach(Communicator::close);
    }

    @MpiTest
    void anInterruptNeitherEndsAWaitNorIsLost(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8, fixture -> {
            fixture.window.fence();
            if (fixture.rank == 0) {
                Thread.currentThread().interrupt();
            } else {
                Threads.sleep(20);
            }
            fixture.window.putLong(1, fixture.next, fixture.word(fixture.next, 0));
            fixture.window.fence();
            assertEquals(fixture.rank == 0, Thread.interrupted());
            assertEquals(1, fixture.load(0));
        });
    }
}
