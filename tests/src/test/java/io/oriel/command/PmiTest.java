package io.oriel.command;

import static io.oriel.command.CommandPrograms.javaArguments;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.cluster.CdsJvm;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the PMI-1 client under each launcher. */
@Tag("slow")
class PmiTest {
    private static Command launch(String launcher, String... program) {
        return switch (launcher) {
            case "oriel" -> CommandPrograms.run(3, program);
            case "hydra" -> hydra().with("-n", "3", Command.script(), "java").with(javaArguments(program));
            default ->
                hydra().with("-pmi-port", "-n", "3", Command.script(), "java").with(javaArguments(program));
        };
    }

    private static Command hydra() {
        return Command.of("mpiexec.mpich", "-iface", "lo");
    }

    private static Command alone(String... program) {
        return Command.oriel("java").with(javaArguments(program));
    }

    @ParameterizedTest
    @ValueSource(strings = {"oriel", "hydra", "hydra with a port"})
    void gathersBytesOfAnyLength(String launcher) {
        CommandResult result = launch(launcher, "gather").run().assertStatus(0);
        assertEquals(List.of("0 of 3", "1 of 3", "2 of 3"), result.sortedLines());
    }

    @ParameterizedTest
    @ValueSource(strings = {"oriel", "hydra", "hydra with a port"})
    void anInterruptDuringARequestDoesNoHarm(String launcher) {
        CommandResult result = launch(launcher, "gather-interrupted").run().assertStatus(0);
        assertEquals(List.of("0 of 3", "1 of 3", "2 of 3"), result.sortedLines());
    }

    @ParameterizedTest
    @CsvSource({"2, 2, 12", "32, 4, 42", "33, 33, 48", "256, 16, 56", "1024, 64, 112", "1060, 1060, 112"})
    void noRankMakesManyRequestsToJoin(int size, int nodes, int mostRequests, @TempDir Path folder) {
        String count = Command.of(CdsJvm.JAVA, "-cp", System.getProperty("java.class.path"))
                .with(CdsJvm.OPTIONS)
                .with(
                        PmiRequestCounter.class.getName(),
                        Integer.toString(size),
                        Integer.toString(nodes),
                        folder.toString())
                .run()
                .assertClean()
                .out()
                .strip();
        assertTrue(Integer.parseInt(count) <= mostRequests, () -> count + " requests");
    }

    @ParameterizedTest
    @ValueSource(strings = {"oriel", "hydra", "hydra with a port"})
    void abortsWhileAnotherThreadIsInACall(String launcher) {
        launch(launcher, "abort", "7").run().assertStatus(7);
    }

    @Test
    void anAbortFlushesAndNeverLooksLikeSuccess() {
        CommandResult result = CommandPrograms.run(2, "abort", "256").run().assertFails(1, "rank 1 aborted the job");
        assertEquals("buffered\n", result.out());
    }

    @Test
    void aProcessWithoutALauncherIsAJobOfOne() {
        assertEquals("0 of 1\n", alone("gather").run().assertStatus(0).out());
        assertEquals("buffered\n", alone("abort", "9").run().assertStatus(9).out());
    }

    @Test
    void runStartsANewJobInsideAnotherLaunchersJob() {
        CommandResult result = CommandPrograms.run(2, "gather")
                .environment("PMI_FD", "999")
                .environment("PMIX_NAMESPACE", "outer")
                .run();
        assertEquals(List.of("0 of 2", "1 of 2"), result.assertClean().sortedLines());
    }

    @ParameterizedTest
    @CsvSource({"PMI_SIZE, 4", "PALS_LOCAL_SIZE, 2", "PALS_RANKID, 1"})
    void refusesToBeOneOfSeveralRanksWithoutAProtocol(String variable, String value) {
        CommandResult result = alone("gather")
                .environment(variable, value)
                .run()
                .assertFails(1, variable + "=" + value, "neither PMI-1 nor PMIx", "--pmi=pmix");
        assertEquals("", result.out());
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", ""})
    void theOnlyRankOfAPalsLaunchIsAJobOfOne(String pmiSize) {
        CommandResult result = underPals(alone("gather"), 0, 1)
                .environment("PMI_SIZE", pmiSize)
                .run();
        assertEquals("0 of 1\n", result.assertStatus(0).out());
    }

    @Test
    void runStartsANewJobInsideAPalsLaunch() {
        CommandResult result = underPals(CommandPrograms.run(2, "gather"), 3, 4).run();
        assertEquals(List.of("0 of 2", "1 of 2"), result.assertClean().sortedLines());
    }

    /** Adds the variables of one rank of a Cray PALS launch on one node. */
    private static Command underPals(Command command, int rank, int size) {
        return command.environment("PALS_APID", "application")
                .environment("PALS_RANKID", Integer.toString(rank))
                .environment("PALS_LOCAL_SIZE", Integer.toString(size))
                .environment("PMI_RANK", Integer.toString(rank))
                .environment("PMI_SIZE", Integer.toString(size));
    }

    @Test
    void refusesToJoinTwice() {
        CommandPrograms.run(1, "twice").run().assertFails(1, "can join its job only once");
    }

    @ParameterizedTest
    @CsvSource({
        "PMI_FD, three, PMI_FD is 'three'",
        "PMI_FD, 999, PMI_FD=999",
        "PMI_PORT, no-port, PMI_PORT is 'no-port'",
        "PMI_PORT, [no-host]:1, must be a known host",
        "ORIEL_PMI_SOCKET, target/no-such-socket, lacks ORIEL_RANK"
    })
    void explainsAnEnvironmentThatItCannotUse(String variable, String value, String message) {
        alone("gather")
                .environment("PMI_RANK", "0")
                .environment("PMI_SIZE", "2")
                .environment(variable, value)
                .run()
                .assertFails(1, message);
    }
}
