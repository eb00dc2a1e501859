package io.oriel.command;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.cluster.CdsJvm;
import io.oriel.cluster.Cluster;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests what {@code mvn install} produces. The tests use it from outside the checkout, after deleting the checkout. */
@Tag("slow")
class InstallTest {
    private static final String VERSION = System.getProperty("oriel.version");
    private static final Duration TIME_FOR_MAVEN = Duration.ofMinutes(8);

    @TempDir
    static Path folder;

    @BeforeAll
    static void install() throws IOException {
        shareAllButOriel(Path.of(System.getProperty("localRepository")), repository());
        Path checkout = Checkout.cloneInto(folder, "checkout");
        maven(checkout, "install", "-Dmaven.test.skip").assertStatus(0);
        String tarball =
                checkout.resolve("dist/target/oriel-" + VERSION + ".tar.gz").toString();
        Command.of("tar", "xf", tarball).in(folder).run().assertClean();
        Command.of("rm", "-r", "-f", checkout.toString()).run().assertClean();
        Files.writeString(Files.createDirectory(folder.resolve("no-maven")).resolve("mvn"), "#!/bin/sh\nexit 1\n")
                .toFile()
                .setExecutable(true);
    }

    @Test
    void theTarballRunsWithoutMaven() {
        CommandResult result = Command.of("bin/oriel", "run", "-n", "2", "examples/HashTable.java", "1000")
                .in(folder.resolve("oriel-" + VERSION))
                .environment("PATH", folder.resolve("no-maven") + ":" + System.getenv("PATH"))
                .run();
        assertContains(result.assertClean().out(), "2000 keys on 2 ranks, all verified");
        assertFalse(Files.exists(folder.resolve("oriel-" + VERSION + "/.build")));
    }

    @Test
    void ranksLoadOrielFromAnArchive() {
        assertContains(hashTable("-Xlog:class+load").out(), "io.oriel.Window source: shared objects file");
    }

    /**
     * With the first option the JVM ignores the archive. With the second it would refuse to start if it were given the
     * archive.
     */
    @ParameterizedTest
    @ValueSource(strings = {"-XX:ObjectAlignmentInBytes=16", "-XX:AOTMode=off"})
    void optionsThatDoNotSuitTheArchiveStillWork(String option) {
        assertTrue(hashTable(option).assertClean().out().startsWith("200 keys on 2 ranks, all verified"));
    }

    private static CommandResult hashTable(String option) {
        return Command.of("bin/oriel", "run", "-n", "2", option, "examples/HashTable.java", "100")
                .in(folder.resolve("oriel-" + VERSION))
                .run()
                .assertStatus(0);
    }

    @Test
    void artifactsHaveSourcesAndJavadoc() throws IOException {
        Map<String, String> classes = Map.of(
                "datatype", "io.oriel.datatype/io/oriel/datatype/Datatype",
                "ops", "io.oriel.ops/io/oriel/ops/Op",
                "osc-api", "io.oriel.osc/io/oriel/Window",
                "runtime", "io.oriel.runtime/io/oriel/runtime/Job",
                "mpi", "io.oriel.mpi/mpi/Win",
                "tests", "io.oriel.tests/io/oriel/junit/MpiTest");
        for (var entry : classes.entrySet()) {
            String jar = "%s/io/oriel/oriel-%s/%s/oriel-%2$s-%3$s".formatted(repository(), entry.getKey(), VERSION);
            String page = entry.getValue();
            try (var sources = new ZipFile(jar + "-sources.jar");
                    var javadoc = new ZipFile(jar + "-javadoc.jar")) {
                assertNotNull(sources.getEntry(page.substring(page.indexOf('/') + 1) + ".java"), page);
                assertNotNull(javadoc.getEntry(page + ".html"), page);
            }
        }
    }

    @Test
    void theTarballsJavadocIsOneLinkedSetThatNamesNothingInternal() throws IOException {
        Path javadoc = folder.resolve("oriel-" + VERSION + "/javadoc");
        String window = Files.readString(javadoc.resolve("io.oriel.osc/io/oriel/Window.html"));
        assertContains(window, "io.oriel.datatype/io/oriel/datatype/Datatype.html");
        Pattern internal = Pattern.compile(
                "io\\.oriel\\.(am|engine|group|progress|transport|window|datatype\\.layout|runtime\\.[a-z])|TypeMap|RankGroup|DefaultEngine|JobCommunicator");
        try (Stream<Path> pages = Files.walk(javadoc)) {
            for (Path page :
                    pages.filter(path -> path.toString().endsWith(".html")).toList()) {
                assertEquals(
                        List.of(),
                        internal.matcher(Files.readString(page))
                                .results()
                                .map(MatchResult::group)
                                .distinct()
                                .toList(),
                        page.toString());
            }
        }
    }

    /** The project is a module, and the versions of its dependencies come from the BOM. */
    @Test
    void aSeparateProjectUsesTheApiAndTheExtension() throws IOException {
        Path project = copy("tests/src/test/project", "project");
        CommandResult built =
                maven(project, "test", "-Doriel.version=" + VERSION).assertStatus(0);
        assertContains(built.out(), "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0");

        String oriel = folder.resolve("oriel-" + VERSION + "/bin/oriel").toString();
        for (List<String> program : List.of(
                List.of("-cp", "target/classes", "org.example.Tickets"),
                List.of("-p", "target/classes", "-m", "org.example/org.example.Tickets"))) {
            CommandResult result = Command.of(oriel, "run", "-n", "2")
                    .with(program.toArray(String[]::new))
                    .in(project)
                    .run();
            assertEquals(List.of("ticket 0", "ticket 1"), result.assertClean().sortedLines());
        }
    }

    /** Neither plugin merges service files by default. */
    @ParameterizedTest
    @ValueSource(strings = {"shade", "assembly"})
    void aFatJarHasAllTransports(String plugin) {
        Path project = copy("tests/src/test/project", plugin);
        maven(project, "package", "-P" + plugin, "-Dmaven.test.skip", "-Doriel.version=" + VERSION)
                .assertStatus(0);
        String jar = plugin.equals("shade") ? "target/tickets-1.jar" : "target/tickets-1-jar-with-dependencies.jar";
        for (String transport : List.of("sm", "ofi", "ucx")) {
            CommandResult result = Command.of(
                            CdsJvm.JAVA, "--enable-native-access=ALL-UNNAMED", "-cp", jar, "org.example.Tickets")
                    .environment("ORIEL_TRANSPORT", transport)
                    .in(project)
                    .run();
            assertEquals("ticket 0\n", result.assertStatus(0).out());
        }
    }

    /** Spark's master {@code local-cluster} starts real executor processes. */
    @Test
    void theSparkExampleTrainsTwiceAndSurvivesAFailedTask() throws IOException {
        Path project = copy("examples/spark", "spark");
        maven(
                        project,
                        "package",
                        "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies",
                        "-DexcludeGroupIds=io.oriel,org.openucx",
                        "-DoutputDirectory=home/jars")
                .assertStatus(0);
        Files.createFile(project.resolve("home/RELEASE"));
        try (Cluster cluster = new Cluster(1)) {
            List<String> submit = List.of(
                    "env",
                    "--chdir=" + project,
                    "SPARK_HOME=" + project.resolve("home"),
                    "SPARK_SCALA_VERSION=2.13",
                    "SPARK_LOCAL_IP=127.0.0.1",
                    "JAVA_HOME=" + System.getProperty("java.home"),
                    CdsJvm.JAVA,
                    "--enable-native-access=ALL-UNNAMED",
                    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
                    "--add-opens=java.base/java.nio=ALL-UNNAMED",
                    "-cp",
                    "home/jars/*",
                    "org.apache.spark.deploy.SparkSubmit",
                    "--master",
                    "local-cluster[2,1,1024]",
                    "--conf",
                    "spark.ui.enabled=false",
                    "--conf",
                    "spark.log.level=WARN",
                    "--class",
                    "example.SparseTraining",
                    "target/sparse-training-1.jar",
                    "2",
                    "20",
                    "fail");
            CommandResult result = Command.of()
                    .with(cluster.onHead(submit))
                    .deadline(TIME_FOR_MAVEN)
                    .run()
                    .assertStatus(0);
            assertEquals(
                    3,
                    result.out()
                            .lines()
                            .filter(line -> line.endsWith("verified"))
                            .count(),
                    result::toString);
        }
    }

    private static Path copy(String source, String name) {
        Path project = folder.resolve(name);
        Command.of("cp", "-r", Command.ROOT.resolve(source).toString(), project.toString())
                .run()
                .assertClean();
        return project;
    }

    private static Path repository() {
        return folder.resolve("repository");
    }

    private static CommandResult maven(Path project, String... arguments) {
        return Command.of("mvn", "--batch-mode", "--no-transfer-progress", "-Dmaven.repo.local=" + repository())
                .with(arguments)
                .environment("JAVA_HOME", System.getProperty("java.home"))
                .environment("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
                .in(project)
                .deadline(TIME_FOR_MAVEN)
                .run();
    }

    /** Makes a Maven repository that shares the user's downloads, but has its own folder for Oriel's artifacts. */
    private static void shareAllButOriel(Path real, Path own) throws IOException {
        Files.createDirectories(own);
        for (File entry : real.toFile().listFiles()) {
            if (entry.getName().equals("io")) {
                shareAllButOriel(entry.toPath(), own.resolve("io"));
            } else if (!entry.getName().equals("oriel")) {
                Files.createSymbolicLink(own.resolve(entry.getName()), entry.toPath());
            }
        }
    }
}
