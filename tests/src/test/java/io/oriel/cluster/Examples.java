package io.oriel.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.command.Command;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;

/** Compiles an example once, so that each rank need not. */
public final class Examples {
    private Examples() {}

    public static String classPath() {
        return Command.oriel("classpath").run().assertStatus(0).out().strip();
    }

    /** Returns a class path of Oriel's jars whose module name matches a regular expression. */
    static String jars(String modules) {
        return Arrays.stream(classPath().split(":"))
                .filter(jar -> jar.matches(".*/oriel-(" + modules + ")-[0-9][^/]*"))
                .collect(Collectors.joining(":"));
    }

    static void compile(String example, String classPath, Path folder) {
        String source = Command.ROOT.resolve("examples/" + example + ".java").toString();
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        assertEquals(0, javac.run(System.out, System.err, "-cp", classPath, "-d", folder.toString(), source));
    }
}
