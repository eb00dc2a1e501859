package io.oriel.tests.window;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Assertion;
import io.oriel.Epoch;
import io.oriel.Group;
import io.oriel.LockType;
import io.oriel.Mutexes;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.transport.Uninterruptible;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** An interrupt neither ends a blocking call nor keeps it from sleeping, and the flag stays set. */
@OnEveryTransport
class InterruptTest {
    /** The holder needs a carrier to unlock, so it would never run again if the waiters kept all the carriers. */
    @MpiTest
    void interruptedVirtualThreadsGiveUpTheirCarriers(Communicator world) throws InterruptedException {
        try (Mutexes mutexes = Mutexes.create(world, world.size())) {
            int mutex = world.rank();
            CountDownLatch held = new CountDownLatch(1);
            AtomicInteger stillInterrupted = new AtomicInteger();
            Thread holder = Thread.startVirtualThread(() -> {
                try (Epoch _ = mutexes.lock(mutex)) {
                    held.countDown();
                    Threads.sleep(150);
                }
            });
            held.await();
            int waiters = Runtime.getRuntime().availableProcessors();
            Threads.run(Thread.ofVirtual(), waiters, _ -> {
                Thread.currentThread().interrupt();
                mutexes.lock(mutex).close();
                stillInterrupted.addAndGet(Thread.interrupted() ? 1 : 0);
            });
            holder.join();
            assertEquals(waiters, stillInterrupted.get());
        }
    }

    @MpiTest
    void everyBlockingCallFinishesAndKeepsTheFlag(Communicator world) {
        Thread.currentThread().interrupt();
        try (Arena arena = Arena.ofShared();
                Window window = Window.create(world, arena.allocate(8), Datatype.LONG)) {
            int next = (world.rank() + 1) % world.size();
            Group all = world.group();
            List<Runnable> calls = List.of(
                    world::barrier,
                    () -> window.fence(Assertion.NO_SUCCEED),
                    () -> {
                        window.post(all);
                        window.start(all).close();
                        window.await();
                    },
                    () -> {
                        try (Epoch _ = window.lock(LockType.EXCLUSIVE, next)) {
                            window.fetchAndOp(1L, Op.SUM, next, 0);
                            window.rget(new long[1], next, 0).await();
                        }
                    },
                    () -> window.lockAll().close());
            for (Runnable call : calls) {
                if (world.rank() == 0) {
                    Uninterruptible.sleep(10_000_000);
                }
                call.run();
                assertTrue(Thread.currentThread().isInterrupted());
            }
        }
        assertTrue(Thread.interrupted());
    }
}
