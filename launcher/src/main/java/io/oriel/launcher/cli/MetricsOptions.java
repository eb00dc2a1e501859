package io.oriel.launcher.cli;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.monitor.MetricsConfig;
import java.util.HashMap;
import java.util.Map;
import java.util.Stack;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The options of {@code oriel run} for metrics and the report. Each sets an environment variable for the ranks. */
final class MetricsOptions {
    private final OptionSpec port = OptionSpec.builder("--metrics-port")
            .paramLabel("P")
            .type(String.class)
            .description(
                    "Serve /metrics for Prometheus, rank R on port P + R. The default is " + MetricsConfig.PORT + ".")
            .build();

    private final OptionSpec address = OptionSpec.builder("--metrics-address")
            .paramLabel("HOST")
            .type(String.class)
            .description(
                    "The address to serve them on. The default is " + MetricsConfig.ADDRESS + ", or else loopback.")
            .build();

    private final OptionSpec report = OptionSpec.builder("--report")
            .paramLabel("FILE.html")
            .type(String.class)
            .arity("0..1")
            .preprocessor(new ReportFileArgument())
            .description("End with a summary of waits, traffic and cheaper routes: on standard error, or as a page."
                    + " The default is " + MetricsConfig.REPORT + ".")
            .build();

    void addTo(CommandSpec command) {
        command.addOption(port).addOption(address).addOption(report);
    }

    /** Returns the variables to add to an environment. It refuses at once any value that every rank would refuse. */
    Map<String, String> variables(Map<String, String> environment, int ranks) {
        var variables = new HashMap<String, String>();
        add(variables, port, MetricsConfig.PORT);
        add(variables, address, MetricsConfig.ADDRESS);
        add(variables, report, MetricsConfig.REPORT);
        var all = new HashMap<>(environment);
        all.putAll(variables);
        MetricsConfig settings = MetricsConfig.of(new Config(all));
        if (settings.endpoint(ranks - 1) == null && address.getValue() != null) {
            throw new OrielException(ErrorClass.ARG, "--metrics-address needs --metrics-port or " + MetricsConfig.PORT);
        }
        settings.checkHtmlFile();
        return variables;
    }

    private static void add(Map<String, String> variables, OptionSpec option, String variable) {
        String value = option.getValue();
        if (value == null) {
            return;
        }
        if (value.isBlank()) {
            throw new OrielException(ErrorClass.ARG, "the value of " + option.longestName() + " is empty");
        }
        variables.put(variable, value);
    }

    /** Keeps a bare {@code --report} from taking the program's name as its file. */
    static final class ReportFileArgument implements IParameterPreprocessor {
        @Override
        @SuppressWarnings("JdkObsolete") // picocli's interface uses Stack.
        public boolean preprocess(
                Stack<String> arguments, CommandSpec command, ArgSpec option, Map<String, Object> info) {
            boolean attached = "=".equals(info.get("separator"));
            if (!attached && (arguments.isEmpty() || !isPage(arguments.peek()))) {
                arguments.push("on");
            }
            return false;
        }

        private static boolean isPage(String word) {
            return !word.startsWith("-") && MetricsConfig.isHtmlFile(word);
        }
    }
}
