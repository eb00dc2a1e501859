package io.oriel.tests.window;

import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.filled;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Epoch;
import io.oriel.Mutexes;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;

@OnEveryTransport
class MutexTest {
    @MpiTest(
            ranks = {1, 2, 3, 8},
            timeoutSeconds = 120)
    @AlsoOversubscribed
    void eachMutexExcludesAllThreadsOfAllRanks(Communicator world) {
        int count = 5;
        int threads = 3;
        int rounds = (WindowFixture.ON_FABRIC ? 120 : 1200) / world.size() / count * count;
        try (Mutexes mutexes = Mutexes.create(world, count)) {
            WindowFixture.on(WindowKind.ALLOCATE, world, 8L * count, fixture -> {
                fixture.epoch(() -> Threads.run(threads, thread -> {
                    for (int round = 0; round < rounds; round++) {
                        int mutex = round % count;
                        if (thread != 0 || !mutexes.tryLock(mutex)) {
                            mutexes.lock(mutex);
                        }
                        long seen = fixture.window.getLong(0, fixture.word(0, mutex));
                        Thread.yield();
                        fixture.window.putLong(seen + 1, 0, fixture.word(0, mutex));
                        fixture.window.flush(0);
                        mutexes.unlock(mutex);
                    }
                }));
                assertArrayEquals(
                        filled(fixture.rank == 0 ? rounds / count * threads * fixture.size : 0, count),
                        fixture.load(0, count));
            });
        }
    }

    @MpiTest(ranks = {3, 8})
    @AlsoOversubscribed
    void ranksGetAMutexInTheOrderInWhichTheyAsked(Communicator world) {
        try (Mutexes mutexes = Mutexes.create(world, 1)) {
            WindowFixture.on(
                    WindowKind.ALLOCATE,
                    world,
                    8,
                    fixture -> fixture.epoch(() -> {
                        long[] turn = {-1};
                        Runnable visit = () -> {
                            try (Epoch _ = mutexes.lock(0)) {
                                turn[0] = fixture.window.fetchAndOp(1L, Op.SUM, 0, 0);
                            }
                        };
                        // The ranks queue from the highest rank down, and the holder asks again at once.
                        if (fixture.rank == 0) {
                            mutexes.lock(0);
                            fixture.sendSignal(fixture.previous);
                            fixture.hear(fixture.next);
                            mutexes.unlock(0);
                            visit.run();
                        } else {
                            fixture.hear(fixture.next);
                            FutureTask<Boolean> waiter = Threads.startBlocked(visit);
                            fixture.sendSignal(fixture.previous);
                            Threads.join(waiter);
                        }
                        assertEquals(fixture.size - 1 - fixture.rank, turn[0]);
                    }));
        }
    }

    @MpiTest
    void threadsGetAMutexInTheOrderInWhichTheyAsked(Communicator world) {
        try (Mutexes mutexes = Mutexes.create(world, 1)) {
            List<Integer> order = new ArrayList<>();
            mutexes.lock(0);
            List<FutureTask<Boolean>> waiters = IntStream.range(0, 6)
                    .mapToObj(i -> Threads.startBlocked(() -> {
                        try (Epoch _ = mutexes.lock(0)) {
                            order.add(i);
                        }
                    }))
                    .toList();
            mutexes.unlock(0);
            waiters.forEach(Threads::join);
            assertEquals(List.of(0, 1, 2, 3, 4, 5), order);
        }
    }

    @MpiTest
    void tryLockFailsOnlyWhileTheMutexIsHeldAndOthersGoOnAfterOneRankCloses(Communicator world) {
        try (Mutexes mutexes = Mutexes.create(world, 2)) {
            int mine = world.rank();
            try (Epoch _ = mutexes.lock(mine)) {
                world.barrier();
                assertFalse(mutexes.tryLock(1 - mine));
                Threads.run(1, _ -> assertFalse(mutexes.tryLock(mine)));
                world.barrier();
            }
            if (mine == 0) {
                mutexes.close();
            }
            world.barrier();
            if (mine == 1) {
                assertTrue(mutexes.tryLock(0));
                mutexes.unlock(0);
            }
        }
    }

    @MpiTest
    void misuseIsRefusedAndChangesNothing(Communicator world) {
        assertRefused(ErrorClass.COUNT, () -> Mutexes.create(world, world.rank()), "not 0");
        assertRefused(ErrorClass.NOT_SAME, () -> Mutexes.create(world, world.rank() + 4), "4", "5");
        assertRefused(ErrorClass.COMM, () -> Mutexes.create(null, 1), "team is null");
        Mutexes mutexes = Mutexes.create(world, 3);
        assertRefused(ErrorClass.ARG, () -> mutexes.lock(3), "mutex 3", "0 to 2");
        assertRefused(ErrorClass.ARG, () -> mutexes.tryLock(-1), "mutex -1");
        assertRefused(ErrorClass.RMA_SYNC, () -> mutexes.unlock(1), "does not hold mutex 1");
        try (Epoch _ = mutexes.lock(1)) {
            assertRefused(ErrorClass.RMA_SYNC, () -> mutexes.lock(1), "holds mutex 1");
            assertRefused(ErrorClass.RMA_SYNC, mutexes::close, "still held");
            Threads.run(1, _ -> assertRefused(ErrorClass.RMA_SYNC, () -> mutexes.unlock(1), "does not hold"));
        }
        mutexes.close();
        mutexes.close();
        assertRefused(ErrorClass.WIN, () -> mutexes.lock(1), "closed");
    }
}
