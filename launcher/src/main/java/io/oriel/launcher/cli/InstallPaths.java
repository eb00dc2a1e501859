package io.oriel.launcher.cli;

import io.oriel.config.Config;
import io.oriel.launcher.JavaArguments;
import io.oriel.launcher.RankCommand;
import io.oriel.runtime.monitor.MetricsConfig;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What {@code bin/oriel} passes to the JVM that runs the command: the paths of Oriel's files, and the JVM options that are meant for ranks. */
final class InstallPaths {
    private InstallPaths() {}

    /** Returns the absolute paths of the jars that a program needs, which do not include the command's own. */
    static List<String> jars() {
        var jars = new ArrayList<>(paths("oriel.jars"));
        jars.addAll(paths("oriel.micrometer"));
        return jars;
    }

    /**
     * Returns the command that starts a rank. On the module path, Oriel's Micrometer would hide a copy that the program
     * has on its class path or in its jar, so it is put there only if the Prometheus endpoint is wanted.
     */
    static List<String> rankCommand(JavaArguments user, Map<String, String> environment) {
        if (user.usesClassPathOnly()) {
            // Micrometer's classes are unpacked, because a service look-up opens every jar, even in a job without
            // metrics.
            JavaArguments last = user.withLastOnClassPath(String.join(":", paths("oriel.micrometer.classes")));
            return RankCommand.command(last, paths("oriel.jars"), System.getProperty("oriel.archive"), environment);
        }
        List<String> jars = MetricsConfig.wantsEndpoint(new Config(environment)) ? jars() : paths("oriel.jars");
        var command = new ArrayList<>(RankCommand.command(user, jars, null, environment));
        command.add(1, "--add-reads=io.oriel.metrics=ALL-UNNAMED");
        return command;
    }

    private static List<String> paths(String property) {
        String paths = Objects.requireNonNull(System.getProperty(property), "start this through bin/oriel");
        return List.of(paths.split(":", -1));
    }

    static String version() {
        return Objects.requireNonNullElse(InstallPaths.class.getPackage().getImplementationVersion(), "(unpackaged)");
    }

    /** Returns the user's environment. JVM options in it are meant for ranks, so the script hides them from this JVM. */
    static Map<String, String> environment() {
        var environment = new HashMap<>(System.getenv());
        environment.putAll(hiddenVariables());
        return environment;
    }

    static Map<String, String> hiddenVariables() {
        var hidden = new HashMap<String, String>();
        for (String variable : RankCommand.OPTION_VARIABLES) {
            String value = System.getenv("ORIEL_RANK_" + variable);
            if (value != null) {
                hidden.put(variable, value);
            }
        }
        return hidden;
    }
}
