package io.oriel.transport;

import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * This process's endpoints, by world rank. The ranks on this node are <em>local</em>, and are reached through shared
 * memory. The others are <em>remote</em>, and are reached through the network. If the user names a network transport,
 * it carries the traffic to the other local ranks too. A network endpoint is created on first use. Any thread may call
 * this class.
 */
public final class EndpointTable {
    private final int selfRank;
    private final Consumer<Throwable> onFailure;
    private final Transport smTransport;
    private final @Nullable Endpoint[] localEndpoints;
    private final boolean isOversubscribed;
    private final @Nullable Transport networkTransport;
    private final byte[][] networkAddresses;
    private final boolean networkWithinNode;
    private final AtomicReferenceArray<@Nullable Endpoint> remoteEndpoints;
    private final Queue<Integer> connected = new ConcurrentLinkedQueue<>();

    /**
     * @param local the shared-memory endpoint of each world rank, or null for a remote rank
     * @param networkAddresses the network address of each world rank, if there is a network transport
     * @param nodeCores how many cores the ranks of this node may use between them
     * @param onFailure is told of an exception after which an endpoint cannot be used
     */
    public EndpointTable(
            int self,
            Transport smTransport,
            @Nullable Endpoint[] local,
            @Nullable Transport networkTransport,
            byte[][] networkAddresses,
            boolean networkWithinNode,
            int nodeCores,
            Consumer<Throwable> onFailure) {
        this.selfRank = self;
        this.onFailure = onFailure;
        this.smTransport = smTransport;
        this.localEndpoints = new Endpoint[local.length];
        this.networkTransport = networkTransport;
        this.networkAddresses = networkAddresses;
        this.networkWithinNode = networkWithinNode;
        remoteEndpoints = new AtomicReferenceArray<>(local.length);
        for (int worldRank = 0; worldRank < local.length; worldRank++) {
            Endpoint endpoint = local[worldRank];
            if (endpoint != null) {
                this.localEndpoints[worldRank] = new FailStopEndpoint(endpoint, onFailure);
                connected.add(worldRank);
            }
        }
        isOversubscribed = connected.size() > nodeCores;
    }

    public int selfRank() {
        return selfRank;
    }

    public int size() {
        return localEndpoints.length;
    }

    /** Returns the shared-memory transport, followed by the network transport if there is one. */
    public List<Transport> transports() {
        return networkTransport == null ? List.of(smTransport) : List.of(smTransport, networkTransport);
    }

    public @Nullable Transport networkTransport() {
        return networkTransport;
    }

    public Transport smTransport() {
        return smTransport;
    }

    public AtomicCapabilities atomics() {
        return networkTransport == null ? AtomicCapabilities.NONE : networkTransport.atomics();
    }

    /** Tells whether a rank is on this node. */
    public boolean isLocal(int worldRank) {
        return localEndpoints[worldRank] != null;
    }

    /** Tells whether the traffic with a rank goes through the network. Both ends give the same answer. */
    public boolean usesNetwork(int worldRank) {
        return !isLocal(worldRank) || (networkWithinNode && worldRank != selfRank);
    }

    /** Returns the transport that carries the traffic with a rank. */
    public Transport transportTo(int worldRank) {
        return usesNetwork(worldRank) ? Objects.requireNonNull(networkTransport) : smTransport;
    }

    /** Returns the endpoint that carries the traffic with a rank. */
    public Endpoint get(int worldRank) {
        return usesNetwork(worldRank) ? remote(worldRank) : local(worldRank);
    }

    /** Returns the shared-memory endpoint of a local rank. */
    public Endpoint local(int worldRank) {
        return Objects.requireNonNull(localEndpoints[worldRank]);
    }

    /** Returns the network endpoint of any rank, including this one. */
    public Endpoint remote(int worldRank) {
        Endpoint endpoint = remoteEndpoints.get(worldRank);
        return endpoint != null ? endpoint : connect(worldRank);
    }

    /**
     * Returns a rank's state. For a local rank it asks shared memory, because the kernel knows more than any network.
     */
    public Endpoint.State state(int worldRank) {
        return (isLocal(worldRank) ? local(worldRank) : remote(worldRank)).state();
    }

    /** Tells whether this node has more of the job's ranks than cores for them. */
    public boolean isOversubscribed() {
        return isOversubscribed;
    }

    /** Wakes this process's progress threads. */
    public void signalProgressThreads() {
        try {
            smTransport.signal();
            if (networkTransport != null) {
                networkTransport.signal();
            }
        } catch (RuntimeException e) {
            onFailure.accept(e);
        }
    }

    /** Tells whether a rank's process is known to have ended, so that it can no longer take part in a transfer. */
    public boolean hasEnded(int worldRank) {
        Endpoint.State state = state(worldRank);
        return state == Endpoint.State.EXITED || state == Endpoint.State.DEAD;
    }

    public boolean isConnected(int worldRank) {
        return isLocal(worldRank) || remoteEndpoints.get(worldRank) != null;
    }

    /** Returns the world ranks that have an endpoint so far. */
    public Iterable<Integer> connected() {
        return connected;
    }

    private synchronized Endpoint connect(int worldRank) {
        Endpoint endpoint = remoteEndpoints.get(worldRank);
        if (endpoint == null) {
            try {
                endpoint = new FailStopEndpoint(
                        Objects.requireNonNull(networkTransport).connect(worldRank, networkAddresses[worldRank]),
                        onFailure);
            } catch (RuntimeException | Error e) {
                onFailure.accept(e);
                throw e;
            }
            remoteEndpoints.set(worldRank, endpoint);
            if (!isLocal(worldRank)) {
                connected.add(worldRank);
            }
        }
        return endpoint;
    }
}
