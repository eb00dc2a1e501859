package io.oriel.runtime.bootstrap;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.spi.Host;
import java.io.IOException;

/**
 * The connection to the launcher that started this rank, or to what stands in for one, as the host of all the job's ranks. Its collective calls are slow,
 * and meant for start-up. Any thread may call {@link #abort} at any time, even while another thread is in a call, and
 * after {@link #finish}.
 */
public abstract class Bootstrap implements Host {
    /** The variable in which {@code oriel run} passes the path of its PMI socket. */
    public static final String SOCKET_VARIABLE = "ORIEL_PMI_SOCKET";

    /** The variable in which {@code oriel run} passes the rank. */
    public static final String RANK_VARIABLE = "ORIEL_RANK";

    // A subclass's constructor sets these two once the launcher has told them.
    int rank;
    int size = 1;

    volatile boolean finished;
    volatile boolean aborting;

    Bootstrap() {}

    /**
     * Connects to {@code oriel run}, Hydra, Open MPI or Slurm, whichever the environment names. If it names none, the ranks meet at the address that the
     * {@link RankVariables} give, and without those this process is a job of one rank. From now until {@link #finish}, the process exits if its launcher does.
     *
     * @throws OrielException if the launcher cannot be reached or speaks neither PMI-1 nor PMIx, or if this process has
     *     connected to it before
     */
    public static Bootstrap connect(Config config) {
        String descriptor = config.find("PMI_FD");
        if (descriptor != null) {
            return PmiClient.overDescriptor(descriptor, config);
        }
        String port = config.find("PMI_PORT");
        if (port != null) {
            return PmiClient.overPort(port, config);
        }
        String socket = config.find(SOCKET_VARIABLE);
        if (socket != null) {
            return PmiClient.overSocket(socket, config);
        }
        String namespace = config.find("PMIX_NAMESPACE");
        if (namespace != null) {
            return new PmixClient(namespace, config);
        }
        if (RankVariables.arePresent(config)) {
            return RankVariables.join(config);
        }
        requireNoOtherRanks(config);
        return new SingletonBootstrap();
    }

    /** Refuses to run as a job of one rank if a launcher that offers no protocol has started several. */
    private static void requireNoOtherRanks(Config config) {
        String tasks = config.find("SLURM_STEP_NUM_TASKS");
        if (tasks != null && !tasks.equals("1")) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "srun started " + tasks + " tasks with no way to find one another: give it --mpi=pmix or"
                            + " --mpi=pmi2, or start each with 'oriel run -n 1' if they are separate jobs");
        }
        requireSingleRankValue(config, "PMI_SIZE", "1");
        // Cray PALS does not always set PMI_SIZE.
        requireSingleRankValue(config, "PALS_LOCAL_SIZE", "1");
        requireSingleRankValue(config, "PALS_RANKID", "0");
    }

    private static void requireSingleRankValue(Config config, String variable, String singleRankValue) {
        String value = config.get(variable, singleRankValue);
        if (!value.equals(singleRankValue)) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    variable + "=" + value + " shows that a launcher started several ranks, but it offers neither PMI-1"
                            + " nor PMIx: turn one of them on (for Cray PALS, mpiexec --pmi=pmix), or start each rank"
                            + " with 'oriel run -n 1' if they are separate jobs");
        }
    }

    @Override
    public final int rank() {
        return rank;
    }

    @Override
    public final int size() {
        return size;
    }

    @Override
    public final byte[][] allGather(byte[] mine) {
        return call(() -> exchange(mine));
    }

    /** Some requests to the launcher. */
    interface Conversation<T> {
        T run() throws IOException;
    }

    /** Runs a conversation, while no other thread has one. */
    final synchronized <T> T call(Conversation<T> conversation) {
        if (finished) {
            throw new OrielException(
                    ErrorClass.OTHER, "rank " + rank + " has left the job, so it cannot ask its launcher");
        }
        try {
            return conversation.run();
        } catch (IOException e) {
            throw failed(e);
        }
    }

    /** Tells the launcher that this rank may now exit. It waits for no other rank, and a second call does nothing. */
    public final synchronized void finish() {
        if (!finished) {
            finished = true;
            try {
                sendFinalize();
            } catch (IOException e) {
                throw failed(e);
            }
        }
    }

    @Override
    public final void abort(int status) {
        int exitStatus = Abort.status(status);
        aborting = true;
        try {
            Abort.flushStandardStreams();
            if (!finished) {
                sendAbort(exitStatus);
            }
        } catch (IOException e) {
            System.err.println("oriel: rank " + rank + " cannot tell its launcher to abort: " + e.getMessage());
        } finally {
            Runtime.getRuntime().halt(exitStatus);
        }
    }

    /** Performs one all-gather through the launcher. */
    abstract byte[][] exchange(byte[] mine) throws IOException;

    abstract void sendFinalize() throws IOException;

    /** Asks the launcher to end the job. It must not wait for ever. */
    abstract void sendAbort(int exitStatus) throws IOException;

    /** Names what carries out the collective calls, for an error message. */
    String counterpart() {
        return "the launcher of rank " + rank;
    }

    private OrielException failed(IOException cause) {
        return new OrielException(ErrorClass.OTHER, counterpart() + " failed: " + cause.getMessage(), cause);
    }
}
