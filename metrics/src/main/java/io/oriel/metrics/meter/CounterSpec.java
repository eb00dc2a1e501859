package io.oriel.metrics.meter;

import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.oriel.metrics.label.Labels;
import io.oriel.stats.DataPath;
import io.oriel.stats.RmaOp;
import io.oriel.stats.WindowStats;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Describes one of the counts that the engine keeps for each window, and the Micrometer counter that shows it. */
record CounterSpec(
        String name, @Nullable String unit, String description, Tags tags, ToLongFunction<WindowStats> reader) {
    static final List<CounterSpec> ALL = all();

    /** Returns a window's counts, in the order of {@link #ALL}. */
    static long[] read(WindowStats window) {
        long[] values = new long[ALL.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = ALL.get(i).reader.applyAsLong(window);
        }
        return values;
    }

    private static List<CounterSpec> all() {
        var all = new ArrayList<CounterSpec>();
        for (RmaOp kind : RmaOp.values()) {
            for (DataPath path : DataPath.values()) {
                Tags tags = Tags.of("kind", Labels.of(kind), "route", Labels.of(path));
                all.add(new CounterSpec(
                        "operations",
                        null,
                        "One-sided operations that this rank started",
                        tags,
                        window -> window.operations(kind, path)));
                all.add(new CounterSpec(
                        "transferred",
                        BaseUnits.BYTES,
                        "Bytes that this rank's operations touched in their targets",
                        tags,
                        window -> window.bytes(kind, path)));
            }
        }
        all.add(atomics("native", WindowStats::nativeAtomics));
        all.add(atomics("emulated", WindowStats::emulatedAtomics));
        return List.copyOf(all);
    }

    private static CounterSpec atomics(String mode, ToLongFunction<WindowStats> reader) {
        String description = "Accumulates and swaps, by whether they were atomics of the CPU or the fabric";
        return new CounterSpec("atomics", null, description, Tags.of("mode", mode), reader);
    }
}
