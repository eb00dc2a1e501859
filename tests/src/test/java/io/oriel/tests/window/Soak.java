package io.oriel.tests.window;

import io.oriel.launcher.JobExit;
import io.oriel.launcher.OutputOptions;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Timer;
import java.util.TimerTask;

/**
 * The program behind {@code bin/soak}. Its arguments, which the script has checked, are the setup, the number of ranks,
 * the first seed and the seconds.
 */
final class Soak {
    /** A program takes milliseconds. */
    private static final Duration HANG = Duration.ofMinutes(1);

    private static final Duration BETWEEN_REPORTS = Duration.ofSeconds(10);

    /** Names a file in which rank 0 keeps the current seed, so that it is known however the job ends. */
    private static final String SEED_FILE = "oriel.soak.seedFile";

    private Soak() {}

    static void main(String[] arguments) throws IOException, InterruptedException {
        String route = arguments[0];
        int ranks = Integer.parseInt(arguments[1]);
        String first = arguments[2];
        String seconds = arguments[3];
        System.out.printf("soak: %d ranks on %s for %s s, from seed %s%n", ranks, route, seconds, first);
        Path file = Files.createTempFile("oriel-soak", ".seed");
        file.toFile().deleteOnExit();
        MemorySegment current = map(file);
        current.set(ValueLayout.JAVA_LONG, 0, Long.parseLong(first));
        JobExit outcome = new WholeJob(route, ranks, Map.of())
                .run(
                        List.of("-D" + SEED_FILE + "=" + file, Rank.class.getName(), first, "1", seconds),
                        OutputOptions.standard(false),
                        HANG.multipliedBy(3).plusSeconds(Long.parseLong(seconds)));
        if (outcome.status() != 0) {
            long seed = current.get(ValueLayout.JAVA_LONG, 0);
            System.err.printf("soak: FAILED at seed %d: %s. To run that program again:%n", seed, outcome.reason());
            System.err.printf("  bin/soak --transport %s --ranks %d --seed %d --minutes 0%n", route, ranks, seed);
            System.exit(1);
        }
    }

    private static MemorySegment map(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            return channel.map(FileChannel.MapMode.READ_WRITE, 0, Long.BYTES, Arena.global());
        }
    }

    /**
     * The program of each rank. Its arguments are the first seed, the least number of programs, and the least number of
     * seconds.
     */
    static final class Rank {
        private Rank() {}

        static void main(String[] arguments) throws IOException {
            long first = Long.parseLong(arguments[0]);
            long least = Long.parseLong(arguments[1]);
            Duration length = Duration.ofSeconds(Long.parseLong(arguments[2]));
            String file = System.getProperty(SEED_FILE);
            MemorySegment current = file == null ? Arena.global().allocate(ValueLayout.JAVA_LONG) : map(Path.of(file));
            Timer watchdog = new Timer("watchdog", true);
            Job job = WholeJob.join();
            Communicator world = job.world();
            long start = System.nanoTime();
            Duration reported = Duration.ZERO;
            boolean more = true;
            for (long done = 1; more; done++) {
                long seed = first + done - 1;
                if (world.rank() == 0) {
                    current.set(ValueLayout.JAVA_LONG, 0, seed);
                }
                TimerTask alarm = alarm(job, seed);
                watchdog.schedule(alarm, HANG.toMillis());
                RandomProgram.run(world, seed, RandomProgram.LARGE);
                Duration spent = Duration.ofNanos(System.nanoTime() - start);
                // No rank goes on to the next seed until all have passed this one.
                more = world.allReduce(done < least || spent.compareTo(length) < 0 ? 1 : 0, Op.MIN) == 1;
                alarm.cancel();
                if (world.rank() == 0 && (!more || spent.minus(reported).compareTo(BETWEEN_REPORTS) > 0)) {
                    reported = spent;
                    System.out.printf(
                            "soak: %d programs passed in %d s, up to seed %d; rank 0 has %d MiB resident%n",
                            done, spent.toSeconds(), seed, Linux.bytes("/proc/self/status", "VmRSS:") >> 20);
                }
            }
            job.close();
        }

        private static TimerTask alarm(Job job, long seed) {
            int rank = job.world().rank();
            return new TimerTask() {
                @Override
                public void run() {
                    StringBuilder report = new StringBuilder("soak: rank " + rank + " hangs at seed " + seed + "\n");
                    Thread.getAllStackTraces().forEach((thread, stack) -> {
                        report.append("rank " + rank + ", thread \"" + thread.getName() + "\"\n");
                        List.of(stack).forEach(frame -> report.append("\tat " + frame + "\n"));
                    });
                    System.err.print(report);
                    // The other ranks' alarms are due about now, and their stacks matter as much.
                    Threads.sleep(2000);
                    job.abort(1);
                }
            };
        }
    }
}
