package io.oriel.metrics.report;

import io.oriel.metrics.label.Labels;
import io.oriel.stats.DataPath;
import io.oriel.stats.WaitKind;
import java.util.List;
import java.util.Locale;

/** Formats the figures of a report, in ASCII and in the same way in every locale. */
final class Units {
    private static final List<String> BYTES = List.of("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB");
    private static final List<String> TIMES = List.of("ns", "us", "ms", "s");

    private Units() {}

    static String bytes(long bytes) {
        return scaled(bytes, 1024, BYTES);
    }

    static String time(long nanos) {
        return scaled(nanos, 1000, TIMES);
    }

    static String count(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    static String count(long count, String noun) {
        return count(count) + " " + noun + (count == 1 ? "" : "s");
    }

    /** Formats a share as a percentage. It never rounds to 0% or 100%. */
    static String percent(long part, long whole) {
        long percent = Math.round(100.0 * part / Math.max(1, whole));
        if (percent == 0 && part > 0) {
            return "<1%";
        }
        return percent == 100 && part < whole ? ">99%" : percent + "%";
    }

    static String name(DataPath path) {
        return Labels.of(path).replace('_', '-');
    }

    static String name(WaitKind waitKind) {
        return waitKind == WaitKind.PSCW ? waitKind.name() : Labels.of(waitKind);
    }

    /** Returns a figure with about three digits, and its unit. */
    private static String scaled(long amount, int step, List<String> units) {
        double value = (double) amount;
        int unit = 0;
        while (value >= step - 0.5 && unit < units.size() - 1) {
            value /= step;
            unit++;
        }
        String format = unit == 0 || value >= 99.95 ? "%.0f" : value >= 9.995 ? "%.1f" : "%.2f";
        return amount == 0 ? "0" : String.format(Locale.ROOT, format, value) + " " + units.get(unit);
    }
}
