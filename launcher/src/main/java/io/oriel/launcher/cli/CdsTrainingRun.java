package io.oriel.launcher.cli;

import io.oriel.Window;
import java.nio.LongBuffer;
import mpi.Group;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Win;

/**
 * Makes the common calls once, so that {@code bin/oriel} learns which classes belong in a rank's class-data archive.
 */
final class CdsTrainingRun {
    private CdsTrainingRun() {}

    static void main(String[] arguments) throws MPIException {
        MPI.Init(arguments);
        Intracomm world = MPI.COMM_WORLD;
        int next = (world.getRank() + 1) % world.getSize();
        LongBuffer one = MPI.newLongBuffer(1);
        world.bcast(one, 1, MPI.LONG, 0);
        world.allReduce(new long[1], 1, MPI.LONG, MPI.SUM);
        use(new Win(MPI.newLongBuffer(1), 1, 1, MPI.INFO_NULL, world), next, one, world.getGroup());
        use(new Win(1, 1, MPI.INFO_NULL, world, one, Win.FLAVOR_PRIVATE), next, one, world.getGroup());
        world.barrier();
        MPI.Finalize();
    }

    private static void use(Win win, int next, LongBuffer one, Group all) throws MPIException {
        win.post(all, 0);
        win.start(all, 0);
        win.put(one, 1, MPI.LONG, next, 0, 1, MPI.LONG);
        win.complete();
        win.waitFor();
        win.lock(MPI.LOCK_EXCLUSIVE, next, 0);
        win.accumulate(one, 1, MPI.LONG, next, 0, 1, MPI.LONG, MPI.SUM);
        win.unlock(next);
        Window window = win.getWindow();
        window.fence();
        window.get(new long[1], next, 0);
        window.fence();
        win.free();
    }
}
