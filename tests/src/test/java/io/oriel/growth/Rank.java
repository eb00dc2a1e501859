package io.oriel.growth;

import io.oriel.backend.Link;
import io.oriel.engine.Core;
import io.oriel.fault.Sentinel;
import io.oriel.progress.Links;
import io.oriel.progress.Service;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.communicator.JobCommunicator;
import io.oriel.runtime.message.Exchange;
import io.oriel.spi.Host;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;

/** The real engine and world communicator of a rank that is alone on its node, as they are once it has joined the job. */
final class Rank {
    private final SimulatedBackend node;
    private final Core core;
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

    Rank(Network network, int rank, byte[][] addresses) {
        node = new SimulatedBackend(network, rank, false);
        Link[] near = new Link[addresses.length];
        near[rank] = node.connect(rank, node.address());
        Links links = new Links(rank, node, near, new SimulatedBackend(network, rank, true), addresses, false, 1);
        core = threadlessCore(new Joined(rank, addresses.length), links);
        Exchange exchange = new Exchange(core.progress(), core.counters());
        core.progress().register(Service.Id.HOST, exchange);
        world = JobCommunicator.world(core, exchange);
    }

    Communicator world() {
        return world;
    }

    /** Returns the bytes of this rank's windows and their control blocks. */
    long shareableBytes() {
        return node.exposedBytes();
    }

    void poll() {
        core.progress().poll();
    }

    /** By reflection, since the only public way to an engine opens the installed transports. */
    private static Core threadlessCore(Host host, Links links) {
        try {
            Constructor<?> engine = Core.class.getDeclaredConstructors()[0];
            Constructor<?> connections = engine.getParameterTypes()[1].getDeclaredConstructors()[0];
            Field sentinel = Core.class.getDeclaredField("sentinel");
            engine.setAccessible(true);
            connections.setAccessible(true);
            sentinel.setAccessible(true);
            Core core = (Core) engine.newInstance(host, connections.newInstance(links, null));
            ((Sentinel) sentinel.get(core)).dismiss(true);
            return core;
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Core is no longer made as the simulation expects", e);
        }
    }
}
