package io.oriel.tests.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.command.Command;
import io.oriel.command.RunningCommand;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** A real Prometheus, with the scrape configuration that Oriel ships. */
final class Prometheus implements AutoCloseable {
    /** The number of ranks that the configuration scrapes, and the port of the first. */
    static final int RANKS = 4;

    private static final int SHIPPED_PORT = 9464;
    private static final Pattern TARGET = Pattern.compile("(?m)(?<=- )[^ ]+:(\\d+)$");
    private static final Pattern VALUE = Pattern.compile("\"value\":\\[[^,]+,\"([^\"]+)\"]");

    private final int port = Ports.free(1);
    private final RunningCommand server;

    /** Starts Prometheus with the configuration changed to a job's ports and to a shorter scrape interval. */
    Prometheus(Path folder, int firstPort) throws IOException {
        String shipped = Files.readString(Command.ROOT.resolve("metrics/prometheus.yml"));
        assertEquals(RANKS, TARGET.matcher(shipped).results().count());
        String moved = TARGET.matcher(shipped)
                .replaceAll(target -> "127.0.0.1:" + (Integer.parseInt(target.group(1)) - SHIPPED_PORT + firstPort))
                .replace("scrape_interval: 5s", "scrape_interval: 1s");
        server = Command.of(
                        "prometheus",
                        "--config.file=" + Files.writeString(folder.resolve("prometheus.yml"), moved),
                        "--storage.tsdb.path=" + folder.resolve("data"),
                        "--web.listen-address=127.0.0.1:" + port)
                .deadline(Duration.ofMinutes(3))
                .start();
    }

    static void assertWellFormed(String scrape) throws IOException {
        try (RunningCommand promtool =
                Command.of("promtool", "check", "metrics").start()) {
            promtool.type(scrape);
            promtool.await().assertClean();
        }
    }

    /** Waits until a query has exactly one result, with this value. */
    void await(String query, long value) {
        await(query + " = " + value, query, List.of((double) value)::equals);
    }

    /** Waits until a query has a result that is a number. */
    void awaitData(String query) {
        await("data from " + query, query, values -> values.stream().anyMatch(Double::isFinite));
    }

    private void await(String what, String query, Predicate<List<Double>> condition) {
        server.awaitThat(what, () -> {
            try {
                return condition.test(
                        VALUE.matcher(Ports.get(port, "/api/v1/query?query=" + URLEncoder.encode(query, UTF_8)))
                                .results()
                                .map(value -> Double.parseDouble(value.group(1).replace("Inf", "Infinity")))
                                .toList());
            } catch (IOException notReady) {
                return false;
            }
        });
    }

    @Override
    public void close() {
        server.handle().destroy();
        try (server) {
            server.await();
        }
    }
}
