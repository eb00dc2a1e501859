package io.oriel.cluster;

import static io.oriel.cluster.ClusterLauncher.HYDRA_5;
import static io.oriel.cluster.ClusterLauncher.MPIRUN_4;
import static io.oriel.cluster.ClusterLauncher.MPIRUN_5;
import static io.oriel.cluster.ClusterLauncher.SRUN_PMI2;
import static io.oriel.cluster.ClusterLauncher.SRUN_PMIX;
import static io.oriel.cluster.ClusterLauncher.each;
import static io.oriel.cluster.ClusterLauncher.ranks;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import io.oriel.command.Conda;
import io.oriel.command.RunningCommand;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs jobs on one node, under each real launcher. */
class LaunchersTest {
    private static Cluster cluster;

    @BeforeAll
    static void startCluster() throws IOException {
        cluster = new Cluster(0);
        if (ClusterLauncher.ALL) {
            ClusterLauncher.startSlurm(cluster);
        }
    }

    @AfterAll
    static void endCluster() throws IOException {
        if (cluster != null) {
            cluster.close();
        }
    }

    @TestFactory
    List<DynamicTest> runsAJob() {
        return each(List.of(ClusterLauncher.values()), launch -> {
            CommandResult result = ClusterLauncher.orielRanks(launch.on(cluster), 2, "ring")
                    .run()
                    .assertStatus(0);
            assertEquals(List.of("0 of 2 on head got 101", "1 of 2 on head got 100"), result.sortedLines());
        });
    }

    @TestFactory
    List<DynamicTest> fetchesAddressesOnFirstUse() {
        return each(List.of(ClusterLauncher.values()), launch -> {
            Command launcher =
                    launch.on(cluster).environment("ORIEL_PREFETCH_RANKS", "0").environment("ORIEL_TRANSPORT", "ofi");
            assertEquals(
                    List.of("0 of 3 on head got 102", "1 of 3 on head got 100", "2 of 3 on head got 101"),
                    ClusterLauncher.orielRanks(launcher, 3, "ring")
                            .run()
                            .assertStatus(0)
                            .sortedLines());
        });
    }

    @TestFactory
    List<DynamicTest> anUncaughtExceptionEndsEveryRank() {
        return each(List.of(ClusterLauncher.values()), launch -> {
            CommandResult result = runUntilNoRankIsLeft(launch.on(cluster), "throw");
            assertNotEquals(0, result.status(), result::toString);
            CommandResult.assertContains(result.err(), "rank 1 gives up");
        });
    }

    @TestFactory
    List<DynamicTest> aDeadRankEndsEveryRank() {
        return each(List.of(ClusterLauncher.values()), launch -> {
            CommandResult result = runUntilNoRankIsLeft(launch.on(cluster), "die");
            assertNotEquals(0, result.status(), result::toString);
            CommandResult.assertContains(result.out(), "idle");
        });
    }

    @TestFactory
    List<DynamicTest> abortsThroughPmixWhileAnotherThreadIsInACall() {
        return each(List.of(MPIRUN_4, MPIRUN_5, SRUN_PMIX), launch -> {
            // If srun ended the job at any bad exit, it would hide an abort that does nothing.
            Command launcher = launch == SRUN_PMIX ? launch.on(cluster).with("-K0") : launch.on(cluster);
            runUntilNoRankIsLeft(launcher, "abort").assertStatus(LauncherPrograms.STATUS);
        });
    }

    @TestFactory
    List<DynamicTest> gathersBytesOfAnyLength() {
        return each(
                List.of(HYDRA_5, MPIRUN_4, MPIRUN_5, SRUN_PMI2, SRUN_PMIX),
                launch -> assertGathers(launch.on(cluster)));
    }

    /** Above 32 ranks, the ranks gather along a tree. The last block of this job is not full. */
    @ParameterizedTest
    @Tag("slow")
    @EnumSource(names = {"HYDRA_4", "HYDRA_5", "MPIRUN_4", "SRUN_PMI2"})
    void gathersInBlocksInALargerJob(ClusterLauncher launch) {
        CommandResult result =
                ranks(launch.on(cluster), 34, "gather-short").run().assertStatus(0);
        assertEquals(Collections.nCopies(34, "gathered"), result.sortedLines());
    }

    @Test
    @Tag("slow")
    void theSystemsOlderLibraryServesANewerLauncher() {
        assertGathers(ClusterLauncher.mpirun(cluster, Conda.folder("openmpi") + "/bin/mpirun"));
    }

    @TestFactory
    List<DynamicTest> ranksExitWhenTheirLauncherIsKilled() {
        return each(List.of(MPIRUN_4, MPIRUN_5), launch -> {
            String mark = UUID.randomUUID().toString();
            try (RunningCommand job = ranks(launch.on(cluster), 2, "wait", mark).start()) {
                job.awaitOutput(out -> out.lines().count() == 2);
                assertEquals(2, marked(mark).filter(LaunchersTest::isJvm).count());
                job.handle().children().forEach(ProcessHandle::destroyForcibly);
                job.awaitThat("the ranks' end", () -> marked(mark).findAny().isEmpty());
            }
        });
    }

    @Test
    @Tag("slow")
    void srunWithoutAProtocolIsAnErrorAndNotSeveralJobsOfOne() {
        CommandResult result =
                ranks(ClusterLauncher.srun(cluster, "none"), 2, "ring").run();
        assertNotEquals(0, result.status(), result::toString);
        CommandResult.assertContains(result.err(), "give it --mpi=pmix or --mpi=pmi2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        target/none.so | 'target/none.so' cannot be loaded: set ORIEL_PMIX_LIBRARY
        " libm.so.6 "  | 'libm.so.6' has no function PMIx_Init: set ORIEL_PMIX_LIBRARY
        ""             | cannot join through the launcher of PMIX_NAMESPACE=gone
        """)
    void explainsAPmixThatItCannotUse(String library, String message) {
        ClusterLauncher.onHead(
                        cluster,
                        Command.script(),
                        "java",
                        "-cp",
                        Command.TEST_CLASSES,
                        LauncherPrograms.class.getName(),
                        "ring")
                .environment("PMIX_NAMESPACE", "gone")
                .environment("PMIX_RANK", "0")
                .environment("ORIEL_PMIX_LIBRARY", library)
                .run()
                .assertFails(1, message);
    }

    private static void assertGathers(Command launcher) {
        CommandResult result = ranks(launcher, 2, "gather").run().assertStatus(0);
        assertEquals(List.of("gathered", "gathered"), result.sortedLines());
    }

    private static CommandResult runUntilNoRankIsLeft(Command launcher, String program) {
        String mark = UUID.randomUUID().toString();
        try (RunningCommand job = ranks(launcher, 2, program, mark).start()) {
            CommandResult result = job.await();
            job.awaitThat("the ranks' end", () -> marked(mark).findAny().isEmpty());
            return result;
        }
    }

    private static boolean isJvm(ProcessHandle process) {
        return process.info().command().orElse("").endsWith("/java");
    }

    /** Returns the processes that have a given argument. Each test finds its own processes that way. */
    private static Stream<ProcessHandle> marked(String mark) {
        return ProcessHandle.allProcesses()
                .filter(process -> process.info().commandLine().orElse("").contains(mark));
    }
}
