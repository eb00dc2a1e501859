package io.oriel.launcher.cli;

import io.oriel.error.OrielException;
import io.oriel.launcher.JavaArguments;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;

/**
 * The command {@code oriel java}. A JVM cannot replace itself with another, so this class prints the command line, and
 * {@code bin/oriel} executes it. Every rank of a cluster job starts this way, so the class avoids the cost of loading
 * picocli.
 */
final class JavaCommand {
    private JavaCommand() {}

    /** Prints the command's words, each followed by a zero byte. */
    static void main(String[] arguments) {
        try {
            Map<String, String> environment = InstallPaths.environment();
            JavaArguments user = JavaArguments.parse(List.of(arguments), environment);
            String words = String.join("\0", InstallPaths.rankCommand(user, environment)) + "\0";
            System.out.writeBytes(words.getBytes(Charset.forName(System.getProperty("native.encoding"))));
            System.out.flush();
        } catch (OrielException e) {
            System.err.println("oriel: " + e.reason());
        }
    }
}
