package io.oriel.sm;

import io.oriel.transport.Endpoint;
import io.oriel.transport.Worker;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;

/** A worker of the shared-memory transport, which consists of one {@link ReceiveRing}. */
final class SmWorker implements Worker {
    private final SmTransport transport;
    private final int id;
    private final ReceiveRing ring;
    private final SmAddress address;

    SmWorker(SmTransport transport, int id, SharedHeap heap) {
        this.transport = transport;
        this.id = id;
        ring = ReceiveRingPool.acquire(heap);
        ring.setCookie(ThreadLocalRandom.current().nextLong());
        HeapOffset heapOffset = Objects.requireNonNull(heap.locate(ring.base(), ReceiveRing.BYTES));
        address = new SmAddress(SmAddress.thisNode(), Syscalls.pid(), heap.file(), heapOffset, ring.cookie());
    }

    @Override
    public byte[] address() {
        return address.toBytes();
    }

    @Override
    public Endpoint connect(int peer, byte[] other) {
        return transport.connect(id, peer, SmAddress.read(other));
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

    ReceiveRing ring() {
        return ring;
    }

    String node() {
        return address.node();
    }
}
