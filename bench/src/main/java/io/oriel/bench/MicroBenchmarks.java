package io.oriel.bench;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.DOUBLE;
import static io.oriel.datatype.Datatype.LONG;

import io.oriel.Assertion;
import io.oriel.Epoch;
import io.oriel.Group;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/**
 * The micro-benchmarks that the ranks run. Rank 0 is the origin, and the last rank the target. {@code benchmarks.c} has
 * the same cases in C.
 */
final class MicroBenchmarks {
    private static final long LARGEST = 4 << 20;
    private static final int BURST = 64;
    private static final long STRIDED_DOUBLES = 1024;
    private static final int SPREAD = 4;
    private static final int MOST_THREADS = 4;

    private final Communicator world;
    private final Window window;
    private final Stopwatch stopwatch;
    private final MemorySegment data = Arena.ofAuto().allocate(LARGEST, 4096);
    private final MemorySegment fetched = Arena.ofAuto().allocate(Long.BYTES, Long.BYTES);
    private final boolean origin;
    private final int target;

    private MicroBenchmarks(Communicator world, Window window, long batchNanos) {
        this.world = world;
        this.window = window;
        stopwatch = new Stopwatch(world, batchNanos);
        origin = world.rank() == 0;
        target = world.size() - 1;
        // Untouched pages would all map to one page of zeros.
        data.elements(ValueLayout.JAVA_DOUBLE).forEach(element -> element.set(ValueLayout.JAVA_DOUBLE, 0, 1));
    }

    /**
     * Runs the benchmarks. The arguments are "allocated" or "own", the microseconds of a batch, and the benchmarks'
     * names.
     */
    static void main(String[] arguments) {
        try (Job job = Job.join();
                Window window = arguments[0].equals("own")
                        ? Window.create(job.world(), Arena.ofAuto().allocate(LARGEST, 4096), BYTE)
                        : Window.allocate(job.world(), LARGEST, BYTE)) {
            var benchmarks = new MicroBenchmarks(job.world(), window, 1000 * Long.parseLong(arguments[1]));
            for (String name : List.of(arguments).subList(2, arguments.length)) {
                benchmarks.run(Benchmark.valueOf(name.toUpperCase(Locale.ROOT)));
            }
        }
    }

    private void run(Benchmark benchmark) {
        if (benchmark == Benchmark.EPOCHS) {
            epochs();
            return;
        }
        try (Epoch _ = window.lockAll()) {
            switch (benchmark) {
                case LATENCY -> latency();
                case BANDWIDTH -> bandwidth();
                case RATE -> rate();
                case ATOMICS -> atomics();
                case STRIDED -> strided();
                case THREADS -> threads();
                case INDEXED -> new IndexedBenchmarks(world, window, stopwatch).indexed();
                case NOTIFIED -> notified();
                case BUFFERS -> new JavaBenchmarks(world, window, stopwatch).buffers();
                case CALLERS -> new JavaBenchmarks(world, window, stopwatch).callers();
                case MUTEXES -> new JavaBenchmarks(world, window, stopwatch).mutexes();
                default -> throw new IllegalArgumentException(benchmark + " is a program of its own");
            }
        }
    }

    private void latency() {
        for (long size = 8; size <= LARGEST; size *= 2) {
            long bytes = size;
            report(Benchmark.LATENCY, size, "put", micros(origin, steps -> puts(steps, 1, bytes, 0)));
            report(Benchmark.LATENCY, size, "get", micros(origin, steps -> gets(steps, 1, bytes)));
            report(
                    Benchmark.LATENCY,
                    size,
                    "accumulate",
                    micros(origin, steps -> sums(steps, bytes / 8, bytes / 8, DOUBLE)));
        }
    }

    private void bandwidth() {
        for (long size = 8; size <= LARGEST; size *= 2) {
            long bytes = size;
            long burst = Math.min(BURST, LARGEST / size);
            report(
                    Benchmark.BANDWIDTH,
                    size,
                    "put",
                    burst * size / micros(origin, steps -> puts(steps, burst, bytes, 0)));
            report(Benchmark.BANDWIDTH, size, "get", burst * size / micros(origin, steps -> gets(steps, burst, bytes)));
        }
    }

    private void rate() {
        for (long size = 8; size <= 512; size *= 8) {
            long bytes = size;
            report(Benchmark.RATE, size, "put", BURST / micros(origin, steps -> puts(steps, BURST, bytes, 0)));
            report(Benchmark.RATE, size, "get", BURST / micros(origin, steps -> gets(steps, BURST, bytes)));
        }
    }

    private void atomics() {
        for (int origins : new int[] {1, world.size()}) {
            boolean active = world.rank() < origins;
            report(Benchmark.ATOMICS, origins, "accumulate", micros(active, steps -> {
                for (long step = 0; step < steps; step++) {
                    window.accumulate(data, 1, LONG, target, 0, 1, LONG, Op.SUM);
                    window.flush(target);
                }
            }));
            report(Benchmark.ATOMICS, origins, "fetch-and-add", micros(active, steps -> {
                for (long step = 0; step < steps; step++) {
                    window.fetchAndOp(data, fetched, LONG, target, 0, Op.SUM);
                    window.flush(target);
                }
            }));
            report(Benchmark.ATOMICS, origins, "compare-and-swap", micros(active, steps -> {
                for (long step = 0; step < steps; step++) {
                    window.compareAndSwap(data, data, fetched, LONG, target, 0);
                    window.flush(target);
                }
            }));
        }
    }

    private void epochs() {
        for (LockType type : LockType.values()) {
            report(Benchmark.EPOCHS, type.name().toLowerCase(Locale.ROOT) + " lock", "put", micros(origin, steps -> {
                for (long step = 0; step < steps; step++) {
                    window.lock(type, target);
                    window.put(data, 8, BYTE, target, 0, 8, BYTE);
                    window.unlock(target);
                }
            }));
        }
        report(Benchmark.EPOCHS, "lock-all", "put", micros(origin, steps -> {
            for (long step = 0; step < steps; step++) {
                window.lockAll();
                window.put(data, 8, BYTE, target, 0, 8, BYTE);
                window.unlockAll();
            }
        }));
        int next = (world.rank() + 1) % world.size();
        Group ahead = world.group().include(next);
        Group behind = world.group().include((world.rank() + target) % world.size());
        report(Benchmark.EPOCHS, "post-start", "put", micros(true, steps -> {
            for (long step = 0; step < steps; step++) {
                window.post(behind);
                window.start(ahead);
                window.put(data, 8, BYTE, next, 0, 8, BYTE);
                window.complete();
                window.await();
            }
        }));
        window.fence();
        report(Benchmark.EPOCHS, "fence", "put", micros(true, steps -> {
            for (long step = 0; step < steps; step++) {
                window.put(data, 8, BYTE, next, 0, 8, BYTE);
                window.fence();
            }
        }));
        window.fence(Assertion.NO_SUCCEED);
    }

    private void strided() {
        for (long block = 1; block <= 64; block *= 8) {
            Datatype spread = Datatype.vector(STRIDED_DOUBLES / block, block, SPREAD * block, DOUBLE);
            report(Benchmark.STRIDED, 8 * block, "put", micros(origin, steps -> {
                for (long step = 0; step < steps; step++) {
                    window.put(data, STRIDED_DOUBLES, DOUBLE, target, 0, 1, spread);
                    window.flush(target);
                }
            }));
            report(Benchmark.STRIDED, 8 * block, "get", micros(origin, steps -> {
                for (long step = 0; step < steps; step++) {
                    window.get(data, STRIDED_DOUBLES, DOUBLE, target, 0, 1, spread);
                    window.flush(target);
                }
            }));
            report(
                    Benchmark.STRIDED,
                    8 * block,
                    "accumulate",
                    micros(origin, steps -> sums(steps, STRIDED_DOUBLES, 1, spread)));
        }
    }

    private void notified() {
        long[] sent = {0};
        for (long size = 1024; size <= 64 << 10; size *= 64) {
            long bytes = size;
            report(Benchmark.NOTIFIED, size, "ping-pong", micros(origin || world.rank() == target, steps -> {
                for (long step = 0; step < steps; step++) {
                    if (origin) {
                        window.putNotify(data, bytes, BYTE, target, 0, bytes, BYTE, 0);
                    }
                    window.awaitNotifications(0, ++sent[0]);
                    if (!origin) {
                        window.putNotify(data, bytes, BYTE, 0, 0, bytes, BYTE, 0);
                    }
                }
            }));
        }
    }

    private void threads() {
        try (ExecutorService pool = Executors.newFixedThreadPool(MOST_THREADS)) {
            for (int count = 1; count <= MOST_THREADS; count *= 2) {
                int threads = count;
                double micros = micros(
                        origin,
                        steps -> IntStream.range(0, threads)
                                .mapToObj(thread ->
                                        CompletableFuture.runAsync(() -> puts(steps, BURST, 8, 4096L * thread), pool))
                                .toList()
                                .forEach(CompletableFuture::join));
                report(Benchmark.THREADS, threads, "put", threads * BURST / micros);
            }
        }
    }

    private void puts(long steps, long burst, long bytes, long start) {
        for (long step = 0; step < steps; step++) {
            for (long i = 0; i < burst; i++) {
                window.put(data, bytes, BYTE, target, start + i * bytes, bytes, BYTE);
            }
            window.flush(target);
        }
    }

    private void gets(long steps, long burst, long bytes) {
        for (long step = 0; step < steps; step++) {
            for (long i = 0; i < burst; i++) {
                window.get(data, bytes, BYTE, target, i * bytes, bytes, BYTE);
            }
            window.flush(target);
        }
    }

    private void sums(long steps, long doubles, long targetCount, Datatype targetType) {
        for (long step = 0; step < steps; step++) {
            window.accumulate(data, doubles, DOUBLE, target, 0, targetCount, targetType, Op.SUM);
            window.flush(target);
        }
    }

    private double micros(boolean active, LongConsumer steps) {
        return stopwatch.nanos(active, steps) / 1000;
    }

    private void report(Benchmark benchmark, Object row, String column, double value) {
        if (origin) {
            Measurement.print(benchmark, row, column, value);
        }
    }
}
