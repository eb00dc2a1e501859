package io.oriel.config;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Times in settings, as people type them: {@code 30}, {@code 1.5 s}, {@code 500ms}, {@code 2 min}, {@code 1 h}. */
public final class Durations {
    private static final Pattern TIME = Pattern.compile(
            "(\\d{1,6}(?:\\.\\d{1,6})?)\\s*(?:(ms|milliseconds?)|s|secs?|seconds?|(m|mins?|minutes?)|(h|hours?))?");

    private Durations() {}

    /**
     * Returns the time in an environment variable: zero for {@code off}, and {@code otherwise} if it is blank or unset.
     *
     * @throws OrielException ARG if it is no time
     */
    public static Duration setting(String variable, Duration otherwise) {
        String typed = Objects.requireNonNullElse(System.getenv(variable), "");
        return typed.isBlank() ? otherwise : parse(variable, typed);
    }

    static Duration parse(String variable, String typed) {
        String text = typed.strip().toLowerCase(Locale.ROOT);
        Matcher time = TIME.matcher(text.equals("off") ? "0" : text);
        if (!time.matches()) {
            throw new OrielException(
                    ErrorClass.ARG,
                    variable + " is '" + typed + "', not a time such as 30, 1.5s, 500ms, 2min or 1h, nor off");
        }
        long unitMillis =
                time.group(2) != null ? 1 : time.group(3) != null ? 60_000 : time.group(4) != null ? 3_600_000 : 1000;
        return Duration.ofNanos(new BigDecimal(time.group(1)).movePointRight(6).longValueExact())
                .multipliedBy(unitMillis);
    }
}
