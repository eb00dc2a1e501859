package io.oriel.launcher;

import io.oriel.check.agent.CheckAgent;
import io.oriel.config.Config;
import io.oriel.runtime.monitor.CheckPlugin;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Builds the command that starts a rank from this JDK's {@code java}, Oriel's flags and jars, and the user's arguments.
 */
public final class RankCommand {
    /** The variables from which a JVM takes further options. */
    public static final List<String> OPTION_VARIABLES =
            List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

    /** These flags come before the user's options, so the user's options override them. */
    private static final List<String> FLAGS =
            List.of("--enable-native-access=ALL-UNNAMED", "--add-modules=jdk.incubator.vector");

    /** A rank usually has one core, on which a collector's own threads would compete with the other ranks. */
    private static final String COLLECTOR = "-XX:+UseSerialGC";

    /** The JVM's counter file slows start-up, and is left behind when a rank is killed. */
    private static final String NO_COUNTER_FILE = "-XX:-UsePerfData";

    private static final List<String> COLLECTOR_FLAGS =
            List.of("UseSerialGC", "UseParallelGC", "UseG1GC", "UseZGC", "UseShenandoahGC", "UseEpsilonGC");

    /** The options with which a user controls class-data sharing. */
    private static final List<String> SHARING_OPTIONS =
            List.of("-Xshare", "-XX:SharedArchiveFile", "-XX:ArchiveClassesAtExit", "-XX:AOT");

    private RankCommand() {}

    /** Returns the command for a program that has Oriel on its own class path. */
    public static List<String> command(JavaArguments user, Map<String, String> environment) {
        return command(user, List.of(), null, environment);
    }

    /**
     * Returns the whole command.
     *
     * @param jars Oriel's jars. They go on the class path if the program uses only that, and otherwise on the module
     *     path.
     * @param archive a class-data archive that was made with only these jars on the class path, which is why they come
     *     first
     * @param environment the variables that the JVM will see
     */
    public static List<String> command(
            JavaArguments user, List<String> jars, @Nullable String archive, Map<String, String> environment) {
        var command = new ArrayList<String>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(FLAGS);
        command.addAll(tuning(user, archive, environment));
        if (new Config(environment).isOn(CheckPlugin.SETTING)) {
            CheckAgent.option().ifPresent(command::add);
        }
        command.addAll(user.options());
        String oriel = String.join(":", jars);
        if (user.usesClassPathOnly()) {
            command.addAll(List.of("-cp", jars.isEmpty() ? user.classPath() : oriel + ":" + user.classPath()));
        } else {
            String modules = moduleNames(jars);
            command.addAll(List.of("-cp", user.classPath()));
            command.addAll(List.of("-p", user.modulePath() == null ? oriel : user.modulePath() + ":" + oriel));
            command.addAll(List.of("--add-modules=" + modules, "--enable-native-access=" + modules));
        }
        command.addAll(user.program());
        return command;
    }

    /**
     * Returns the default options, without those that the user has set. Two collectors would be an error, and options
     * in a variable come too early to override a default.
     */
    private static List<String> tuning(JavaArguments user, @Nullable String archive, Map<String, String> environment) {
        var options = new ArrayList<>(user.options());
        for (String variable : OPTION_VARIABLES) {
            options.addAll(ArgumentFile.split(environment.getOrDefault(variable, "")));
        }
        var tuning = new ArrayList<>(List.of(COLLECTOR, NO_COUNTER_FILE));
        boolean shares = archive != null;
        for (String option : options) {
            if (option.startsWith("@") || option.startsWith("-XX:Flags=") || option.startsWith("-XX:VMOptionsFile=")) {
                return List.of();
            }
            shares &= SHARING_OPTIONS.stream().noneMatch(option::startsWith);
            String flag = flagOf(option);
            if (COLLECTOR_FLAGS.contains(flag) || flag.equals("AggressiveHeap")) {
                tuning.remove(COLLECTOR);
            } else {
                tuning.removeIf(own -> flagOf(own).equals(flag));
            }
        }
        if (shares) {
            // The JVM ignores an archive that does not suit its options, and would say so on the standard output.
            tuning.addAll(List.of("-XX:SharedArchiveFile=" + archive, "-Xlog:cds*=off,aot*=off"));
        }
        return tuning;
    }

    /** Returns the name of the flag that an {@code -XX} option sets, and nothing for any other option. */
    private static String flagOf(String option) {
        if (!option.startsWith("-XX:")) {
            return "";
        }
        int start = option.startsWith("-XX:+") || option.startsWith("-XX:-") ? 5 : 4;
        int equals = option.indexOf('=');
        return option.substring(start, equals < 0 ? option.length() : equals);
    }

    private static String moduleNames(List<String> jars) {
        var names = new TreeSet<String>();
        for (String jar : jars) {
            for (ModuleReference module : ModuleFinder.of(Path.of(jar)).findAll()) {
                names.add(module.descriptor().name());
            }
        }
        return String.join(",", names);
    }
}
