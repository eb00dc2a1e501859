package io.oriel.tests.window;

import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.assertZero;
import static io.oriel.tests.window.WindowAssertions.filled;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Epoch;
import io.oriel.Request;
import io.oriel.Team;
import io.oriel.Window;
import io.oriel.WindowContext;
import io.oriel.WindowOperations;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.EnumSet;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** A counter rises only after the data is at its target, with no flush by the origin, and wakes the threads that wait for it. */
@OnEveryTransport
class NotificationTest {
    private static final int LARGE = 50_000;
    private static final int FULL = 0;
    private static final int EMPTY = 63;

    @MpiTest(
            ranks = {1, 2, 3},
            timeoutSeconds = 120)
    void dataOfEverySizeIsThereWhenItsCounterRises(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8L * LARGE, NotificationTest::passAlongARing);
    }

    @MpiTest(
            ranks = {2, 3},
            timeoutSeconds = 120)
    @InEveryAtomicityMode
    void anAccumulateIsAppliedWhenItsCounterRises(Communicator world) {
        WindowFixture.each(
                EnumSet.of(WindowKind.ALLOCATE, WindowKind.CREATE_OVER_ARENA),
                world,
                8,
                fixture -> fixture.epoch(() -> {
                    for (int round = 1; round <= 20; round++) {
                        fixture.window.accumulateNotify(new long[] {1}, Op.SUM, fixture.next, 0, FULL);
                        long count = fixture.window.awaitNotifications(FULL, round);
                        assertTrue(fixture.load(0) >= count);
                    }
                }));
    }

    @MpiTest(ranks = 2)
    void closingAContextEndsItsWait(Communicator world) throws InterruptedException {
        try (Window window = Window.allocate(world, 1, Datatype.LONG)) {
            WindowContext context = window.newContext();
            var waiter = new FutureTask<>(() -> context.awaitNotifications(FULL, 1));
            Thread thread = Thread.ofPlatform().start(waiter);
            while (thread.getState() != Thread.State.TIMED_WAITING) {
                Thread.sleep(1);
            }
            context.close();
            Throwable cause =
                    assertThrows(ExecutionException.class, waiter::get).getCause();
            assertEquals(ErrorClass.WIN, ((OrielException) cause).errorClass());
        }
    }

    @MpiTest(ranks = 2)
    void aWaitWithALimitIsNoDeadlockForAClosingRank(Communicator world) throws InterruptedException {
        MemorySegment memory = Arena.ofAuto().allocate(Long.BYTES, Long.BYTES);
        Request reply = world.startReceive(new long[1], 1, Datatype.LONG, world.rank() == 1 ? 0 : Team.PROC_NULL, 0);
        try (Window window = Window.create(world, memory, Datatype.LONG)) {
            if (world.rank() == 1) {
                assertFalse(reply.await(Duration.ofMillis(1200)));
                try (Epoch _ = window.lockAll()) {
                    window.put(new long[] {7}, 0, 0);
                }
            }
        }
        reply.await();
        if (world.rank() == 0) {
            assertEquals(7, memory.get(ValueLayout.JAVA_LONG, 0));
            world.send(new long[1], 1, Datatype.LONG, 1, 0);
        }
    }

    private static void passAlongARing(WindowFixture fixture) {
        long at = fixture.word(fixture.next, 0);
        try (WindowContext context = fixture.window.newContext()) {
            fixture.epoch(() -> {
                long round = 0;
                for (int length : new int[] {1, 128, 129, 2040, 2050, LARGE}) {
                    for (int form = 0; form < 5; form++) {
                        WindowOperations on = ++round % 2 == 0 ? context : fixture.window;
                        long[] data = sequence(1_000_000 * round, length);
                        switch (form) {
                            case 0 -> on.putNotify(data, fixture.next, at, FULL);
                            case 1 ->
                                on.putNotify(
                                        Arena.ofAuto().allocateFrom(JAVA_LONG, data),
                                        length,
                                        Datatype.LONG,
                                        fixture.next,
                                        at,
                                        length,
                                        Datatype.LONG,
                                        FULL);
                            case 2 -> on.accumulateNotify(data, Op.REPLACE, fixture.next, at, FULL);
                            case 3 ->
                                on.accumulateNotify(
                                        data,
                                        length,
                                        Datatype.LONG,
                                        fixture.next,
                                        at,
                                        length,
                                        Datatype.LONG,
                                        Op.MAX,
                                        FULL);
                            default -> {
                                on.scatter(data, length, new int[] {fixture.next}, new long[] {at});
                                on.sendNotification(fixture.next, FULL);
                            }
                        }
                        assertEquals(round, on.awaitNotifications(FULL, round));
                        assertArrayEquals(data, fixture.load(0, length), "form " + form);
                        on.sendNotification(fixture.previous, EMPTY);
                        assertEquals(round, on.awaitNotifications(EMPTY, round));
                    }
                }
            });
        }
    }

    @MpiTest(ranks = {1, 2})
    void aTargetMayOverwriteWhatANotifiedGetHasRead(Communicator world) {
        WindowFixture.each(
                WindowKind.ROUTES,
                world,
                8L * LARGE,
                fixture -> fixture.epoch(() -> {
                    long round = 0;
                    for (int length : new int[] {1, 500, LARGE}) {
                        for (boolean full : new boolean[] {false, true}) {
                            fixture.store(0, filled(++round, length));
                            fixture.syncAll();
                            long[] result = new long[length];
                            long at = fixture.word(fixture.next, 0);
                            if (full) {
                                fixture.window.getNotify(
                                        result, length, Datatype.LONG, fixture.next, at, length, Datatype.LONG, 5);
                            } else {
                                fixture.window.getNotify(result, fixture.next, at, 5);
                            }
                            fixture.window.awaitNotifications(5, round);
                            fixture.store(0, new long[length]);
                            fixture.window.flushLocal(fixture.next);
                            assertArrayEquals(filled(round, length), result);
                        }
                    }
                }));
    }

    @MpiTest(ranks = {2, 3})
    void notificationsKeepTheirOrderAndEveryEpochCompletesThem(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8L * (LARGE + 1), fixture -> {
            long round = 0;
            for (SyncMode mode : SyncMode.values()) {
                long value = ++round;
                mode.around(fixture, () -> {
                    fixture.window.putNotify(filled(value, LARGE), fixture.next, fixture.word(fixture.next, 1), 1);
                    fixture.window.putNotify(new long[] {value}, fixture.next, fixture.word(fixture.next, 0), 2);
                    if (mode == SyncMode.LOCK_ALL) {
                        fixture.window.awaitNotifications(2, value);
                        assertEquals(value, fixture.window.notifications(1));
                        assertEquals(value, fixture.load(LARGE));
                    }
                });
                assertEquals(round, fixture.window.awaitNotifications(1, 0), mode.name());
                assertEquals(round, fixture.window.awaitNotifications(2, 0), mode.name());
            }
        });
    }

    @MpiTest(ranks = 2)
    void aNotificationArrivesWhileItsOriginMakesNoCall(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8L * LARGE, fixture -> {
            try (WindowContext context = fixture.window.newContext()) {
                fixture.epoch(() -> {
                    for (int counter = 0; counter < 2; counter++) {
                        Path flag = Path.of(
                                System.getProperty("java.io.tmpdir"),
                                "oriel-notified-" + world.allReduce(System.nanoTime(), Op.MAX));
                        if (fixture.rank == 0) {
                            (counter == 0 ? fixture.window : context)
                                    .putNotify(filled(7, LARGE), 1, fixture.word(1, 0), counter);
                            while (!flag.toFile().delete()) {
                                Threads.sleep(1);
                            }
                        } else {
                            fixture.window.awaitNotifications(counter, 1);
                            assertTrue(flag.toFile().mkdir());
                        }
                    }
                });
            }
        });
    }

    @MpiTest(ranks = 2)
    void sleepingThreadsAreWokenEachAtItsNumber(Communicator world) {
        int threads = 50;
        WindowFixture.each(
                WindowKind.ENDS,
                world,
                8,
                fixture -> fixture.epoch(() -> {
                    if (fixture.rank == 0) {
                        fixture.hear(1);
                        for (int i = 1; i <= threads; i++) {
                            fixture.window.accumulateNotify(new long[] {1}, Op.SUM, 1, fixture.word(1, 0), FULL);
                            fixture.window.awaitNotifications(EMPTY, i);
                        }
                        return;
                    }
                    FutureTask<Boolean> last =
                            Threads.startBlocked(() -> fixture.window.awaitNotifications(FULL, threads));
                    fixture.sendSignal(0);
                    Threads.run(Thread.ofVirtual(), threads, thread -> {
                        assertTrue(fixture.window.awaitNotifications(FULL, thread + 1) > thread);
                        assertTrue(fixture.load(0) > thread);
                        fixture.window.sendNotification(0, EMPTY);
                    });
                    Threads.join(last);
                }));
    }

    @MpiTest(ranks = 2)
    void aWaitEndsWithItsTimeAnInterruptOrTheWindow(Communicator world) throws InterruptedException {
        Window window = Window.allocate(world, 1, Datatype.LONG);
        FutureTask<Boolean> poller = Threads.startBlocked(
                () -> assertRefused(ErrorClass.WIN, () -> window.awaitNotifications(0, 1), "freed"));
        long start = System.nanoTime();
        assertEquals(0, window.awaitNotifications(0, 1, Duration.ofMillis(30)));
        assertTrue(System.nanoTime() - start >= 30_000_000);
        assertEquals(0, window.awaitNotifications(0, 1, Duration.ofDays(-1)));
        Thread.currentThread().interrupt();
        assertThrows(
                InterruptedException.class, () -> window.awaitNotifications(0, 1, ChronoUnit.FOREVER.getDuration()));
        assertFalse(Thread.interrupted());
        window.free();
        Threads.join(poller);
        assertRefused(ErrorClass.WIN, () -> window.notifications(0));
    }

    @MpiTest(ranks = 2)
    void allRanksGetTheLargestNumberOfCounters(Communicator world) {
        Map<String, String> info = world.rank() == 0 ? Map.of(" Oriel_Notification_Counters", " 5000 ") : Map.of();
        try (Window window = Window.allocate(world, 1, Datatype.LONG, info);
                Epoch _ = window.lockAll()) {
            assertEquals("5000", window.info().get("oriel_notification_counters"));
            window.putNotify(new long[] {3}, 1 - world.rank(), 0, 4999);
            assertEquals(1, window.awaitNotifications(4999, 1));
            assertRefused(ErrorClass.ARG, () -> window.notifications(5000), "0 to 4999");
        }
        assertRefused(
                ErrorClass.INFO_VALUE,
                () -> Window.allocate(world, 1, Datatype.LONG, Map.of("oriel_notification_counters", "0")),
                "from 1 to");
    }

    @MpiTest(ranks = 2)
    void aWrongCallNeitherWritesNorNotifies(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8, fixture -> {
            Window window = fixture.window;
            long[] one = {1};
            long at = fixture.word(fixture.next, 0);
            assertRefused(ErrorClass.RMA_SYNC, () -> window.sendNotification(fixture.next, 0));
            fixture.epoch(() -> {
                assertRefused(
                        ErrorClass.ARG, () -> window.putNotify(one, fixture.next, at, 64), "putNotify", "counter 64");
                assertRefused(ErrorClass.ARG, () -> window.awaitNotifications(-1, 0), "counter -1");
                assertRefused(ErrorClass.ARG, () -> window.awaitNotifications(0, 0, null), "null");
                assertRefused(ErrorClass.RMA_RANGE, () -> {
                    window.putNotify(one, fixture.next, at + 1, 0);
                    window.flush(fixture.next);
                });
                window.putNotify(one, Team.PROC_NULL, at, 0);
                window.putNotify(new long[0], fixture.next, at, 1);
            });
            assertEquals(0, window.notifications(0));
            assertEquals(1, window.notifications(1));
            assertZero(fixture.memory);
        });
    }
}
