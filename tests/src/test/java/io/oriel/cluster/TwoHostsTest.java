package io.oriel.cluster;

import static io.oriel.cluster.ClusterLauncher.ranks;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Whole jobs on two hosts, under the real launchers. */
class TwoHostsTest {
    private static Cluster cluster;

    @BeforeAll
    static void startCluster() throws IOException {
        cluster = new Cluster(2);
    }

    @AfterAll
    static void endCluster() throws IOException {
        if (cluster != null) {
            cluster.close();
        }
    }

    private static Command hydra() {
        return ClusterLauncher.HYDRA_4.onTwoHosts(cluster);
    }

    @TestFactory
    List<DynamicTest> runsAJob() {
        return ClusterLauncher.each(
                List.of(ClusterLauncher.HYDRA_5, ClusterLauncher.MPIRUN_4, ClusterLauncher.MPIRUN_5),
                launch -> assertEquals(
                        List.of(
                                "0 of 4 on host0 got 103",
                                "1 of 4 on host0 got 100",
                                "2 of 4 on host1 got 101",
                                "3 of 4 on host1 got 102"),
                        ranks(launch.onTwoHosts(cluster), 4, "ring")
                                .run()
                                .assertStatus(0)
                                .sortedLines()));
    }

    @Test
    @Tag("slow")
    void runsTheHashTableOnANamedInterface(@TempDir Path classes) {
        Examples.compile("HashTable", Examples.classPath(), classes);
        CommandResult result = hydra().with("-n", "4", Command.script(), "java", "-XX:TieredStopAtLevel=1")
                .with("-cp", classes.toString(), "HashTable", "100")
                .environment("ORIEL_INTERFACE", "eth0")
                .run();
        CommandResult.assertContains(result.assertStatus(0).out(), "400 keys on 4 ranks, all verified");
    }

    @Test
    void takesUcxWhereLibfabricIsAbsent() {
        CommandResult result = ranks(hydra(), 4, "ring")
                .environment("ORIEL_LIBFABRIC", "libabsent.so")
                .environment("ORIEL_INTERFACE", "eth0")
                .environment("ORIEL_REPORT", "on")
                .run();
        CommandResult.assertContains(result.assertStatus(0).err(), "Network of 4 ranks: UCX ");
    }

    @Test
    void refusesSharedMemoryAlone() {
        ranks(hydra(), 3, "ring")
                .environment("ORIEL_TRANSPORT", "sm")
                .run()
                .assertFails(1, "ORIEL_TRANSPORT is sm, but the job spans several nodes");
    }

    @Test
    @Tag("slow")
    void runsWithoutTheRingIfOneRankTurnsItOff() {
        Command job = ranks(hydra(), 2, "ring").with(":", "-env", "ORIEL_LINK_TIMEOUT", " Off ");
        CommandResult.assertContains(ranks(job, 1, "ring").run().assertStatus(0).out(), "2 of 3 on host1 got 101");
    }

    @Test
    void refusesALinkTimeoutThatTheKernelCannotKeep() {
        ranks(hydra(), 1, "ring")
                .environment("ORIEL_LINK_TIMEOUT", "500ms")
                .run()
                .assertFails(1, "ORIEL_LINK_TIMEOUT is '500ms', but must be from 2s to 24h, or off");
    }

    @Test
    void namesAMissingInterfaceAndThoseThatExist() {
        ranks(hydra(), 3, "ring")
                .environment("ORIEL_INTERFACE", "ib7")
                .run()
                .assertFails(1, "ORIEL_INTERFACE", "ib7", "eth0");
    }
}
