package io.oriel.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Runs another program to its end. */
final class Subprocess {
    private Subprocess() {}

    /**
     * Hands over each line of its output.
     *
     * @param defaults variables to set, where the user has not
     * @throws IOException if it fails
     */
    static void run(List<String> command, Map<String, String> defaults, Consumer<String> lines)
            throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(Redirect.INHERIT);
        defaults.forEach(builder.environment()::putIfAbsent);
        Process process = builder.start();
        Thread stopper = new Thread(process::destroy);
        Runtime.getRuntime().addShutdownHook(stopper);
        process.getOutputStream().close();
        try (BufferedReader output = process.inputReader(StandardCharsets.UTF_8)) {
            output.lines().forEach(lines);
        }
        int status = process.waitFor();
        Runtime.getRuntime().removeShutdownHook(stopper);
        if (status != 0) {
            throw new IOException("'" + String.join(" ", command) + "' ended with status " + status);
        }
    }
}
