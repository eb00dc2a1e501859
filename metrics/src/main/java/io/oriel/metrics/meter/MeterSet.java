package io.oriel.metrics.meter;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.oriel.error.ErrorClass;
import io.oriel.metrics.label.Labels;
import io.oriel.stats.WaitKind;
import io.oriel.stats.WindowStats;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The meters of a set of windows, which are either all of a rank's windows or those with one name. A meter with its own
 * tags is registered only when it has something to show, because most windows use few of them. The class is
 * thread-safe.
 */
final class MeterSet {
    /** The buckets go from 1 µs to 10 s, in powers of ten. */
    private static final Duration[] BUCKETS = LongStream.iterate(1000, nanos -> nanos * 10)
            .limit(8)
            .mapToObj(Duration::ofNanos)
            .toArray(Duration[]::new);

    private final MeterRegistry registry;
    private final String prefix;
    private final Tags tags;
    private final CumulativeCount sum = new CumulativeCount();
    private final LongAdder contentions = new LongAdder();
    private final AtomicReferenceArray<@Nullable Timer> timers = new AtomicReferenceArray<>(WaitKind.values().length);

    // This object's lock protects these fields.
    private final List<Meter> registered = new ArrayList<>();
    private final BitSet shown = new BitSet();
    private final Map<ErrorClass, Counter> errors = new EnumMap<>(ErrorClass.class);
    private boolean removed;

    MeterSet(MeterRegistry registry, String prefix, Tags tags) {
        this.registry = registry;
        this.prefix = prefix;
        this.tags = tags;
        keep(Gauge.builder(prefix + "exposed", sum, CumulativeCount::exposedBytes)
                .description("This rank's memory in live windows")
                .baseUnit(BaseUnits.BYTES)
                .tags(tags)
                .register(registry));
        keep(FunctionCounter.builder(prefix + "lock.contentions", contentions, LongAdder::sum)
                .description("Locks that were not free when this rank asked for them")
                .tags(tags)
                .register(registry));
    }

    CumulativeCount sum() {
        return sum;
    }

    /** Remembers a meter, so that it is removed with the others. */
    synchronized void keep(Meter meter) {
        registered.add(meter);
    }

    /** Adds a window. The meters show only what the window counts beyond {@code counts}. */
    void add(WindowStats window, long[] counts) {
        sum.add(window, counts);
        show(counts);
    }

    /** Registers a counter for each of a window's counts that is no longer zero. */
    synchronized void show(long[] counts) {
        for (int i = 0; i < counts.length; i++) {
            if (counts[i] != 0 && !shown.get(i)) {
                int index = i;
                CounterSpec spec = CounterSpec.ALL.get(index);
                shown.set(index);
                keep(FunctionCounter.builder(prefix + spec.name(), sum, all -> all.count(index))
                        .description(spec.description())
                        .baseUnit(spec.unit())
                        .tags(tags.and(spec.tags()))
                        .register(registry));
            }
        }
    }

    void waited(WaitKind waitKind, long nanos) {
        Timer timer = timers.get(waitKind.ordinal());
        if (timer == null) {
            timer = firstWait(waitKind);
        }
        if (timer != null) {
            timer.record(nanos, TimeUnit.NANOSECONDS);
        }
    }

    private synchronized @Nullable Timer firstWait(WaitKind waitKind) {
        if (!removed && timers.get(waitKind.ordinal()) == null) {
            Timer timer = Timer.builder(prefix + "wait")
                    .description("Time that this rank waited for others")
                    .serviceLevelObjectives(BUCKETS)
                    .tags(tags.and("in", Labels.of(waitKind)))
                    .register(registry);
            keep(timer);
            timers.set(waitKind.ordinal(), timer);
        }
        return timers.get(waitKind.ordinal());
    }

    void contended() {
        contentions.increment();
    }

    synchronized void failed(ErrorClass errorClass) {
        if (!removed) {
            errors.computeIfAbsent(errorClass, this::firstError).increment();
        }
    }

    private Counter firstError(ErrorClass errorClass) {
        Counter counter = Counter.builder(prefix + "errors")
                .description("Calls on windows that failed, by MPI's error class")
                .tags(tags.and("class", errorClass.name()))
                .register(registry);
        keep(counter);
        return counter;
    }

    /** Removes the meters from the registry permanently. */
    synchronized void remove() {
        removed = true;
        registered.forEach(registry::remove);
    }
}
