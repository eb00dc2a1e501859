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

/** One process's end of the transport within a node. */
final class SmTransport implements Transport {
    private final int self;
    private final SharedHeap heap = SharedHeap.get();
    private final ReceiveRing inbox;
    private final SmAddress address;
    private final List<PeerHeap> peers = new CopyOnWriteArrayList<>();
    private final List<ReceiveRing> peerInboxes = new CopyOnWriteArrayList<>();
    private final AtomicBoolean closed = new AtomicBoolean();

    SmTransport(int self) {
        this.self = self;
        inbox = ReceiveRingPool.take(heap);
        inbox.setCookie(ThreadLocalRandom.current().nextLong());
        HeapOffset place = Objects.requireNonNull(heap.locate(inbox.base(), ReceiveRing.BYTES));
        address = new SmAddress(SmAddress.thisNode(), Syscalls.pid(), heap.file(), place, inbox.cookie());
        Syscalls.trustSiblings();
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
    public Endpoint connect(int process, byte[] other) {
        if (process == self) {
            return new SmEndpoint(self, inbox, address.pid(), null);
        }
        SmAddress peer = SmAddress.read(other);
        PeerHeap peerHeap = new PeerHeap(process, peer.pid(), peer.file());
        peers.add(peerHeap);
        ReceiveRing peerInbox = new ReceiveRing(peerHeap.address(peer.inbox()));
        if (peerInbox.cookie() != peer.cookie()) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "process %d is not rank %d: ranks on one node need the same PID namespace"
                            .formatted(peer.pid(), process));
        }
        peerInbox.countSenders(1);
        peerInboxes.add(peerInbox);
        return new SmEndpoint(self, peerInbox, peer.pid(), peerHeap);
    }

    /** A key is the memory's address in this process, then its {@link HeapOffset} if it is shareable. */
    @Override
    public MemoryRegion expose(long start, long bytes, Access access) {
        HeapOffset place = heap.locate(start, bytes);
        ByteBuffer key = ByteBuffer.allocate(Long.BYTES + (place == null ? 0 : HeapOffset.BYTES))
                .putLong(start);
        if (place != null) {
            place.write(key);
        }
        return new MemoryRegion() {
            @Override
            public byte[] key() {
                return key.array();
            }

            @Override
            public void close() {
                // The kernel keeps no record of an exposure.
            }
        };
    }

    @Override
    public int progress(Receiver receiver) {
        return inbox.receive(receiver);
    }

    @Override
    public void sleep(long nanos) {
        inbox.sleep(nanos);
    }

    @Override
    public void rouse() {
        inbox.ring();
    }

    @Override
    public void leave() {
        inbox.leave();
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            peerInboxes.forEach(peerInbox -> peerInbox.countSenders(-1));
            peers.forEach(PeerHeap::close);
            ReceiveRingPool.giveBack(inbox);
        }
    }
}
