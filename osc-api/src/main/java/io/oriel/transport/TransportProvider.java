package io.oriel.transport;

import io.oriel.config.Config;
import io.oriel.error.OrielException;

/** The factory of one kind of {@link Transport}. Providers are found as services. */
public interface TransportProvider {
    /** Returns the transport's name in {@code ORIEL_TRANSPORT}, in lower case. */
    String name();

    /** Returns a line or two that say what the transport can do on this machine, or why it is unavailable. */
    String describe(Config config);

    /** Tells whether the transport's library can be loaded. */
    default boolean isInstalled(Config config) {
        return true;
    }

    /**
     * Opens the transport for one process of a job.
     *
     * @throws OrielException with a hint at the remedy, if a library, provider or interface is missing
     */
    Transport open(Parameters parameters);

    /**
     * What a transport knows of its job.
     *
     * @param singleNode whether all ranks share this one's loopback interface, so that nothing need listen beyond it
     * @param secret a random number that all ranks share. A network transport drops messages that lack it
     * @param jobId another such number, which need not be kept secret
     * @param localRank the position of this rank among those of its node
     * @param withinNode whether the transport also carries the traffic among the ranks of a node
     * @param partitioned whether some rank runs on this kernel, but in a container with which this rank shares no memory
     */
    record Parameters(
            int worldRank,
            int worldSize,
            boolean singleNode,
            long secret,
            Config config,
            long jobId,
            int localRank,
            boolean withinNode,
            boolean partitioned) {
        private static final String WORKERS = "ORIEL_CONTEXT_WORKERS";

        /** Returns parameters for a transport that needs to know no more of its job. */
        public Parameters(int worldRank, int worldSize, boolean singleNode, long secret, Config config) {
            this(worldRank, worldSize, singleNode, secret, config, 0, 0, singleNode, false);
        }

        /** Returns how many workers a process may open besides its primary one. More than it has cores gain nothing. */
        public static int contextWorkers(Config config) {
            int cores = Math.min(Runtime.getRuntime().availableProcessors(), WorkerId.MAX_INDEX);
            return config.number(WORKERS, cores, WorkerId.MAX_INDEX);
        }
    }
}
