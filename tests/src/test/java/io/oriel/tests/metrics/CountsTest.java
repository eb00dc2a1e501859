package io.oriel.tests.metrics;

import static io.oriel.datatype.Datatype.DOUBLE;
import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.metrics.Readings.OWN_JVMS;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.distribution.CountAtBucket;
import io.oriel.Epoch;
import io.oriel.Group;
import io.oriel.LockType;
import io.oriel.Mutexes;
import io.oriel.Request;
import io.oriel.Team;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.error.OrielException;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.tests.window.StoppedRank;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** The counts equal the work done, by kind and by route. */
@Setup(name = "sm", environment = OWN_JVMS)
class CountsTest {
    private static final int WORDS = 1 << 15;

    private Readings meters;
    private int other;

    @BeforeEach
    void bind(Communicator world) {
        meters = new Readings();
        other = 1 - world.rank();
    }

    @AfterEach
    void unbind() {
        meters.close();
    }

    @MpiTest
    void everyCallOnOrielsMemoryIsMapped(Communicator world) {
        try (Window window = Window.allocate(world, WORDS, LONG)) {
            assertEquals(Set.of("mapped"), makeEveryCall(window, 0, 1));
        }
    }

    @MpiTest
    void eachBlockOfAnIndexedCallCountsAndAWaitForNotificationsIsTimed(Communicator world) {
        try (Window window = overOwnMemory(world);
                Epoch _ = window.lockAll()) {
            int[] ranks = {other, world.rank(), other, Team.PROC_NULL};
            long[] displacements = {0, 8, 2, 0};
            window.gather(new long[8], 2, ranks, displacements);
            window.flushAll();
            world.barrier();
            window.scatterAccumulate(new long[4], 1, Op.SUM, ranks, displacements);
            window.putNotify(new long[1], other, 20, 0);
            assertEquals(0, assertDoesNotThrow(() -> window.awaitNotifications(1, 1, Duration.ofMillis(5))));
        }
        assertEquals(
                Map.of(
                        "get mapped",
                        1L,
                        "get message",
                        2L,
                        "accumulate mapped",
                        1L,
                        "accumulate message",
                        2L,
                        "put message",
                        1L),
                meters.by("oriel.operations", "kind", "route"));
        assertEquals(48, meters.sum("oriel.transferred", "kind", "get"));
        assertEquals(3, meters.sum("oriel.atomics"));
        assertEquals(1, meters.sum("oriel.wait", "in", "notification"));
    }

    @MpiTest
    void everySmallCallOnTheProgramsMemoryIsAMessage(Communicator world) {
        try (Window window = overOwnMemory(world)) {
            assertEquals(Set.of("message"), makeEveryCall(window, 0, 1));
        }
    }

    @MpiTest
    void aDynamicWindowsRouteIsThatOfTheAttachedMemory(Communicator world) {
        try (Window window = Window.createDynamic(world)) {
            long mapped = world.allGather(window.attach(Window.allocMem(8L * WORDS, Arena.ofAuto())))[other];
            long own = world.allGather(window.attach(words(WORDS)))[other];
            assertEquals(Set.of("mapped"), makeEveryCall(window, mapped, 8));
            meters.close();
            meters = new Readings();
            makeEveryCall(window, own, 8);
            assertEquals(0, meters.sum("oriel.operations", "route", "mapped"));
        }
    }

    @MpiTest
    @Setup(
            name = "ofi",
            environment = {"ORIEL_TRANSPORT=ofi", OWN_JVMS})
    @Setup(
            name = "ucx",
            environment = {"ORIEL_TRANSPORT=ucx", "UCX_TLS=tcp,self"})
    void everyCallOverAFabricCountsOnce(Communicator world) {
        try (Window window = Window.allocate(world, WORDS, LONG)) {
            Set<String> routes = makeEveryCall(window, 0, 1);
            assertTrue(Set.of("message", "fabric").containsAll(routes), routes::toString);
        }
    }

    @MpiTest
    @Setup(name = "sm", environment = OWN_JVMS)
    @Setup(
            name = "ofi",
            environment = {"ORIEL_TRANSPORT=ofi", OWN_JVMS})
    void largeBlocksGoByTheTransportsOwnCopy(Communicator world) {
        String route = isOnAFabric() ? "fabric" : "cross_memory";
        try (Window window = overOwnMemory(world);
                Epoch _ = window.lockAll()) {
            window.put(words(WORDS / 2), other, 0);
            window.get(words(WORDS / 4), other, WORDS / 2);
        }
        assertTrue(isOnAFabric() || meters.sum("oriel.fabric.retries") == 0);
        assertEquals(Map.of("put " + route, 1L, "get " + route, 1L), meters.by("oriel.operations", "kind", "route"));
        assertEquals(
                Map.of("put " + route, 4L * WORDS, "get " + route, 2L * WORDS),
                meters.by("oriel.transferred", "kind", "route"));
    }

    @MpiTest
    void withinANodeOnlyMappedIntegersAreNative(Communicator world) {
        try (Window mapped = Window.allocate(world, 8L * WORDS, 8, Map.of());
                Window own = overOwnMemory(world);
                Epoch _ = mapped.lockAll();
                Epoch _ = own.lockAll()) {
            mapped.accumulate(1L, Op.SUM, other, 0);
            mapped.fetchAndOp(1, Op.MAX, other, 1);
            mapped.compareAndSwap(0L, 1L, other, 0);
            assertEquals(Map.of("native", 3L), meters.by("oriel.atomics", "mode"));

            mapped.accumulate(1.5, Op.SUM, other, 2);
            mapped.accumulate(new long[1000], Op.SUM, other, 8);
            own.fetchAndOp(1L, Op.SUM, other, 0);
            own.compareAndSwap(0L, 1L, other, 0);
            assertEquals(Map.of("native", 3L, "emulated", 4L), meters.by("oriel.atomics", "mode"));
        }
    }

    @MpiTest
    @Setup(
            name = "ofi",
            environment = {"ORIEL_TRANSPORT=ofi", OWN_JVMS})
    void aFabricsOwnAtomicsAreNative(Communicator world) {
        try (Window window = Window.allocate(world, 64, 8, Map.of("oriel_integer_atomics", "nic"));
                Epoch _ = window.lockAll()) {
            window.fetchAndOp(1L, Op.SUM, other, 0);
            window.compareAndSwap(0L, 1L, other, 0);
            window.accumulate(1.5, Op.SUM, other, 1);
        }
        assertEquals(Map.of("native", 2L, "emulated", 1L), meters.by("oriel.atomics", "mode"));
        assertEquals(
                Map.of("get_accumulate fabric", 1L, "compare_and_swap fabric", 1L, "accumulate message", 1L),
                meters.by("oriel.operations", "kind", "route"));
    }

    @MpiTest
    void anUpdateAtTheOriginIsOneOperation(Communicator world) {
        try (Window window = Window.create(world, words(8), DOUBLE, Map.of("oriel_emulation", "origin"));
                Epoch _ = window.lockAll()) {
            window.accumulate(new double[4], Op.SUM, other, 0);
        }
        assertEquals(Map.of("accumulate message", 32L), meters.by("oriel.transferred", "kind", "route"));
        assertEquals(Map.of("emulated", 1L), meters.by("oriel.atomics", "mode"));
    }

    @MpiTest
    void emptyAndRefusedCallsAreNoOperationsAndErrorsCountByClass(Communicator world) {
        try (Window window = Window.allocate(world, 4, LONG)) {
            window.setName("w");
            assertThrows(OrielException.class, () -> window.putLong(1, other, 0));
            try (Epoch _ = window.lockAll()) {
                window.putLong(1, Team.PROC_NULL, 0);
                window.put(new long[0], other, 0);
                window.accumulate(new long[0], Op.SUM, other, 0);
                assertThrows(OrielException.class, () -> window.putLong(1, other, 4));
                assertThrows(OrielException.class, () -> window.get(new long[5], other, 0));
                assertThrows(OrielException.class, () -> window.fetchAndOp(1L, Op.SUM, 2, 0));
            }
            assertThrows(OrielException.class, () -> Window.allocate(world, -1, LONG));
            assertEquals(
                    Map.of("w RMA_SYNC", 1L, "w RMA_RANGE", 2L, "w RANK", 1L),
                    meters.by("oriel.window.errors", "window", "class"));
        }
        assertEquals(
                Map.of("RMA_SYNC", 1L, "RMA_RANGE", 2L, "RANK", 1L, "SIZE", 1L), meters.by("oriel.errors", "class"));
        assertEquals(Map.of(), meters.by("oriel.operations", "kind"));
    }

    /** There are more threads than counter stripes, and the window is renamed while they count. */
    @MpiTest
    void threadsLoseNoCountAndNoCounterFalls(Communicator world) throws InterruptedException {
        int each = 2000;
        var threads = new ArrayList<Thread>();
        try (Window window = Window.allocate(world, 64, LONG);
                Window a = Window.allocate(world, 0, LONG);
                Window b = Window.allocate(world, 0, LONG);
                Epoch _ = window.lockAll()) {
            a.setName("a");
            b.setName("b");
            window.setName("a");
            for (int t = 0; t < 40; t++) {
                int slot = t;
                threads.add(Thread.ofPlatform().start(() -> {
                    for (int i = 0; i < each; i++) {
                        window.putLong(i, other, slot);
                        window.accumulate(1L, Op.SUM, other, 63);
                    }
                }));
            }
            var seen = new HashMap<String, Long>();
            while (threads.stream().anyMatch(Thread::isAlive)) {
                window.setName(window.name().equals("a") ? "b" : "a");
                meters.by("oriel.window.operations", "window", "kind").forEach((series, count) -> {
                    assertTrue(count >= seen.getOrDefault(series, 0L), series);
                    seen.put(series, count);
                });
            }
            long all = (long) each * threads.size();
            for (String prefix : new String[] {"oriel.", "oriel.window."}) {
                assertEquals(Map.of("put", all, "accumulate", all), meters.by(prefix + "operations", "kind"));
                assertEquals(16 * all, meters.sum(prefix + "transferred"));
                assertEquals(all, meters.sum(prefix + "atomics"));
            }
        }
    }

    @MpiTest
    void eachWaitCountsWhereItHappened(Communicator world) {
        Group peer = world.group().include(other);
        try (Window window = overOwnMemory(world)) {
            for (int i = 0; i < 3; i++) {
                window.fence();
            }
            assertEquals(Map.of("fence", 3L), meters.by("oriel.window.wait", "in"));

            window.post(peer);
            try (Epoch _ = window.start(peer)) {
                window.putLong(1, other, 0);
            }
            window.await();
            assertEquals(2, meters.sum("oriel.wait", "in", "pscw"), "for the post, and for the complete");

            try (Epoch _ = window.lockAll()) {
                window.flushAll();
                long before = meters.sum("oriel.wait", "in", "flush");
                window.putLong(1, other, 0);
                window.flush(other);
                window.flush(other);
                window.putLong(1, other, 0);
                window.flushAll();
                assertEquals(before + 2, meters.sum("oriel.wait", "in", "flush"), "one flush had nothing to do");
            }
            assertEquals(1, meters.sum("oriel.wait", "in", "lock"));
            assertEquals(0, meters.sum("oriel.lock.contentions"));
            Map<String, Long> totals = meters.by("oriel.wait", "in");
            totals.remove("collective");
            assertEquals(totals, meters.by("oriel.window.wait", "in"));
        }
    }

    /** Rank 0 gives the lock up a while after rank 1 has found it taken. */
    @MpiTest
    void everyCallThatWaitsForItsOperationIsTimed(Communicator world) {
        try (Window window = overOwnMemory(world);
                Epoch _ = window.lockAll();
                Arena confined = Arena.ofConfined()) {
            for (Runnable call : List.<Runnable>of(
                    () -> window.getLong(other, 0),
                    () -> window.fetchAndOp(1L, Op.SUM, other, 0),
                    () -> window.compareAndSwap(1L, 2L, other, 0),
                    () -> window.get(confined.allocate(8), other, 0),
                    () -> window.rget(new long[1], other, 0).await())) {
                long before = meters.sum("oriel.window.wait", "in", "operation");
                call.run();
                assertTrue(meters.sum("oriel.window.wait", "in", "operation") > before);
            }
        }
    }

    /** Rank 1 makes its call only once rank 0 is asleep in its own. */
    @MpiTest
    void messagesCollectivesMutexesAndFreeAreTimed(Communicator world) {
        try (Mutexes mutexes = Mutexes.create(world, 1)) {
            Window window = overOwnMemory(world);
            Runnable send = () -> world.send(new int[1], 0, 1);
            assertTimed(world, "message", () -> world.receive(new int[1], 1, 1), send);
            assertTimed(
                    world,
                    "message",
                    () -> Request.awaitAny(new Request[] {world.startReceive(new int[1], 1, 1)}),
                    send);
            assertTimed(world, "collective", world::barrier, world::barrier);
            assertTimed(world, "collective", window::free, window::free);
            if (world.rank() == 1) {
                mutexes.lock(0);
            }
            world.barrier();
            assertTimed(world, "lock", () -> mutexes.lock(0).close(), () -> mutexes.unlock(0));
        }
    }

    private void assertTimed(Communicator world, String kind, Runnable waits, Runnable ends) {
        if (world.rank() == 1) {
            world.receive(new int[1], 0, 0);
            ends.run();
            return;
        }
        long before = meters.sum("oriel.wait", "in", kind);
        Thread waiter = Thread.currentThread();
        var told = CompletableFuture.runAsync(() -> {
            while (waiter.getState() != Thread.State.TIMED_WAITING) {
                LockSupport.parkNanos(100_000);
            }
            world.startSend(new int[1], 1, 0);
        });
        waits.run();
        told.join();
        assertTrue(meters.sum("oriel.wait", "in", kind) > before, kind);
    }

    /** Rank 0 keeps the lock until rank 1 has slept for a known time, all of which belongs to its wait. */
    @MpiTest
    void aTakenLockIsContendedAndItsWaitIsTimed(Communicator world) {
        long heldMillis = 20;
        try (Window window = Window.allocate(world, 1, LONG)) {
            if (world.rank() == 0) {
                try (Epoch _ = window.lock(LockType.EXCLUSIVE, 0)) {
                    world.barrier();
                    world.receive(new int[1], 1, 0);
                }
                assertEquals(0, meters.sum("oriel.lock.contentions"));
            } else {
                world.barrier();
                Thread waiter = Thread.currentThread();
                var told = CompletableFuture.runAsync(() -> {
                    while (meters.sum("oriel.window.lock.contentions") == 0) {
                        LockSupport.parkNanos(1_000_000);
                    }
                    awaitSleepOf(waiter, heldMillis);
                    world.send(new int[1], 0, 0);
                });
                long start = System.nanoTime();
                window.lock(LockType.SHARED, 0).close();
                long elapsed = System.nanoTime() - start;
                told.join();

                assertEquals(1, meters.sum("oriel.lock.contentions"));
                Timer timer =
                        meters.registry.get("oriel.wait").tag("in", "lock").timer();
                assertEquals(1, timer.count());
                assertTrue(timer.totalTime(TimeUnit.MILLISECONDS) >= heldMillis);
                assertTrue(timer.totalTime(TimeUnit.NANOSECONDS) <= elapsed);
                CountAtBucket[] buckets = timer.takeSnapshot().histogramCounts();
                assertEquals(10, buckets[4].bucket(TimeUnit.MILLISECONDS));
                assertEquals(0, buckets[4].count());
            }
            world.barrier();
        }
    }

    /** Returns once the thread has slept for more than the given time since this call began. */
    private static void awaitSleepOf(Thread thread, long millis) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        threads.setThreadContentionMonitoringEnabled(true);
        long before = threads.getThreadInfo(thread.threadId()).getWaitedTime();
        while (threads.getThreadInfo(thread.threadId()).getWaitedTime() - before <= millis) {
            LockSupport.parkNanos(1_000_000);
        }
        threads.setThreadContentionMonitoringEnabled(false);
    }

    @MpiTest
    @Setup(name = "sm", environment = OWN_JVMS)
    @Setup(
            name = "ofi",
            environment = {"ORIEL_TRANSPORT=ofi", OWN_JVMS})
    void operationsArePendingUntilTheirTargetHasAnswered(Communicator world) throws Exception {
        try (Window window = overOwnMemory(world);
                Epoch _ = window.lockAll()) {
            window.getLong(other, 0);
            long pid = world.allGather(ProcessHandle.current().pid())[other];
            if (world.rank() == 0) {
                try (var _ = new StoppedRank(pid)) {
                    for (int i = 0; i < 10; i++) {
                        window.putLong(i, other, i);
                    }
                    assertEquals(10, meters.sum("oriel.operations.pending"));
                }
                window.flush(other);
                assertEquals(0, meters.sum("oriel.operations.pending"));
            }
            world.barrier();
        }
    }

    /**
     * The test starts more writes than a socket holds, and messages behind them. So the fabric runs out of room for the
     * stopped peer.
     */
    @MpiTest
    @Setup(
            name = "ofi",
            environment = {"ORIEL_TRANSPORT=ofi", OWN_JVMS})
    void aFabricWithoutRoomCountsRetries(Communicator world) throws Exception {
        MemorySegment block = words(1 << 17);
        try (Window window = Window.create(world, words(1 << 17), LONG);
                Epoch _ = window.lockAll()) {
            window.getLong(other, 0);
            long pid = world.allGather(ProcessHandle.current().pid())[other];
            if (world.rank() == 0) {
                long before = meters.sum("oriel.fabric.retries");
                CompletableFuture<Void> flood;
                try (var _ = new StoppedRank(pid)) {
                    flood = CompletableFuture.runAsync(() -> {
                        for (int i = 0; i < 64; i++) {
                            window.put(block, other, 0);
                        }
                        window.put(new long[1 << 17], other, 0);
                    });
                    while (meters.sum("oriel.fabric.retries") == before) {
                        Thread.sleep(1);
                    }
                }
                flood.join();
                assertEquals(65, meters.sum("oriel.operations", "kind", "put"));
            }
            world.barrier();
        }
    }

    @MpiTest
    void liveWindowsAndExposedBytesFollowTheWindows(Communicator world) {
        long own = 8L * (world.rank() + 1);
        try (Window allocated = Window.allocate(world, world.rank() + 1, LONG);
                Window dynamic = Window.createDynamic(world)) {
            allocated.setName("allocated");
            dynamic.setName("dynamic");
            MemorySegment attached = words(100);
            dynamic.attach(attached);
            dynamic.attach(words(3));
            assertEquals(Map.of("allocated", own, "dynamic", 824L), meters.by("oriel.window.exposed", "window"));
            dynamic.detach(attached);
            assertEquals(own + 24, meters.sum("oriel.exposed"));
            assertEquals(Map.of(Integer.toString(world.rank()), 2L), meters.by("oriel.windows", "rank"));
        }
        assertEquals(0, meters.sum("oriel.windows"));
        assertEquals(0, meters.sum("oriel.exposed"));
    }

    /** Makes each form of each operation on the other rank, checks the counts by kind, and returns their routes. */
    private Set<String> makeEveryCall(Window window, long base, int unit) {
        Datatype strided = Datatype.vector(4, 1, 3, LONG);
        try (Epoch _ = window.lockAll()) {
            window.putLong(1, other, base);
            window.put(new long[2], other, base + 10L * unit);
            window.put(words(3), 3, LONG, other, base + 20L * unit, 3, LONG);
            window.put(new long[4], 4, LONG, other, base + 30L * unit, 1, strided);
            window.rput(new long[5], other, base + 50L * unit).await();
            window.flushAll();

            window.getLong(other, base);
            window.get(new long[6], other, base);
            window.get(new long[4], 4, LONG, other, base, 1, strided);
            window.rget(words(7), 7, LONG, other, base, 7, LONG).await();
            window.flushAll();

            window.accumulate(1L, Op.SUM, other, base);
            window.accumulate(new long[1], Op.BOR, other, base);
            window.accumulate(new long[100], Op.MAX, other, base);
            window.accumulate(new long[4], 4, LONG, other, base, 1, strided, Op.SUM);
            window.raccumulate(new long[2], Op.REPLACE, other, base).await();
            window.accumulateScaled(2L, new long[3], other, base);

            window.fetchAndOp(1L, Op.SUM, other, base);
            window.fetchAndOp(words(1), words(1), LONG, other, base, Op.SUM);
            window.getAccumulate(new long[9], new long[9], Op.SUM, other, base);
            window.getAccumulate(null, new long[2], Op.NO_OP, other, base);
            window.rgetAccumulate(new long[3], new long[3], Op.SUM, other, base).await();
            window.getAccumulate(new long[1], 1, LONG, new long[4], 4, LONG, other, base, 4, LONG, Op.SUM);

            window.compareAndSwap(0L, 1L, other, base);
            window.compareAndSwap(words(1), words(1), words(1), LONG, other, base);
        }
        for (String prefix : new String[] {"oriel.", "oriel.window."}) {
            assertEquals(
                    Map.of("put", 5L, "get", 4L, "accumulate", 6L, "get_accumulate", 6L, "compare_and_swap", 2L),
                    meters.by(prefix + "operations", "kind"));
            assertEquals(
                    Map.of(
                            "put",
                            120L,
                            "get",
                            144L,
                            "accumulate",
                            888L,
                            "get_accumulate",
                            160L,
                            "compare_and_swap",
                            16L),
                    meters.by(prefix + "transferred", "kind"));
            assertEquals(14, meters.sum(prefix + "atomics"));
        }
        return meters.by("oriel.operations", "route").keySet();
    }

    private static Window overOwnMemory(Communicator world) {
        return Window.create(world, words(WORDS), LONG);
    }

    private static MemorySegment words(long count) {
        return Arena.ofAuto().allocate(8 * count, 8);
    }

    private static boolean isOnAFabric() {
        return "ofi".equals(System.getenv("ORIEL_TRANSPORT"));
    }
}
