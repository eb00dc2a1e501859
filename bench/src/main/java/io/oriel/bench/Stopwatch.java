package io.oriel.bench;

import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.function.LongConsumer;

/** Times steps on all ranks together. Every method is collective. */
final class Stopwatch {
    private static final int BATCHES = 5;

    /**
     * The first case of an operation warms up for this many batches. A later case only takes new branches, and needs
     * fewer.
     */
    private static final int FIRST_WARM_UP_BATCHES = 50;

    private static final int WARM_UP_BATCHES = 20;

    private static final int MAX_ROUNDS_FOR_THE_JIT = 25;
    private static final CompilationMXBean JIT = ManagementFactory.getCompilationMXBean();

    private final Communicator world;
    private final long batchNanos;
    private final Set<Class<?>> seen = new HashSet<>();

    Stopwatch(Communicator world, long batchNanos) {
        this.world = world;
        this.batchNanos = batchNanos;
    }

    /**
     * Returns the median nanoseconds of a step on the slowest rank.
     *
     * @param steps takes a given number of steps. It has its own loop, so that the JIT compiles each benchmark
     *     separately.
     * @param active whether this rank takes any steps
     */
    double nanos(boolean active, LongConsumer steps) {
        long count = 1;
        batch(active, steps, count);
        long warmUp = batchNanos * (seen.add(steps.getClass()) ? FIRST_WARM_UP_BATCHES : WARM_UP_BATCHES);
        for (long spent = 0, last = 0; spent < warmUp || last < batchNanos; spent += last) {
            last = batch(active, steps, count);
            count *= last < batchNanos ? 2 : 1;
        }
        // On a small machine, a compiler thread takes the core of a rank.
        for (int round = 0; round < MAX_ROUNDS_FOR_THE_JIT && compiles(active, steps, count); round++) {
            count = Math.max(1, count * batchNanos / batch(active, steps, count));
        }
        long[] times = new long[BATCHES];
        for (int i = 0; i < BATCHES; i++) {
            times[i] = batch(active, steps, count);
        }
        Arrays.sort(times);
        return (double) times[BATCHES / 2] / count;
    }

    /** Runs some batches, and tells whether the JIT of any rank has worked meanwhile. */
    private boolean compiles(boolean active, LongConsumer steps, long count) {
        long before = JIT.getTotalCompilationTime();
        for (long spent = 0; spent < WARM_UP_BATCHES * batchNanos; ) {
            spent += batch(active, steps, count);
        }
        return world.allReduce(JIT.getTotalCompilationTime() - before, Op.MAX) > 0;
    }

    private long batch(boolean active, LongConsumer steps, long count) {
        world.barrier();
        long start = System.nanoTime();
        if (active) {
            steps.accept(count);
        }
        return world.allReduce(System.nanoTime() - start, Op.MAX);
    }
}
