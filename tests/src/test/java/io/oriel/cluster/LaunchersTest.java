package io.oriel.cluster;

import static io.oriel.cluster.Launch.ranks;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import io.oriel.command.Command;
import io.oriel.command.Conda;
import io.oriel.command.Result;
import io.oriel.command.Running;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code LAUNCHER -n N bin/oriel java} on one node, under each real launcher. */
class LaunchersTest {
    private static Cluster cluster;

    /** An argument by which to find one test's processes. */
    private final String mark = UUID.randomUUID().toString();

    @BeforeAll
    static void startCluster() throws IOException {
        cluster = new Cluster(0);
        Launch.startSlurm(cluster);
    }

    @AfterAll
    static void endCluster() throws IOException {
        if (cluster != null) {
            cluster.close();
        }
    }

    @ParameterizedTest
    @EnumSource
    void runsAJob(Launch launch) {
        assertEquals(
                List.of(
                        "0 of 4 on head got 103",
                        "1 of 4 on head got 100",
                        "2 of 4 on head got 101",
                        "3 of 4 on head got 102"),
                ranks(launch.on(cluster), 4, "ring").run().assertStatus(0).sortedLines());
    }

    @ParameterizedTest
    @EnumSource
    void anUncaughtExceptionEndsEveryRank(Launch launch) {
        Result result = runUntilNoRankIsLeft(launch.on(cluster), "throw");
        assertNotEquals(0, result.status(), result::toString);
        Result.assertContains(result.err(), "rank 1 gives up");
    }

    @ParameterizedTest
    @EnumSource
    void aDeadRankEndsEveryRank(Launch launch) {
        Result result = runUntilNoRankIsLeft(launch.on(cluster), "die");
        assertNotEquals(0, result.status(), result::toString);
        Result.assertContains(result.out(), "idle");
    }

    @ParameterizedTest
    @EnumSource(names = {"MPIRUN_4", "MPIRUN_5", "SRUN_PMIX"})
    void abortsThroughPmixWhileAnotherThreadIsInACall(Launch launch) {
        // Told to end the job at any bad exit, srun would hide an abort that does nothing.
        Command launcher = launch == Launch.SRUN_PMIX ? launch.on(cluster).with("-K0") : launch.on(cluster);
        runUntilNoRankIsLeft(launcher, "abort").assertStatus(Ranks.STATUS);
    }

    @ParameterizedTest
    @EnumSource(names = {"HYDRA_5", "MPIRUN_4", "MPIRUN_5", "SRUN_PMI2", "SRUN_PMIX"})
    void gathersBytesOfAnyLength(Launch launch) {
        Result result = ranks(launch.on(cluster), 2, "gather").run().assertStatus(0);
        assertEquals(List.of("gathered", "gathered"), result.sortedLines());
    }

    @Test
    void theSystemsOlderLibraryServesANewerLauncher() {
        Command launcher = Launch.mpirun(cluster, Conda.folder("openmpi") + "/bin/mpirun");
        Result result = ranks(launcher, 2, "gather").run().assertStatus(0);
        assertEquals(List.of("gathered", "gathered"), result.sortedLines());
    }

    @ParameterizedTest
    @EnumSource(names = {"MPIRUN_4", "MPIRUN_5"})
    void ranksExitWhenTheirLauncherIsKilled(Launch launch) {
        try (Running job = ranks(launch.on(cluster), 2, "wait", mark).start()) {
            job.awaitOutput(out -> out.lines().count() == 2);
            assertEquals(2, marked().filter(LaunchersTest::isJvm).count());
            job.handle().children().forEach(ProcessHandle::destroyForcibly);
            job.awaitThat("the ranks' end", () -> marked().findAny().isEmpty());
        }
    }

    @Test
    void srunWithoutAProtocolIsAnErrorAndNotSeveralJobsOfOne() {
        Result result = ranks(Launch.srun(cluster, "none"), 2, "ring").run();
        assertNotEquals(0, result.status(), result::toString);
        Result.assertContains(result.err(), "give it --mpi=pmix or --mpi=pmi2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        target/none.so | 'target/none.so' cannot be loaded: set ORIEL_PMIX_LIBRARY
        " libm.so.6 "  | 'libm.so.6' has no function PMIx_Init: set ORIEL_PMIX_LIBRARY
        ""             | cannot join through the launcher of PMIX_NAMESPACE=gone
        """)
    void explainsAPmixThatItCannotUse(String library, String message) {
        Launch.onHead(cluster, Command.script(), "java", "-cp", Command.TEST_CLASSES, Ranks.class.getName(), "ring")
                .environment("PMIX_NAMESPACE", "gone")
                .environment("PMIX_RANK", "0")
                .environment("ORIEL_PMIX_LIBRARY", library)
                .run()
                .assertFails(1, message);
    }

    private Result runUntilNoRankIsLeft(Command launcher, String program) {
        try (Running job = ranks(launcher, 2, program, mark).start()) {
            Result result = job.await();
            job.awaitThat("the ranks' end", () -> marked().findAny().isEmpty());
            return result;
        }
    }

    private static boolean isJvm(ProcessHandle process) {
        return process.info().command().orElse("").endsWith("/java");
    }

    private Stream<ProcessHandle> marked() {
        return ProcessHandle.allProcesses()
                .filter(process -> process.info().commandLine().orElse("").contains(mark));
    }
}
