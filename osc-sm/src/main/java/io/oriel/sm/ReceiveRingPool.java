package io.oriel.sm;

import io.oriel.memory.UnsafeMemory;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps the receive rings of this process's closed transports. A peer may write to a ring until it has closed its own
 * transport, so a ring is never freed. A later transport reuses the ring once all its senders have closed.
 */
final class ReceiveRingPool {
    private static final List<ReceiveRing> CLOSED = new ArrayList<>();

    private ReceiveRingPool() {}

    /** Returns an empty ring. */
    static synchronized ReceiveRing acquire(SharedHeap heap) {
        for (int i = 0; i < CLOSED.size(); i++) {
            if (!CLOSED.get(i).hasSenders()) {
                long base = CLOSED.remove(i).base();
                UnsafeMemory.zero(base, ReceiveRing.BYTES);
                return new ReceiveRing(base);
            }
        }
        return new ReceiveRing(heap.allocate(ReceiveRing.BYTES, 128));
    }

    static synchronized void release(ReceiveRing ring) {
        CLOSED.add(ring);
    }
}
