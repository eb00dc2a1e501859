package io.oriel.config;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A job's settings: an immutable copy of the environment variables, taken once when the job starts, together with the settings that
 * the application has given in code. No other class of the library reads the environment. The class that uses a setting declares
 * its name and its default.
 */
public final class Config {
    private static final Pattern TIME = Pattern.compile(
            "(\\d{1,6}(?:\\.\\d{1,6})?)\\s*(?:(ms|milliseconds?)|s|secs?|seconds?|(m|mins?|minutes?)|(h|hours?))?");

    private final Map<String, String> variables;
    private final @Nullable Map<String, String> fromCode;

    public Config(Map<String, String> variables) {
        this(variables, null);
    }

    private Config(Map<String, String> variables, @Nullable Map<String, String> fromCode) {
        this.variables = new HashMap<>(variables);
        this.fromCode = fromCode;
        if (fromCode != null) {
            this.variables.putAll(fromCode);
        }
    }

    public static Config fromEnvironment() {
        return new Config(System.getenv());
    }

    /** Returns the settings of an embedded job. The given ones take the place of the environment's. */
    public static Config embedded(Map<String, String> settings) {
        return new Config(System.getenv(), Map.copyOf(settings));
    }

    /** Tells whether the job was joined from code. Such a job changes nothing global, and its process outlives its failure. */
    public boolean isEmbedded() {
        return fromCode != null;
    }

    /** Returns the settings with a prefix that were given in code, which native libraries therefore cannot see. */
    public Map<String, String> givenInCode(String prefix) {
        Map<String, String> found = new HashMap<>(fromCode == null ? Map.of() : fromCode);
        for (String name : List.copyOf(found.keySet())) {
            if (!name.startsWith(prefix)) {
                found.remove(name);
            }
        }
        return found;
    }

    /** Returns a setting exactly as it was given, or null if it is not set. */
    public @Nullable String find(String name) {
        return variables.get(name);
    }

    /** Returns a setting without the spaces around it, or the default if it is blank or not set. */
    public String get(String name, String otherwise) {
        String value = variables.getOrDefault(name, "").strip();
        return value.isEmpty() ? otherwise : value;
    }

    /**
     * Returns a whole number from 0 to a limit.
     *
     * @throws OrielException ARG if the setting is anything else
     */
    public int number(String name, int otherwise, int limit) {
        String text = get(name, "");
        if (text.isEmpty()) {
            return otherwise;
        }
        if (!text.matches("\\d{1,9}") || Integer.parseInt(text) > limit) {
            throw new OrielException(
                    ErrorClass.ARG, name + " is '" + find(name) + "', not a number from 0 to " + limit);
        }
        return Integer.parseInt(text);
    }

    /**
     * Returns a time that was given as {@code 30}, {@code 1.5 s}, {@code 500ms}, {@code 2 min} or {@code 1 h}. The word
     * {@code off} means zero.
     *
     * @throws OrielException ARG if the setting is not a time
     */
    public Duration duration(String name, Duration otherwise) {
        String text = get(name, "").toLowerCase(Locale.ROOT);
        if (text.isEmpty()) {
            return otherwise;
        }
        Matcher time = TIME.matcher(text.equals("off") ? "0" : text);
        if (!time.matches()) {
            throw new OrielException(
                    ErrorClass.ARG,
                    name + " is '" + find(name) + "', not a time such as 30, 1.5s, 500ms, 2min or 1h, nor off");
        }
        long unitMillis =
                time.group(2) != null ? 1 : time.group(3) != null ? 60_000 : time.group(4) != null ? 3_600_000 : 1000;
        return Duration.ofNanos(new BigDecimal(time.group(1)).movePointRight(6).longValueExact())
                .multipliedBy(unitMillis);
    }

    /**
     * Tells whether a setting is {@code on}, {@code true}, {@code yes} or {@code 1}.
     *
     * @throws OrielException ARG unless it is one of those, one of their opposites, or not set
     */
    public boolean isOn(String name) {
        return switch (get(name, "off").toLowerCase(Locale.ROOT)) {
            case "on", "true", "yes", "1" -> true;
            case "off", "false", "no", "0" -> false;
            default -> throw new OrielException(ErrorClass.ARG, name + " is '" + find(name) + "', not on or off");
        };
    }
}
