package io.oriel.tests.metrics;

import static io.oriel.command.CommandResult.assertContains;
import static io.oriel.datatype.Datatype.LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.sun.management.ThreadMXBean;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.error.OrielException;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.logging.Logger;

/** Tests which meters a registry has, as windows are created, named and freed. */
@Setup(name = "sm", environment = Readings.OWN_JVMS)
class BinderTest {
    private static final String BY_WINDOW = "oriel.window.operations";

    @MpiTest
    void aWindowHasOnlyTheMetersThatItUsesAndTakesThemAlong(Communicator world) {
        try (var meters = new Readings()) {
            assertEquals(5, meters.registry.getMeters().size());
            try (Window window = named(world, "w")) {
                assertEquals(List.of("oriel.window.exposed", "oriel.window.lock.contentions"), windowMeters(meters));
                put(window, 3);
                assertThrows(OrielException.class, () -> window.flush(0));
                assertEquals(Map.of("w put mapped", 3L), meters.by(BY_WINDOW, "window", "kind", "route"));
            }
            assertEquals(List.of(), windowMeters(meters));
        }
    }

    @MpiTest
    void windowsThatLiveBetweenTwoReadingsAreInTheTotals(Communicator world) {
        try (var meters = new Readings()) {
            for (int i = 0; i < 100; i++) {
                try (Window window = named(world, "step " + i)) {
                    put(window, 2);
                }
            }
            assertEquals(200, meters.sum("oriel.operations"));
            assertEquals(100, meters.sum("oriel.wait", "in", "lock"));
            assertEquals(List.of(), windowMeters(meters));
        }
    }

    @MpiTest
    void windowsWithOneNameShareMetersThatOutliveAllButTheLast(Communicator world) {
        try (var meters = new Readings();
                Window stays = named(world, "twin");
                Window unnamed = Window.allocate(world, 1, LONG);
                Window blank = named(world, " ")) {
            put(unnamed, 1);
            put(blank, 2);
            put(stays, 10);
            try (Window goes = named(world, "twin")) {
                put(goes, 100);
                assertEquals(16, meters.sum("oriel.window.exposed", "window", "twin"));
            }
            assertEquals(Map.of("twin", 110L, "(unnamed)", 3L), meters.by(BY_WINDOW, "window"));
            assertEquals(8, meters.sum("oriel.window.exposed", "window", "twin"));
        }
    }

    @MpiTest
    void anOperationCountsUnderTheNameOfItsTime(Communicator world) {
        try (var meters = new Readings();
                Window window = named(world, "old");
                Window keeper = named(world, "kept")) {
            put(window, 1);
            window.setName("old");
            assertEquals(Map.of("old", 1L), meters.by(BY_WINDOW, "window"));
            window.setName(keeper.name());
            put(window, 10);
            window.setName("new");
            put(window, 100);
            assertEquals(Map.of("kept", 10L, "new", 100L), meters.by(BY_WINDOW, "window"));
            assertEquals(111, meters.sum("oriel.operations"));
        }
    }

    @MpiTest
    void namesBeyondTheLimitAreSummed(Communicator world) {
        var windows = new ArrayList<Window>();
        try (var meters = new Readings()) {
            for (int i = 0; i < 70; i++) {
                windows.add(named(world, "w" + i));
                put(windows.getLast(), 1);
            }
            assertEquals(64 + 1, meters.by(BY_WINDOW, "window").size());
            assertEquals(6, meters.sum(BY_WINDOW, "window", "(other)"));

            windows.getLast().setName("w1");
            windows.removeFirst().close();
            windows.add(named(world, "in its place"));
            put(windows.getLast(), 1);
            assertEquals(1, meters.sum(BY_WINDOW, "window", "in its place"));
            assertEquals(6, meters.sum(BY_WINDOW, "window", "(other)"));
            assertEquals(16, meters.sum("oriel.window.exposed", "window", "w1"));
            windows.forEach(Window::close);
        }
    }

    @MpiTest
    void anyNameIsSafeInAScrape(Communicator world) throws IOException {
        Map<String, String> labels = Map.of(
                "a\"b\\c{d=\"e\"} 1",
                "a\"b\\c{d=\"e\"} 1",
                "%s $1 <b> é 窓 😀",
                "%s $1 <b> é 窓 😀",
                "x\n# TYPE y\r\0\033",
                "x\uFFFD# TYPE y\uFFFD\uFFFD\uFFFD",
                "half \uD83D",
                "half \uFFFD",
                "half \uDE00",
                "half \uFFFD",
                "😀".repeat(100_000),
                "😀".repeat(127) + "…",
                "(other)",
                "(other)");
        var registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        var windows = new ArrayList<Window>();
        try (var meters = new Readings(registry)) {
            for (String name : labels.keySet().stream().sorted().toList()) {
                windows.add(named(world, name));
                put(windows.getLast(), 1);
                assertEquals(name, windows.getLast().name());
            }
            assertEquals(
                    Set.copyOf(labels.values()), meters.by(BY_WINDOW, "window").keySet());
            assertEquals(labels.size(), meters.sum(BY_WINDOW));
            Prometheus.assertWellFormed(registry.scrape());
            windows.forEach(Window::close);
        }
    }

    @MpiTest
    void eachRegistryCountsFromItsBindingUntilItsClose(Communicator world) {
        try (Window window = named(world, "w")) {
            put(window, 1);
            var first = new Readings();
            put(window, 10);
            try (var second = new Readings();
                    var again = new Readings(second.registry)) {
                put(window, 100);
                assertEquals(110, first.sum(BY_WINDOW, "window", "w"));
                first.close();
                put(window, 1000);
                assertEquals(List.of(), first.registry.getMeters());
                assertEquals(1100, second.sum("oriel.operations"));
                assertEquals(2, again.sum("oriel.wait", "in", "lock"), "a second binder records nothing twice");
            }
        }
    }

    @MpiTest
    void aRegistryThatThrowsDoesNotFailTheWindow(Communicator world) {
        var registry = new SimpleMeterRegistry();
        registry.config().meterFilter(new MeterFilter() {
            @Override
            public Meter.Id map(Meter.Id id) {
                if (id.getTag("window") != null || id.getTag("in") != null) {
                    throw new IllegalArgumentException("this test's filter refuses " + id);
                }
                return id;
            }
        });
        Logger log = Logger.getLogger("io.oriel");
        var warnings = new ArrayList<String>();
        log.setFilter(entry -> !warnings.add(entry.getThrown().getMessage()));
        try (var meters = new Readings(registry);
                Window window = named(world, "w")) {
            put(window, 3);
            assertEquals(3, meters.sum("oriel.operations"));
            assertNull(registry.find(BY_WINDOW).meter());
        } finally {
            log.setFilter(null);
        }
        assertEquals(1, warnings.size());
        assertContains(warnings.getFirst(), "this test's filter refuses");
    }

    /**
     * Repeats a batch until one allocates nothing, or until the test's deadline. That gives the JIT time to compile.
     */
    @MpiTest
    void countingAndTimingAllocateNothing(Communicator world) {
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (var meters = new Readings(new PrometheusMeterRegistry(PrometheusConfig.DEFAULT));
                Communicator alone = world.split(world.rank(), 0);
                Window window = named(alone, "w")) {
            long rounds = 0;
            for (long bytes = -1; bytes != 0; ) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 10_000; i++, rounds++) {
                    window.fence();
                    window.putLong(i, 0, 0);
                    window.accumulate(1L, Op.SUM, 0, 0);
                }
                bytes = threads.getCurrentThreadAllocatedBytes() - before;
            }
            window.fence();
            assertEquals(2 * rounds, meters.sum(BY_WINDOW));
            assertEquals(rounds + 1, meters.sum("oriel.window.wait", "in", "fence"));
        }
    }

    private static Window named(Communicator world, String name) {
        Window window = Window.allocate(world, 1, LONG);
        window.setName(name);
        return window;
    }

    private static void put(Window window, int times) {
        try (Epoch _ = window.lockAll()) {
            for (int i = 0; i < times; i++) {
                window.putLong(i, window.group().rank(), 0);
            }
        }
    }

    private static List<String> windowMeters(Readings meters) {
        return meters.registry.getMeters().stream()
                .filter(meter -> meter.getId().getTag("window") != null)
                .map(meter -> meter.getId().getName())
                .sorted()
                .toList();
    }
}
