package io.oriel.sm;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Capabilities;
import io.oriel.transport.Endpoint;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.Transport;
import io.oriel.transport.WorkerId;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/** The shared-memory transport of one process, which reaches the processes of its node. */
final class SmTransport implements Transport {
    /** A cross-memory copy is one system call, which has to pin pages. Two copies of one message cost about as much. */
    private static final Capabilities CAPABILITIES = new Capabilities(
            "shared memory",
            false,
            false,
            Transport.STANDARD_MESSAGE_BYTES,
            Transport.STANDARD_MESSAGE_BYTES,
            AtomicCapabilities.NONE,
            true);

    private final int self;
    private final SharedHeap heap = SharedHeap.get();
    private final SmWorker primary;
    private final PeerLocks peerLocks;

    // This object's monitor protects these fields.
    private final Map<Integer, SmWorker> workers = new HashMap<>();
    private final Map<Integer, PeerHeap> peerHeaps = new HashMap<>();

    private boolean closed;

    SmTransport(int self, boolean embedded) {
        this.self = self;
        primary = worker(0);
        peerLocks = PeerLocks.of(primary.ring().cookie());
        if (!embedded) {
            Syscalls.allowPtraceBySiblings();
        }
    }

    @Override
    public Capabilities capabilities() {
        return CAPABILITIES;
    }

    @Override
    public synchronized SmWorker worker(int index) {
        SmWorker worker = workers.get(index);
        if (worker == null) {
            checkOpen();
            worker = new SmWorker(this, WorkerId.of(self, index), heap);
            workers.put(index, worker);
        }
        return worker;
    }

    @Override
    public String node() {
        return primary.node();
    }

    /** Connects one of this process's workers to another worker. All endpoints to a process share its mappings. */
    synchronized Endpoint connect(int sender, int receiver, SmAddress peer) {
        checkOpen();
        int worldRank = WorkerId.worldRank(receiver);
        if (worldRank == self) {
            return new SmEndpoint(sender, worker(WorkerId.index(receiver)).ring(), peer.pid(), null);
        }
        PeerHeap peerHeap = peerHeaps.get(worldRank);
        if (peerHeap == null) {
            peerHeap = new PeerHeap(worldRank, peer);
            peerHeaps.put(worldRank, peerHeap);
        }
        ReceiveRing peerRing = new ReceiveRing(peerHeap.address(peer.ring()));
        if (peerRing.cookie() != peer.cookie()) {
            throw new OrielException(
                    ErrorClass.OTHER, "process %d is no longer rank %d".formatted(peer.pid(), worldRank));
        }

        return new SmEndpoint(sender, peerRing, peer.pid(), peerHeap);
    }

    /**
     * Returns a region whose key is the memory's address in this process, followed by its {@link HeapOffset} if it is
     * in the shared heap.
     */
    @Override
    public MemoryRegion register(long start, long bytes, Access access) {
        HeapOffset heapOffset = heap.locate(start, bytes);
        ByteBuffer key = ByteBuffer.allocate(Long.BYTES + (heapOffset == null ? 0 : HeapOffset.BYTES))
                .putLong(start);
        if (heapOffset != null) {
            heapOffset.write(key);
        }
        // Nothing is registered with the kernel, so the region has nothing to release.
        return key::array;
    }

    @Override
    public void announceFinalize() {
        announce(Endpoint.State.FINALIZED);
    }

    @Override
    public void announceAbort() {
        announce(Endpoint.State.ABORTED);
    }

    @Override
    public synchronized void endAccess() {
        peerHeaps.values().forEach(PeerHeap::endAccess);
    }

    @Override
    public synchronized boolean isAccessedByPeers() {
        return !closed && peerLocks.isAccessed();
    }

    @Override
    public boolean isMappedByPeers() {
        return peerLocks.isMapped();
    }

    private synchronized void announce(Endpoint.State state) {
        if (!closed) {
            primary.ring().announce(state);
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            announce(Endpoint.State.EXITED);
            closed = true;
            peerHeaps.values().forEach(PeerHeap::close);
            workers.values().forEach(worker -> ReceiveRingPool.release(worker.ring(), peerLocks));
        }
    }

    private void checkOpen() {
        if (closed) {
            throw new OrielException(ErrorClass.OTHER, "the job is closed");
        }
    }
}
