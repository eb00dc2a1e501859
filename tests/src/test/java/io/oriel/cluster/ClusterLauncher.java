package io.oriel.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.oriel.command.Command;
import io.oriel.command.Conda;
import io.oriel.command.ParallelTests;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.DynamicTest;

/**
 * The real launchers. They run on the head node of a test cluster, so they reach no outside network and leave nothing
 * behind.
 */
public enum ClusterLauncher {
    HYDRA_4,
    HYDRA_5,
    MPIRUN_4,
    MPIRUN_5,
    SRUN_PMI2,
    SRUN_PMIX;

    /** Whether this is a run of {@code bin/test --all}, which adds Slurm and the launchers from conda-forge. */
    public static final boolean ALL = Boolean.getBoolean("oriel.test.all");

    private static final String SLURM_CONF = "/var/spool/slurm/slurm.conf";

    /** Runs a test under each of some launchers at once. Only Debian's MPICH and Open MPI count unless {@link #ALL} is set. */
    static List<DynamicTest> each(List<ClusterLauncher> launchers, Consumer<ClusterLauncher> test) {
        return ParallelTests.each(
                launchers.stream()
                        .filter(launcher -> ALL || launcher == HYDRA_4 || launcher == MPIRUN_4)
                        .toList(),
                test);
    }

    public static Command onHead(Cluster cluster, String... words) {
        return Command.of(cluster.onHead(List.of(words)).toArray(String[]::new));
    }

    public static void startSlurm(Cluster cluster) throws IOException {
        try (InputStream script = ClusterLauncher.class.getResourceAsStream("slurm.sh")) {
            onHead(cluster, "bash", "-c", new String(script.readAllBytes(), UTF_8))
                    .run()
                    .assertStatus(0);
        }
    }

    static Command srun(Cluster cluster, String protocol) {
        return onHead(cluster, "srun", "--mpi=" + protocol, "--kill-on-bad-exit")
                .environment("SLURM_CONF", SLURM_CONF);
    }

    /** Returns the launcher and the options that come before the number of ranks. */
    public Command on(Cluster cluster) {
        return switch (this) {
            case HYDRA_4 -> onHead(cluster, "mpiexec.mpich");
            case HYDRA_5 -> onHead(cluster, Conda.folder("mpich") + "/bin/mpiexec");
            case MPIRUN_4 -> mpirun(cluster, "mpirun.openmpi");
            case MPIRUN_5 ->
                mpirun(cluster, Conda.folder("openmpi") + "/bin/mpirun")
                        .with("-x", "ORIEL_PMIX_LIBRARY=" + Conda.folder("openmpi") + "/lib/libpmix.so.2");
            case SRUN_PMI2 -> srun(cluster, "pmi2");
            case SRUN_PMIX -> srun(cluster, "pmix");
        };
    }

    /** Returns the launcher with the options that put two ranks on each of two hosts. */
    public Command onTwoHosts(Cluster cluster) {
        String hosts = "host0:2,host1:2";
        return switch (this) {
            case HYDRA_4, HYDRA_5 ->
                on(cluster).with("-launcher", "ssh", "-launcher-exec", Cluster.SSH, "-hosts", hosts, "-iface", "eth0");
            case MPIRUN_4 -> on(cluster).with("--mca", "plm_rsh_agent", Cluster.SSH, "--host", hosts);
            case MPIRUN_5 -> on(cluster).with("--prtemca", "plm_ssh_agent", Cluster.SSH, "--host", hosts);
            case SRUN_PMI2, SRUN_PMIX -> throw new UnsupportedOperationException("this Slurm has one node");
        };
    }

    static Command mpirun(Cluster cluster, String program) {
        return onHead(cluster, program, "--allow-run-as-root", "--oversubscribe", "--bind-to", "none");
    }

    /** Adds the number of ranks, and a plain JVM that runs one of the {@link LauncherPrograms}. */
    static Command ranks(Command launcher, int count, String... arguments) {
        return launcher.with("-n", Integer.toString(count))
                .with(CdsJvm.command())
                .with(LauncherPrograms.class.getName())
                .with(arguments);
    }

    /**
     * Adds the number of ranks, and {@code oriel java} with one of the {@link LauncherPrograms}. That is how users
     * start a rank.
     */
    static Command orielRanks(Command launcher, int count, String... arguments) {
        return launcher.with("-n", Integer.toString(count), Command.script(), "java")
                .with("-XX:TieredStopAtLevel=1", "-cp", Command.TEST_CLASSES, LauncherPrograms.class.getName())
                .with(arguments);
    }
}
