package io.oriel.launcher.cli;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.IOException;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/**
 * The {@code oriel} command. Its picocli model is built by calls, because reading annotations would add 0.1 s to every
 * job.
 */
final class Main {
    private Main() {}

    static void main(String[] arguments) {
        // Looking for Groovy and for converters that no option needs would take as long as all the rest.
        System.setProperty("picocli.disable.closures", "true");
        System.setProperty("picocli.converters.excludes", "java.(sql|time).*");
        var run = new RunCommand();
        CommandSpec runModel = run.describe();
        var commandLine = new CommandLine(
                        command("oriel", "Runs Java programs that use MPI-3 one-sided communication."))
                .addSubcommand(runModel)
                .addSubcommand(javaCommand())
                .addSubcommand(command("classpath", "Prints Oriel's class path, for javac or a plain java."))
                .addSubcommand(
                        command("info", "Prints versions, the vector width, and the transports that this machine has."))
                .addSubcommand(command("bench", "Measures Oriel, and on request the installed C MPIs."))
                .setExpandAtFiles(false)
                .setPosixClusteredShortOptionsAllowed(false)
                .setParameterExceptionHandler((e, _) -> refuse(e))
                .setExecutionStrategy(parsed -> execute(parsed, run));
        runModel.parser().unmatchedOptionsArePositionalParams(true);
        System.exit(commandLine.execute(arguments));
    }

    /** Returns a command that has the options for help and version. */
    static CommandSpec command(String name, String... description) {
        CommandSpec command = CommandSpec.create().name(name).version("Oriel " + InstallPaths.version());
        command.usageMessage().description(description);
        return command.addOption(OptionSpec.builder("-h", "--help")
                        .usageHelp(true)
                        .description("Show this help message and exit.")
                        .build())
                .addOption(OptionSpec.builder("-V", "--version")
                        .versionHelp(true)
                        .description("Print version information and exit.")
                        .build());
    }

    private static CommandSpec javaCommand() {
        CommandSpec java = command(
                "java",
                "Becomes one JVM with Oriel's jars and flags.",
                "This is what mpiexec or srun starts. Alone, it is a job of one rank. JAVA-ARGS are java's own: "
                        + "options, then a class, -jar FILE, -m MODULE or a .java file, then its arguments.");
        java.usageMessage().customSynopsis("oriel java JAVA-ARGS...");
        return java;
    }

    /**
     * Runs a command line. For {@code java} and {@code bench} it only prints the help, because {@code bin/oriel} passes
     * those commands to other classes.
     */
    private static int execute(ParseResult parsed, RunCommand run) {
        if (CommandLine.printHelpIfRequested(parsed)) {
            return ExitCode.OK;
        }
        if (!parsed.hasSubcommand()) {
            throw new ParameterException(parsed.commandSpec().commandLine(), "Missing required subcommand");
        }
        try {
            switch (parsed.subcommand().commandSpec().name()) {
                case "run" -> {
                    return run.execute();
                }
                case "classpath" -> System.out.println(String.join(":", InstallPaths.jars()));
                case "info" -> InfoCommand.print();
                default ->
                    throw new OrielException(
                            ErrorClass.ARG, "'oriel java' needs a program to run; see 'oriel java --help'");
            }
            return ExitCode.OK;
        } catch (OrielException refusal) {
            System.err.println("oriel: " + refusal.reason());
            return ExitCode.USAGE;
        } catch (IOException | InterruptedException e) {
            System.err.println("oriel: cannot start the job: " + e);
            return ExitCode.SOFTWARE;
        }
    }

    private static int refuse(ParameterException e) {
        System.err.println("oriel: " + e.getMessage());
        e.getCommandLine().usage(System.err);
        return ExitCode.USAGE;
    }
}
