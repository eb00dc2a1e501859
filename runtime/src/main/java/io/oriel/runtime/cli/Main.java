package io.oriel.runtime.cli;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.IOException;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The {@code oriel} command. */
@Command(
        name = "oriel",
        description = "Runs Java programs that use MPI-3 one-sided communication.",
        scope = ScopeType.INHERIT,
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        subcommands = {
            RunCommand.class,
            Main.JavaCommand.class,
            Main.ClasspathCommand.class,
            InfoCommand.class,
            Main.BenchCommand.class
        })
final class Main {
    private Main() {}

    static void main(String[] arguments) {
        var commandLine = new CommandLine(new Main())
                .setExpandAtFiles(false)
                .setPosixClusteredShortOptionsAllowed(false)
                .setParameterExceptionHandler((e, _) -> refuse(e))
                .setExecutionExceptionHandler(Main::report);
        Objects.requireNonNull(commandLine.getSubcommands().get("run")).setUnmatchedOptionsArePositionalParams(true);
        System.exit(commandLine.execute(arguments));
    }

    private static int refuse(ParameterException e) {
        System.err.println("oriel: " + e.getMessage());
        e.getCommandLine().usage(System.err);
        return ExitCode.USAGE;
    }

    private static int report(Exception e, CommandLine command, ParseResult parsed) throws Exception {
        if (e instanceof OrielException refusal) {
            System.err.println("oriel: " + refusal.reason());
            return ExitCode.USAGE;
        }
        if (e instanceof IOException) {
            System.err.println("oriel: cannot start the job: " + e);
            return ExitCode.SOFTWARE;
        }
        throw e;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"Oriel " + Installation.version()};
        }
    }

    /** Only the help: {@code bin/oriel} hands any other use to {@link Exec}. */
    @Command(
            name = "java",
            customSynopsis = "oriel java JAVA-ARGS...",
            description = {
                "Becomes one JVM with Oriel's jars and flags.",
                "This is what mpiexec or srun starts. Alone, it is a job of one rank. JAVA-ARGS are java's own: "
                        + "options, then a class, -jar FILE, -m MODULE or a .java file, then its arguments."
            })
    static final class JavaCommand implements Runnable {
        @Override
        public void run() {
            throw new OrielException(ErrorClass.ARG, "'oriel java' needs a program to run; see 'oriel java --help'");
        }
    }

    /** Only the line in the help: {@code bin/oriel} hands it to the module that has it. */
    @Command(name = "bench", description = "Measures Oriel, and on request the installed C MPIs.")
    static final class BenchCommand {}

    @Command(name = "classpath", description = "Prints Oriel's class path, for javac or a plain java.")
    static final class ClasspathCommand implements Runnable {
        @Override
        public void run() {
            System.out.println(String.join(":", Installation.jars()));
        }
    }
}
