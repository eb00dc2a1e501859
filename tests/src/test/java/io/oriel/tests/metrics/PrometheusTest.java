package io.oriel.tests.metrics;

import static io.oriel.tests.metrics.Prometheus.RANKS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.command.Command;
import io.oriel.command.RunningCommand;
import io.oriel.tests.metrics.MetricsPrograms.Rounds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real Prometheus scrapes a job of package {@code mpi}. */
@Tag("slow")
class PrometheusTest {
    @Test
    void countsEqualTheWorkAndEveryDashboardQueryHasData(@TempDir Path folder) throws IOException {
        int port = Ports.free(RANKS);
        Command command = MetricsPrograms.run(RANKS, Rounds.class, "--metrics-port", Integer.toString(port))
                .deadline(Duration.ofMinutes(3));
        try (var prometheus = new Prometheus(folder, port);
                RunningCommand job = command.start()) {
            // Two rounds with a scrape between them, so that there are rates.
            for (long round = 1; round <= 2; round++) {
                order(job, "round " + round);
                long times = round * RANKS;
                prometheus.await("sum(oriel_operations_total{kind='put',route='mapped'})", times * Rounds.PUTS);
                prometheus.await("sum(oriel_operations_total{kind='get_accumulate',route='message'})", times);
                prometheus.await("sum(oriel_transferred_bytes_total)", times * (Rounds.PUTS + 1) * 8);
                prometheus.await("sum(oriel_window_operations_total{window='halo \"east\"'})", times * Rounds.PUTS);
                prometheus.await("sum(oriel_wait_seconds_bucket{in='fence',le='+Inf'})", 2 * times);
                prometheus.await("sum(oriel_window_errors_total{window='queue',class='RMA_RANGE'})", times);
            }
            prometheus.await("sum(oriel_exposed_bytes)", RANKS * (Rounds.PUTS + 1) * 8);
            for (int rank = 0; rank < RANKS; rank++) {
                prometheus.await("oriel_windows{rank='%d',instance='127.0.0.1:%d'}".formatted(rank, port + rank), 2);
            }
            dashboardQueries().forEach(prometheus::awaitData);

            String scrape = Ports.get(port, "/metrics");
            Prometheus.assertWellFormed(scrape);
            assertTrue(scrape.lines().allMatch(line -> line.matches("(# (HELP|TYPE) )?oriel_.*")), scrape);

            order(job, "free");
            assertFalse(Ports.get(port, "/metrics").contains("queue"));
            prometheus.await("count(oriel_window_exposed_bytes)", RANKS);
            prometheus.await("sum(oriel_operations_total)", 2 * RANKS * (Rounds.PUTS + 1));
            job.await().assertClean();
        }
    }

    private static void order(RunningCommand job, String line) throws IOException {
        job.type(line + "\n");
        job.awaitOutput(out -> out.contains(line));
    }

    /** Returns the queries of the panels and of the variables, as Grafana sends them with everything selected. */
    private static List<String> dashboardQueries() throws IOException {
        String dashboard = Files.readString(Command.ROOT.resolve("metrics/grafana-dashboard.json"));
        List<String> queries = Pattern.compile("\"expr\": \"((?:[^\"\\\\]|\\\\.)+)\"|label_values\\((.+), (\\w+)\\)")
                .matcher(dashboard)
                .results()
                .map(found -> found.group(1) != null
                        ? found.group(1)
                        : "%s and on (%s) {job='oriel',%2$s!=''}".formatted(found.group(2), found.group(3)))
                .map(query -> query.replace("\\\"", "\"")
                        .replace("$__rate_interval", "5m")
                        .replaceAll("\\$(job|rank|window)", ".+"))
                .toList();
        assertEquals(dashboard.split("\"expr\"|label_values", -1).length - 1, queries.size());
        assertFalse(queries.isEmpty());
        return queries;
    }
}
