package io.oriel.ops.kernel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.datatype.layout.PredefinedType;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests what depends on the JVM's options. Each test starts its own JVM. */
@Execution(ExecutionMode.CONCURRENT)
class JvmTest {
    private static final String VECTORS = "--add-modules=jdk.incubator.vector";
    private static final String NO_MODULE = "scalar, because the JVM was started without --add-modules";

    private static final String WARNING = "start java with --add-modules jdk.incubator.vector";

    @TempDir
    private Path folder;

    @Test
    void fallsBackToScalarsWithoutTheVectorModuleAndWarnsOnce() throws Exception {
        String output = onClassPath("long");
        assertContains(NO_MODULE, output);
        assertEquals(
                1,
                output.lines()
                        .filter(line -> line.matches("WARNING.*" + WARNING))
                        .count(),
                output);
    }

    @Test
    void shortBlocksCauseNoWarningWithoutTheVectorModule() throws Exception {
        assertFalse(onClassPath("short").contains(WARNING));
    }

    @ParameterizedTest
    @CsvSource({"java.base, jdk.incubator.vector", "jdk.incubator.vector, -bit vectors"})
    @Tag("slow")
    void worksOnTheModulePath(String added, String description) throws Exception {
        String output = java(List.of(
                "--enable-native-access=io.oriel.datatype",
                "--module-path=" + location(Kernels.class) + File.pathSeparator + location(PredefinedType.class),
                "--patch-module=io.oriel.ops=" + location(KernelPrograms.class),
                "--add-modules=" + added,
                "--module=io.oriel.ops/" + KernelPrograms.class.getName(),
                "long"));
        assertContains(description + " in module io.oriel.ops", output);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-Xint", "-XX:TieredStopAtLevel=1"})
    void fallsBackToScalarsWithoutTheOptimisingCompiler(String flag) throws Exception {
        assertContains("scalar, because the JVM's optimising compiler is off", onClassPath("describe", VECTORS, flag));
    }

    @Test
    void shortBlocksDoNotLoadTheVectorApi() throws Exception {
        String loaded = onClassPath("short", VECTORS, "-Xlog:class+load");
        assertContains(KernelTemplate.class.getName(), loaded);
        assertFalse(loaded.contains("jdk.incubator.vector."));
    }

    /** With -Xbatch a call waits for the compiler, so the number of calls before compilation is bounded. */
    @Test
    @Tag("slow")
    void compiledVectorLoopsAreRightAndAllocateNothing() throws Exception {
        assertContains("passed", onClassPath("compiled", VECTORS, "-Xbatch"));
    }

    private String onClassPath(String program, String... flags) throws Exception {
        var arguments = new ArrayList<>(List.of(flags));
        arguments.addAll(List.of(
                "--enable-native-access=ALL-UNNAMED",
                "--class-path=" + System.getProperty("java.class.path"),
                KernelPrograms.class.getName(),
                program));
        return java(arguments);
    }

    private String java(List<String> arguments) throws Exception {
        var command = new ArrayList<>(arguments);
        command.addAll(
                0, List.of(System.getProperty("java.home") + "/bin/java", "-XX:+UseSerialGC", "-XX:-UsePerfData"));
        Path log = folder.resolve("output");
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertTrue(process.waitFor(5, TimeUnit.MINUTES), "the JVM did not finish");
        } finally {
            process.destroyForcibly();
        }
        String output = Files.readString(log);
        assertEquals(0, process.exitValue(), output);
        return output;
    }

    private static Path location(Class<?> type) throws Exception {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    private static void assertContains(String words, String output) {
        assertTrue(output.contains(words), output);
    }
}
