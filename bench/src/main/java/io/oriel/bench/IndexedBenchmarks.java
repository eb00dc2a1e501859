package io.oriel.bench;

import io.oriel.Window;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.LongConsumer;

/** The benchmark of indexed access, with arrays as its buffers. Rank 0 works on the last rank, with other indices in each step. */
record IndexedBenchmarks(Communicator world, Window window, Stopwatch stopwatch) {
    private static final int INDEX_SETS = 16;

    void indexed() {
        measure("1024 words", new long[1024], 1024, 1, Long.BYTES);
        measure("256 rows", new float[256 * 64], 256, 64, 64 * Float.BYTES);
    }

    private void measure(String row, Object buffer, int count, int length, int blockBytes) {
        int target = world.size() - 1;
        int[] ranks = new int[count];
        Arrays.fill(ranks, target);
        // The blocks of a step are distinct, as a C MPI's indexed type needs them to be.
        long[][] displacements = new long[INDEX_SETS][];
        var random = new SplittableRandom(1);
        Arrays.setAll(
                displacements,
                _ -> random.longs(0, window.memory().byteSize() / blockBytes)
                        .distinct()
                        .limit(count)
                        .map(block -> block * blockBytes)
                        .toArray());
        report(row, "gather", steps -> {
            for (long step = 0; step < steps; step++) {
                window.gather(buffer, length, ranks, displacements[(int) (step % INDEX_SETS)]);
                window.flush(target);
            }
        });
        report(row, "scatter-add", steps -> {
            for (long step = 0; step < steps; step++) {
                window.scatterAccumulate(buffer, length, Op.SUM, ranks, displacements[(int) (step % INDEX_SETS)]);
                window.flush(target);
            }
        });
    }

    private void report(String row, String column, LongConsumer steps) {
        double nanos = stopwatch.nanos(world.rank() == 0, steps);
        if (world.rank() == 0) {
            Measurement.print(Benchmark.INDEXED, row, column, nanos / 1000);
        }
    }
}
