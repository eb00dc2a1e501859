package io.oriel.growth;

import io.oriel.config.Config;
import io.oriel.engine.DefaultEngine;
import io.oriel.failure.FailureDetector;
import io.oriel.failure.JobFailure;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.MessagingCore;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.communicator.JobCommunicator;
import io.oriel.runtime.p2p.PointToPointEngine;
import io.oriel.spi.Host;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import java.util.Map;

/** The real engine and world communicator of a rank that is alone on its node, as they are once it has joined the job. */
final class SimulatedRank {
    private final SimulatedTransport node;
    private final DefaultEngine engine;
    private final Communicator world;

    private record Joined(int rank, int size) implements Host {
        @Override
        public byte[][] allGather(byte[] mine) {
            throw new UnsupportedOperationException("joining is not simulated");
        }

        @Override
        public void abort(int status) {
            throw new IllegalStateException("rank " + rank + " aborts with status " + status);
        }
    }

    SimulatedRank(SimulatedNetwork network, int rank, int size) {
        node = new SimulatedTransport(network, rank, false);
        Endpoint[] local = new Endpoint[size];
        local[rank] = node.connect(rank, node.address());
        var failure = new JobFailure(rank, false);
        EndpointTable endpoints = new EndpointTable(
                rank,
                node,
                local,
                _ -> new byte[0],
                new SimulatedTransport(network, rank, true),
                _ -> new byte[0],
                false,
                1,
                failure::record);
        var core = new MessagingCore(new Config(Map.of()), endpoints, new FailureDetector(endpoints, failure, null));
        // The engine is never started, so it has no threads, and only the simulation drives its progress.
        engine = new DefaultEngine(new Joined(rank, size), core);
        PointToPointEngine p2p = new PointToPointEngine(core, engine.stats());
        core.progress().register(MessageHandler.HOST_TAG, p2p);
        world = JobCommunicator.world(engine, p2p);
    }

    Communicator world() {
        return world;
    }

    /** Returns the bytes of this rank's windows and their window states. */
    long sharedHeapBytes() {
        return node.exposedBytes();
    }

    void poll() {
        engine.core().progress().poll();
    }
}
