package io.oriel.spi;

import io.oriel.Group;
import io.oriel.config.Config;
import io.oriel.engine.DefaultEngine;
import io.oriel.error.OrielException;
import java.util.List;

/** One process's share of the machinery behind windows: its backends, and their progress threads. */
public sealed interface Engine extends AutoCloseable permits DefaultEngine {
    /**
     * Collective over all processes that will share any window: opens the transport that {@code ORIEL_TRANSPORT} names.
     *
     * @throws OrielException on every process, if any of them cannot start or runs another version of Oriel
     */
    static Engine start(Host world) {
        DefaultEngine engine = DefaultEngine.open(world, Config.fromEnvironment(), List.of());
        engine.start();
        return engine;
    }

    /** Returns the processes of the host, from which the group of each {@link io.oriel.Team} is taken. */
    Group group();

    /** Closes the windows that are still open, serves them until their other ranks have closed them, and stops. If a process is known to have died, it aborts the job instead. */
    @Override
    void close();
}
