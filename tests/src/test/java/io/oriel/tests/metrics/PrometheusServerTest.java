package io.oriel.tests.metrics;

import static io.oriel.command.CommandResult.assertContains;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import io.oriel.command.RunningCommand;
import io.oriel.tests.metrics.MetricsPrograms.OwnRegistry;
import io.oriel.tests.metrics.MetricsPrograms.Refused;
import io.oriel.tests.metrics.MetricsPrograms.Ring;
import io.oriel.tests.metrics.MetricsPrograms.Rounds;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests how the Prometheus endpoint starts or fails to start, and that a job which does not ask for it has none. */
@Tag("slow")
class PrometheusServerTest {
    @TempDir
    Path folder;

    @Test
    void servesOnLoopbackUnderAnotherLauncher() throws IOException {
        int port = Ports.free(2);
        Command hydra = MetricsPrograms.program(
                        Command.of("mpiexec.mpich", "-n", "2", Command.script(), "java"), Rounds.class)
                .environment("ORIEL_METRICS_PORT", " " + port + " ")
                .environment("ORIEL_REPORT", "Yes");
        try (RunningCommand job = hydra.start()) {
            job.type("round\n");
            job.awaitOutput(out -> out.contains("round"));
            assertFalse(isTaken("127.0.0.2", port), "it listens on 127.0.0.1 alone");
            try (var stalled = new Socket(InetAddress.getLoopbackAddress(), port + 1)) {
                stalled.getOutputStream().write("GET /metr".getBytes(UTF_8));
                assertContains(
                        Ports.get(port + 1, "/metrics"),
                        "oriel_operations_total{kind=\"put\",rank=\"1\",route=\"mapped\"} 100.0\n");
                assertEquals(404, status(port, "GET", "/metrics/more"));
                assertEquals(405, status(port, "DELETE", "/metrics"));
                assertEquals(200, status(port, "HEAD", "/metrics?x=1"));
                assertContains(job.await().assertStatus(0).err(), "2 ranks on 1 node");
            }
        }
    }

    @Test
    void servesOnTheAddressThatItIsGiven() throws IOException {
        int port = Ports.free(1);
        try (RunningCommand job = MetricsPrograms.run(
                        1, Rounds.class, "--metrics-port=" + port, "--metrics-address", "127.0.0.2")
                .start()) {
            job.type("round\n");
            job.awaitOutput(out -> out.contains("round"));
            assertTrue(isTaken("127.0.0.2", port));
            assertFalse(isTaken("127.0.0.1", port));
            job.await().assertClean();
        }
    }

    @Test
    void aTakenPortFailsTheJoinOnEveryRank() throws IOException {
        int port = Ports.free(2);
        try (var _ = Ports.take(port + 1)) {
            String reason = "cannot serve metrics on port " + (port + 1) + " of 127.0.0.1";
            try (RunningCommand job = MetricsPrograms.run(2, Refused.class, "--metrics-port=" + port)
                    .start()) {
                String out = job.awaitOutput(printed -> printed.lines().count() == 2);
                assertContains(out, "rank 0, joining the job: rank 1 failed: " + reason);
                assertContains(out, "rank 1, joining the job: " + reason);
                assertFalse(isTaken("127.0.0.1", port), "the other rank has given its port back");
                job.await().assertStatus(1);
            }
        }
    }

    @Test
    void aVariableThatOneRankLacksFailsTheJoin() {
        Command hydra = MetricsPrograms.program(
                        Command.of("mpiexec.mpich", "-n", "1", Command.script(), "java"), Ring.class)
                .with(":", "-n", "1", "-env", "ORIEL_REPORT", "on", Command.script(), "java");
        CommandResult result = MetricsPrograms.program(hydra, Ring.class).run();
        assertContains(result.err(), "rank 1 has ORIEL_REPORT, but rank 0 has not");
    }

    @Test
    void refusesBadOptionsBeforeAnyRankStarts() {
        MetricsPrograms.run(2, Ring.class, "--metrics-port", "http").run().assertFails(2, "'http'", "from 1 to 65535");
        MetricsPrograms.run(2, Ring.class, "--metrics-port", "65535").run().assertFails(2, "too high for 2 ranks");
        MetricsPrograms.run(2, Ring.class, "--metrics-address", "127.0.0.1")
                .run()
                .assertFails(2, "needs --metrics-port");
    }

    @Test
    void aJobThatAsksForNothingLoadsNothing() {
        String loaded = MetricsPrograms.run(1, Ring.class, "-Xlog:class+load::none")
                .environment("ORIEL_REPORT", " Off ")
                .environment("ORIEL_METRICS_PORT", "")
                .run()
                .assertClean()
                .out();
        assertContains(loaded, "io.oriel.Window ");
        assertEquals(
                List.of(),
                loaded.lines()
                        .filter(line ->
                                line.matches("(io\\.(micrometer|prometheus|oriel\\.metrics)|com\\.sun\\.net).*"))
                        .toList());
    }

    /**
     * The program's Micrometer is the copy that Maven gave these tests. A module could hide a copy that is on a jar's
     * class path, so the test uses a jar.
     */
    @Test
    void aProgramKeepsItsOwnMicrometer() throws IOException {
        List<String> copy = Arrays.stream(System.getProperty("java.class.path").split(":"))
                .filter(jar -> jar.matches(".*/(micrometer-(core|commons)|HdrHistogram)-[^/]*"))
                .toList();
        String core =
                copy.stream().filter(jar -> jar.contains("-core-")).findAny().orElseThrow();
        String expected =
                "OrielMetrics.bindTo: this process has no rank yet; call Job.join() or MPI.Init first, or pass an embedded job to the constructor\n1 "
                        + Path.of(core).toUri().toURL() + "\n";
        String classPath = Command.TEST_CLASSES + ":" + String.join(":", copy);
        Command onClassPath = Command.oriel("run", "-n", "1", "--metrics-port=" + Ports.free(1))
                .with("-cp", classPath, OwnRegistry.class.getName());
        assertEquals(expected, onClassPath.run().assertClean().out());
        Command asJar = Command.oriel("run", "-n", "1", "-jar", jar(OwnRegistry.class, classPath));
        assertEquals(expected, asJar.run().assertClean().out());
    }

    @Test
    void servesAProgramInAJar() throws IOException {
        int port = Ports.free(1);
        String jar = jar(Rounds.class, Command.TEST_CLASSES);
        Command command = Command.oriel("run", "-n", "1", "--metrics-port=" + port, "--report=page.html", "-jar", jar);
        try (RunningCommand job = command.in(folder).start()) {
            job.type("round\n");
            job.awaitOutput(out -> out.contains("round"));
            assertContains(Ports.get(port, "/metrics"), "oriel_windows{rank=\"0\"} 2.0\n");
            job.await().assertStatus(0);
        }
        assertContains(Files.readString(folder.resolve("page.html")), "halo &quot;east&quot;");
    }

    private String jar(Class<?> main, String classPath) throws IOException {
        var manifest = new Manifest();
        Attributes attributes = manifest.getMainAttributes();
        attributes.put(Attributes.Name.MANIFEST_VERSION, "1.0");
        attributes.put(Attributes.Name.MAIN_CLASS, main.getName());
        attributes.put(
                Attributes.Name.CLASS_PATH,
                Arrays.stream(classPath.split(":"))
                        .map(entry -> Path.of(entry).toUri().toString())
                        .collect(Collectors.joining(" ")));
        Path jar = folder.resolve("program.jar");
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        return jar.toString();
    }

    private static int status(int port, String method, String path) throws IOException {
        HttpURLConnection request = Ports.request(port, path);
        request.setRequestMethod(method);
        return request.getResponseCode();
    }

    private static boolean isTaken(String address, int port) {
        try (var _ = new ServerSocket(port, 0, InetAddress.getByName(address))) {
            return false;
        } catch (IOException taken) {
            return true;
        }
    }
}
