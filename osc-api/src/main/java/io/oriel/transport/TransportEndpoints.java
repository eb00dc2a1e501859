package io.oriel.transport;

import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** One worker of one transport, with its endpoints. The worker and each endpoint are opened on first use. */
final class TransportEndpoints {
    private final Transport transport;
    private final int index;
    private final IntFunction<byte[]> addresses;
    private final Consumer<Throwable> onFailure;
    private final WorkerTable<Endpoint> endpoints;
    private volatile @Nullable Worker worker;
    private volatile @Nullable RmaResources resources;

    /** @param addresses returns the address of a world rank's primary worker */
    TransportEndpoints(
            Transport transport,
            int index,
            int worldSize,
            IntFunction<byte[]> addresses,
            Consumer<Throwable> onFailure) {
        this.transport = transport;
        this.index = index;
        this.addresses = addresses;
        this.onFailure = onFailure;
        endpoints = new WorkerTable<>(worldSize);
        worker = index == 0 ? transport.worker(0) : null;
    }

    TransportEndpoints forWorker(int otherIndex, int worldSize) {
        return new TransportEndpoints(transport, otherIndex, worldSize, addresses, onFailure);
    }

    Transport transport() {
        return transport;
    }

    @Nullable
    Worker workerIfOpen() {
        return worker;
    }

    synchronized Worker worker() {
        Worker open = worker;
        if (open == null) {
            open = transport.worker(index);
            worker = open;
        }
        return open;
    }

    synchronized RmaResources resources() {
        RmaResources made = resources;
        if (made == null) {
            made = RmaResources.of(transport, worker());
            resources = made;
        }
        return made;
    }

    @Nullable
    Endpoint find(int peer) {
        return endpoints.get(peer);
    }

    /** Returns the endpoint to a rank's primary worker. */
    Endpoint get(int worldRank) {
        Endpoint endpoint = endpoints.get(worldRank);
        return endpoint != null ? endpoint : connect(worldRank, addressOf(worldRank));
    }

    private byte[] addressOf(int worldRank) {
        try {
            return addresses.apply(worldRank);
        } catch (RuntimeException | Error e) {
            onFailure.accept(e);
            throw e;
        }
    }

    synchronized Endpoint connect(int peer, byte[] address) {
        if (endpoints.get(peer) == null) {
            Worker from = worker();
            try {
                add(peer, from.connect(peer, address));
            } catch (RuntimeException | Error e) {
                onFailure.accept(e);
                throw e;
            }
        }
        return Objects.requireNonNull(endpoints.get(peer));
    }

    void add(int peer, Endpoint endpoint) {
        endpoints.put(peer, new FailStopEndpoint(endpoint, onFailure));
    }

    void tick() {
        RmaResources made = resources;
        if (made != null) {
            made.tick();
        }
    }

    void releaseTransfers() {
        RmaResources made = resources;
        if (made != null) {
            made.local().releaseBlocks();
            made.exposed().releaseBlocks();
        }
    }
}
