package io.oriel.runtime.bootstrap;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.spi.Host;

/**
 * The connection to the launcher that started this rank, as the host of all the job's ranks. Its all-gather is slow,
 * and meant for start-up. Any thread may call {@link #abort} at any time, even while another thread is in a call, and
 * after {@link #finish}.
 */
public interface Bootstrap extends Host {
    /** The variable in which {@code oriel run} passes the path of its PMI socket. */
    String SOCKET_VARIABLE = "ORIEL_PMI_SOCKET";

    /** The variable in which {@code oriel run} passes the rank. */
    String RANK_VARIABLE = "ORIEL_RANK";

    /**
     * Connects to {@code oriel run}, Hydra, Open MPI or Slurm, whichever the environment names. If it names none, this
     * process is a job of one rank. From now until {@link #finish}, the process exits if its launcher does.
     *
     * @throws OrielException if the launcher cannot be reached or speaks neither PMI-1 nor PMIx, or if this process has
     *     connected to it before
     */
    static Bootstrap connect(Config config) {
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
        String tasks = config.find("SLURM_STEP_NUM_TASKS");
        if (tasks != null && !tasks.equals("1")) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "srun started " + tasks + " tasks with no way to find one another: give it --mpi=pmix or"
                            + " --mpi=pmi2, or start each with 'oriel run -n 1' if they are separate jobs");
        }
        return new SingletonBootstrap();
    }

    /** Tells the launcher that this rank may now exit. It waits for no other rank, and a second call does nothing. */
    void finish();
}
