package io.oriel.launcher.cli;

import io.oriel.launcher.JavaArguments;
import io.oriel.launcher.JobExit;
import io.oriel.launcher.LocalLauncher;
import io.oriel.launcher.OutputOptions;
import io.oriel.runtime.monitor.CheckPlugin;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Stack;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.TypeConversionException;

/** The command {@code oriel run}. */
final class RunCommand {
    private static final int MAX_RANKS = 4096;

    /**
     * The time that the command waits after a signal for the ranks to end and for their last output, which nobody may
     * be reading.
     */
    private static final Duration TIME_TO_STOP = Duration.ofSeconds(5);

    private final OptionSpec rankCount = OptionSpec.builder("-n")
            .paramLabel("N")
            .type(Integer.class)
            .converters(RunCommand::rankCount)
            .required(true)
            .description("The number of ranks, from 1 to " + MAX_RANKS + ".")
            .build();

    private final OptionSpec transportName = OptionSpec.builder("--transport")
            .paramLabel("NAME")
            .type(String.class)
            .converters(RunCommand::transportName)
            .description("auto, sm, ofi or ucx. The default is ORIEL_TRANSPORT, or else auto.")
            .build();

    private final OptionSpec tagOutput = OptionSpec.builder("--tag-output")
            .initialValue(false)
            .description("Start each line of output with its rank.")
            .build();

    private final OptionSpec check = OptionSpec.builder("--check")
            .initialValue(false)
            .description("Report data races, mismatched collectives and deadlocks, and end with status "
                    + CheckPlugin.STATUS + " if there are any. The default is " + CheckPlugin.SETTING + ".")
            .build();
    private final MetricsOptions metrics = new MetricsOptions();

    private final PositionalParamSpec javaArguments = PositionalParamSpec.builder()
            .paramLabel("JAVA-ARGS")
            .arity("1..*")
            .type(List.class)
            .auxiliaryTypes(String.class)
            .required(true)
            .parameterConsumer(new RemainingArguments())
            .description("java's own: options, then a class, -jar FILE, -m MODULE or a .java file, then its arguments.")
            .build();

    CommandSpec describe() {
        CommandSpec run = Main.command(
                "run",
                "Starts N ranks on this machine.",
                "Rank 0 gets the standard input. The first rank that fails ends the job, and gives it its status.");
        run.usageMessage()
                .sortOptions(false)
                .customSynopsis(
                        "oriel run -n N [--transport NAME] [--check] [--tag-output] [METRICS-OPTIONS] JAVA-ARGS...");
        run.addOption(rankCount)
                .addOption(transportName)
                .addOption(check)
                .addOption(tagOutput)
                .addPositional(javaArguments);
        metrics.addTo(run);
        return run;
    }

    /** Runs the job that the parsed command line describes, and returns its status. */
    int execute() throws IOException, InterruptedException {
        int ranks = rankCount.getValue();
        String transport = transportName.getValue();
        Map<String, String> environment = InstallPaths.environment();
        JavaArguments user = JavaArguments.parse(javaArguments.getValue(), environment);
        Map<String, String> additions = InstallPaths.hiddenVariables();
        if (transport != null) {
            additions.put("ORIEL_TRANSPORT", transport);
        }
        if (check.getValue()) {
            additions.put(CheckPlugin.SETTING, "on");
        }
        additions.putAll(metrics.variables(environment, ranks));
        environment.putAll(additions);
        var ended = new CountDownLatch(1);
        try (var job = new LocalLauncher(ranks, OutputOptions.standard(tagOutput.getValue()))) {
            Optional<JavaArguments> program = user.isPlainSourceProgram()
                    ? SourceProgram.compile(user, job.folder().resolve("classes"))
                    : Optional.of(user);
            if (program.isEmpty()) {
                return 1;
            }
            Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(job, ended)));
            job.start(InstallPaths.rankCommand(program.get(), environment), additions, true);
            JobExit outcome = job.await();
            if (!outcome.reason().isEmpty()) {
                System.err.println("oriel: " + outcome.reason());
            }
            return outcome.status();
        } finally {
            ended.countDown();
        }
    }

    /** Stops the job on SIGINT, SIGTERM and SIGHUP. The JVM then exits with 128 plus the signal's number. */
    private static void stop(LocalLauncher job, CountDownLatch ended) {
        job.cancel(new JobExit(1, ""));
        try {
            boolean _ = ended.await(TIME_TO_STOP.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Takes all arguments from the first that is not Oriel's, so that a program can have a -n option of its own. */
    static final class RemainingArguments implements IParameterConsumer {
        @Override
        @SuppressWarnings("JdkObsolete") // picocli's interface uses Stack.
        public void consumeParameters(Stack<String> arguments, ArgSpec parameter, CommandSpec command) {
            parameter.setValue(new ArrayList<>(arguments.reversed()));
            arguments.clear();
        }
    }

    private static int rankCount(String text) {
        String digits = text.strip();
        int count = digits.matches("[0-9]{1,9}") ? Integer.parseInt(digits) : 0;
        if (count < 1 || count > MAX_RANKS) {
            throw new TypeConversionException("'" + text + "' is not a number of ranks from 1 to " + MAX_RANKS);
        }
        return count;
    }

    private static String transportName(String text) {
        String name = text.strip().toLowerCase(Locale.ROOT);
        if (!List.of("auto", "sm", "ofi", "ucx").contains(name)) {
            throw new TypeConversionException("'" + text + "' is not one of auto, sm, ofi and ucx");
        }
        return name;
    }
}
