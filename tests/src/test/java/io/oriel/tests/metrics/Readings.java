package io.oriel.tests.metrics;

import static java.util.stream.Collectors.joining;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.oriel.metrics.OrielMetrics;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;

/** A bound registry, and short ways to read it. Tags are pairs of a key and a value. */
final class Readings implements AutoCloseable {
    /**
     * This variable changes no behaviour. It gives these tests their own JVMs, in which no other suite has left a
     * window open.
     */
    static final String OWN_JVMS = "ORIEL_REPORT=off";

    final MeterRegistry registry;
    private final OrielMetrics binder = new OrielMetrics();

    Readings() {
        this(new SimpleMeterRegistry());
    }

    Readings(MeterRegistry registry) {
        this.registry = registry;
        binder.bindTo(registry);
    }

    /** Returns the sum of the meters that match. For a timer, it adds the count. */
    long sum(String name, String... tags) {
        return registry.find(name).tags(tags).meters().stream()
                .mapToLong(Readings::value)
                .sum();
    }

    /**
     * Returns the meters of one name, summed by the values of some tags. A key has those values separated by spaces.
     */
    Map<String, Long> by(String name, String... keys) {
        var sums = new TreeMap<String, Long>();
        for (Meter meter : registry.find(name).meters()) {
            sums.merge(Arrays.stream(keys).map(meter.getId()::getTag).collect(joining(" ")), value(meter), Long::sum);
        }
        return sums;
    }

    private static long value(Meter meter) {
        return meter instanceof Timer timer
                ? timer.count()
                : (long) meter.measure().iterator().next().getValue();
    }

    @Override
    public void close() {
        binder.close();
    }
}
