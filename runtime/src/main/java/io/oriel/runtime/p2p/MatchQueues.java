package io.oriel.runtime.p2p;

import io.oriel.runtime.Communicator;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Holds a first-in, first-out queue for each combination of context, world rank and tag that is in use. Adding, finding
 * and removing take constant time.
 */
final class MatchQueues<T> {
    /** An item's node in a queue. */
    static final class Node<T> {
        private final T item;
        private final Queue<T> queue;
        private @Nullable Node<T> previous;
        private @Nullable Node<T> next;

        private Node(T item, Queue<T> queue) {
            this.item = item;
            this.queue = queue;
        }
    }

    /** A queue, which is also its own key in the map. */
    private static final class Queue<T> {
        private static final long SPREAD = 0x9e3779b97f4a7c15L;

        long context;
        int worldRank;
        int tag;

        @Nullable
        Node<T> first;

        @Nullable
        Node<T> last;

        Queue<T> named(long context, int worldRank, int tag) {
            this.context = context;
            this.worldRank = worldRank;
            this.tag = tag;
            return this;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Queue<?> queue
                    && context == queue.context
                    && worldRank == queue.worldRank
                    && tag == queue.tag;
        }

        @Override
        public int hashCode() {
            return Long.hashCode((context * SPREAD + worldRank) * SPREAD) + tag;
        }
    }

    private final Map<Queue<T>, Queue<T>> queues = new HashMap<>();
    private final Queue<T> lookupKey = new Queue<>();

    @Nullable
    T first(long context, int worldRank, int tag) {
        Queue<T> queue = queues.isEmpty() ? null : queues.get(lookupKey.named(context, worldRank, tag));
        return queue == null || queue.first == null ? null : queue.first.item;
    }

    Node<T> add(long context, int worldRank, int tag, T item) {
        Queue<T> queue = queues.get(lookupKey.named(context, worldRank, tag));
        if (queue == null) {
            queue = new Queue<T>().named(context, worldRank, tag);
            queues.put(queue, queue);
        }
        Node<T> node = new Node<>(item, queue);
        node.previous = queue.last;
        if (queue.last == null) {
            queue.first = node;
        } else {
            queue.last.next = node;
        }
        queue.last = node;
        return node;
    }

    void remove(Node<T> node) {
        Queue<T> queue = node.queue;
        if (node.previous == null) {
            queue.first = node.next;
        } else {
            node.previous.next = node.next;
        }
        if (node.next == null) {
            queue.last = node.previous;
        } else {
            node.next.previous = node.previous;
        }
        if (queue.first == null) {
            queues.remove(queue);
        }
    }

    /** Returns the item of every node, in no particular order. */
    List<T> items() {
        List<T> items = new ArrayList<>();
        for (Queue<T> queue : queues.values()) {
            for (Node<T> node = queue.first; node != null; node = node.next) {
                items.add(node.item);
            }
        }
        return items;
    }

    /** Returns the contexts, ranks and tags of the queues that the application uses, in words. */
    List<String> describe() {
        return queues.values().stream()
                .filter(queue -> queue.context >= 0)
                .map(queue -> describe(queue.context, queue.worldRank, queue.tag))
                .toList();
    }

    static String describe(long context, int worldRank, int tag) {
        return (worldRank == Communicator.ANY_SOURCE ? "from any rank" : "from rank " + worldRank)
                + (tag == Communicator.ANY_TAG ? " with any tag" : " with tag " + tag)
                + (context == 0 ? "" : " on communicator " + Long.toHexString(context));
    }
}
