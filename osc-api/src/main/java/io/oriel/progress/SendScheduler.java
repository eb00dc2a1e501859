package io.oriel.progress;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import io.oriel.transport.WorkerId;
import io.oriel.transport.WorkerTable;
import java.util.ArrayDeque;
import java.util.Objects;

/**
 * Owns the {@link PendingSendQueue} of each peer, and flushes those with a backlog in turn. Any thread may call
 * {@link #queueTo} and {@link #hasBacklog}. The other methods need the progress lock.
 */
final class SendScheduler {
    /** The number of message buffers that are kept for later backlogs. The collector takes the rest. */
    private static final int MAX_SPARE_BUFFERS = 32;

    private final EndpointTable endpoints;
    private final WorkerTable<PendingSendQueue> queues;
    private final ArrayDeque<PendingSendQueue> backlogs = new ArrayDeque<>();
    private final ArrayDeque<MessageBuffer> spareBuffers = new ArrayDeque<>();
    private volatile boolean hasBacklog;

    SendScheduler(EndpointTable endpoints) {
        this.endpoints = endpoints;
        queues = new WorkerTable<>(endpoints.size());
    }

    PendingSendQueue queueTo(int peer) {
        PendingSendQueue queue = queues.get(peer);
        return queue != null ? queue : create(peer);
    }

    private synchronized PendingSendQueue create(int peer) {
        if (queues.get(peer) == null) {
            queues.put(peer, new PendingSendQueue(this, WorkerId.worldRank(peer), endpoints.get(peer)));
        }
        return Objects.requireNonNull(queues.get(peer));
    }

    boolean hasBacklog() {
        return hasBacklog;
    }

    /** Sends some messages from each backlog, and returns how many. */
    int flush() {
        if (!hasBacklog) {
            return 0;
        }
        int sent = 0;
        for (int left = backlogs.size(); left > 0; left--) {
            PendingSendQueue queue = backlogs.remove();
            sent += queue.flush();
            if (queue.isBacklogged()) {
                backlogs.add(queue);
            }
        }
        hasBacklog = !backlogs.isEmpty();
        return sent;
    }

    /** Drops the messages to peers that have ended, which would otherwise keep this process from exiting. */
    void purgeEndedPeers() {
        if (!hasBacklog) {
            return;
        }
        for (PendingSendQueue queue : backlogs) {
            if (endpoints.hasEnded(queue.worldRank())) {
                queue.purge(new OrielException(ErrorClass.PROC_FAILED, "the destination has ended"));
            }
        }
    }

    void addBacklog(PendingSendQueue queue) {
        backlogs.add(queue);
        hasBacklog = true;
    }

    void signalProgressThreads() {
        endpoints.signalProgressThreads();
    }

    MessageBuffer acquireBuffer() {
        return spareBuffers.isEmpty() ? new MessageBuffer(Transport.MAX_MESSAGE_BYTES) : spareBuffers.pop();
    }

    void releaseBuffer(MessageBuffer buffer) {
        if (spareBuffers.size() < MAX_SPARE_BUFFERS) {
            spareBuffers.push(buffer);
        }
    }
}
