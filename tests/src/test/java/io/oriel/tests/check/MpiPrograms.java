package io.oriel.tests.check;

import java.nio.IntBuffer;
import mpi.MPI;
import mpi.MPIException;
import mpi.Win;

/** Programs for package {@code mpi}. */
final class MpiPrograms extends CorpusPrograms {
    private interface Step {
        void run(Win win) throws MPIException;
    }

    private final IntBuffer exposed = MPI.newIntBuffer(16);
    private final IntBuffer buffer = MPI.newIntBuffer(4);

    public void getWithoutFlush() throws MPIException {
        inEpoch(win -> {
            win.get(buffer, 4, MPI.INT, 2, 0, 4, MPI.INT);
            if (!racy) {
                win.flush(2);
            }
            use(buffer.get(0));
        });
    }

    public void storeAgainstPut() throws MPIException {
        inEpoch(win -> {
            win.put(buffer, 4, MPI.INT, (rank + 1) % 3, 0, 4, MPI.INT);
            exposed.put(racy ? 3 : 4, 1);
        });
    }

    public void requestAndSlice() throws MPIException {
        inEpoch(win -> {
            mpi.Request request = win.rGet(MPI.slice(buffer, 2), 2, MPI.INT, 2, 0, 2, MPI.INT);
            use(buffer.get(racy ? 2 : 1));
            request.waitFor();
            use(buffer.get(2));
        });
    }

    public void synchronousSend() throws MPIException {
        ordered(_ -> {
            if (rank == 1 && racy) {
                MPI.COMM_WORLD.send(buffer, 1, MPI.INT, 0, 0);
            } else if (rank == 1) {
                MPI.COMM_WORLD.sSend(buffer, 1, MPI.INT, 0, 0);
            } else if (rank == 0) {
                MPI.COMM_WORLD.recv(buffer, 1, MPI.INT, 1, 0);
            }
        });
    }

    public void probe() throws MPIException {
        ordered(_ -> {
            if (rank == 0) {
                MPI.COMM_WORLD.send(buffer, 1, MPI.INT, 1, 0);
            } else if (rank == 1 && !racy) {
                MPI.COMM_WORLD.probe(0, 0);
            }
        });
        if (rank == 1) {
            MPI.COMM_WORLD.recv(buffer, 1, MPI.INT, 0, 0);
        }
    }

    public void directionOfAScan() throws MPIException {
        mpi.Intracomm comm = MPI.COMM_WORLD.split(0, racy ? -rank : rank);
        ordered(_ -> comm.scan(buffer, 1, MPI.INT, MPI.SUM));
        comm.free();
    }

    public void rootOfAGather() throws MPIException {
        ordered(_ -> MPI.COMM_WORLD.gather(buffer, 1, MPI.INT, new int[3], 1, MPI.INT, racy ? 0 : 1));
    }

    /** Rank 0 completes a put on rank 1, which then loads it. */
    private void ordered(Step between) throws MPIException {
        inEpoch(win -> {
            if (rank == 0) {
                win.put(buffer, 1, MPI.INT, 1, 0, 1, MPI.INT);
                win.flush(1);
            }
            between.run(win);
            on(1, () -> use(exposed.get(0)));
        });
    }

    private void inEpoch(Step step) throws MPIException {
        Win win = new Win(exposed, 16, 1, MPI.INFO_NULL, MPI.COMM_WORLD);
        win.lockAll(0);
        step.run(win);
        win.unlockAll();
        win.free();
    }
}
