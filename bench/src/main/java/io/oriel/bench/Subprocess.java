package io.oriel.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Runs another program until it exits. */
final class Subprocess {
    private Subprocess() {}

    /**
     * Runs a command, and passes each line of its output to a consumer.
     *
     * @param defaults environment variables to set, unless the user has set them
     * @throws IOException if the command fails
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
