package io.oriel.runtime.cli;

import io.oriel.runtime.launch.JavaArguments;
import io.oriel.runtime.launch.LocalJob;
import io.oriel.runtime.launch.Output;
import io.oriel.runtime.pmi.Outcome;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Stack;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** {@code oriel run}. */
@Command(
        name = "run",
        sortOptions = false,
        customSynopsis = "oriel run -n N [--transport NAME] [--tag-output] [METRICS-OPTIONS] JAVA-ARGS...",
        description = {
            "Starts N ranks on this machine.",
            "Rank 0 gets the standard input. The first rank that fails ends the job, and gives it its status."
        })
final class RunCommand implements Callable<Integer> {
    private static final int MAX_RANKS = 4096;

    /** How long a signal waits for the ranks to end and for their last output, which nobody may be reading. */
    private static final Duration TIME_TO_STOP = Duration.ofSeconds(5);

    @Option(
            names = "-n",
            paramLabel = "N",
            required = true,
            converter = RankCount.class,
            description = "The number of ranks, from 1 to " + MAX_RANKS + ".")
    int ranks;

    @Option(
            names = "--transport",
            paramLabel = "NAME",
            converter = TransportName.class,
            description = "auto, sm, ofi or ucx. The default is ORIEL_TRANSPORT, or else auto.")
    @Nullable
    String transport;

    @Option(names = "--tag-output", description = "Start each line of output with its rank.")
    boolean tagOutput;

    @Mixin
    MetricsOptions metrics = new MetricsOptions();

    @Parameters(
            paramLabel = "JAVA-ARGS",
            arity = "1..*",
            parameterConsumer = AllTheRest.class,
            description =
                    "java's own: options, then a class, -jar FILE, -m MODULE or a .java file, then its arguments.")
    List<String> javaArguments = new ArrayList<>();

    @Override
    public Integer call() throws IOException, InterruptedException {
        Map<String, String> environment = Installation.environment();
        JavaArguments user = JavaArguments.parse(javaArguments, environment);
        Map<String, String> additions = Installation.hiddenVariables();
        if (transport != null) {
            additions.put("ORIEL_TRANSPORT", transport);
        }
        additions.putAll(metrics.variables(environment, ranks));
        environment.putAll(additions);
        var ended = new CountDownLatch(1);
        try (var job = new LocalJob(ranks, Output.standard(tagOutput))) {
            Optional<JavaArguments> program = user.isPlainSourceProgram()
                    ? SourceProgram.compile(user, job.folder().resolve("classes"))
                    : Optional.of(user);
            if (program.isEmpty()) {
                return 1;
            }
            Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(job, ended)));
            job.start(Installation.rankCommand(program.get(), environment), additions, true);
            Outcome outcome = job.await();
            if (!outcome.reason().isEmpty()) {
                System.err.println("oriel: " + outcome.reason());
            }
            return outcome.status();
        } finally {
            ended.countDown();
        }
    }

    /** Runs on SIGINT, SIGTERM and SIGHUP; the JVM then exits with 128 plus the signal's number. */
    private static void stop(LocalJob job, CountDownLatch ended) {
        job.cancel(new Outcome(1, ""));
        try {
            boolean _ = ended.await(TIME_TO_STOP.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Takes everything from the first argument that is not Oriel's, so that a program can have a -n of its own. */
    static final class AllTheRest implements IParameterConsumer {
        @Override
        @SuppressWarnings("JdkObsolete") // The Stack is picocli's.
        public void consumeParameters(Stack<String> arguments, ArgSpec parameter, CommandSpec command) {
            parameter.setValue(new ArrayList<>(arguments.reversed()));
            arguments.clear();
        }
    }

    static final class RankCount implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            String digits = text.strip();
            int count = digits.matches("[0-9]{1,9}") ? Integer.parseInt(digits) : 0;
            if (count < 1 || count > MAX_RANKS) {
                throw new TypeConversionException("'" + text + "' is not a number of ranks from 1 to " + MAX_RANKS);
            }
            return count;
        }
    }

    static final class TransportName implements ITypeConverter<String> {
        @Override
        public String convert(String text) {
            String name = text.strip().toLowerCase(Locale.ROOT);
            if (!List.of("auto", "sm", "ofi", "ucx").contains(name)) {
                throw new TypeConversionException("'" + text + "' is not one of auto, sm, ofi and ucx");
            }
            return name;
        }
    }
}
