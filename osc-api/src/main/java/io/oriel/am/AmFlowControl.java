package io.oriel.am;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The sequence numbers of one {@link AmEndpoint}. They tell which operations are complete, and limit how many batches may
 * be in flight, which bounds the memory at both ends.
 *
 * <p>Only the batches that ask for a reply are numbered, from 1 on. A reply acknowledges its own batch and all earlier
 * ones. The holder of the endpoint's lock reports appends and sends, and the thread that drives progress reports replies.
 * Any thread may read the numbers.
 */
final class AmFlowControl {
    static final int MAX_UNACKNOWLEDGED = 16;

    /** In a stream of full batches, one in this many asks for a reply. On a network a reply costs as much as a batch. */
    static final int BATCHES_PER_REPLY = 5;

    private final AtomicLong lastOperation = new AtomicLong();

    private final AtomicLong sent = new AtomicLong();
    private final AtomicLong acknowledged = new AtomicLong();
    private int batchesSinceReplyRequest;

    // For the metrics: the number of operations so far, and what it was when each numbered batch was sent.
    private long operations;
    private final long[] operationsAtSend = new long[2 * MAX_UNACKNOWLEDGED];

    /** Returns the number of the reply that will cover the batch that is being filled. */
    long nextSequence() {
        return sent.get() + 1;
    }

    /** Tells whether the batch that asks for a reply has been sent. */
    boolean isRequested(long sequence) {
        return sent.get() >= sequence;
    }

    boolean isAcknowledged(long sequence) {
        return acknowledged.get() >= sequence;
    }

    /** Tells whether there are operations, in the open batch or already sent, for which no reply has been requested. */
    boolean needsReplyRequest() {
        return sent.get() < lastOperation.get();
    }

    boolean isReplyOutstanding() {
        return !isAcknowledged(sent.get());
    }

    /** Tells whether another batch that asks for a reply may be sent now. */
    boolean mayRequestReply() {
        return isAcknowledged(nextSequence() - MAX_UNACKNOWLEDGED);
    }

    /** Tells whether the next full batch of a stream is to ask for a reply. */
    boolean isReplyRequestDue() {
        return batchesSinceReplyRequest >= BATCHES_PER_REPLY - 1;
    }

    /** Notes an operation, and returns the number of the reply that will complete it. */
    long onAppend() {
        operations++;
        lastOperation.setRelease(nextSequence());
        return nextSequence();
    }

    void onSend(boolean requestedReply) {
        batchesSinceReplyRequest = requestedReply ? 0 : Math.min(batchesSinceReplyRequest + 1, BATCHES_PER_REPLY);
        if (requestedReply) {
            operationsAtSend[slot(nextSequence())] = operations;
            sent.setRelease(nextSequence());
        }
    }

    /** Returns the number that the next reply must have. */
    long expectedReply() {
        return acknowledged.get() + 1;
    }

    void onReply() {
        acknowledged.setRelease(expectedReply());
    }

    /** Returns roughly how many operations are not known to be complete. It reads without a lock. */
    long pendingOperations() {
        return operations - operationsAtSend[slot(Math.min(sent.get(), acknowledged.get()))];
    }

    private int slot(long sequence) {
        return (int) sequence & (operationsAtSend.length - 1);
    }
}
