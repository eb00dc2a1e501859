package io.oriel.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;

/**
 * The result of one case in the virtual machine. It reaches {@link VerbsTest} as one line of output.
 *
 * @param failure the reason why the case failed, or an empty string if it passed
 */
public record CaseReport(String name, String failure) {
    private static final String PREFIX = "case\t";

    /** Prints the result of a case, which passed if {@code failure} is null. */
    public static void print(String name, Throwable failure) {
        var trace = new StringWriter();
        if (failure != null) {
            failure.printStackTrace(new PrintWriter(trace));
        }
        String line = PREFIX + name + "\t" + trace.toString().replace("\n", "\\n") + "\n";
        System.out.writeBytes(line.getBytes(UTF_8));
    }

    /** Tells whether the property {@code oriel.verbs.cases}, a regular expression, matches a part of a case's name. */
    public static boolean isSelected(String name) {
        return name.matches(".*(" + System.getProperty("oriel.verbs.cases", "") + ").*");
    }

    static boolean isReport(String line) {
        return line.startsWith(PREFIX) && line.indexOf('\t', PREFIX.length()) > 0;
    }

    static List<CaseReport> parse(String output) {
        return output.lines()
                .filter(CaseReport::isReport)
                .map(line -> line.split("\t", 3))
                .map(fields -> new CaseReport(fields[1], fields[2].replace("\\n", "\n")))
                .toList();
    }
}
