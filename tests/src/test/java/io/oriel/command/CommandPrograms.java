package io.oriel.command;

import io.oriel.config.Config;
import io.oriel.runtime.Job;
import io.oriel.runtime.bootstrap.Bootstrap;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/** The ranks of this package's tests. The first argument chooses what they do. */
final class CommandPrograms {
    static final int LONG_LINE = 3 << 20;

    private CommandPrograms() {}

    /** Returns {@code oriel run} of one of these programs. */
    static Command run(int ranks, String... arguments) {
        return Command.oriel("run", "-n", Integer.toString(ranks)).with(javaArguments(arguments));
    }

    static String[] javaArguments(String... arguments) {
        var all = new ArrayList<>(
                List.of("-XX:TieredStopAtLevel=1", "-cp", Command.TEST_CLASSES, CommandPrograms.class.getName()));
        all.addAll(List.of(arguments));
        return all.toArray(String[]::new);
    }

    static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "arguments" -> System.out.println(String.join("|", arguments));
            case "variable" -> System.out.println(System.getenv(arguments[1]));
            case "collector" ->
                System.out.println(ManagementFactory.getGarbageCollectorMXBeans()
                        .getFirst()
                        .getName());
            case "pid" -> System.out.println(ProcessHandle.current().pid());
            case "bytes" -> System.out.write(bytes(1, 100_000));
            case "flood" -> {
                while (true) {
                    System.out.println("more");
                }
            }
            case "absent" -> {
                if (!System.getenv("ORIEL_RANK").equals("1")) {
                    barrier(Bootstrap.connect(Config.fromEnvironment()));
                }
            }
            case "twice" -> {
                Job.join().close();
                Job.join();
            }
            case "throw" -> throwInsideJob();
            case "linger" -> linger(arguments[1]);
            default -> joined(arguments, Bootstrap.connect(Config.fromEnvironment()));
        }
        System.out.flush();
    }

    private static void joined(String[] arguments, Bootstrap launcher) throws Exception {
        int rank = launcher.rank();
        switch (arguments[0]) {
            case "gather" -> gather(launcher);
            case "gather-interrupted" -> gatherWhileInterrupted(launcher);
            case "abort" -> abortWhileWaiting(launcher, Integer.parseInt(arguments[1]));
            case "exit" -> {
                if (rank == 1) {
                    System.exit(Integer.parseInt(arguments[1]));
                }
                barrier(launcher);
            }
            case "halves" -> {
                System.out.print("rank " + rank);
                System.err.print("error " + rank);
                barrier(launcher);
                System.out.print(" whole\nlast " + rank);
                System.err.println(" whole");
            }
            case "long" -> {
                String line = Integer.toString(rank).repeat(LONG_LINE);
                barrier(launcher);
                System.out.println(line);
            }
            case "stall" -> {
                // Rank 0 blocks the output with an unfinished line, and goes on only once rank 1 has written all its
                // own output.
                System.out.print(rank == 0 ? "0".repeat(LONG_LINE) : "");
                barrier(launcher);
                System.out.print(rank == 1 ? "1\n".repeat(LONG_LINE) : "");
                barrier(launcher);
            }
            case "ask" -> {
                System.out.print(rank == 0 ? "name? " : "");
                String name = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).readLine();
                barrier(launcher);
                System.out.println(rank + " read " + name);
            }
            default -> throw new IllegalArgumentException(arguments[0]);
        }
        launcher.finish();
    }

    static byte[] bytes(int seed, int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    private static void barrier(Bootstrap launcher) {
        launcher.allGather(new byte[0]);
    }

    /** The lengths are close to those that fill one PMI value under each launcher. */
    private static void gather(Bootstrap launcher) {
        Thread.currentThread().interrupt();
        for (int round = 0; round < 60; round++) {
            byte[][] all = launcher.allGather(contribution(launcher.rank(), round));
            for (int rank = 0; rank < launcher.size(); rank++) {
                if (!Arrays.equals(contribution(rank, round), all[rank])) {
                    throw new AssertionError("wrong bytes from rank " + rank + " in round " + round);
                }
            }
        }
        System.out.println(
                launcher.rank() + " of " + launcher.size() + (Thread.interrupted() ? "" : " lost interrupt"));
    }

    /** The interrupts also arrive in the middle of a request. */
    private static void gatherWhileInterrupted(Bootstrap launcher) throws InterruptedException {
        Thread gathering = Thread.ofPlatform().start(() -> gather(launcher));
        while (!gathering.join(Duration.ofNanos(20_000))) {
            gathering.interrupt();
        }
    }

    private static byte[] contribution(int rank, int round) {
        return bytes(rank + 100 * round, round == 0 ? rank * 50_000 : 650 + round);
    }

    /** The last rank aborts from another thread, while its main thread waits for rank 0, which never comes. */
    private static void abortWhileWaiting(Bootstrap launcher, int status) throws InterruptedException {
        barrier(launcher);
        Thread main = Thread.currentThread();
        if (launcher.rank() == launcher.size() - 1) {
            System.setOut(new PrintStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out))));
            System.out.println("buffered");
            Thread.ofPlatform().start(() -> {
                while (main.getState() != Thread.State.WAITING) {
                    Thread.onSpinWait();
                }
                launcher.abort(status);
            });
        }
        if (launcher.rank() != 0) {
            barrier(launcher);
        }
        main.join();
    }

    private static void throwInsideJob() {
        try (Job job = Job.join()) {
            if (job.world().rank() == 1) {
                throw new IllegalStateException("rank 1 gives up");
            }
            job.world().barrier();
        }
    }

    /**
     * Prints the rank, the job's socket, and the process ids of the rank, of a child and of an orphaned grandchild. It
     * then waits.
     */
    private static void linger(String mode) throws IOException, InterruptedException {
        if (mode.equals("joined")) {
            Bootstrap.connect(Config.fromEnvironment());
        }
        Process child = new ProcessBuilder("sh", "-c", "(sleep 120 & echo $!); exec sleep 120").start();
        System.out.println(String.join(
                " ",
                System.getenv("ORIEL_RANK"),
                Long.toString(ProcessHandle.current().pid()),
                Long.toString(child.pid()),
                child.inputReader().readLine(),
                System.getenv("ORIEL_PMI_SOCKET")));
        Thread.sleep(120_000);
    }
}
