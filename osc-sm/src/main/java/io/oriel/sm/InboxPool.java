package io.oriel.sm;

import io.oriel.memory.Raw;
import java.util.ArrayList;
import java.util.List;

/**
 * The rings of this process's closed backends. A peer may write to a ring until it has closed its own backend, so a ring
 * is never freed. It serves a later backend instead, once all its senders have gone.
 */
final class InboxPool {
    private static final List<Inbox> CLOSED = new ArrayList<>();

    private InboxPool() {}

    /** Returns an empty ring. */
    static synchronized Inbox take(SharedHeap heap) {
        for (int i = 0; i < CLOSED.size(); i++) {
            if (!CLOSED.get(i).hasSenders()) {
                long base = CLOSED.remove(i).base();
                Raw.zero(base, Inbox.BYTES);
                return new Inbox(base);
            }
        }
        return new Inbox(heap.allocate(Inbox.BYTES, 128));
    }

    static synchronized void giveBack(Inbox inbox) {
        CLOSED.add(inbox);
    }
}
