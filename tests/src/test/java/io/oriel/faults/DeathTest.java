package io.oriel.faults;

import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.command.Result;
import io.oriel.command.Running;
import io.oriel.command.Together;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Each fault, by transport and launcher. {@code -Doriel.faults.all=true} runs every combination. */
class DeathTest {
    private static final int AT_ONCE = 3;

    /** As Oriel, Open MPI 4 and 5, and Slurm say it. */
    private static final Pattern VICTIM_NAMED = Pattern.compile("(rank|task) " + Fault.VICTIM + "\\b");

    /** A launcher that is killed leaves its own session folder. */
    private static final String LAUNCHERS_OWN = "/var/spool/tmp/(ompi|prte|prted|pmix)\\..*";

    @TestFactory
    List<DynamicTest> endsTheJobAndLeavesNothing() {
        Map<String, Together.Trial> trials = new LinkedHashMap<>();
        for (Fault fault : Fault.values()) {
            for (Transport transport : Transport.values()) {
                for (Starter starter : Starter.values()) {
                    if (Starter.WHOLE_MATRIX ? starter.canRun(transport) : starter == choice(fault, transport)) {
                        trials.put(
                                fault + " on " + transport + " under " + starter,
                                () -> suffer(fault, transport, starter));
                    }
                }
            }
        }
        return Together.run(AT_ONCE, trials);
    }

    /** Gives each fault every kind of launcher once, in an order that turns from one fault to the next. */
    private static Starter choice(Fault fault, Transport transport) {
        boolean odd = fault.ordinal() % 2 == 1;
        List<Starter> forOneNode = List.of(
                Starter.ORIEL_RUN, odd ? Starter.HYDRA : Starter.MPIRUN, odd ? Starter.SRUN_PMIX : Starter.SRUN_PMI2);
        return switch (transport) {
            case SM, OFI, UCX -> forOneNode.get((fault.ordinal() + transport.ordinal()) % forOneNode.size());
            case TWO_HOSTS -> odd ? Starter.MPIRUN : Starter.HYDRA;
            case TWO_HOSTS_UCX -> null;
        };
    }

    private static void suffer(Fault fault, Transport transport, Starter starter) throws IOException {
        try (var testbed = new Testbed(transport);
                Running job = testbed.start(starter, transport, Fault.class, fault.name())) {
            Map<Integer, Long> ranks = Testbed.awaitReady(job, Starter.RANKS);
            switch (fault) {
                case EXITS_WITHOUT_CLOSING -> testbed.cue();
                case LAUNCHER_KILLED -> job.handle().children().forEach(ProcessHandle::destroyForcibly);
                default -> testbed.signal("KILL", ranks.get(Fault.VICTIM));
            }
            testbed.assertEnd(job, ranks.values(), Testbed.PROMISE);
            Result result = job.await();
            assertNotEquals(0, result.status(), result::toString);
            if (fault == Fault.LAUNCHER_KILLED) {
                testbed.awaitNothingLeft(job, LAUNCHERS_OWN);
            } else {
                String messages = result.err() + result.out().replaceAll("caught.*", "");
                assertTrue(VICTIM_NAMED.matcher(messages).find(), result::toString);
                testbed.awaitNothingLeft(job, "");
            }
        }
    }
}
