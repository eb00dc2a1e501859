package io.oriel.faults;

import io.oriel.Window;
import io.oriel.cluster.BriefJvm;
import io.oriel.cluster.Launch;
import io.oriel.command.Command;
import io.oriel.command.Result;
import io.oriel.command.Running;
import io.oriel.command.Together;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.Job;
import io.oriel.runtime.pmi.PmiServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Oriel's own part, which real launchers hide: this one ends no rank, so each must find out for itself. */
class DetectionTest {
    private static final int STATUS = ErrorClass.PROC_FAILED.code();

    @TestFactory
    List<DynamicTest> everyRankFindsOut() {
        Map<String, Together.Trial> trials = new LinkedHashMap<>();
        trials.put("a cut link on TWO_HOSTS", () -> cut(Transport.TWO_HOSTS));
        trials.put("a cut link on TWO_HOSTS_UCX", () -> cut(Transport.TWO_HOSTS_UCX));
        trials.put("ranks that leave early, or with windows open", DetectionTest::leave);
        List<Fault> faults = List.of(
                Fault.KILLED_IN_AN_ACCUMULATE,
                Fault.KILLED_IN_A_FENCE,
                Fault.EXITS_WITHOUT_CLOSING,
                Fault.KILLED_HOLDING_A_LOCK);
        for (Transport transport : Transport.values()) {
            for (Fault fault : faults) {
                if (Starter.WHOLE_MATRIX || fault == faults.get(transport.ordinal() % faults.size())) {
                    trials.put(fault + " on " + transport, () -> die(fault, transport));
                }
            }
        }
        return Together.run(3, trials);
    }

    private static void die(Fault fault, Transport transport) throws IOException {
        try (var testbed = new Testbed(transport);
                var job = new Unwatched(testbed, transport, Fault.class, fault.name())) {
            if (fault == Fault.EXITS_WITHOUT_CLOSING) {
                testbed.cue();
            } else {
                testbed.signal("KILL", job.processes.get(Fault.VICTIM));
            }
            testbed.assertEnd(job.ranks.getFirst(), job.processes.values(), Testbed.PROMISE);
            String victim = "rank " + Fault.VICTIM;
            job.ranks.get(Fault.BYSTANDER).await().assertFails(STATUS, "aborts the job: ", victim);
            Result waiter = job.ranks.getFirst().await().assertFails(STATUS, victim);
            // An accumulate into mapped memory has no need to wait, unless the victim died with the lock.
            if (fault != Fault.KILLED_IN_AN_ACCUMULATE) {
                Result.assertContains(waiter.out(), "caught on 0: PROC_FAILED");
                Result.assertContains(waiter.out(), victim);
            }
        }
    }

    private static void cut(Transport transport) throws IOException {
        try (var testbed = new Testbed(transport);
                var job = new Unwatched(testbed, transport, Fault.class, Fault.KILLED_IN_AN_ACCUMULATE.name())) {
            testbed.cutOffSecondHost();
            testbed.assertEnd(job.ranks.getFirst(), job.processes.values(), Testbed.LINK_TIMEOUT.plus(Testbed.PROMISE));
            for (Running rank : job.ranks) {
                rank.await().assertFails(STATUS, "for 4 s (ORIEL_LINK_TIMEOUT): the link is cut");
            }
            Result.assertContains(job.ranks.getFirst().await().out(), "caught on 0: PROC_FAILED");
        }
    }

    private static void leave() throws IOException {
        try (var testbed = new Testbed(Transport.TWO_HOSTS);
                var job = new Unwatched(testbed, Transport.TWO_HOSTS, Leaving.class)) {
            for (Running rank : job.ranks) {
                rank.await().assertClean();
            }
            Result.assertContains(
                    job.ranks.get(1).await().out(), "PROC_FAILED rank 1, receive: rank 2 has left the job");
        }
    }

    /** Rank 1 waits for a rank that has closed the job, and with which it has no connection in the fabric yet.
     * Rank 0 leaves a window open whose memory an older one exposes. */
    static final class Leaving {
        static void main() {
            try (Job job = Job.join()) {
                Stage.ready();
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

        final List<Running> ranks = new ArrayList<>();
        final Map<Integer, Long> processes = new HashMap<>();
        private final PmiServer server;

        Unwatched(Testbed testbed, Transport transport, Class<?> program, String... arguments) throws IOException {
            server = PmiServer.start(testbed.cluster().file(SOCKET), Starter.RANKS, _ -> {});
            for (int rank = 0; rank < Starter.RANKS; rank++) {
                String host = rank == Fault.VICTIM ? "host1" : "host0";
                Command command = transport.spansHosts()
                        ? Launch.onHead(testbed.cluster(), "/var/spool/on", host)
                        : Launch.onHead(testbed.cluster());
                transport.environment().forEach(command::environment);
                ranks.add(command.with(BriefJvm.command())
                        .with(Testbed.javaArguments(program, arguments))
                        .environment("ORIEL_PMI_SOCKET", SOCKET)
                        .environment("ORIEL_RANK", Integer.toString(rank))
                        .deadline(Testbed.DEADLINE)
                        .start());
            }
            ranks.forEach(rank -> processes.putAll(Testbed.awaitReady(rank, 1)));
        }

        @Override
        public void close() throws IOException {
            ranks.forEach(Running::close);
            server.close();
        }
    }
}
