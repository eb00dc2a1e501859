package io.oriel.runtime.monitor;

import io.oriel.engine.DefaultEngine;
import io.oriel.error.OrielException;
import io.oriel.spi.Host;
import java.util.List;

/** Watches a job from its start to its exit. Found by {@link java.util.ServiceLoader}, and only if it is wanted. */
public interface MetricsPlugin {
    /**
     * Collective: starts watching, before the program has any window.
     *
     * @param nodes the name of each rank's node
     * @throws OrielException on all ranks or on none, and then nothing is left running
     */
    void start(MetricsConfig settings, DefaultEngine engine, Host host, List<String> nodes);

    /** The program has closed the job, and all its windows. Must not wait for other ranks. */
    void onJobClose();

    /** Collective: the process exits, and has not failed. */
    void onExit();
}
