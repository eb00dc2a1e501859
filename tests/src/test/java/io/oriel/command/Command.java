package io.oriel.command;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A whole job, or any other process, for a test to run with a deadline. */
public final class Command {
    /** The checkout. Tests run in their module's folder. */
    public static final Path ROOT = Path.of("").toAbsolutePath().getParent();

    /** The folder of the compiled tests, which has neither Oriel nor any library. */
    public static final String TEST_CLASSES =
            ROOT.resolve("tests/target/test-classes").toString();

    private static final String SCRIPT = ROOT.resolve("bin/oriel").toString();
    private static boolean built;

    private final ProcessBuilder builder;
    private Duration deadline = Duration.ofSeconds(60);

    private Command(List<String> words) {
        builder = new ProcessBuilder(new ArrayList<>(words));
        // The JVM would announce these variables on standard error.
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
    }

    public static Command of(String... words) {
        return new Command(List.of(words));
    }

    /** Returns the path of {@code bin/oriel}, once that script has built Oriel. */
    public static synchronized String script() {
        if (!built) {
            of(SCRIPT, "classpath").deadline(Duration.ofMinutes(10)).run().assertStatus(0);
            built = true;
        }
        return SCRIPT;
    }

    /** Returns a command that runs {@code bin/oriel} with some arguments. */
    public static Command oriel(String... arguments) {
        return of(script()).with(arguments);
    }

    /**
     * Returns a command that runs a main class as a job under {@code oriel run}. The job has the tests' class path,
     * including JUnit's assertions.
     */
    public static Command job(int ranks, Class<?> main, String... arguments) {
        String classPath = System.getProperty("java.class.path");
        return oriel("run", "-n", Integer.toString(ranks), "-ea", "-cp", classPath, main.getName())
                .with(arguments);
    }

    /** Adds arguments. */
    public Command with(String... arguments) {
        return with(List.of(arguments));
    }

    public Command with(List<String> arguments) {
        builder.command().addAll(arguments);
        return this;
    }

    public Command environment(String name, String value) {
        builder.environment().put(name, value);
        return this;
    }

    public Command in(Path folder) {
        builder.directory(folder.toFile());
        return this;
    }

    /** Replaces the default deadline of one minute. */
    public Command deadline(Duration limit) {
        deadline = limit;
        return this;
    }

    public RunningCommand start() {
        try {
            return new RunningCommand(builder, deadline);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs the command to its end, with empty input. */
    public CommandResult run() {
        try (RunningCommand running = start()) {
            return running.await();
        }
    }
}
