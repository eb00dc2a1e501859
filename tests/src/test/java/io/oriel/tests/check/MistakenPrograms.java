package io.oriel.tests.check;

import io.oriel.LockType;
import io.oriel.Request;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import io.oriel.runtime.JobConfig;
import io.oriel.transport.Uninterruptible;
import java.lang.foreign.ValueLayout;
import mpi.MPI;
import mpi.MPIException;

/** The programs of {@link CheckCommandTest}. */
public final class MistakenPrograms {
    private MistakenPrograms() {}

    public static void main(String[] arguments) throws InterruptedException, MPIException {
        if (arguments[0].equals("roots")) {
            MPI.Init(arguments);
            MPI.COMM_WORLD.bcast(new int[1], 1, MPI.INT, 1 - MPI.COMM_WORLD.getRank());
            MPI.Finalize();
            return;
        }
        try (Job job = Job.join();
                Window window = Window.allocate(job.world(), 1 << 22, Datatype.LONG)) {
            run(arguments[0], job.world(), window);
        }
    }

    /** One instruction stores before the thread joins another job, and then in that job. */
    private static void storeInASecondJob(Window first) {
        store(first, 0);
        JobConfig config =
                JobConfig.overAllGather(0, 1, mine -> new byte[][] {mine}).with("ORIEL_CHECK", "on");
        try (Job job = Job.join(config);
                Window second = Window.allocate(job.world(), 8, Datatype.LONG)) {
            store(second, 0);
            second.fence();
            second.putLong(1, 0, 0);
            store(second, 4);
            second.fence();
        }
    }

    private static void store(Window window, long index) {
        window.memory().setAtIndex(ValueLayout.JAVA_LONG, index, 7);
    }

    private static void run(String name, Communicator world, Window window) throws InterruptedException {
        int rank = world.rank();
        switch (name) {
            case "race", "race-and-throw", "race-and-exit" -> {
                window.fence();
                window.putLong(rank, 0, 0);
                window.fence();
                if (rank == 1 && name.endsWith("throw")) {
                    throw new IllegalStateException("a wrong value");
                } else if (rank == 1 && name.endsWith("exit")) {
                    System.exit(3);
                }
            }
            case "throw" -> {
                if (rank == 1) {
                    throw new IllegalStateException("a wrong value");
                }
                window.fence();
            }
            case "tags" -> {
                if (rank == 0) {
                    world.send(new int[2], 2, Datatype.INT, 1, 5);
                } else {
                    world.receive(new int[2], 2, Datatype.INT, 0, 7);
                }
            }
            case "locks" -> {
                // Rank 2 goes on computing.
                Communicator pair = world.split(rank / 2, 0);
                Thread.sleep(rank == 2 ? Long.MAX_VALUE : 0);
                window.lock(LockType.EXCLUSIVE, rank);
                pair.barrier();
                if (rank == 0) {
                    window.lock(LockType.SHARED, 1);
                }
                pair.barrier();
            }
            case "late-thread" -> {
                Thread sender = Thread.ofPlatform().start(() -> {
                    Uninterruptible.sleep(4_000_000_000L);
                    world.send(new int[1], 1, Datatype.INT, 1 - rank, 0);
                });
                world.receive(new int[1], 1, Datatype.INT, 1 - rank, 0);
                sender.join();
            }
            case "late-barrier" -> {
                // Rank 0 waits for rank 2, which passes on the message of rank 1 while it waits for rank 0.
                Thread.sleep(rank == 1 ? 7000 : 0);
                Request barrier = world.startBarrier();
                if (rank == 2) {
                    world.receive(new int[1], 1, Datatype.INT, 0, 0);
                }
                barrier.await();
                if (rank == 0) {
                    world.send(new int[1], 1, Datatype.INT, 2, 0);
                }
            }
            case "lone-barrier" -> {
                if (rank == 0) {
                    world.startBarrier().await();
                } else {
                    world.receive(new int[1], 1, Datatype.INT, 0, 0);
                }
            }
            case "second-job" -> storeInASecondJob(window);
            default -> {
                // The history of these accesses would take several times the heap.
                window.lockAll();
                for (long word = rank; word < 1 << 22; word += 3) {
                    window.accumulate(1L, Op.SUM, 0, word);
                }
                window.unlockAll();
            }
        }
    }
}
