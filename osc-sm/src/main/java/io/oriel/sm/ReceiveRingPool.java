package io.oriel.sm;

import java.util.ArrayList;
import java.util.List;

/**
 * Keeps the receive rings of this process's closed transports. A peer may write to a ring until it has closed its own
 * transport, so a ring's addresses are never freed, although its pages are. A later transport reuses the ring once all peers have closed.
 */
final class ReceiveRingPool {
    private record Closed(long base, PeerLocks peers) {}

    private static final List<Closed> CLOSED = new ArrayList<>();

    private ReceiveRingPool() {}

    /** Returns an empty ring. */
    static synchronized ReceiveRing acquire(SharedHeap heap) {
        for (int i = 0; i < CLOSED.size(); i++) {
            if (!CLOSED.get(i).peers().isMapped()) {
                heap.renew(CLOSED.get(i).base(), ReceiveRing.BYTES);
                return new ReceiveRing(CLOSED.remove(i).base());
            }
        }
        return new ReceiveRing(heap.allocate(ReceiveRing.BYTES, 128));
    }

    static synchronized void release(ReceiveRing ring, PeerLocks peers) {
        ring.discardSlots();
        CLOSED.add(new Closed(ring.base(), peers));
    }
}
