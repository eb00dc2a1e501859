package io.oriel.transport;

import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The ways to the job's processes: shared memory to those on this node, and a fabric to the rest, or if the user says so
 * to all but this one. A fabric's link is connected on first use. Any thread may call it.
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
     * @param near by process; null for those on other nodes
     * @param fabricAddresses by process, if there is a fabric
     * @param nodeCores how many cores the processes of this node may use between them
     */
    public EndpointTable(
            int self,
            Transport node,
            @Nullable Endpoint[] near,
            @Nullable Transport fabric,
            byte[][] fabricAddresses,
            boolean fabricWithinNode,
            int nodeCores,
            Consumer<Throwable> onFailure) {
        this.selfRank = self;
        this.onFailure = onFailure;
        this.smTransport = node;
        this.localEndpoints = new Endpoint[near.length];
        this.networkTransport = fabric;
        this.networkAddresses = fabricAddresses;
        this.networkWithinNode = fabricWithinNode;
        remoteEndpoints = new AtomicReferenceArray<>(near.length);
        for (int worldRank = 0; worldRank < near.length; worldRank++) {
            Endpoint endpoint = near[worldRank];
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

    /** Returns the node's backend, then any fabric's. */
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

    /** Tells whether a process is on this node. */
    public boolean isLocal(int worldRank) {
        return localEndpoints[worldRank] != null;
    }

    /** Tells whether traffic with a process goes through the fabric; both ends say the same. */
    public boolean usesNetwork(int worldRank) {
        return !isLocal(worldRank) || (networkWithinNode && worldRank != selfRank);
    }

    /** Returns the backend of {@link #get}. */
    public Transport transportTo(int worldRank) {
        return usesNetwork(worldRank) ? Objects.requireNonNull(networkTransport) : smTransport;
    }

    /** Returns the link for traffic with a process. */
    public Endpoint get(int worldRank) {
        return usesNetwork(worldRank) ? remote(worldRank) : local(worldRank);
    }

    /** Returns the link through shared memory to a process on this node. */
    public Endpoint local(int worldRank) {
        return Objects.requireNonNull(localEndpoints[worldRank]);
    }

    /** Returns the link through the fabric to any process, this one included. */
    public Endpoint remote(int worldRank) {
        Endpoint endpoint = remoteEndpoints.get(worldRank);
        return endpoint != null ? endpoint : connect(worldRank);
    }

    /** Within a node the kernel knows better than any fabric. */
    public Endpoint.State state(int worldRank) {
        return (isLocal(worldRank) ? local(worldRank) : remote(worldRank)).state();
    }

    /** Tells whether this node has more of the job's processes than cores for them. */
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

    /** Tells whether a process is known to have ended, so that it can no longer take part in a transfer. */
    public boolean hasEnded(int worldRank) {
        Endpoint.State state = state(worldRank);
        return state == Endpoint.State.EXITED || state == Endpoint.State.DEAD;
    }

    public boolean isConnected(int worldRank) {
        return isLocal(worldRank) || remoteEndpoints.get(worldRank) != null;
    }

    /** Returns the processes that have a link so far. */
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
