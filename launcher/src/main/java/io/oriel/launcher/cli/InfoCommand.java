package io.oriel.launcher.cli;

import io.oriel.config.Config;
import io.oriel.ops.kernel.Kernels;
import io.oriel.wireup.TransportSelector;

/** The command {@code oriel info}. */
final class InfoCommand {
    private InfoCommand() {}

    static void print() {
        row("Oriel", InstallPaths.version());
        row("JDK", Runtime.version() + " (" + property("java.vendor") + ") in " + property("java.home"));
        row("System", property("os.name") + " " + property("os.version") + " " + property("os.arch"));
        row("CPUs", Integer.toString(Runtime.getRuntime().availableProcessors()));
        row("Kernels", Kernels.description());
        TransportSelector.describe(Config.fromEnvironment()).forEach(line -> row("Transport", line));
    }

    private static String property(String name) {
        return System.getProperty(name, "unknown");
    }

    private static void row(String label, String value) {
        System.out.printf("%-11s %s%n", label, value);
    }
}
