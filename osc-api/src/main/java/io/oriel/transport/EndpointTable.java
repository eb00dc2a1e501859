package io.oriel.transport;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The endpoints of this process's workers with one index. The ranks on this node are <em>local</em>, and are reached
 * through shared memory. The others are <em>remote</em>, and are reached through the network. If the user names a network
 * transport, it carries the traffic to the other local ranks too. Any thread may call this class.
 */
public final class EndpointTable {
    private final int selfRank;
    private final int size;
    private final Consumer<Throwable> onFailure;
    private final boolean[] isLocal;
    private final int localRanks;
    private final TransportEndpoints sharedMemory;
    private final @Nullable TransportEndpoints network;
    private final boolean networkWithinNode;
    private final int nodeCores;

    /** The table of the primary workers, which may be this one. Only they learn what has become of a peer. */
    private final EndpointTable primary;

    private final Set<Integer> connected;
    private int[] nodes = {};

    /**
     * Creates the table of the primary workers.
     *
     * @param local the shared-memory endpoint of each world rank, or null for a remote rank
     * @param smAddresses returns the shared-memory address of a local rank
     * @param networkAddresses returns the network address of a world rank, and may have to ask the launcher for it
     * @param nodeCores how many cores the ranks of this node may use between them
     * @param onFailure is told of an exception after which an endpoint cannot be used
     */
    public EndpointTable(
            int self,
            Transport smTransport,
            @Nullable Endpoint[] local,
            IntFunction<byte[]> smAddresses,
            @Nullable Transport networkTransport,
            IntFunction<byte[]> networkAddresses,
            boolean networkWithinNode,
            int nodeCores,
            Consumer<Throwable> onFailure) {
        selfRank = self;
        size = local.length;
        this.onFailure = onFailure;
        this.networkWithinNode = networkWithinNode;
        this.nodeCores = nodeCores;
        primary = this;
        isLocal = new boolean[size];
        connected = new ConcurrentSkipListSet<>();
        sharedMemory = new TransportEndpoints(smTransport, 0, size, smAddresses, onFailure);
        network = networkTransport == null
                ? null
                : new TransportEndpoints(networkTransport, 0, size, networkAddresses, onFailure);
        for (int worldRank = 0; worldRank < size; worldRank++) {
            Endpoint endpoint = local[worldRank];
            if (endpoint != null) {
                sharedMemory.add(worldRank, endpoint);
                isLocal[worldRank] = true;
                connected.add(worldRank);
            }
        }
        localRanks = connected.size();
    }

    /** Creates the table of the further workers with an index. */
    public EndpointTable(EndpointTable primary, int index) {
        this.primary = primary;
        selfRank = primary.selfRank;
        size = primary.size;
        onFailure = primary.onFailure;
        networkWithinNode = primary.networkWithinNode;
        nodeCores = primary.nodeCores;
        isLocal = primary.isLocal;
        localRanks = primary.localRanks;
        connected = primary.connected;
        sharedMemory = primary.sharedMemory.forWorker(index, size);
        network = primary.network == null ? null : primary.network.forWorker(index, size);
    }

    public int selfRank() {
        return selfRank;
    }

    public int size() {
        return size;
    }

    /** Returns the shared-memory transport, followed by the network transport if there is one. */
    public List<Transport> transports() {
        return network == null ? List.of(smTransport()) : List.of(smTransport(), network.transport());
    }

    public @Nullable Transport networkTransport() {
        return network == null ? null : network.transport();
    }

    public Transport smTransport() {
        return sharedMemory.transport();
    }

    public AtomicCapabilities atomics() {
        return network == null
                ? AtomicCapabilities.NONE
                : network.transport().capabilities().atomics();
    }

    /** Tells whether a rank is on this node. */
    public boolean isLocal(int worldRank) {
        return isLocal[worldRank];
    }

    /** Returns a number that the ranks of one node share, and that is the same in all processes. */
    public int nodeOf(int worldRank) {
        int[] known = primary.nodes;
        return known.length == 0 ? 0 : known[worldRank];
    }

    /** Sets those numbers, before any other thread knows this table. */
    public void setNodes(int[] byWorldRank) {
        nodes = byWorldRank;
    }

    /** Tells whether the traffic with a rank goes through the network. Both ends give the same answer. */
    public boolean usesNetwork(int worldRank) {
        return !isLocal(worldRank) || (networkWithinNode && worldRank != selfRank);
    }

    /** Returns the transport that carries the traffic with a rank. */
    public Transport transportTo(int worldRank) {
        return carrierOf(worldRank).transport();
    }

    /** Returns the worker that carries the traffic with a rank. */
    public Worker workerTo(int worldRank) {
        return carrierOf(worldRank).worker();
    }

    /** Returns the resources of that worker. */
    public RmaResources resourcesFor(int worldRank) {
        return carrierOf(worldRank).resources();
    }

    /** Returns the endpoint that carries the traffic with a rank, or with a further worker that has been accepted. */
    public Endpoint get(int peer) {
        if (WorkerId.index(peer) != 0) {
            return Objects.requireNonNull(carrierOf(WorkerId.worldRank(peer)).find(peer));
        }
        return usesNetwork(peer) ? remote(peer) : local(peer);
    }

    /** Connects to a further worker of some rank, which has sent its address. */
    public void accept(int peer, byte[] address) {
        carrierOf(WorkerId.worldRank(peer)).connect(peer, address);
    }

    public boolean hasAccepted(int peer) {
        return carrierOf(WorkerId.worldRank(peer)).find(peer) != null;
    }

    /** Returns the shared-memory endpoint of a local rank. */
    public Endpoint local(int worldRank) {
        return sharedMemory.get(worldRank);
    }

    /** Returns the network endpoint of any rank, including this one. */
    public Endpoint remote(int worldRank) {
        Endpoint endpoint = Objects.requireNonNull(network).find(worldRank);
        if (endpoint == null) {
            endpoint = network.get(worldRank);
            connected.add(worldRank);
        }
        return endpoint;
    }

    /** Returns a rank's state. For a local rank it asks shared memory, because the kernel knows more than any network. */
    public Endpoint.State state(int worldRank) {
        return (isLocal(worldRank) ? primary.local(worldRank) : primary.remote(worldRank)).state();
    }

    /** Returns the number of ranks on this node. */
    public int localRanks() {
        return localRanks;
    }

    /** Returns how many cores each of this node's ranks has, which is 0 if there are more ranks than cores. */
    public int coresPerRank() {
        return nodeCores / Math.max(1, localRanks);
    }

    /** Drives the progress of the open workers once, and returns the work done. One thread calls it at a time. */
    public int progress(Worker.Receiver receiver) {
        Worker local = sharedMemory.workerIfOpen();
        Worker remote = network == null ? null : network.workerIfOpen();
        return (local == null ? 0 : local.progress(receiver)) + (remote == null ? 0 : remote.progress(receiver));
    }

    /** Releases the registrations that are no longer needed. It is called about ten times a second. */
    public void tick() {
        sharedMemory.tick();
        if (network != null) {
            network.tick();
        }
    }

    /** Releases the memory that unfinished transfers hold. No transport touches it any more. */
    public void releaseTransfers() {
        sharedMemory.releaseTransfers();
        if (network != null) {
            network.releaseTransfers();
        }
    }

    /** Wakes this process's progress threads. */
    public void signalProgressThreads() {
        try {
            Objects.requireNonNull(primary.sharedMemory.workerIfOpen()).signal();
            if (primary.network != null) {
                Objects.requireNonNull(primary.network.workerIfOpen()).signal();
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
        return connected.contains(worldRank);
    }

    /** Returns the world ranks that have an endpoint so far. */
    public Iterable<Integer> connected() {
        return connected;
    }

    private TransportEndpoints carrierOf(int worldRank) {
        return usesNetwork(worldRank) ? Objects.requireNonNull(network) : sharedMemory;
    }
}
