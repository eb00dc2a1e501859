package io.oriel.bench;

import io.oriel.Mutexes;
import io.oriel.Window;
import io.oriel.WindowContext;
import io.oriel.WindowOperations;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/** The micro-benchmarks that have no C version: kinds of buffer, and many threads. Rank 0 works on the last rank. */
record JavaBenchmarks(Communicator world, Window window, Stopwatch stopwatch) {
    private static final int VIRTUAL_THREADS = 1000;
    private static final int LOCKS_PER_THREAD = 4;

    /** Each thread makes at least this many calls in a batch, so that starting it does not count. */
    private static final int CALLS_PER_STEP = 50;

    void buffers() {
        int target = world.size() - 1;
        for (int longs : new int[] {1, 8 << 10, 512 << 10}) {
            String size = longs == 1 ? "8 B" : longs < 128 << 10 ? longs / 128 + " KiB" : longs / (128 << 10) + " MiB";
            long[] array = new long[longs];
            Arrays.fill(array, 1);
            Map<String, Object> kinds = new LinkedHashMap<>();
            kinds.put(
                    "direct buffer",
                    ByteBuffer.allocateDirect(Long.BYTES * longs).asLongBuffer().put(array));
            kinds.put("array", array);
            kinds.forEach((kind, buffer) -> {
                latency("put " + size, kind, steps -> {
                    for (long step = 0; step < steps; step++) {
                        window.put(buffer, longs, Datatype.LONG, target, 0, longs, Datatype.LONG);
                        window.flush(target);
                    }
                });
                latency("get " + size, kind, steps -> {
                    for (long step = 0; step < steps; step++) {
                        window.get(buffer, longs, Datatype.LONG, target, 0, longs, Datatype.LONG);
                        window.flush(target);
                    }
                });
                if (longs == 1) {
                    latency("fetch-and-add", kind, steps -> {
                        for (long step = 0; step < steps; step++) {
                            window.fetchAndOp(buffer, buffer, Datatype.LONG, target, 0, Op.SUM);
                            window.flush(target);
                        }
                    });
                }
            });
        }
        latency("put 8 B", "scalar", steps -> {
            for (long step = 0; step < steps; step++) {
                window.putLong(step, target, 0);
                window.flush(target);
            }
        });
        latency("get 8 B", "scalar", steps -> {
            for (long step = 0; step < steps; step++) {
                long _ = window.getLong(target, 0);
            }
        });
        latency("fetch-and-add", "scalar", steps -> add(window, steps));
    }

    void callers() {
        for (int threads : new int[] {1, 4, 16}) {
            try (ExecutorService pool = Executors.newFixedThreadPool(threads)) {
                callers(threads + " platform", threads, pool);
            }
        }
        try (ExecutorService pool = Executors.newVirtualThreadPerTaskExecutor()) {
            // The JIT compiles the waits anew for virtual threads, which takes seconds while they occupy the cores.
            stopwatch.nanos(
                    world.rank() == 0,
                    steps -> inThreads(VIRTUAL_THREADS, pool, () -> add(window, steps * CALLS_PER_STEP)));
            callers(VIRTUAL_THREADS + " virtual", VIRTUAL_THREADS, pool);
        }
    }

    void mutexes() {
        try (Mutexes mutexes = Mutexes.create(world, world.size());
                ExecutorService pool = Executors.newVirtualThreadPerTaskExecutor()) {
            // The queue of this mutex is at the last rank.
            int mutex = world.size() - 1;
            double nanos = stopwatch.nanos(world.rank() == 0, steps -> {
                for (long step = 0; step < steps; step++) {
                    inThreads(VIRTUAL_THREADS, pool, () -> {
                        for (int i = 0; i < LOCKS_PER_THREAD; i++) {
                            mutexes.lock(mutex).close();
                        }
                    });
                }
            });
            report(Benchmark.MUTEXES, Integer.toString(VIRTUAL_THREADS), "lock", nanos / 1e6);
        }
    }

    private void callers(String row, int threads, ExecutorService pool) {
        double calls = 1000.0 * threads * CALLS_PER_STEP;
        report(
                Benchmark.CALLERS,
                row,
                "window",
                calls
                        / stopwatch.nanos(
                                world.rank() == 0,
                                steps -> inThreads(threads, pool, () -> add(window, steps * CALLS_PER_STEP))));
        report(
                Benchmark.CALLERS,
                row,
                "contexts",
                calls
                        / stopwatch.nanos(
                                world.rank() == 0,
                                steps -> inThreads(threads, pool, () -> {
                                    try (WindowContext context = window.newContext()) {
                                        add(context, steps * CALLS_PER_STEP);
                                    }
                                })));
    }

    private void add(WindowOperations on, long calls) {
        int target = world.size() - 1;
        for (long call = 0; call < calls; call++) {
            long _ = on.fetchAndOp(1L, Op.SUM, target, 0);
        }
    }

    private static void inThreads(int threads, ExecutorService pool, Runnable task) {
        IntStream.range(0, threads)
                .mapToObj(_ -> CompletableFuture.runAsync(task, pool))
                .toList()
                .forEach(CompletableFuture::join);
    }

    private void latency(String row, String column, LongConsumer steps) {
        report(Benchmark.BUFFERS, row, column, stopwatch.nanos(world.rank() == 0, steps) / 1000);
    }

    private void report(Benchmark benchmark, String row, String column, double value) {
        if (world.rank() == 0) {
            Measurement.print(benchmark, row, column, value);
        }
    }
}
