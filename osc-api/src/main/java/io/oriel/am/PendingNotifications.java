package io.oriel.am;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.ops.Op;
import io.oriel.progress.WaitScope;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Sends the notifications of one {@link TargetChannel}, each after the operations that precede it. The target handles active
 * messages in order, so a notification usually travels in their batch. It could overtake an RMA transfer, though, and it must not follow
 * an operation that the target refuses. In those cases it waits here, and the thread that drives progress sends it. Any thread may
 * call this class.
 */
public final class PendingNotifications {
    private static final int MAX_PENDING = 1024;

    /**
     * @param offset the counter's offset in the target's window state
     * @param failures the number of failures that the sink had seen when the notification was made
     */
    private record Notification(
            long offset, long rmaSequence, long batchSequence, DeferredErrors errors, long failures) {}

    private final TargetChannel channel;
    private final AmEndpoint endpoint;
    private final WaitScope scope;

    // The endpoint's lock protects the changes of these fields.
    private final Queue<Notification> pending = new ConcurrentLinkedQueue<>();
    private volatile long added;
    private volatile long appended;

    /** The number of the reply to the batch with the latest of those notifications. The progress lock protects it. */
    private long lastBatch;

    PendingNotifications(TargetChannel channel, AmEndpoint endpoint, WaitScope scope) {
        this.channel = channel;
        this.endpoint = endpoint;
        this.scope = scope;
    }

    /**
     * Adds 1 to a counter of the target after the channel's operations so far, unless one of them fails.
     *
     * @param mayBeRefused whether only the target can tell that those operations are valid
     * @param errors the sink of those operations. If it has had a failure since they began, this method throws
     * @param failures the sink's count before they began
     */
    public void send(long offset, boolean mayBeRefused, DeferredErrors errors, long failures) {
        long rmaSequence = channel.rmaOps().lastSequence();
        long batchSequence = mayBeRefused ? channel.lastOperation() : 0;
        boolean isReady = isEmpty() && isComplete(rmaSequence, batchSequence);
        errors.throwIfFailedSince(failures);
        if (isReady) {
            channel.append(AmOpcode.STATE_ADD, PredefinedType.LONG, Op.NO_OP, offset, 1);
            endpoint.sendWithoutReplyRequest(scope);
            return;
        }
        if (mayBeRefused) {
            channel.sendBatchAndWake();
        }
        awaitAppended(added - MAX_PENDING);
        add(new Notification(offset, rmaSequence, batchSequence, errors, failures));
    }

    boolean isEmpty() {
        return appended == added;
    }

    /** Returns once the notifications so far are in a batch, or have been dropped. */
    void awaitAppended() {
        awaitAppended(added);
    }

    /** Sends the notifications that need wait no longer, and tells whether none is left. The caller holds the progress lock. */
    boolean trySend() {
        boolean isReady = isReady(pending.peek());
        if (isReady && endpoint.tryLock()) {
            try {
                while (isReady(pending.peek()) && !endpoint.batch.isQueued() && endpoint.batch.ensureRoomFor(0)) {
                    append(pending.remove());
                }
            } finally {
                endpoint.unlock();
            }
        }
        if (isReady || !endpoint.flow.isRequested(lastBatch)) {
            boolean _ = endpoint.trySendBatch(false);
            endpoint.wakePeer();
        }
        return isEmpty() && endpoint.flow.isRequested(lastBatch);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // The endpoint's lock is held.
    private void add(Notification notification) {
        endpoint.lock();
        try {
            channel.checkOpen();
            pending.add(notification);
            added++;
        } finally {
            endpoint.unlock();
        }
        endpoint.sendLater(this);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // The endpoint's lock is held.
    private void append(Notification notification) {
        if (notification.errors().count() == notification.failures()) {
            lastBatch = channel.appendIncrement(notification.offset());
        } else {
            System.getLogger("io.oriel")
                    .log(
                            System.Logger.Level.WARNING,
                            "rank " + endpoint.worldRank
                                    + " gets no notification, because an operation on it has failed; the next flush throws the error");
        }
        appended++;
    }

    private void awaitAppended(long count) {
        for (long wait = 0; appended < count; ) {
            wait = endpoint.idle(wait, scope);
        }
    }

    private boolean isReady(@Nullable Notification notification) {
        return notification != null && isComplete(notification.rmaSequence(), notification.batchSequence());
    }

    private boolean isComplete(long rmaSequence, long batchSequence) {
        return channel.rmaOps().isComplete(rmaSequence) && channel.isAcknowledged(batchSequence);
    }
}
