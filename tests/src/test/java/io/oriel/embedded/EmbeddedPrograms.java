package io.oriel.embedded;

import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import io.oriel.runtime.JobConfig;
import io.oriel.transport.Uninterruptible;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** Programs that start without a launcher. */
public final class EmbeddedPrograms {
    static final String TOKEN = "a token for the tests";
    private static final int WORDS = 1 << 17;

    private EmbeddedPrograms() {}

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "sum" -> {
                try (Job job = Job.join()) {
                    System.out.println(exercise(job));
                }
            }
            case "init" -> {
                mpi.MPI.Init(arguments);
                System.out.println("rank " + mpi.MPI.COMM_WORLD.getRank() + " of " + mpi.MPI.COMM_WORLD.getSize());
                mpi.MPI.Finalize();
            }
            case "die" -> {
                Job job = Job.join();
                job.world().barrier();
                if (job.world().rank() == 1) {
                    Runtime.getRuntime().halt(9);
                }
                Thread.sleep(Long.MAX_VALUE);
            }
            case "survive" -> survive(Integer.parseInt(arguments[1]), Integer.parseInt(arguments[2]));
            case "abortDuringGets" -> abortDuringGets();
            default -> cycle();
        }
    }

    /** Uses windows of both kinds of memory, and describes the job. */
    static String exercise(Job job) {
        Communicator world = job.world();
        int next = (world.rank() + 1) % world.size();
        long[] data = LongStream.range(0, WORDS).toArray();
        try (Arena arena = Arena.ofShared();
                Window allocated = Window.allocate(world, WORDS, Datatype.LONG);
                Window created = Window.create(world, arena.allocate(8L * WORDS, 8), Datatype.LONG);
                Communicator node = world.splitByNode()) {
            for (Window window : List.of(allocated, created)) {
                window.fence();
                window.put(data, next, 0);
                window.fence();
                window.accumulate(1L, Op.SUM, 0, 0);
                window.fence();
                data[0] = world.rank() == 0 ? world.size() : 0;
                check(Arrays.equals(data, window.memory().toArray(ValueLayout.JAVA_LONG)), "the window's contents");
                data[0] = 0;
            }
            return "rank " + world.rank() + " of " + world.size() + ", " + node.size() + " on its node";
        }
    }

    /** Rank 2 dies. The others save their windows, and go on as a job of two on the same port. */
    private static void survive(int rank, int port) {
        try (Job job = Job.join(JobConfig.overTcp(rank, 3, System.getProperty("host", "127.0.0.1"), port, TOKEN))) {
            System.out.println(untilFailure(job, () -> Runtime.getRuntime().halt(9)));
        }
        try (Job job = Job.join(JobConfig.overTcp(rank, 2, System.getProperty("host", "127.0.0.1"), port, TOKEN))) {
            System.out.println(exercise(job));
        }
        check(Thread.getDefaultUncaughtExceptionHandler() == null, "the default handler");
    }

    /** Keeps transfers in flight until the job fails, which the last rank brings about. It returns the failure's reason. */
    static String untilFailure(Job job, Runnable fail) {
        Communicator world = job.world();
        int rank = world.rank();
        try (Arena arena = Arena.ofShared();
                Window allocated = Window.allocate(world, WORDS, Datatype.LONG);
                Window created = Window.create(world, arena.allocate(8L * WORDS, 8), Datatype.LONG)) {
            List<Window> windows = List.of(allocated, created);
            windows.forEach(window -> window.memory().set(ValueLayout.JAVA_LONG, 0, 100 + rank));
            windows.forEach(Window::lockAll);
            long[] data = new long[WORDS - 1];
            ByteBuffer result = ByteBuffer.allocateDirect(Long.BYTES * data.length);
            try {
                world.barrier();
                for (int round = 0; ; round++) {
                    Window window = windows.get(round % 2);
                    window.put(data, (rank + 1) % world.size(), 1);
                    window.get(result, (rank + 1) % world.size(), 1);
                    if (round == 4 && rank == world.size() - 1) {
                        fail.run();
                    }
                    window.flushAll();
                }
            } catch (OrielException e) {
                check(e.errorClass() == ErrorClass.PROC_FAILED, e.errorClass() + " " + e);
                windows.forEach(window ->
                        check(window.memory().get(ValueLayout.JAVA_LONG, 0) == 100 + rank, "the checkpoint"));
                return e.reason();
            }
        }
    }

    /** Each job fails while a long get is half done. */
    private static void abortDuringGets() {
        int bytes = 16 << 20;
        for (int i = 0; i < 10; i++) {
            long pause = 30L + i;
            try {
                Job.run(2, job -> {
                    Window window = Window.allocate(job.world(), bytes, Datatype.BYTE);
                    window.lockAll();
                    ByteBuffer result = ByteBuffer.allocateDirect(bytes);
                    job.world().barrier();
                    if (job.world().rank() == 1) {
                        Uninterruptible.sleep(pause * 1_000_000);
                        job.abort(3);
                    }
                    while (true) {
                        window.get(result, 1 - job.world().rank(), 0);
                        window.flushAll();
                    }
                });
                check(false, "the return from a failed job");
            } catch (OrielException e) {
                check(e.errorClass() == ErrorClass.PROC_FAILED, e.toString());
            }
        }
    }

    /** Prints the threads, descriptors and shared pages after a few jobs, and again after many more. Every other job fails. */
    private static void cycle() throws IOException, InterruptedException {
        for (int jobs : new int[] {2, 6}) {
            for (int i = 0; i < jobs; i += 2) {
                Job.run(2, EmbeddedPrograms::exercise);
                try {
                    Job.run(2, job -> untilFailure(job, () -> job.abort(3)));
                    check(false, "the return from a failed job");
                } catch (OrielException e) {
                    check(e.reason().contains("rank 1 has aborted"), e.reason());
                }
            }
            for (Thread thread : Thread.getAllStackTraces().keySet()) {
                if (thread.getName().startsWith("oriel")) {
                    check(thread.join(Duration.ofSeconds(5)), "the end of " + thread.getName());
                }
            }
            long heapKiB = 0;
            File[] descriptors = new File("/proc/self/fd").listFiles();
            for (File descriptor : descriptors) {
                if (descriptor.exists()
                        && Files.readSymbolicLink(descriptor.toPath())
                                .toString()
                                .startsWith("/memfd:oriel")) {
                    Process du = new ProcessBuilder(
                                    "du",
                                    "-kL",
                                    "/proc/" + ProcessHandle.current().pid() + "/fd/" + descriptor.getName())
                            .start();
                    heapKiB += Long.parseLong(du.inputReader().readLine().split("\\s", -1)[0]);
                    du.waitFor();
                    du.destroy();
                }
            }
            System.out.println(descriptors.length + " descriptors, " + (heapKiB >> 10) + " MiB shared");
        }
    }

    private static void check(boolean holds, String what) {
        if (!holds) {
            throw new AssertionError("wrong: " + what);
        }
    }
}
