package io.oriel.metrics.job;

import static java.net.HttpURLConnection.HTTP_BAD_METHOD;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_OK;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.distribution.DistributionStatisticConfig;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.metrics.meter.RegistryBinding;
import io.oriel.runtime.monitor.MetricsConfig;
import io.oriel.stats.EngineStats;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Serves one rank's meters in Prometheus's text format. */
final class PrometheusServer {
    private static final String PATH = "/metrics";
    private static final String METRICS = "text/plain; version=0.0.4; charset=utf-8";
    private static final String TEXT = "text/plain; charset=utf-8";

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final HttpServer server;

    /** Binds the port, and starts serving. */
    PrometheusServer(InetSocketAddress address, EngineStats stats) {
        registry.config().meterFilter(new LastingMaximum());
        RegistryBinding.open(stats, registry);
        // This scrape shows at once whether the application's own version of Micrometer works with this registry.
        String _ = registry.scrape();
        server = bind(address);
        server.createContext("/", this::answer);
        // Each request gets its own thread, so that a client that stalls keeps no other waiting.
        server.setExecutor(Thread::startVirtualThread);
        // The server's thread is a daemon only if the thread that starts it is.
        CompletableFuture.runAsync(
                        server::start, start -> Thread.ofPlatform().daemon().start(start))
                .join();
    }

    void close() {
        server.stop(0);
    }

    private static HttpServer bind(InetSocketAddress address) {
        try {
            return HttpServer.create(address, 0);
        } catch (IOException e) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "cannot serve metrics on port " + address.getPort() + " of "
                            + address.getAddress().getHostAddress() + ": " + e.getMessage()
                            + ". The ranks of a node need consecutive free ports; choose another first one with --metrics-port or "
                            + MetricsConfig.PORT);
        }
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            if (!PATH.equals(exchange.getRequestURI().getPath())) {
                send(exchange, HTTP_NOT_FOUND, TEXT, "Oriel's metrics are at " + PATH + "\n");
            } else if (isHead(exchange) || exchange.getRequestMethod().equals("GET")) {
                send(exchange, HTTP_OK, METRICS, registry.scrape());
            } else {
                exchange.getResponseHeaders().set("Allow", "GET, HEAD");
                send(exchange, HTTP_BAD_METHOD, TEXT, PATH + " takes GET and HEAD\n");
            }
        }
    }

    private static void send(HttpExchange exchange, int status, String type, String text) throws IOException {
        byte[] body = text.getBytes(UTF_8);
        exchange.getResponseHeaders().set("Content-Type", type);
        exchange.sendResponseHeaders(status, isHead(exchange) ? -1 : body.length);
        if (!isHead(exchange)) {
            exchange.getResponseBody().write(body);
        }
    }

    private static boolean isHead(HttpExchange exchange) {
        return exchange.getRequestMethod().equals("HEAD");
    }

    /**
     * Keeps a timer's maximum from expiring. At each expiry, a timer would take a lock in the thread that records a
     * wait.
     */
    private static final class LastingMaximum implements MeterFilter {
        @Override
        public DistributionStatisticConfig configure(Meter.Id id, DistributionStatisticConfig config) {
            return DistributionStatisticConfig.builder()
                    .expiry(Duration.ofDays(1000))
                    .bufferLength(1)
                    .build()
                    .merge(config);
        }
    }
}
