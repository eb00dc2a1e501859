package io.oriel.transport;

import io.oriel.config.Config;
import io.oriel.error.OrielException;

/** The factory of one kind of {@link Transport}. Providers are found as services. */
public interface TransportProvider {
    /** Returns the transport's name in {@code ORIEL_TRANSPORT}, in lower case. */
    String name();

    /** Returns one line that says what the transport can do on this machine, or why it is unavailable. */
    String describe(Config config);

    /**
     * Opens the transport for one process of a job.
     *
     * @throws OrielException with a hint at the remedy, if a library, provider or interface is missing
     */
    Transport open(Parameters parameters);

    /**
     * What a transport knows of its job.
     *
     * @param singleNode whether all ranks are on this node, so that nothing need listen beyond loopback
     * @param secret a random number that all ranks share. A network transport drops messages that lack it
     */
    record Parameters(int worldRank, int worldSize, boolean singleNode, long secret, Config config) {}
}
