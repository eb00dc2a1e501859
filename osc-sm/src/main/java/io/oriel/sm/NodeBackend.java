package io.oriel.sm;

import io.oriel.backend.Backend;
import io.oriel.backend.Exposure;
import io.oriel.backend.Link;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;

/** One process's end of the transport within a node. */
final class NodeBackend implements Backend {
    private final int self;
    private final SharedHeap heap = SharedHeap.get();
    private final Inbox inbox;
    private final NodeAddress address;
    private final List<PeerHeap> peers = new CopyOnWriteArrayList<>();
    private final List<Inbox> peerInboxes = new CopyOnWriteArrayList<>();
    private final AtomicBoolean closed = new AtomicBoolean();

    NodeBackend(int self) {
        this.self = self;
        inbox = InboxPool.take(heap);
        inbox.setCookie(ThreadLocalRandom.current().nextLong());
        Place place = Objects.requireNonNull(heap.locate(inbox.base(), Inbox.BYTES));
        address = new NodeAddress(NodeAddress.thisNode(), Libc.pid(), heap.file(), place, inbox.cookie());
        Libc.trustSiblings();
    }

    @Override
    public byte[] address() {
        return address.toBytes();
    }

    @Override
    public boolean reaches(byte[] other) {
        return NodeAddress.read(other).node().equals(address.node());
    }

    @Override
    public Link connect(int process, byte[] other) {
        if (process == self) {
            return new NodeLink(self, inbox, address.pid(), null);
        }
        NodeAddress peer = NodeAddress.read(other);
        PeerHeap peerHeap = new PeerHeap(process, peer.pid(), peer.file());
        peers.add(peerHeap);
        Inbox peerInbox = new Inbox(peerHeap.address(peer.inbox()));
        if (peerInbox.cookie() != peer.cookie()) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "process %d is not rank %d: ranks on one node need the same PID namespace"
                            .formatted(peer.pid(), process));
        }
        peerInbox.countSenders(1);
        peerInboxes.add(peerInbox);
        return new NodeLink(self, peerInbox, peer.pid(), peerHeap);
    }

    /** A key is the memory's address in this process, then its {@link Place} if it is shareable. */
    @Override
    public Exposure expose(long start, long bytes, Access access) {
        Place place = heap.locate(start, bytes);
        ByteBuffer key = ByteBuffer.allocate(Long.BYTES + (place == null ? 0 : Place.BYTES))
                .putLong(start);
        if (place != null) {
            place.write(key);
        }
        return new Exposure() {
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
            InboxPool.giveBack(inbox);
        }
    }
}
