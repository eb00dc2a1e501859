package io.oriel.bench;

import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * The smallest job, which is timed from outside. It creates and frees a window, and prints each rank's peak resident
 * memory. With the argument {@code warm-up}, it also prints how long a put and its flush take while the JIT compiles
 * them.
 */
public final class StartupBenchmark {
    private static final int SLICES = 15;
    private static final long SLICE_NANOS = 100_000_000;
    private static final int STEPS_PER_CLOCK_READ = 16;

    private StartupBenchmark() {}

    public static void main(String[] arguments) throws IOException {
        boolean warmUp = Arrays.equals(arguments, new String[] {"warm-up"});
        if (!warmUp && arguments.length > 0) {
            throw new IllegalArgumentException("the only argument is 'warm-up', not " + Arrays.toString(arguments));
        }
        try (Job job = Job.join()) {
            Window window = Window.allocate(job.world(), 1, Datatype.LONG);
            if (warmUp && job.world().rank() == 0) {
                System.out.println(
                        "ns a step, in each tenth of a second: " + Arrays.toString(slices(job.world(), window)));
            }
            window.free();
        }
        for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
            if (line.startsWith("VmHWM")) {
                System.out.println(line);
            }
        }
    }

    private static long[] slices(Communicator world, Window window) {
        long[] data = {1};
        int target = world.size() - 1;
        long[] nanos = new long[SLICES];
        try (Epoch _ = window.lockAll()) {
            for (int slice = 0; slice < SLICES; slice++) {
                long start = System.nanoTime();
                long steps = 0;
                for (; System.nanoTime() - start < SLICE_NANOS; steps += STEPS_PER_CLOCK_READ) {
                    steps(window, data, target);
                }
                nanos[slice] = (System.nanoTime() - start) / steps;
            }
        }
        return nanos;
    }

    private static void steps(Window window, long[] data, int target) {
        for (int step = 0; step < STEPS_PER_CLOCK_READ; step++) {
            window.put(data, target, 0);
            window.flush(target);
        }
    }
}
