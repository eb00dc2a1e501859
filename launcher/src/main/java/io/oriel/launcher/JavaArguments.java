package io.oriel.launcher;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of {@code java}, parsed just far enough to add to the class path or the module path.
 *
 * @param options the JVM's options without the two paths, and with argument files expanded
 * @param classPath the class path that {@code java} would use
 * @param modulePath the module path, if one was given
 * @param program what to run (a class, a source file, {@code -jar FILE} or {@code -m MODULE}) and its arguments
 */
public record JavaArguments(
        List<String> options, String classPath, @Nullable String modulePath, List<String> program) {
    private static final Set<String> TAKE_A_VALUE = Set.of(
            "--add-exports",
            "--add-modules",
            "--add-opens",
            "--add-reads",
            "--describe-module",
            "--enable-native-access",
            "--limit-modules",
            "--patch-module",
            "--source",
            "--upgrade-module-path",
            "-d");

    /**
     * Reads arguments as {@code java} would in the given environment.
     *
     * @throws OrielException if an option lacks its value, or an argument file cannot be read
     */
    public static JavaArguments parse(List<String> arguments, Map<String, String> environment) {
        var input = new Input(arguments);
        var options = new ArrayList<String>();
        var program = new ArrayList<String>();
        String classPath = environment.getOrDefault("CLASSPATH", ".");
        String modulePath = null;
        boolean jar = false;
        while (program.isEmpty() && input.hasNext()) {
            String argument = input.next();
            int equals = argument.indexOf('=');
            switch (equals < 0 ? argument : argument.substring(0, equals + 1)) {
                case "-cp", "-classpath", "--class-path" -> classPath = input.valueOf(argument);
                case "--class-path=", "-Djava.class.path=" -> classPath = argument.substring(equals + 1);
                case "-p", "--module-path" -> modulePath = input.valueOf(argument);
                case "--module-path=" -> modulePath = argument.substring(equals + 1);
                case "-m", "--module" -> program.addAll(List.of("-m", input.valueOf(argument)));
                case "--module=" -> program.addAll(List.of("-m", argument.substring(equals + 1)));
                case "-jar" -> jar = true;
                default -> {
                    (argument.startsWith("-") ? options : program).add(argument);
                    if (TAKE_A_VALUE.contains(argument)) {
                        options.add(input.valueOf(argument));
                    }
                }
            }
        }
        if (jar) {
            program.addFirst("-jar");
        }
        program.addAll(input.fromFile);
        program.addAll(input.fromCommandLine);
        return new JavaArguments(options, classPath, modulePath, program);
    }

    /** Returns these arguments with further entries at the end of the class path. */
    public JavaArguments withLastOnClassPath(String entries) {
        return new JavaArguments(options, classPath + ":" + entries, modulePath, program);
    }

    /** Returns whether the program runs from the class path alone. With {@code -jar}, java ignores the class path. */
    public boolean usesClassPathOnly() {
        return modulePath == null && (program.isEmpty() || !program.getFirst().startsWith("-"));
    }

    /** Returns whether the program is a {@code .java} file, and no option can change how it is compiled. */
    public boolean isPlainSourceProgram() {
        // All options that java passes on to the compiler start with two dashes.
        return usesClassPathOnly()
                && !program.isEmpty()
                && program.getFirst().endsWith(".java")
                && options.stream().noneMatch(option -> option.startsWith("--") && !option.contains("native-access"));
    }

    /** The arguments that are still to be read. As in {@code java}, one argument file cannot name another. */
    private static final class Input {
        final Deque<String> fromFile = new ArrayDeque<>();
        final Deque<String> fromCommandLine;

        Input(List<String> arguments) {
            fromCommandLine = new ArrayDeque<>(arguments);
        }

        boolean hasNext() {
            while (fromFile.isEmpty() && !fromCommandLine.isEmpty()) {
                String argument = fromCommandLine.removeFirst();
                if (argument.length() > 1 && argument.startsWith("@") && !argument.startsWith("@@")) {
                    fromFile.addAll(ArgumentFile.read(argument.substring(1)));
                } else {
                    fromFile.add(argument);
                }
            }
            return !fromFile.isEmpty();
        }

        String next() {
            return fromFile.removeFirst();
        }

        String valueOf(String option) {
            if (!hasNext()) {
                throw new OrielException(ErrorClass.ARG, "the java option " + option + " needs a value");
            }
            return next();
        }
    }
}
