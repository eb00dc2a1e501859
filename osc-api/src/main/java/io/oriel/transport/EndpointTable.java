package io.oriel.transport;

import io.oriel.failure.JobFailure;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The ways to the job's processes: shared memory to those on this node, and a fabric to the rest, or if the user says so
 * to all but this one. A fabric's link is connected on first use. Any thread may call it.
 */
public final class EndpointTable {
    private final int self;
    private final JobFailure failure;
    private final Transport node;
    private final @Nullable Endpoint[] near;
    private final boolean sharesCores;
    private final @Nullable Transport fabric;
    private final byte[][] fabricAddresses;
    private final boolean fabricWithinNode;
    private final AtomicReferenceArray<@Nullable Endpoint> far;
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
            int nodeCores) {
        this.self = self;
        failure = new JobFailure(self);
        this.node = node;
        this.near = new Endpoint[near.length];
        this.fabric = fabric;
        this.fabricAddresses = fabricAddresses;
        this.fabricWithinNode = fabricWithinNode;
        far = new AtomicReferenceArray<>(near.length);
        for (int process = 0; process < near.length; process++) {
            Endpoint link = near[process];
            if (link != null) {
                this.near[process] = new FailStopEndpoint(link, failure);
                connected.add(process);
            }
        }
        sharesCores = connected.size() > nodeCores;
    }

    public int self() {
        return self;
    }

    public int size() {
        return near.length;
    }

    /** Returns the node's backend, then any fabric's. */
    public List<Transport> backends() {
        return fabric == null ? List.of(node) : List.of(node, fabric);
    }

    public @Nullable Transport fabric() {
        return fabric;
    }

    public Transport node() {
        return node;
    }

    public AtomicCapabilities atomics() {
        return fabric == null ? AtomicCapabilities.NONE : fabric.atomics();
    }

    /** Tells whether a process is on this node. */
    public boolean isNear(int process) {
        return near[process] != null;
    }

    /** Tells whether traffic with a process goes through the fabric; both ends say the same. */
    public boolean usesFabric(int process) {
        return !isNear(process) || (fabricWithinNode && process != self);
    }

    /** Returns the backend of {@link #to}. */
    public Transport backend(int process) {
        return usesFabric(process) ? Objects.requireNonNull(fabric) : node;
    }

    /** Returns the link for traffic with a process. */
    public Endpoint to(int process) {
        return usesFabric(process) ? far(process) : near(process);
    }

    /** Returns the link through shared memory to a process on this node. */
    public Endpoint near(int process) {
        return Objects.requireNonNull(near[process]);
    }

    /** Returns the link through the fabric to any process, this one included. */
    public Endpoint far(int process) {
        Endpoint link = far.get(process);
        return link != null ? link : connect(process);
    }

    /** Within a node the kernel knows better than any fabric. */
    public Endpoint.State state(int process) {
        return (isNear(process) ? near(process) : far(process)).state();
    }

    /** Tells whether this node has more of the job's processes than cores for them. */
    public boolean sharesCores() {
        return sharesCores;
    }

    /** Returns the job's failure, which these links record when a backend throws. */
    public JobFailure failure() {
        return failure;
    }

    /** Tells whether a process is known to have ended, so that it can no longer take part in a transfer. */
    public boolean hasEnded(int process) {
        Endpoint.State state = state(process);
        return state == Endpoint.State.EXITED || state == Endpoint.State.DEAD;
    }

    public boolean isConnected(int process) {
        return isNear(process) || far.get(process) != null;
    }

    /** Returns the processes that have a link so far. */
    public Iterable<Integer> connected() {
        return connected;
    }

    private synchronized Endpoint connect(int process) {
        Endpoint link = far.get(process);
        if (link == null) {
            try {
                link = new FailStopEndpoint(
                        Objects.requireNonNull(fabric).connect(process, fabricAddresses[process]), failure);
            } catch (RuntimeException | Error e) {
                failure.record(e);
                throw e;
            }
            far.set(process, link);
            if (!isNear(process)) {
                connected.add(process);
            }
        }
        return link;
    }
}
