package io.oriel.progress;

import io.oriel.error.OrielException;
import io.oriel.transport.Endpoint;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The messages that are waiting for room in the endpoint to one peer, in order. Every message to that peer passes through
 * this queue, and goes straight to the endpoint while the queue is empty. It corresponds to UCX's pending queue
 * ({@code uct_ep_pending_add}). Callers bound what they add.
 *
 * <p>Any thread may call {@link #trySend} and {@link #wakePeer}. The other methods need the progress lock.
 */
public final class PendingSendQueue {
    /** Bounds one flush, so that a long message does not keep the handlers waiting. */
    private static final int MESSAGES_PER_FLUSH = 64;

    /** A message that found no room, and whose sender has reused its buffer. */
    @SuppressWarnings("ArrayRecordComponent") // The array is private to the queue, and records are never compared.
    private record CopiedMessage(byte[] bytes, boolean wakesPeer) implements PendingSend {
        @Override
        public int pack(MessageBuffer message) {
            message.putBytes(0, bytes);
            return bytes.length;
        }
    }

    private final SendScheduler scheduler;
    private final int worldRank;
    private final Endpoint endpoint;
    private final ArrayDeque<PendingSend> entries = new ArrayDeque<>();

    // The message that has been packed but not sent. Its buffer is borrowed, so an idle peer costs none.
    private @Nullable MessageBuffer packed;
    private @Nullable PendingSend packedBy;
    private int packedLength;
    private boolean packedWakesPeer;

    /** Whether anything is waiting, in which case the scheduler flushes this queue on every poll. */
    private volatile boolean backlogged;

    PendingSendQueue(SendScheduler scheduler, int worldRank, Endpoint endpoint) {
        this.scheduler = scheduler;
        this.worldRank = worldRank;
        this.endpoint = endpoint;
    }

    /** Sends the first bytes of a buffer if nothing is waiting and the endpoint has room. Otherwise it returns false. */
    public boolean trySend(MessageBuffer message, int length) {
        return !backlogged && endpoint.trySend(message.address(0, length), length);
    }

    /** Makes the peer handle the messages that have been sent, even if it is not polling. */
    public void wakePeer() {
        endpoint.wakePeer();
    }

    /** Sends the first bytes of a buffer now, or else a copy of them later. */
    public void send(MessageBuffer message, int length, boolean wakesPeer) {
        if (!trySend(message, length)) {
            add(new CopiedMessage(message.getBytes(0, length), wakesPeer));
        } else if (wakesPeer) {
            endpoint.wakePeer();
        }
    }

    /** Sends an entry's messages: now as far as there is room, and the rest as progress is driven. */
    public void add(PendingSend entry) {
        entries.add(entry);
        sendSome();
        if (!backlogged && !isEmpty()) {
            backlogged = true;
            scheduler.addBacklog(this);
        }
        if (!isEmpty() && !entry.isPolled()) {
            scheduler.signalProgressThreads();
        }
    }

    /** Sends some of the backlog, and returns how many messages. */
    int flush() {
        int sent = sendSome();
        backlogged = !isEmpty();
        return sent;
    }

    boolean isBacklogged() {
        return backlogged;
    }

    int worldRank() {
        return worldRank;
    }

    /** Fails all entries. */
    void purge(OrielException failure) {
        if (packedBy != null) {
            packedBy.fail(failure);
            releasePacked();
        }
        while (!entries.isEmpty()) {
            entries.remove().fail(failure);
        }
    }

    private int sendSome() {
        int sent = 0;
        boolean wake = false;
        while (sent < MESSAGES_PER_FLUSH && !isEmpty()) {
            boolean firstTry = packed == null;
            if (firstTry && !packNext()) {
                continue;
            }
            PendingSend entry = Objects.requireNonNull(packedBy);
            if (!endpoint.trySend(Objects.requireNonNull(packed).address(0, packedLength), packedLength)) {
                wake = true;
                if (firstTry && !entry.isPolled()) {
                    // Packing may have completed the entry's operation, so its thread may not poll again.
                    scheduler.signalProgressThreads();
                }
                break;
            }
            wake |= packedWakesPeer;
            releasePacked();
            entry.sent();
            sent++;
        }
        if (wake) {
            endpoint.wakePeer();
        }
        return sent;
    }

    private boolean packNext() {
        MessageBuffer buffer = scheduler.acquireBuffer();
        PendingSend entry = entries.remove();
        packed = buffer;
        packedBy = entry;
        packedLength = entry.pack(buffer);
        packedWakesPeer = entry.wakesPeer();
        if (entry.hasMore()) {
            entries.add(entry);
        }
        if (packedLength == 0) {
            releasePacked();
        }
        return packedLength > 0;
    }

    private void releasePacked() {
        scheduler.releaseBuffer(Objects.requireNonNull(packed));
        packed = null;
        packedBy = null;
    }

    private boolean isEmpty() {
        return packed == null && entries.isEmpty();
    }
}
