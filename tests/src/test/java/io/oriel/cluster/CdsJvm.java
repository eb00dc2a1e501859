package io.oriel.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.command.Command;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/**
 * The JVM command for a rank that does little but start and stop. A cache of loaded classes halves the time that this
 * takes.
 */
public final class CdsJvm {
    public static final String JAVA = System.getProperty("java.home") + "/bin/java";

    public static final List<String> OPTIONS = List.of(
            "--enable-native-access=ALL-UNNAMED", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData");

    private static final Path TARGET = Command.ROOT.resolve("tests/target");
    private static List<String> start;

    private CdsJvm() {}

    /**
     * Returns {@code java} and its options. The class path has the programs of this package and of {@code
     * io.oriel.faults}, but not JUnit.
     */
    public static synchronized List<String> command() {
        if (start == null) {
            // The cache takes classes from jars only.
            String programs = TARGET.resolve("brief-programs.jar").toString();
            String classes = Command.TEST_CLASSES;
            String[] words = {"cf", programs, "-C", classes, "io/oriel/cluster", "-C", classes, "io/oriel/faults"};
            assertEquals(0, ToolProvider.findFirst("jar").orElseThrow().run(System.out, System.err, words));
            var plain = new ArrayList<>(List.of(JAVA, "-cp", Examples.classPath() + ":" + programs));
            plain.addAll(OPTIONS);
            Path cache = TARGET.resolve("brief-programs.aot");
            Command.of()
                    .with(plain)
                    .with("-XX:AOTCacheOutput=" + cache, LauncherPrograms.class.getName(), "ring")
                    .environment("ORIEL_TRANSPORT", "ofi")
                    .run()
                    .assertStatus(0);
            plain.add("-XX:AOTCache=" + cache);
            start = List.copyOf(plain);
        }
        return start;
    }
}
