package io.oriel.window;

import io.oriel.accumulate.AtomicityMode;
import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A window's info object. It holds the keys that Oriel knows, with their values in normal form, and is immutable. */
public final class WindowInfo {
    static final String INTEGER_ATOMICS = "oriel_integer_atomics";
    static final String EMULATION = "oriel_emulation";
    private static final String COUNTERS = "oriel_notification_counters";
    private static final int MAX_COUNTERS = 1 << 24;

    /**
     * This setting gives defaults for every window, as {@code key=value;key=value}. It serves applications that cannot
     * be changed.
     */
    private static final String SETTING = "ORIEL_WINDOW_INFO";

    private static final String AUTO = "auto";
    private static final String ORIGIN = "origin";
    private static final String TARGET = "target";
    private static final String NO_LOCKS = "no_locks";
    private static final String ORDERING = "accumulate_ordering";
    private static final String OPS = "accumulate_ops";
    private static final String NONCONTIGUOUS = "alloc_shared_noncontig";
    private static final String ALIGNMENT = "mpi_minimum_memory_alignment";
    private static final String GRANULARITY = "mpi_accumulate_granularity";
    private static final String SAME_SIZE = "same_size";
    private static final String SAME_UNIT = "same_disp_unit";

    private static final List<String> ORDERS = List.of("rar", "raw", "war", "waw");
    private static final Set<String> FIXED_AT_CREATION =
            Set.of(NONCONTIGUOUS, ALIGNMENT, SAME_SIZE, SAME_UNIT, INTEGER_ATOMICS, EMULATION, COUNTERS);
    private static final long LARGEST_ALIGNMENT = 1L << 30;

    private static final WindowInfo DEFAULTS = new WindowInfo(new TreeMap<>(Map.ofEntries(
            Map.entry(NO_LOCKS, "false"),
            Map.entry(ORDERING, String.join(",", ORDERS)),
            Map.entry(OPS, "same_op_no_op"),
            Map.entry(NONCONTIGUOUS, "false"),
            Map.entry(ALIGNMENT, "64"),
            Map.entry(GRANULARITY, "0"),
            Map.entry(SAME_SIZE, "false"),
            Map.entry(SAME_UNIT, "false"),
            Map.entry(INTEGER_ATOMICS, AUTO),
            Map.entry(EMULATION, TARGET),
            Map.entry(COUNTERS, "64"))));

    private final SortedMap<String, String> values;
    private final boolean noLocks;

    private WindowInfo(SortedMap<String, String> values) {
        this.values = Collections.unmodifiableSortedMap(values);
        noLocks = Boolean.parseBoolean(values.get(NO_LOCKS));
    }

    /** Returns the info of a new window. */
    public static WindowInfo of(Config config, @Nullable Map<String, String> info) {
        return DEFAULTS.with(defaultsFrom(config.get(SETTING, "")), Set.of()).with(info, Set.of());
    }

    private static Map<String, String> defaultsFrom(String setting) {
        Map<String, String> info = new HashMap<>();
        for (String entry : setting.split(";", -1)) {
            int equals = entry.indexOf('=');
            if (equals >= 0) {
                info.put(entry.substring(0, equals), entry.substring(equals + 1));
            } else if (!entry.isBlank()) {
                throw new OrielException(
                        ErrorClass.INFO_KEY, SETTING + " has \"" + entry + "\" where key=value belongs");
            }
        }
        return info;
    }

    /** Returns a copy that shows which integer atomics and how many counters the ranks have chosen. */
    WindowInfo withChoices(AtomicityMode mode, int counters) {
        var chosen = new TreeMap<>(values);
        chosen.put(INTEGER_ATOMICS, normalizeCase(mode.integerAtomics().name()));
        chosen.put(COUNTERS, Integer.toString(counters));
        return new WindowInfo(chosen);
    }

    /** Returns the kind of integer atomics that the info asks for, or null if it leaves the choice to Oriel. */
    AtomicityMode.@Nullable IntegerAtomics integerAtomics() {
        String value = Objects.requireNonNull(values.get(INTEGER_ATOMICS));
        return value.equals(AUTO) ? null : AtomicityMode.IntegerAtomics.valueOf(value.toUpperCase(Locale.ROOT));
    }

    boolean emulatesAtOrigin() {
        return ORIGIN.equals(values.get(EMULATION));
    }

    /** Returns a copy with the given values, for those keys that can change after the window's creation. */
    public WindowInfo with(@Nullable Map<String, String> info) {
        return with(info, FIXED_AT_CREATION);
    }

    public Map<String, String> asMap() {
        return values;
    }

    public void checkLocksAllowed() {
        if (noLocks) {
            throw new OrielException(ErrorClass.RMA_SYNC, "the window's info sets " + NO_LOCKS);
        }
    }

    boolean noncontiguous() {
        return Boolean.parseBoolean(values.get(NONCONTIGUOUS));
    }

    int counters() {
        return Integer.parseInt(Objects.requireNonNull(values.get(COUNTERS)));
    }

    long alignment() {
        return Long.parseLong(Objects.requireNonNull(values.get(ALIGNMENT)));
    }

    private WindowInfo with(@Nullable Map<String, String> info, Set<String> fixed) {
        if (info == null) {
            throw new OrielException(ErrorClass.ARG, "the info is null; for none, pass Map.of()");
        }
        if (info.isEmpty()) {
            return this;
        }
        var changed = new TreeMap<>(values);
        for (Map.Entry<String, String> entry : info.entrySet()) {
            String key = normalizeCase(entry.getKey());
            if (values.containsKey(key) && !fixed.contains(key)) {
                changed.put(key, normalize(key, entry.getValue()));
            }
        }
        return new WindowInfo(changed);
    }

    private static String normalize(String key, String typed) {
        String value = normalizeCase(typed);
        return switch (key) {
            case ORDERING -> ordering(value, typed);
            case OPS -> oneOf(key, value, typed, "same_op", "same_op_no_op");
            case INTEGER_ATOMICS -> oneOf(key, value, typed, AUTO, "message", "cpu", "nic");
            case EMULATION -> oneOf(key, value, typed, TARGET, ORIGIN);
            case GRANULARITY -> Long.toString(number(key, value, typed));
            case COUNTERS -> {
                int counters = value.matches("\\d{1,9}") ? Integer.parseInt(value) : 0;
                if (counters < 1 || counters > MAX_COUNTERS) {
                    throw invalid(key, typed, "a number from 1 to " + MAX_COUNTERS);
                }
                yield Integer.toString(counters);
            }
            case ALIGNMENT -> {
                long alignment = number(key, value, typed);
                if (Long.bitCount(alignment) != 1 || alignment > LARGEST_ALIGNMENT) {
                    throw invalid(key, typed, "a power of two, at most " + LARGEST_ALIGNMENT);
                }
                yield Long.toString(alignment);
            }
            default -> oneOf(key, value, typed, "true", "false");
        };
    }

    private static String ordering(String value, String typed) {
        if (value.equals("none")) {
            return value;
        }
        Set<String> orders = new TreeSet<>();
        for (String order : value.split(",", -1)) {
            orders.add(order.strip());
        }
        if (!ORDERS.containsAll(orders)) {
            throw invalid(ORDERING, typed, "none, or some of " + String.join(",", ORDERS));
        }
        return String.join(",", orders);
    }

    private static String oneOf(String key, String value, String typed, String... allowed) {
        if (!List.of(allowed).contains(value)) {
            throw invalid(key, typed, String.join(" or ", allowed));
        }
        return value;
    }

    private static long number(String key, String value, String typed) {
        if (!value.matches("\\d{1,18}")) {
            throw invalid(key, typed, "a number of bytes");
        }
        return Long.parseLong(value);
    }

    private static String normalizeCase(@Nullable String typed) {
        return String.valueOf(typed).strip().toLowerCase(Locale.ROOT);
    }

    private static OrielException invalid(String key, String typed, String allowed) {
        return new OrielException(
                ErrorClass.INFO_VALUE, "info key " + key + " is \"" + typed + "\", but must be " + allowed);
    }
}
