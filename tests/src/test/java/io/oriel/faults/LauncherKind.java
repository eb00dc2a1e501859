package io.oriel.faults;

import io.oriel.cluster.CdsJvm;
import io.oriel.cluster.Cluster;
import io.oriel.cluster.ClusterLauncher;
import io.oriel.command.Command;
import java.util.List;

/** The launchers. Slurm is told to let the other ranks run on when one fails, which is its default. */
enum LauncherKind {
    ORIEL_RUN,
    HYDRA,
    MPIRUN,
    SRUN_PMI2,
    SRUN_PMIX,
    HYDRA_5,
    MPIRUN_5;

    static final int RANKS = 3;

    /** Whether to try every combination, and not only a selection that covers each pair. */
    static final boolean WHOLE_MATRIX = Boolean.getBoolean("oriel.faults.all");

    /** {@code oriel run} is for one machine, and this Slurm has one node. */
    boolean canRun(NetworkSetup transport) {
        return !transport.spansHosts() || (this != ORIEL_RUN && !isSlurm());
    }

    boolean isSlurm() {
        return this == SRUN_PMI2 || this == SRUN_PMIX;
    }

    Command command(Cluster cluster, NetworkSetup transport, List<String> javaArguments) {
        Command launcher = launcher(cluster, transport.spansHosts());
        transport.environment().forEach(launcher::environment);
        return launcher.with("-n", Integer.toString(RANKS))
                .with(
                        this == ORIEL_RUN
                                ? List.of("-XX:TieredStopAtLevel=1", "-cp", Command.TEST_CLASSES)
                                : CdsJvm.command())
                .with(javaArguments);
    }

    private Command launcher(Cluster cluster, boolean twoHosts) {
        return switch (this) {
            case ORIEL_RUN -> ClusterLauncher.onHead(cluster, Command.script(), "run");
            case HYDRA -> place(ClusterLauncher.HYDRA_4, cluster, twoHosts);
            case HYDRA_5 -> place(ClusterLauncher.HYDRA_5, cluster, twoHosts);
            case MPIRUN -> place(ClusterLauncher.MPIRUN_4, cluster, twoHosts);
            case MPIRUN_5 -> place(ClusterLauncher.MPIRUN_5, cluster, twoHosts);
            case SRUN_PMI2 -> ClusterLauncher.SRUN_PMI2.on(cluster).with("-K0");
            case SRUN_PMIX -> ClusterLauncher.SRUN_PMIX.on(cluster).with("-K0");
        };
    }

    private static Command place(ClusterLauncher launch, Cluster cluster, boolean twoHosts) {
        return twoHosts ? launch.onTwoHosts(cluster) : launch.on(cluster);
    }
}
