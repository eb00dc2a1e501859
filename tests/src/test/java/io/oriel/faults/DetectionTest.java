package io.oriel.faults;

import io.oriel.Window;
import io.oriel.cluster.CdsJvm;
import io.oriel.cluster.ClusterLauncher;
import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import io.oriel.command.ParallelTests;
import io.oriel.command.RunningCommand;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.launcher.PmiServer;
import io.oriel.runtime.Job;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Tests Oriel's own failure detection, which a real launcher would hide. The launcher of these tests ends no rank, so
 * each rank must detect the failure itself.
 */
@Tag("slow")
class DetectionTest {
    private static final int STATUS = ErrorClass.PROC_FAILED.code();

    @TestFactory
    List<DynamicTest> everyRankFindsOut() {
        Map<String, ParallelTests.Trial> trials = new LinkedHashMap<>();
        trials.put("a cut link on TWO_HOSTS", () -> cut(NetworkSetup.TWO_HOSTS));
        trials.put("a cut link on TWO_HOSTS_UCX", () -> cut(NetworkSetup.TWO_HOSTS_UCX));
        trials.put("ranks that leave early, or with windows open", DetectionTest::leave);
        List<Fault> faults = List.of(
                Fault.KILLED_IN_AN_ACCUMULATE,
                Fault.KILLED_IN_A_FENCE,
                Fault.EXITS_WITHOUT_CLOSING,
                Fault.KILLED_HOLDING_A_LOCK);
        for (NetworkSetup transport : NetworkSetup.values()) {
            for (Fault fault : faults) {
                if (LauncherKind.WHOLE_MATRIX || fault == faults.get(transport.ordinal() % faults.size())) {
                    trials.put(fault + " on " + transport, () -> die(fault, transport));
                }
            }
        }
        return ParallelTests.run(3, trials);
    }

    private static void die(Fault fault, NetworkSetup transport) throws IOException {
        try (var cluster = new ClusterFixture(transport);
                var job = new Unwatched(cluster, transport, Fault.class, fault.name())) {
            if (fault == Fault.EXITS_WITHOUT_CLOSING) {
                cluster.cue();
            } else {
                cluster.signal("KILL", job.processes.get(Fault.VICTIM));
            }
            cluster.assertEnd(job.ranks.getFirst(), job.processes.values(), ClusterFixture.PROMISE);
            String victim = "rank " + Fault.VICTIM;
            job.ranks.get(Fault.BYSTANDER).await().assertFails(STATUS, "aborts the job: ", victim);
            CommandResult waiter = job.ranks.getFirst().await().assertFails(STATUS, victim);
            // An accumulate into mapped memory has no need to wait, unless the victim died with the lock.
            if (fault != Fault.KILLED_IN_AN_ACCUMULATE) {
                CommandResult.assertContains(waiter.out(), "caught on 0: PROC_FAILED");
                CommandResult.assertContains(waiter.out(), victim);
            }
        }
    }

    private static void cut(NetworkSetup transport) throws IOException {
        try (var cluster = new ClusterFixture(transport);
                var job = new Unwatched(cluster, transport, Fault.class, Fault.KILLED_IN_AN_ACCUMULATE.name())) {
            cluster.cutOffSecondHost();
            cluster.assertEnd(
                    job.ranks.getFirst(),
                    job.processes.values(),
                    ClusterFixture.LINK_TIMEOUT.plus(ClusterFixture.PROMISE));
            for (RunningCommand rank : job.ranks) {
                rank.await().assertFails(STATUS, "for 4 s (ORIEL_LINK_TIMEOUT): the link is cut");
            }
            CommandResult.assertContains(job.ranks.getFirst().await().out(), "caught on 0: PROC_FAILED");
        }
    }

    private static void leave() throws IOException {
        try (var cluster = new ClusterFixture(NetworkSetup.TWO_HOSTS);
                var job = new Unwatched(cluster, NetworkSetup.TWO_HOSTS, Leaving.class)) {
            for (RunningCommand rank : job.ranks) {
                rank.await().assertClean();
            }
            CommandResult.assertContains(
                    job.ranks.get(1).await().out(), "PROC_FAILED rank 1, receive: rank 2 has left the job");
        }
    }

    /**
     * Rank 1 waits for a rank that has closed the job, and to which it has no fabric connection yet. Rank 0 leaves two
     * windows open, and the older window has attached the newer one's memory.
     */
    static final class Leaving {
        static void main() {
            try (Job job = Job.join()) {
                TestHandshake.ready();
                if (job.world().rank() == 0) {
                    Window.createDynamic(job.self())
                            .attach(Window.allocate(job.self(), 1, Datatype.LONG)
                                    .memory());
                } else if (job.world().rank() == 1) {
                    job.world().receive(new int[1], Fault.VICTIM, 0);
                }
            } catch (OrielException e) {
                System.out.println(e.errorClass() + " " + e.reason());
            }
        }
    }

    /** A job whose ranks are ready, under a launcher that only serves PMI. */
    private static final class Unwatched implements AutoCloseable {
        private static final String SOCKET = "/var/spool/pmi";

        final List<RunningCommand> ranks = new ArrayList<>();
        final Map<Integer, Long> processes = new HashMap<>();
        private final PmiServer server;

        Unwatched(ClusterFixture cluster, NetworkSetup transport, Class<?> program, String... arguments)
                throws IOException {
            server = PmiServer.start(cluster.cluster().file(SOCKET), LauncherKind.RANKS, _ -> {});
            for (int rank = 0; rank < LauncherKind.RANKS; rank++) {
                String host = rank == Fault.VICTIM ? "host1" : "host0";
                Command command = transport.spansHosts()
                        ? ClusterLauncher.onHead(cluster.cluster(), "/var/spool/on", host)
                        : ClusterLauncher.onHead(cluster.cluster());
                transport.environment().forEach(command::environment);
                ranks.add(command.with(CdsJvm.command())
                        .with(ClusterFixture.javaArguments(program, arguments))
                        .environment("ORIEL_PMI_SOCKET", SOCKET)
                        .environment("ORIEL_RANK", Integer.toString(rank))
                        .deadline(ClusterFixture.DEADLINE)
                        .start());
            }
            ranks.forEach(rank -> processes.putAll(ClusterFixture.awaitReady(rank, 1)));
        }

        @Override
        public void close() throws IOException {
            ranks.forEach(RunningCommand::close);
            server.close();
        }
    }
}
