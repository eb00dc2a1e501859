package io.oriel.metrics.meter;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.oriel.error.ErrorClass;
import io.oriel.metrics.label.Labels;
import io.oriel.stats.EngineStats;
import io.oriel.stats.StatsListener;
import io.oriel.stats.WaitKind;
import io.oriel.stats.WindowStats;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one registry's meters in step with a process's windows. Everything is counted twice. The rank's totals stay for
 * the whole job, while the meters of a window name are removed with the last window of that name. A window that exists
 * only between two scrapes is therefore not lost, and no counter falls or jumps.
 */
public final class RegistryBinding implements StatsListener {
    private final EngineStats stats;
    private final MeterRegistry registry;
    private final Tags rank;
    private final MeterSet totals;
    private final Map<WindowStats, MeterSet> byWindow = new ConcurrentHashMap<>();
    private final AtomicBoolean warned = new AtomicBoolean();

    /** The engine reports one window event at a time, so this map needs no lock. */
    private final Map<String, MeterSet> byLabel = new HashMap<>();

    private RegistryBinding(EngineStats stats, MeterRegistry registry) {
        this.stats = stats;
        this.registry = registry;
        rank = Tags.of("rank", Integer.toString(stats.worldRank()));
        totals = new MeterSet(registry, "oriel.", rank);
        totals.keep(Gauge.builder("oriel.windows", totals.sum(), CumulativeCount::windows)
                .description("Live windows")
                .tags(rank)
                .register(registry));
        totals.keep(Gauge.builder("oriel.operations.pending", stats, EngineStats::pendingOperations)
                .description("Operations that are not yet known to be complete at their targets")
                .tags(rank)
                .register(registry));
        totals.keep(FunctionCounter.builder("oriel.fabric.retries", stats, EngineStats::networkRetries)
                .description("Times that the fabric had no room for a message or a transfer")
                .tags(rank)
                .register(registry));
    }

    /** Starts counting in a registry. */
    public static RegistryBinding open(EngineStats stats, MeterRegistry registry) {
        var binding = new RegistryBinding(stats, registry);
        stats.addListener(binding);
        return binding;
    }

    /** Stops counting, and removes the meters. */
    public void close() {
        stats.removeListener(this);
        byLabel.values().forEach(MeterSet::remove);
        totals.remove();
    }

    @Override
    public void opened(WindowStats window) {
        runAndLogFailure(() -> {
            long[] counts = CounterSpec.read(window);
            totals.add(window, counts);
            enter(window, counts);
        });
    }

    @Override
    public void renamed(WindowStats window) {
        runAndLogFailure(() -> {
            MeterSet old = byWindow.get(window);
            if (old != null && !old.equals(byLabel.get(Labels.ofName(window.name())))) {
                enter(window, leave(window, old));
            }
        });
    }

    @Override
    public void used(WindowStats window) {
        runAndLogFailure(() -> {
            long[] counts = CounterSpec.read(window);
            totals.show(counts);
            MeterSet named = byWindow.get(window);
            if (named != null) {
                named.show(counts);
            }
        });
    }

    @Override
    public void closed(WindowStats window) {
        runAndLogFailure(() -> {
            totals.sum().remove(window);
            MeterSet named = byWindow.remove(window);
            if (named != null) {
                leave(window, named);
            }
        });
    }

    @Override
    public void waited(@Nullable WindowStats window, WaitKind waitKind, long nanos) {
        // This does not use runAndLogFailure, because its lambda would be an allocation.
        try {
            totals.waited(waitKind, nanos);
            MeterSet named = window == null ? null : byWindow.get(window);
            if (named != null) {
                named.waited(waitKind, nanos);
            }
        } catch (RuntimeException e) {
            warn(e);
        }
    }

    @Override
    public void contended(WindowStats window) {
        totals.contended();
        MeterSet named = byWindow.get(window);
        if (named != null) {
            named.contended();
        }
    }

    @Override
    public void failed(@Nullable WindowStats window, ErrorClass errorClass) {
        runAndLogFailure(() -> {
            totals.failed(errorClass);
            MeterSet named = window == null ? null : byWindow.get(window);
            if (named != null) {
                named.failed(errorClass);
            }
        });
    }

    private void enter(WindowStats window, long[] counts) {
        String label = Labels.ofName(window.name());
        if (Labels.isName(label)
                && !byLabel.containsKey(label)
                && byLabel.keySet().stream().filter(Labels::isName).count() >= Labels.MAX_NAMES) {
            label = Labels.OTHER;
        }
        MeterSet named = byLabel.computeIfAbsent(
                label, name -> new MeterSet(registry, "oriel.window.", rank.and("window", name)));
        byWindow.put(window, named);
        named.add(window, counts);
    }

    private long[] leave(WindowStats window, MeterSet named) {
        long[] counts = named.sum().remove(window);
        if (named.sum().windows() == 0) {
            byLabel.values().remove(named);
            named.remove();
        }
        return counts;
    }

    /**
     * Runs an action, and logs what it throws. A registry runs the application's filters and listeners, and an
     * exception from them must not stop the engine in the middle of a call.
     */
    private void runAndLogFailure(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            warn(e);
        }
    }

    private void warn(RuntimeException failure) {
        if (warned.compareAndSet(false, true)) {
            System.getLogger("io.oriel")
                    .log(System.Logger.Level.WARNING, "a registry threw, so it lacks some of Oriel's meters", failure);
        }
    }
}
