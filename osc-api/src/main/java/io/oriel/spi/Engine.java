package io.oriel.spi;

import io.oriel.Group;
import io.oriel.config.Config;
import io.oriel.engine.DefaultEngine;
import io.oriel.error.OrielException;
import java.util.List;

/**
 * The part of Oriel that runs in one process and that all its windows share. It owns the transports and their progress
 * threads.
 */
public sealed interface Engine extends AutoCloseable permits DefaultEngine {
    /**
     * Starts an engine on the transport that {@code ORIEL_TRANSPORT} names. This call is collective over all processes
     * that will share any window.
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

    /**
     * Closes the windows that are still open, keeps handling operations on them until their other ranks have closed
     * them too, and then stops. If a process is known to have died, it aborts the job instead.
     */
    @Override
    void close();
}
