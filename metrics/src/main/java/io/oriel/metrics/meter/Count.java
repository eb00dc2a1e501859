package io.oriel.metrics.meter;

import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.oriel.count.Kind;
import io.oriel.count.Route;
import io.oriel.count.WindowCounters;
import io.oriel.metrics.label.Labels;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** One of the counts that the engine keeps for each window, and the counter that shows it. */
record Count(String name, @Nullable String unit, String description, Tags tags, ToLongFunction<WindowCounters> reader) {
    static final List<Count> ALL = all();

    /** Returns a window's counts, in the order of {@link #ALL}. */
    static long[] read(WindowCounters window) {
        long[] values = new long[ALL.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = ALL.get(i).reader.applyAsLong(window);
        }
        return values;
    }

    private static List<Count> all() {
        var all = new ArrayList<Count>();
        for (Kind kind : Kind.values()) {
            for (Route route : Route.values()) {
                Tags tags = Tags.of("kind", Labels.of(kind), "route", Labels.of(route));
                all.add(new Count(
                        "operations",
                        null,
                        "One-sided operations that this rank started",
                        tags,
                        window -> window.operations(kind, route)));
                all.add(new Count(
                        "transferred",
                        BaseUnits.BYTES,
                        "Bytes that this rank's operations touched in their targets",
                        tags,
                        window -> window.bytes(kind, route)));
            }
        }
        all.add(atomics("native", WindowCounters::nativeAtomics));
        all.add(atomics("emulated", WindowCounters::emulatedAtomics));
        return List.copyOf(all);
    }

    private static Count atomics(String mode, ToLongFunction<WindowCounters> reader) {
        String description = "Accumulates and swaps, by whether they were atomics of the CPU or the fabric";
        return new Count("atomics", null, description, Tags.of("mode", mode), reader);
    }
}
