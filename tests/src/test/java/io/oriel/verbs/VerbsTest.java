package io.oriel.verbs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicContainer.dynamicContainer;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.oriel.cluster.CdsJvm;
import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import io.oriel.command.Conda;
import io.oriel.tests.window.RandomSeedsProgram;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Tests both network transports on the Soft-RoCE device of {@code bin/with-verbs}. Each transport boots one virtual
 * machine, which runs three jobs.
 */
@Tag("slow")
class VerbsTest {
    private static final Duration JOB_DEADLINE = Duration.ofMinutes(5);
    private static final Duration BOOT_DEADLINE = Duration.ofMinutes(2);

    /** Defines the function {@code job NAME COMMAND...}, which prints a command's output between two lines. */
    private static final String JOB_FUNCTION = """
            packets() { cat /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts; }
            job() {
              local before=$(packets) start=$SECONDS status=0
              echo "begin $1"
              timeout --kill-after 5 %d "${@:2}" 2>&1 || status=$?
              echo "end $1: status $status, $(($(packets) - before)) packets, $((SECONDS - start)) s"
            }
            """.formatted(JOB_DEADLINE.toSeconds());

    private record GuestJob(String name, int ranks, Class<?> main, List<String> arguments) {}

    @TestFactory
    List<DynamicNode> ofi() {
        return run("ofi", "io.oriel.rdma.ofi.VerbsContractTest", "FI_PROVIDER=verbs");
    }

    @TestFactory
    List<DynamicNode> ucx() {
        return run(
                "ucx",
                "io.oriel.rdma.ucx.RcContractTest",
                "ORIEL_UCX_LIBRARY=" + Conda.folder("ucx").resolve("lib"),
                "UCX_TLS=rc,self");
    }

    private static List<DynamicNode> run(String transport, String contract, String... settings) {
        List<GuestJob> jobs = Stream.of(
                        new GuestJob("contract", 1, ContractProgram.class, List.of(contract)),
                        new GuestJob("random", 2, RandomSeedsProgram.class, List.of()),
                        new GuestJob("stopped", 2, StoppedTargetProgram.class, List.of()))
                .filter(job -> job.name().matches(System.getProperty("oriel.verbs.jobs", ".*")))
                .toList();
        assertFalse(jobs.isEmpty(), "oriel.verbs.jobs must match contract, random or stopped");
        String script = jobs.stream().map(VerbsTest::scriptLine).collect(Collectors.joining("\n", JOB_FUNCTION, ""));
        Duration deadline = JOB_DEADLINE.multipliedBy(jobs.size()).plus(BOOT_DEADLINE);
        CommandResult machine = Command.of(
                        Command.ROOT.resolve("bin/with-verbs").toString())
                .with("--seconds", Long.toString(deadline.toSeconds()))
                .with("env", "ORIEL_TRANSPORT=" + transport)
                .with(settings)
                .with("bash", "-c", "export $0 >/dev/null\n" + script, System.getProperty("oriel.verbs.settings", ""))
                .deadline(deadline.plusMinutes(1))
                .run();
        machine.out().lines().filter(line -> !CaseReport.isReport(line)).forEach(System.out::println);
        List<DynamicNode> nodes = new ArrayList<>();
        nodes.add(dynamicTest("the machine ends normally", machine::assertClean));
        jobs.forEach(job -> nodes.add(dynamicContainer(job.name(), results(job.name(), machine.out()))));
        return nodes;
    }

    private static String scriptLine(GuestJob job) {
        List<String> words = new ArrayList<>(List.of("job", job.name()));
        if (job.ranks() > 1) {
            // This launcher starts no JVM of its own, which would take many seconds under emulation.
            words.addAll(List.of("mpiexec.mpich", "-n", Integer.toString(job.ranks())));
        }
        String classPath =
                System.getProperty("java.class.path") + ":" + Command.ROOT.resolve("osc-rdma/target/test-classes");
        words.addAll(List.of(CdsJvm.JAVA, "-ea", "-cp", classPath, "-Doriel.verbs.guest=true"));
        words.addAll(CdsJvm.OPTIONS);
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("oriel.verbs."))
                .forEach(name -> words.add("-D" + name + "=" + System.getProperty(name)));
        words.add(job.main().getName());
        words.addAll(job.arguments());
        return words.stream()
                .map(word -> "'" + word.replace("'", "'\\''") + "'")
                .collect(Collectors.joining(" "));
    }

    /** Returns a test for each case that a job reported, and one for the job as a whole. */
    private static List<DynamicNode> results(String job, String output) {
        Matcher section = Pattern.compile(
                        "(?s)begin " + job + "\n(.*?)(?:end " + job + ": status (\\d+), (\\d+) packets|\\z)")
                .matcher(output);
        boolean began = section.find();
        List<CaseReport> cases = began ? CaseReport.parse(section.group(1)) : List.of();
        List<DynamicNode> tests = new ArrayList<>();
        for (CaseReport one : cases) {
            tests.add(dynamicTest(
                    one.name(),
                    () -> assertTrue(one.failure().isEmpty(), job + ", " + one.name() + ": " + one.failure())));
        }
        tests.add(dynamicTest("the job uses the device and ends normally", () -> {
            assertTrue(began, "the job " + job + " did not begin");
            assertEquals("0", section.group(2), "the status of the job " + job + ", whose output is above");
            assertFalse(cases.isEmpty(), "the job " + job + " reported no case");
            assertTrue(Long.parseLong(section.group(3)) > 0, "the job " + job + " sent no packet through the device");
        }));
        return tests;
    }
}
