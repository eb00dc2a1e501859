package io.oriel.sm;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.Endpoint;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.Transport;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;

/** The shared-memory transport of one process, which reaches the processes of its node. */
final class SmTransport implements Transport {
    private final int self;
    private final SharedHeap heap = SharedHeap.get();
    private final ReceiveRing ring;
    private final SmAddress address;
    private final List<PeerHeap> peers = new CopyOnWriteArrayList<>();
    private final List<ReceiveRing> peerRings = new CopyOnWriteArrayList<>();
    private final AtomicBoolean closed = new AtomicBoolean();

    SmTransport(int self) {
        this.self = self;
        ring = ReceiveRingPool.acquire(heap);
        ring.setCookie(ThreadLocalRandom.current().nextLong());
        HeapOffset heapOffset = Objects.requireNonNull(heap.locate(ring.base(), ReceiveRing.BYTES));
        address = new SmAddress(SmAddress.thisNode(), Syscalls.pid(), heap.file(), heapOffset, ring.cookie());
        Syscalls.allowPtraceBySiblings();
    }

    @Override
    public byte[] address() {
        return address.toBytes();
    }

    @Override
    public boolean reaches(byte[] other) {
        return SmAddress.read(other).node().equals(address.node());
    }

    @Override
    public Endpoint connect(int worldRank, byte[] other) {
        if (worldRank == self) {
            return new SmEndpoint(self, ring, address.pid(), null);
        }
        SmAddress peer = SmAddress.read(other);
        PeerHeap peerHeap = new PeerHeap(worldRank, peer.pid(), peer.file());
        peers.add(peerHeap);
        ReceiveRing peerRing = new ReceiveRing(peerHeap.address(peer.ring()));
        if (peerRing.cookie() != peer.cookie()) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "process %d is not rank %d: ranks on one node need the same PID namespace"
                            .formatted(peer.pid(), worldRank));
        }
        peerRing.countSenders(1);
        peerRings.add(peerRing);
        return new SmEndpoint(self, peerRing, peer.pid(), peerHeap);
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
        return new MemoryRegion() {
            @Override
            public byte[] remoteKey() {
                return key.array();
            }

            @Override
            public void close() {
                // Nothing was registered with the kernel, so there is nothing to release.
            }
        };
    }

    @Override
    public int progress(Receiver receiver) {
        return ring.receive(receiver);
    }

    @Override
    public void awaitEvents(long nanos) {
        ring.awaitMessages(nanos);
    }

    @Override
    public void signal() {
        ring.signal();
    }

    @Override
    public void announceFinalize() {
        ring.markFinalized();
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            peerRings.forEach(peerRing -> peerRing.countSenders(-1));
            peers.forEach(PeerHeap::close);
            ReceiveRingPool.release(ring);
        }
    }
}
