package io.oriel.bench;

import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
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
        long[] times = new long[BATCHES];
        for (int i = 0; i < BATCHES; i++) {
            times[i] = batch(active, steps, count);
        }
        Arrays.sort(times);
        return (double) times[BATCHES / 2] / count;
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
