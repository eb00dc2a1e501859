package io.oriel.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.command.Command;
import io.oriel.command.Conda;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the example in which MPICH hosts windows, with neither Oriel's runtime nor its command. */
class HostingTest {
    private static Cluster cluster;
    private static String classPath;

    @BeforeAll
    static void compile(@TempDir Path classes) throws IOException {
        String jars = Examples.jars("datatype|ops|osc-api|osc-sm");
        Examples.compile("HostedInMpich", jars, classes);
        classPath = classes + ":" + jars;
        cluster = new Cluster(0);
    }

    @AfterAll
    static void endCluster() throws IOException {
        if (cluster != null) {
            cluster.close();
        }
    }

    private static Command example(ClusterLauncher launch, int ranks) {
        return launch.on(cluster)
                .with("-n", Integer.toString(ranks), CdsJvm.JAVA)
                .with(CdsJvm.OPTIONS)
                .with("-cp", classPath, "HostedInMpich");
    }

    @Test
    void runsInMpich4() {
        assertEquals(
                "3 ranks drew 3000 tickets, each once\n",
                example(ClusterLauncher.HYDRA_4, 3).run().assertStatus(0).out());
    }

    @Test
    @Tag("slow")
    void runsInMpich5() {
        Command example = example(ClusterLauncher.HYDRA_5, 2).with(Conda.folder("mpich") + "/lib/libmpi.so.12");
        assertEquals(
                "2 ranks drew 2000 tickets, each once\n",
                example.run().assertStatus(0).out());
    }

    @Test
    void aFailedStartAbortsThroughMpich() {
        example(ClusterLauncher.HYDRA_4, 2)
                .environment("ORIEL_TRANSPORT", "ofi")
                .run()
                .assertFails(1, "transport \"ofi\" is not installed");
    }
}
