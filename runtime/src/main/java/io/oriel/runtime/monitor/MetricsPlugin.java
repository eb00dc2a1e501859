package io.oriel.runtime.monitor;

import io.oriel.engine.DefaultEngine;
import io.oriel.error.OrielException;
import io.oriel.spi.Host;
import java.util.List;

/**
 * Collects a job's metrics from its start to its exit. It is loaded with {@link java.util.ServiceLoader}, and only if a
 * setting asks for metrics.
 */
public interface MetricsPlugin {
    /**
     * Starts collecting, before the application has any window. This call is collective.
     *
     * @param nodes the name of each rank's node
     * @throws OrielException on all ranks or on none. After an exception, nothing is left running.
     */
    void start(MetricsConfig settings, DefaultEngine engine, Host host, List<String> nodes);

    /** Is called when the application has closed the job and all its windows. It must not wait for other ranks. */
    void onJobClose();

    /**
     * Is called when the process exits without having failed, or leaves an embedded job.
     *
     * @param report whether to publish the report, if one is wanted. The call is then collective
     */
    void onExit(boolean report);
}
