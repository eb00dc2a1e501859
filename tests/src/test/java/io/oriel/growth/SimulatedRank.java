package io.oriel.growth;

import io.oriel.engine.DefaultEngine;
import io.oriel.failure.AbortOnFailure;
import io.oriel.progress.MessageHandler;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.communicator.JobCommunicator;
import io.oriel.runtime.p2p.PointToPointEngine;
import io.oriel.spi.Host;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;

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

    SimulatedRank(SimulatedNetwork network, int rank, byte[][] addresses) {
        node = new SimulatedTransport(network, rank, false);
        Endpoint[] near = new Endpoint[addresses.length];
        near[rank] = node.connect(rank, node.address());
        EndpointTable endpoints =
                new EndpointTable(rank, node, near, new SimulatedTransport(network, rank, true), addresses, false, 1);
        engine = threadlessCore(new Joined(rank, addresses.length), endpoints);
        PointToPointEngine exchange = new PointToPointEngine(engine.progress(), engine.stats());
        engine.progress().register(MessageHandler.Id.HOST, exchange);
        world = JobCommunicator.world(engine, exchange);
    }

    Communicator world() {
        return world;
    }

    /** Returns the bytes of this rank's windows and their control blocks. */
    long shareableBytes() {
        return node.exposedBytes();
    }

    void poll() {
        engine.progress().poll();
    }

    /** By reflection, since the only public way to an engine opens the installed transports. */
    private static DefaultEngine threadlessCore(Host host, EndpointTable endpoints) {
        try {
            Constructor<?> constructor = DefaultEngine.class.getDeclaredConstructors()[0];
            Constructor<?> connections = constructor.getParameterTypes()[1].getDeclaredConstructors()[0];
            Field sentinel = DefaultEngine.class.getDeclaredField("sentinel");
            constructor.setAccessible(true);
            connections.setAccessible(true);
            sentinel.setAccessible(true);
            DefaultEngine engine =
                    (DefaultEngine) constructor.newInstance(host, connections.newInstance(endpoints, null));
            ((AbortOnFailure) sentinel.get(engine)).stop(true);
            return engine;
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Core is no longer made as the simulation expects", e);
        }
    }
}
