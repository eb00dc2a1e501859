package io.oriel.metrics.report;

import java.util.Arrays;
import java.util.Locale;

/** Builds an HTML page. Every argument of a template is escaped, so a window's name stays text. */
final class Html {
    private final StringBuilder markup = new StringBuilder();

    /** Appends a template, which has the syntax of {@link String#format}. */
    // The annotation that this check asks for is Error Prone's own, which is not a dependency.
    @SuppressWarnings("AnnotateFormatMethod")
    void add(String template, Object... values) {
        Object[] safe = Arrays.stream(values)
                .map(value -> value instanceof Number ? value : escape(value.toString()))
                .toArray();
        markup.append(String.format(Locale.ROOT, template, safe));
    }

    @Override
    public String toString() {
        return markup.toString();
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;");
    }
}
