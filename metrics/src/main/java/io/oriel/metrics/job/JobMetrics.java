package io.oriel.metrics.job;

import io.oriel.engine.DefaultEngine;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.metrics.report.Reporter;
import io.oriel.runtime.monitor.MetricsConfig;
import io.oriel.runtime.monitor.MetricsPlugin;
import io.oriel.spi.Host;
import io.oriel.wireup.CollectiveCheck;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs the Prometheus endpoint and the report if a job's settings ask for them. Only the endpoint loads Micrometer. */
public final class JobMetrics implements MetricsPlugin {
    private @Nullable PrometheusServer endpoint;
    private @Nullable Reporter reporter;

    /** The service loader calls this constructor. */
    public JobMetrics() {}

    @Override
    public void start(MetricsConfig settings, DefaultEngine engine, Host host, List<String> nodes) {
        int rank = host.rank();
        try {
            CollectiveCheck.run(host, () -> {
                if (rank == 0) {
                    settings.checkHtmlFile();
                }
                serve(settings.endpoint(Collections.frequency(nodes.subList(0, rank), nodes.get(rank))), engine);
            });
        } catch (OrielException e) {
            onExit(false);
            throw e;
        }
        if (settings.report()) {
            reporter = new Reporter(settings, engine, host, nodes);
        }
    }

    private void serve(@Nullable InetSocketAddress address, DefaultEngine engine) {
        try {
            endpoint = address == null ? null : new PrometheusServer(address, engine.stats());
        } catch (LinkageError e) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "the metrics endpoint needs micrometer-core and micrometer-registry-prometheus of one version;"
                            + " a program that has its own copy of the first must bring the second too: " + e,
                    e);
        }
    }

    @Override
    public void onJobClose() {
        if (reporter != null) {
            reporter.stop();
        }
    }

    @Override
    public void onExit(boolean report) {
        try {
            if (report && reporter != null) {
                reporter.publish();
            }
        } finally {
            if (endpoint != null) {
                endpoint.close();
            }
        }
    }
}
