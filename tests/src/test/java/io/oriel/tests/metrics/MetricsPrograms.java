package io.oriel.tests.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.oriel.Window;
import io.oriel.command.Command;
import io.oriel.datatype.Datatype;
import io.oriel.error.OrielException;
import io.oriel.metrics.OrielMetrics;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import mpi.MPI;
import mpi.MPIException;
import mpi.Win;

/** The jobs that these tests watch. They run on the jars of {@code bin/oriel}. */
final class MetricsPrograms {
    private MetricsPrograms() {}

    /** Returns {@code oriel run} of a program. Oriel's options come first, and then the JVM's. */
    static Command run(int ranks, Class<?> program, String... options) {
        return program(Command.oriel("run", "-n", Integer.toString(ranks)).with(options), program);
    }

    static Command program(Command java, Class<?> program) {
        return java.with("-XX:TieredStopAtLevel=1", "-cp", Command.TEST_CLASSES, program.getName());
    }

    /**
     * A program that knows nothing of metrics. For each line of input it runs one round or frees a window, and then
     * prints that line.
     */
    static final class Rounds {
        static final int PUTS = 100;

        static void main(String[] arguments) throws MPIException, IOException {
            MPI.Init(arguments);
            int next = (MPI.COMM_WORLD.getRank() + 1) % MPI.COMM_WORLD.getSize();
            var halo = new Win(MPI.newLongBuffer(PUTS), PUTS, 1, MPI.INFO_NULL, MPI.COMM_WORLD);
            var queue = new Win(ByteBuffer.allocateDirect(8), 8, 1, MPI.INFO_NULL, MPI.COMM_WORLD);
            halo.setName("halo \"east\"");
            queue.setName("queue");
            queue.setErrhandler(MPI.ERRORS_RETURN);
            var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            for (int[] order = {0}; ; ) {
                String line = MPI.COMM_WORLD.getRank() == 0 ? input.readLine() : null;
                order[0] = line == null ? 0 : line.charAt(0);
                MPI.COMM_WORLD.bcast(order, 1, MPI.INT, 0);
                if (order[0] == 0) {
                    break;
                } else if (order[0] == 'f') {
                    queue.free();
                } else {
                    round(halo, queue, next);
                }
                MPI.COMM_WORLD.barrier();
                if (line != null) {
                    System.out.println(line);
                }
            }
            MPI.Finalize();
        }

        private static void round(Win halo, Win queue, int next) throws MPIException {
            LongBuffer word = MPI.newLongBuffer(1);
            halo.fence(0);
            for (int i = 0; i < PUTS; i++) {
                halo.put(word, 1, MPI.LONG, next, i, 1, MPI.LONG);
            }
            halo.fence(0);
            queue.lock(MPI.LOCK_EXCLUSIVE, next, 0);
            queue.fetchAndOp(word, MPI.newLongBuffer(1), MPI.LONG, next, 0, MPI.SUM);
            try {
                queue.put(word, 1, MPI.LONG, next, 1, 1, MPI.LONG);
                throw new AssertionError("that put is out of range");
            } catch (MPIException expected) {
                queue.unlock(next);
            }
        }
    }

    /**
     * Rank r puts 80 (r + 1) bytes on the next rank, in a window whose ranks are in reverse order. It also gets 8 bytes
     * of rank 0's own memory. If the program has an argument, the last rank then fails while the others wait for it.
     */
    static final class Ring {
        static final String NAME = "<i>ring</i> & %s";

        static void main(String[] arguments) {
            try (Job job = Job.join()) {
                Communicator world = job.world();
                Communicator reversed = world.split(0, -world.rank());
                Window ring = Window.allocate(reversed, 1000, Datatype.LONG);
                Window own = Window.create(world, Arena.global().allocate(8, 8), Datatype.LONG);
                ring.fence();
                ring.put(new long[10 * (world.rank() + 1)], Math.floorMod(reversed.rank() - 1, world.size()), 0);
                ring.fence();
                ring.setName(NAME);
                ring.free();
                own.fence();
                own.getLong(0, 0);
                own.fence();
                if (arguments.length > 0 && world.rank() == world.size() - 1) {
                    throw new IllegalStateException(arguments[0]);
                }
                world.barrier();
            }
        }
    }

    /** Prints why it cannot join. Rank 0 exits at the end of its input, which ends the others. */
    static final class Refused {
        static void main(String[] arguments) throws IOException, InterruptedException {
            try {
                Job.join().close();
            } catch (OrielException e) {
                System.out.println(e.getMessage());
                if (!System.getenv("ORIEL_RANK").equals("0")) {
                    Thread.currentThread().join();
                }
                System.in.readAllBytes();
            }
        }
    }

    /**
     * Binds its own registry, the first time before it has joined the job. It prints the error of that attempt, a
     * count, and where its Micrometer was loaded from.
     */
    static final class OwnRegistry {
        static void main(String[] arguments) throws MPIException {
            var registry = new SimpleMeterRegistry();
            try {
                new OrielMetrics().bindTo(registry);
            } catch (OrielException tooEarly) {
                System.out.println(tooEarly.reason());
            }
            MPI.Init(arguments);
            new OrielMetrics().bindTo(registry);
            new Win(MPI.newLongBuffer(1), 1, 1, MPI.INFO_NULL, MPI.COMM_WORLD).fence(0);
            System.out.println(registry.get("oriel.wait").timer().count() + " "
                    + registry.getClass().getProtectionDomain().getCodeSource().getLocation());
            MPI.Finalize();
        }
    }
}
