package io.oriel.launcher;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;

/** Reads an {@code @argfile} by the rules in the manual page of {@code java}. */
final class ArgumentFile {
    private final String text;
    private int next;

    private ArgumentFile(String text) {
        this.text = text;
    }

    static List<String> read(String path) {
        try (var file = new FileInputStream(path)) {
            return split(new String(file.readAllBytes(), Charset.forName(System.getProperty("native.encoding"))));
        } catch (IOException e) {
            throw new OrielException(ErrorClass.ARG, "cannot read the argument file " + e.getMessage(), e);
        }
    }

    static List<String> split(String text) {
        var file = new ArgumentFile(text);
        var arguments = new ArrayList<String>();
        while (file.skipBlanks()) {
            if (text.charAt(file.next) == '#') {
                file.skipLine();
            } else {
                arguments.add(file.argument());
            }
        }
        return arguments;
    }

    /** Skips white space, and tells whether there is more to read. */
    private boolean skipBlanks() {
        while (at(" \t\f\r\n")) {
            next++;
        }
        return next < text.length();
    }

    private void skipLine() {
        while (before("\r\n")) {
            next++;
        }
    }

    private String argument() {
        var argument = new StringBuilder();
        while (before(" \t\f\r\n#")) {
            char c = text.charAt(next++);
            if (c == '"' || c == '\'') {
                quoted(String.valueOf(c), argument);
            } else {
                argument.append(c);
            }
        }
        return argument.toString();
    }

    /** Reads quoted text. A quote that is not closed ends with its line. */
    private void quoted(String quote, StringBuilder argument) {
        String ends = quote + "\r\n";
        while (before(ends)) {
            char c = text.charAt(next++);
            if (c != '\\') {
                argument.append(c);
            } else if (before("\r\n")) {
                char escaped = text.charAt(next++);
                int control = "nrtf".indexOf(escaped);
                argument.append(control < 0 ? escaped : "\n\r\t\f".charAt(control));
            } else {
                skipBlanks();
            }
        }
        if (at(quote)) {
            next++;
        }
    }

    private boolean at(String characters) {
        return next < text.length() && characters.indexOf(text.charAt(next)) >= 0;
    }

    private boolean before(String characters) {
        return next < text.length() && !at(characters);
    }
}
