package io.oriel.faults;

import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.cluster.ClusterLauncher;
import io.oriel.command.CommandResult;
import io.oriel.command.ParallelTests;
import io.oriel.command.RunningCommand;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Injects each fault, on several transports and launchers. {@code -Doriel.faults.all=true} runs every combination. */
class DeathTest {
    private static final int AT_ONCE = 3;

    /** Matches the ways in which Oriel, Open MPI 4 and 5, and Slurm name the dead rank. */
    private static final Pattern VICTIM_NAMED = Pattern.compile("(rank|task) " + Fault.VICTIM + "\\b");

    /** A launcher that is killed leaves its own session folder. */
    private static final String LAUNCHERS_OWN = "/var/spool/tmp/(ompi|prte|prted|pmix)\\..*";

    @TestFactory
    List<DynamicTest> endsTheJobAndLeavesNothing() {
        Map<String, ParallelTests.Trial> trials = new LinkedHashMap<>();
        for (Fault fault : Fault.values()) {
            for (NetworkSetup transport : NetworkSetup.values()) {
                for (LauncherKind launcher : LauncherKind.values()) {
                    if (LauncherKind.WHOLE_MATRIX
                            ? launcher.canRun(transport)
                            : launcher == choice(fault, transport)
                                    && (ClusterLauncher.ALL || isInQuickRun(fault, transport, launcher))) {
                        trials.put(
                                fault + " on " + transport + " under " + launcher,
                                () -> suffer(fault, transport, launcher));
                    }
                }
            }
        }
        return ParallelTests.run(AT_ONCE, trials);
    }

    /**
     * Selects the cases for a run without {@code --all}. They use one node and no Slurm, and each fault runs either
     * under {@code oriel run} or under another launcher.
     */
    private static boolean isInQuickRun(Fault fault, NetworkSetup transport, LauncherKind launcher) {
        return !transport.spansHosts()
                && !launcher.isSlurm()
                && (launcher == LauncherKind.ORIEL_RUN) == (fault.ordinal() % 3 == 0);
    }

    /**
     * Chooses a launcher so that each fault meets every kind of launcher once. The order rotates from one fault to the
     * next.
     */
    private static LauncherKind choice(Fault fault, NetworkSetup transport) {
        boolean odd = fault.ordinal() % 2 == 1;
        List<LauncherKind> forOneNode = List.of(
                LauncherKind.ORIEL_RUN,
                odd ? LauncherKind.HYDRA : LauncherKind.MPIRUN,
                odd ? LauncherKind.SRUN_PMIX : LauncherKind.SRUN_PMI2);
        return switch (transport) {
            case SM, OFI, UCX -> forOneNode.get((fault.ordinal() + transport.ordinal()) % forOneNode.size());
            case TWO_HOSTS -> odd ? LauncherKind.MPIRUN : LauncherKind.HYDRA;
            case TWO_HOSTS_UCX -> null;
        };
    }

    private static void suffer(Fault fault, NetworkSetup transport, LauncherKind launcher) throws IOException {
        try (var cluster = new ClusterFixture(transport);
                RunningCommand job = cluster.start(launcher, transport, Fault.class, fault.name())) {
            Map<Integer, Long> ranks = ClusterFixture.awaitReady(job, LauncherKind.RANKS);
            switch (fault) {
                case EXITS_WITHOUT_CLOSING -> cluster.cue();
                case LAUNCHER_KILLED -> job.handle().children().forEach(ProcessHandle::destroyForcibly);
                default -> cluster.signal("KILL", ranks.get(Fault.VICTIM));
            }
            cluster.assertEnd(job, ranks.values(), ClusterFixture.PROMISE);
            CommandResult result = job.await();
            assertNotEquals(0, result.status(), result::toString);
            if (fault == Fault.LAUNCHER_KILLED) {
                cluster.awaitNothingLeft(job, LAUNCHERS_OWN);
            } else {
                String messages = result.err() + result.out().replaceAll("caught.*", "");
                assertTrue(VICTIM_NAMED.matcher(messages).find(), result::toString);
                cluster.awaitNothingLeft(job, "");
            }
        }
    }
}
