package io.oriel.transport;

import io.oriel.config.Config;
import io.oriel.error.OrielException;

/** A transport, found as a service. */
public interface TransportProvider {
    /** Returns the transport's name in {@code ORIEL_TRANSPORT}, in lower case. */
    String name();

    /** Returns one line on what the transport can do on this machine, or on why it is unavailable. */
    String describe(Config config);

    /**
     * Opens the backend of one process of a job.
     *
     * @throws OrielException with the cure, if a library, provider or interface is missing
     */
    Transport open(Parameters parameters);

    /**
     * What a backend knows of its job.
     *
     * @param singleNode whether all processes are on this node, so that nothing need listen beyond loopback
     * @param secret random, and the same in all processes: a network backend drops messages that lack it
     */
    record Parameters(int worldRank, int worldSize, boolean singleNode, long secret, Config config) {}
}
