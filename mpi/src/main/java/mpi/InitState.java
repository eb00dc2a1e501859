package mpi;

import io.oriel.error.OrielException;
import io.oriel.runtime.Job;
import io.oriel.runtime.communicator.CurrentJob;
import io.oriel.runtime.communicator.JobCommunicator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Holds this process's job from Init to Finalize. */
final class InitState {
    private record Started(Job job, int rank, Thread mainThread, int threadLevel, long nanos) {}

    private static volatile @Nullable Started started;
    private static volatile boolean finished;

    private InitState() {}

    static synchronized void start(String @Nullable [] arguments, int threadLevel) throws MPIException {
        if (started != null) {
            throw finished ? notRunning() : new MPIException("MPI is initialized already: call MPI.Init only once");
        }
        try {
            Job job = CurrentJob.getOrJoin();
            MPI.COMM_WORLD.bind(JobCommunicator.of(job.world()));
            MPI.COMM_SELF.bind(JobCommunicator.of(job.self()));
            describeEnvironment(job, arguments, threadLevel);
            started = new Started(job, job.world().rank(), Thread.currentThread(), threadLevel, System.nanoTime());
        } catch (OrielException e) {
            throw MPIException.of(e);
        }
    }

    private static void describeEnvironment(Job job, String @Nullable [] arguments, int threadLevel) {
        String arch = System.getProperty("os.arch");
        MPI.INFO_ENV.put("command", mainClass());
        MPI.INFO_ENV.put("argv", arguments == null ? "" : String.join(" ", arguments));
        MPI.INFO_ENV.put("maxprocs", Integer.toString(job.world().size()));
        MPI.INFO_ENV.put("host", job.nodeName());
        MPI.INFO_ENV.put("arch", arch.equals("amd64") ? "x86_64" : arch);
        MPI.INFO_ENV.put("wdir", System.getProperty("user.dir"));
        MPI.INFO_ENV.put(
                "thread_level",
                List.of("MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE")
                        .get(threadLevel));
    }

    /** The command line names a jar or a source file in place of the class, so it serves only if no {@code main} has called. */
    private static String mainClass() {
        String name = System.getProperty("sun.java.command", "").split(" ", 2)[0];
        for (StackTraceElement frame : Thread.currentThread().getStackTrace()) {
            if (frame.getMethodName().equals("main") && !"jdk.compiler".equals(frame.getModuleName())) {
                name = frame.getClassName();
            }
        }
        return name;
    }

    static synchronized void finish() throws MPIException {
        Errhandler.general().run(() -> {
            Job job = started().job();
            // The windows are closed before the barrier, because another rank may be waiting for a lock that this rank
            // never released.
            JobCommunicator.of(job.world()).closeWindows();
            job.world().barrier();
            finished = true;
            job.close();
        });
    }

    static boolean hasStarted() {
        return started != null;
    }

    static boolean hasFinished() {
        return finished;
    }

    static boolean isRunning() {
        return started != null && !finished;
    }

    static void check() throws MPIException {
        if (!isRunning()) {
            throw notRunning();
        }
    }

    static MPIException notRunning() {
        return new MPIException(
                finished
                        ? "MPI is finalized: the call came after MPI.Finalize"
                        : "MPI is not initialized: call MPI.Init first");
    }

    static int rank() {
        return started().rank();
    }

    static String nodeName() {
        return started().job().nodeName();
    }

    static int threadLevel() {
        return started().threadLevel();
    }

    static boolean isMainThread() {
        return Thread.currentThread().equals(started().mainThread());
    }

    static double seconds() {
        return (System.nanoTime() - started().nanos()) / 1e9;
    }

    static void abort(int status) {
        started().job().abort(status);
    }

    private static Started started() {
        return Objects.requireNonNull(started);
    }
}
