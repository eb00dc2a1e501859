import org.jspecify.annotations.NullMarked;

/** Shows what a job does, as Micrometer meters, on a Prometheus endpoint, and in a report. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // Micrometer has no module descriptors.
module io.oriel.metrics {
    requires io.oriel.runtime;
    requires jdk.httpserver;
    requires static org.jspecify;

    // The report needs neither module, and an application may bring its own on the class path.
    requires static transitive micrometer.core;
    requires static micrometer.registry.prometheus;

    exports io.oriel.metrics;

    provides io.oriel.runtime.monitor.MetricsPlugin with
            io.oriel.metrics.job.JobMetrics;
}
