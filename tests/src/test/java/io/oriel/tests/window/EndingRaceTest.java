package io.oriel.tests.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Epoch;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;

/** One thread ends a window, or detaches its memory, while the rank's other threads go on using it. */
@OnEveryTransport
class EndingRaceTest {
    private static final int WORDS = 1 << 16;
    private static final Set<ErrorClass> ENDED = Set.of(ErrorClass.WIN, ErrorClass.RMA_SYNC, ErrorClass.RMA_RANGE);

    @MpiTest(ranks = {1, 2})
    void noOperationWritesOnceTheWindowIsFreed(Communicator world) {
        for (int round = 0; round < 6; round++) {
            boolean sharedHeap = round % 2 == 0;
            MemorySegment memory = sharedHeap
                    ? Window.allocMem(8L * WORDS, Arena.ofAuto())
                    : Arena.ofAuto().allocate(JAVA_LONG, WORDS);
            Window window = Window.create(world, memory, Datatype.LONG);
            window.lockAll();
            List<FutureTask<ErrorClass>> users = startUsers(window, world.rank(), 0, ErrorClass.WIN);
            window.unlockAll();
            window.free();
            assertStaysZero(memory, users, ErrorClass.WIN);
        }
    }

    @MpiTest(ranks = 1)
    void noOperationWritesOnceTheMemoryIsDetached(Communicator world) {
        try (Window window = Window.createDynamic(world);
                Epoch _ = window.lockAll()) {
            for (int round = 0; round < 6; round++) {
                MemorySegment memory = Arena.ofAuto().allocate(JAVA_LONG, WORDS);
                List<FutureTask<ErrorClass>> users =
                        startUsers(window, world.rank(), window.attach(memory), ErrorClass.RMA_RANGE);
                window.detach(memory);
                assertStaysZero(memory, users, ErrorClass.RMA_RANGE);
            }
        }
    }

    /** The test has more threads than {@code ActiveCalls} has slots. */
    @MpiTest(ranks = 1)
    @Setup(name = "sm")
    void thousandsOfThreadsAllGetWin(Communicator world) throws InterruptedException {
        MemorySegment memory = Arena.ofAuto().allocate(JAVA_LONG, 512);
        Window window = Window.create(world, memory, Datatype.LONG);
        long[] ones = WindowAssertions.filled(1, 512);
        window.lockAll();
        CountDownLatch started = new CountDownLatch(3000);
        List<FutureTask<ErrorClass>> users = new ArrayList<>();
        for (int i = 0; i < 3000; i++) {
            users.add(repeat(Thread.ofVirtual(), () -> window.accumulate(ones, Op.SUM, 0, 0), started, ErrorClass.WIN));
        }
        started.await();
        window.unlockAll();
        window.free();
        assertStaysZero(memory, users, ErrorClass.WIN);
    }

    /** A lock that slipped in between the check and the end would stay held, or change the next window's lock. */
    @MpiTest(ranks = 1)
    @Setup(name = "sm")
    void aFreeEitherSeesALockOrRefusesIt(Communicator world) {
        for (int round = 0; round < 300; round++) {
            Window window = Window.allocate(world, 1, Datatype.LONG);
            CountDownLatch started = new CountDownLatch(1);
            FutureTask<ErrorClass> locker = repeat(
                    Thread.ofPlatform(),
                    () -> {
                        window.lock(LockType.EXCLUSIVE, 0);
                        try {
                            window.unlock(0);
                        } catch (OrielException e) {
                            throw new AssertionError("the window ended with a lock held", e);
                        }
                    },
                    started,
                    ErrorClass.WIN);
            assertDoesNotThrow(() -> started.await());
            for (boolean freed = false; !freed; ) {
                try {
                    window.free();
                    freed = true;
                } catch (OrielException e) {
                    assertEquals(ErrorClass.RMA_SYNC, e.errorClass());
                }
            }
            Threads.join(locker);
        }
    }

    private static List<FutureTask<ErrorClass>> startUsers(Window window, int rank, long at, ErrorClass last) {
        MemorySegment ones = Arena.ofAuto().allocate(JAVA_LONG, WORDS).fill((byte) 1);
        List<Runnable> operations = List.of(
                () -> window.put(ones, WORDS, Datatype.LONG, rank, at, WORDS, Datatype.LONG),
                () -> window.accumulate(ones, WORDS, Datatype.LONG, rank, at, WORDS, Datatype.LONG, Op.SUM),
                () -> window.putLong(1, rank, at));
        CountDownLatch started = new CountDownLatch(operations.size());
        List<FutureTask<ErrorClass>> users = operations.stream()
                .map(operation -> repeat(Thread.ofPlatform(), operation, started, last))
                .toList();
        assertDoesNotThrow(() -> started.await());
        return users;
    }

    /** Repeats a call until it throws the last error, and counts the latch down after the first success. */
    private static FutureTask<ErrorClass> repeat(
            Thread.Builder builder, Runnable call, CountDownLatch started, ErrorClass last) {
        FutureTask<ErrorClass> task = new FutureTask<>(() -> {
            call.run();
            started.countDown();
            while (true) {
                try {
                    call.run();
                } catch (OrielException e) {
                    assertTrue(ENDED.contains(e.errorClass()), e::toString);
                    if (e.errorClass() == last) {
                        return last;
                    }
                }
                if (Thread.currentThread().isVirtual()) {
                    Thread.yield();
                }
            }
        });
        builder.start(task);
        return task;
    }

    private static void assertStaysZero(MemorySegment memory, List<FutureTask<ErrorClass>> users, ErrorClass last) {
        memory.fill((byte) 0);
        users.forEach(user -> assertEquals(last, assertDoesNotThrow(() -> user.get())));
        WindowAssertions.assertZero(memory);
    }
}
