package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.DOUBLE;
import static io.oriel.datatype.Datatype.LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.fail;

import com.sun.management.ThreadMXBean;
import io.oriel.Epoch;
import io.oriel.Flavor;
import io.oriel.Group;
import io.oriel.LockType;
import io.oriel.Mutexes;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Tag;

/** Operations and epochs allocate nothing in the steady state, neither at the origin nor at the target. */
@Setup(name = "sm")
@Setup(name = "ofi, optimised", environment = "ORIEL_TRANSPORT=ofi", jvmOptions = AllocationTest.COMPILE_EARLY)
@Setup(
        name = "ucx, optimised",
        environment = {"ORIEL_TRANSPORT=ucx", "UCX_TLS=tcp,self"},
        jvmOptions = AllocationTest.COMPILE_EARLY)
class AllocationTest {
    /** By default the JIT optimises a method after thousands of calls, and here each call would be a round trip. */
    static final String COMPILE_EARLY = "-XX:CompileThresholdScaling=0.1";

    /** A fabric treats all flavours alike, except that pinning a region of a dynamic window does allocate. */
    private static final Set<WindowKind> KINDS =
            WindowFixture.ON_FABRIC ? EnumSet.of(WindowKind.ALLOCATE) : WindowKind.ROUTES;

    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final int BATCH = 50;

    /**
     * A fabric's progress thread allocates a little as time passes. One object in every call of one rank would exceed
     * this allowance.
     */
    private static final long TOLERATED = WindowFixture.ON_FABRIC ? 16 * BATCH - 1 : 0;

    private static final Duration TIME_TO_COMPILE = Duration.ofSeconds(100);

    private long spentOnAsking;

    static long allocatedHere() {
        return THREADS.getCurrentThreadAllocatedBytes();
    }

    @MpiTest(timeoutSeconds = 600)
    @Tag("slow")
    void operationsOnNativeBuffersAllocateNothing(Communicator world) {
        assertOperationsAllocateNothing(world, Arena.ofAuto().allocate(JAVA_LONG, 8), ByteBuffer.allocateDirect(64));
    }

    @MpiTest(timeoutSeconds = 600)
    @Setup(name = "sm")
    void operationsOnArraysAllocateNothing(Communicator world) {
        assertOperationsAllocateNothing(world, new long[8], new long[8]);
    }

    private void assertOperationsAllocateNothing(Communicator world, Object origin, Object result) {
        int n = 2048;
        Datatype strided = Datatype.vector(8, 1, 2, LONG);
        MemorySegment large = Arena.ofAuto().allocate(JAVA_LONG, n);
        WindowFixture.each(KINDS, world, 8L * n, fixture -> {
            Window w = fixture.window;
            int next = fixture.next;
            long at = fixture.word(next, 0);
            Map<String, Runnable> operations = new LinkedHashMap<>();
            operations.put("scalar copies", () -> w.putLong(w.getLong(next, at), next, at));
            operations.put("put", () -> w.put(origin, next, at));
            operations.put("put of one", () -> w.put(origin, 1, LONG, next, at, 1, LONG));
            operations.put("get", () -> w.get(result, next, at));
            operations.put("large put", () -> w.put(large, n, LONG, next, at, n, LONG));
            operations.put("large get", () -> w.get(large, n, LONG, next, at, n, LONG));
            operations.put("strided put", () -> w.put(origin, 8, LONG, next, at, 1, strided));
            operations.put("rput", () -> w.rput(origin, next, at).await());
            operations.put("scalar accumulate", () -> w.accumulate(1.0, Op.SUM, next, at));
            operations.put("accumulate", () -> w.accumulate(origin, 8, LONG, next, at, 8, LONG, Op.SUM));
            operations.put("long accumulate", () -> w.accumulate(large, 256, DOUBLE, next, at, 256, DOUBLE, Op.SUM));
            operations.put("strided accumulate", () -> w.accumulate(origin, 8, LONG, next, at, 1, strided, Op.SUM));
            operations.put("scaled accumulate", () -> w.accumulateScaled(2, origin, 8, LONG, next, at, 8, LONG));
            operations.put(
                    "getAccumulate",
                    () -> w.getAccumulate(origin, 8, LONG, result, 8, LONG, next, at, 8, LONG, Op.SUM));
            operations.put("fetchAndOp", () -> w.fetchAndOp(origin, result, LONG, next, at, Op.SUM));
            operations.put("scalar fetchAndOp", () -> w.fetchAndOp(1L, Op.SUM, next, at));
            operations.put("scalar compareAndSwap", () -> w.compareAndSwap(1L, 2L, next, at));
            operations.put("compareAndSwap", () -> w.compareAndSwap(origin, large, result, LONG, next, at));
            int[] ranks = {next, fixture.rank, next, next};
            long[] places = {at, fixture.word(fixture.rank, 1), at, at + 16};
            // A dynamic window allocates to check the indices, and for a notification that waits for its operation.
            if (fixture.kind.flavor != Flavor.DYNAMIC) {
                long[] words = new long[8];
                operations.put("gather", () -> w.gather(result, 2, ranks, places));
                operations.put("scatter-add", () -> w.scatterAccumulate(words, 2, Op.SUM, ranks, places));
                operations.put("notified put", () -> {
                    w.putNotify(origin, next, at, 0);
                    w.awaitNotifications(0, 1);
                });
            }
            long[] array = new long[8];
            operations.put("ranges", () -> {
                w.put(array, 1, 3, next, at);
                w.get(array, 4, 2, next, at + 32);
                w.accumulate(array, 6, 2, Op.SUM, next, at + 48);
            });
            operations.put("sync and flushes", () -> {
                w.sync();
                w.flushLocal(next);
                w.flushLocalAll();
                w.flushAll();
            });
            fixture.epoch(() -> operations.forEach((name, operation) -> assertAllocatesNothing(world, name, () -> {
                operation.run();
                w.flush(next);
            })));
        });
    }

    @MpiTest(timeoutSeconds = 600)
    @Tag("slow")
    void epochsAllocateNothing(Communicator world) {
        WindowFixture.each(KINDS, world, 8, fixture -> {
            Window w = fixture.window;
            Group other = world.group().include(fixture.next);
            Runnable put = () -> w.putLong(1, fixture.next, fixture.word(fixture.next, 0));
            w.fence();
            assertAllocatesNothing(world, "fence", () -> {
                put.run();
                w.fence();
            });
            assertAllocatesNothing(world, "post and start", () -> {
                w.post(other);
                try (Epoch _ = w.start(other)) {
                    put.run();
                }
                w.await();
            });
            assertAllocatesNothing(world, "locks", () -> {
                try (Epoch _ = w.lock(LockType.EXCLUSIVE, fixture.next)) {
                    put.run();
                }
                w.lock(LockType.SHARED, fixture.next).close();
                w.lockAll().close();
            });
        });
        try (Mutexes mutexes = Mutexes.create(world, 1)) {
            assertAllocatesNothing(world, "mutex", () -> mutexes.lock(0).close());
        }
    }

    /**
     * Repeats a batch until one allocates nothing on any rank. The call is collective. Repeating outlasts the JIT's
     * warm-up and the rare allocations of a long wait, however slow the machine is. It does not hide an allocation in
     * every call.
     */
    private void assertAllocatesNothing(Communicator world, String name, Runnable call) {
        long[] threads = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("oriel-progress"))
                .mapToLong(Thread::threadId)
                .toArray();
        long deadline = System.nanoTime() + TIME_TO_COMPILE.toNanos();
        for (long bytes = Long.MAX_VALUE; bytes > TOLERATED; ) {
            long before = allocated(threads);
            for (int i = 0; i < BATCH; i++) {
                call.run();
            }
            bytes = world.allReduce(allocated(threads) - before, Op.SUM);
            if (bytes > TOLERATED && System.nanoTime() - deadline > 0) {
                fail(name + " still allocates " + bytes + " bytes in " + BATCH + " calls on each rank");
            }
        }
    }

    /**
     * Returns the bytes that this thread and some others have allocated, minus what the measurement itself allocates.
     */
    private long allocated(long[] threads) {
        long start = allocatedHere();
        long others = 0;
        for (long thread : threads) {
            others += THREADS.getThreadAllocatedBytes(thread);
        }
        long total = others + start - spentOnAsking;
        spentOnAsking += allocatedHere() - start;
        return total;
    }
}
