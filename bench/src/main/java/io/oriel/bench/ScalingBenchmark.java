package io.oriel.bench;

import io.oriel.Assertion;
import io.oriel.Epoch;
import io.oriel.LockType;
import io.oriel.Request;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/**
 * Prints the time and memory that rank 0 needs for some workloads, at a usual size and at ten times that size. Every
 * rank does the same work with the next rank as its target. With the argument {@code ranks}, it measures creating,
 * using and freeing a window instead, in order to compare jobs of different sizes.
 */
public final class ScalingBenchmark {
    private static final int FACTOR = 10;
    private static final int REPEATS = 25;
    private static final int EPOCHS = 100;

    /** A collective workload. It calls {@code atPeak} when it holds the most memory. */
    private interface Work {
        void run(int size, Runnable atPeak);
    }

    private record Cost(long nanos, long cpuNanos, long bytes) {}

    private final Communicator world;
    private final int next;
    private long peakBytes;

    private ScalingBenchmark(Communicator world) {
        this.world = world;
        next = (world.rank() + 1) % world.size();
    }

    public static void main(String[] arguments) throws IOException {
        boolean ranks = Arrays.equals(arguments, new String[] {"ranks"});
        if (!ranks && arguments.length > 0) {
            throw new IllegalArgumentException("the only argument is 'ranks', not " + Arrays.toString(arguments));
        }
        try (Job job = Job.join()) {
            ScalingBenchmark benchmark = new ScalingBenchmark(job.world());
            benchmark.print("| What | Size | ms | CPU ms | KiB |%n|---|--:|--:|--:|--:|%n");
            if (ranks) {
                benchmark.row("ranks", job.world().size(), benchmark.measure(benchmark::epochs, EPOCHS));
                benchmark.print("%s%n", resident());
            } else {
                benchmark.compare("blocks in a type", 100_000, benchmark::blocks);
                benchmark.compare("live windows", 100, benchmark::windows);
                benchmark.compare("attachments", 1_000, benchmark::attachments);
                benchmark.compare("pending gets", 10_000, benchmark::gets);
                benchmark.compare("pending receives and sends", 10_000, benchmark::messages);
            }
        }
    }

    /** Builds a type of irregular blocks, and puts and gets with it as the target type. */
    private void blocks(int count, Runnable atPeak) {
        SplittableRandom random = new SplittableRandom(1);
        long[] lengths = random.longs(count, 1, 3).toArray();
        long[] places = new long[count];
        Arrays.setAll(places, block -> 4L * block + random.nextInt(2));
        Datatype type = Datatype.indexed(lengths, places, Datatype.LONG);
        long[] sent = LongStream.range(0, Arrays.stream(lengths).sum()).toArray();
        long[] fetched = new long[sent.length];
        try (Window window = Window.allocate(world, 4L * count, Datatype.LONG);
                Epoch _ = window.lockAll()) {
            window.put(sent, sent.length, Datatype.LONG, next, 0, 1, type);
            window.flush(next);
            window.get(fetched, fetched.length, Datatype.LONG, next, 0, 1, type);
            window.flush(next);
            atPeak.run();
        } finally {
            Reference.reachabilityFence(type);
        }
        check(Arrays.equals(sent, fetched));
    }

    /** Creates windows, uses each while all exist, and frees the oldest first. */
    private void windows(int count, Runnable atPeak) {
        List<Window> windows = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            windows.add(Window.allocate(world, 1, Datatype.LONG));
        }
        for (Window window : windows) {
            window.fence();
            window.putLong(1, next, 0);
            window.fence(Assertion.NO_SUCCEED);
            check(window.memory().get(ValueLayout.JAVA_LONG, 0) == 1);
        }
        atPeak.run();
        windows.forEach(Window::free);
    }

    /** Attaches separate longs, reads each of those that the next rank attached, and detaches them. */
    private void attachments(int count, Runnable atPeak) {
        long stride = 2 * Long.BYTES;
        MemorySegment memory = Window.allocMem(count * stride, Arena.ofAuto());
        long[] bases = new long[world.size()];
        try (Window window = Window.createDynamic(world)) {
            for (int i = 0; i < count; i++) {
                memory.set(ValueLayout.JAVA_LONG, i * stride, i);
                window.attach(memory.asSlice(i * stride, Long.BYTES));
            }
            world.allGather(new long[] {memory.address()}, bases, 1, Datatype.LONG);
            try (Epoch _ = window.lockAll()) {
                for (int i = 0; i < count; i++) {
                    check(window.getLong(next, bases[next] + i * stride) == i);
                }
            }
            world.barrier();
            atPeak.run();
            for (int i = 0; i < count; i++) {
                window.detach(memory.asSlice(i * stride, Long.BYTES));
            }
        }
    }

    /** Starts all gets before it waits for any. */
    private void gets(int count, Runnable atPeak) {
        long[][] results = new long[count][1];
        Request[] requests = new Request[count];
        try (Window window = Window.allocate(world, 1, Datatype.LONG)) {
            window.memory().set(ValueLayout.JAVA_LONG, 0, 1);
            world.barrier();
            try (Epoch _ = window.lockAll()) {
                Arrays.setAll(requests, i -> window.rget(results[i], next, 0));
                atPeak.run();
                Request.awaitAll(requests);
            }
        }
        check(Arrays.stream(results).allMatch(result -> result[0] == 1));
    }

    /** Posts receives, and sends their messages in the opposite order. */
    private void messages(int count, Runnable atPeak) {
        int previous = Math.floorMod(world.rank() - 1, world.size());
        long[][] results = new long[count][1];
        Request[] requests = new Request[2 * count];
        for (int tag = 0; tag < count; tag++) {
            requests[tag] = world.startReceive(results[tag], 1, Datatype.LONG, previous, tag);
        }
        world.barrier();
        for (int tag = count - 1; tag >= 0; tag--) {
            requests[count + tag] = world.startSend(new long[] {tag}, 1, Datatype.LONG, next, tag);
        }
        atPeak.run();
        Request.awaitAll(requests);
        for (int tag = 0; tag < count; tag++) {
            check(results[tag][0] == tag);
        }
    }

    /** Creates a window, accumulates to the next rank in epochs of three kinds, and frees the window. */
    private void epochs(int count, Runnable atPeak) {
        Window window = Window.allocate(world, 1, Datatype.LONG);
        for (int i = 0; i < count; i++) {
            try (Epoch _ = window.lock(LockType.EXCLUSIVE, next)) {
                window.accumulate(1L, Op.SUM, next, 0);
            }
            try (Epoch _ = window.lockAll()) {
                window.accumulate(1L, Op.SUM, next, 0);
            }
            window.fence();
            window.accumulate(1L, Op.SUM, next, 0);
            window.fence(Assertion.NO_SUCCEED);
        }
        check(window.memory().get(ValueLayout.JAVA_LONG, 0) == 3L * count);
        atPeak.run();
        window.free();
    }

    private void compare(String what, int usual, Work work) {
        // The large size comes first, and warms up the code for the usual size.
        Cost large = measure(work, FACTOR * usual);
        row(what, usual, measure(work, usual));
        row(what, FACTOR * usual, large);
    }

    /** Returns the shortest times of several runs, and the memory of a further run, which pauses to collect garbage. */
    private Cost measure(Work work, int size) {
        long nanos = Long.MAX_VALUE;
        long cpuNanos = Long.MAX_VALUE;
        for (int i = 0; i < REPEATS; i++) {
            world.barrier();
            long cpuStart = cpuTime();
            long start = System.nanoTime();
            work.run(size, () -> {});
            nanos = Math.min(nanos, System.nanoTime() - start);
            cpuNanos = Math.min(cpuNanos, cpuTime() - cpuStart);
        }
        world.barrier();
        long before = liveBytes();
        work.run(size, () -> peakBytes = liveBytes());
        return new Cost(nanos, cpuNanos, peakBytes - before);
    }

    private void row(String what, int size, Cost cost) {
        print(
                "| %s | %,d | %,.2f | %,.2f | %,d |%n",
                what, size, cost.nanos() / 1e6, cost.cpuNanos() / 1e6, cost.bytes() / 1024);
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation that this check asks for would be a dependency.
    private void print(String format, Object... values) {
        if (world.rank() == 0) {
            System.out.printf(format, values);
        }
    }

    private static long cpuTime() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }

    /** Returns the bytes in the heap and in the JDK's native buffers. The memory of windows is not counted. */
    private static long liveBytes() {
        System.gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                        .filter(pool -> pool.getType() == MemoryType.HEAP)
                        .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                        .sum()
                + ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                        .mapToLong(BufferPoolMXBean::getMemoryUsed)
                        .sum();
    }

    private static String resident() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmRSS"))
                .findFirst()
                .orElseThrow();
    }

    private static void check(boolean right) {
        if (!right) {
            throw new IllegalStateException("the data that arrived is wrong");
        }
    }
}
