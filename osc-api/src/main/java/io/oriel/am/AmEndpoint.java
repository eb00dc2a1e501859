package io.oriel.am;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.MalformedMessageException;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessagingCore;
import io.oriel.progress.PendingSendQueue;
import io.oriel.progress.SpinLock;
import io.oriel.progress.WaitReason;
import io.oriel.progress.WaitScope;
import io.oriel.progress.WaiterQueue;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongPredicate;

/**
 * Carries the active messages of all windows from one worker to one peer. Operations are appended to an {@link AmBatch},
 * which is sent when it is full or when a call needs its operations complete. The peer's {@link AmHandler} carries them
 * out and replies. Any thread may call it. The endpoint's lock is never held while a thread waits for the peer.
 */
public final class AmEndpoint {
    /** A contiguous transfer of up to this many bytes is never split, so its target accepts or refuses all of it. */
    public static final int MAX_SHORT_BYTES = 1024;

    final int worldRank;
    final MessagingCore core;
    final AmFlowControl flow = new AmFlowControl();

    // The holder of the lock adds to these.
    final AmBatch batch;
    final PendingFetches fetches = new PendingFetches();

    /** The RMA operations in flight to all peers of the worker. */
    final AtomicInteger rmaInFlight;

    /** Those to this peer that work directly on the application's buffers. */
    final AtomicInteger directRmaInFlight = new AtomicInteger();

    private final AmEndpoints table;
    private final IdleStrategy idleStrategy;
    private final WaiterQueue waiters;
    private final PendingSendQueue queue;
    private final SpinLock lock = new SpinLock();
    private final LongPredicate isAcknowledged = flow::isAcknowledged;

    /** Whether the table will send the open batch for the threads that wait for it. */
    private final AtomicBoolean sendIsPutOff = new AtomicBoolean();

    AmEndpoint(int worldRank, MessagingCore core, AmEndpoints table, AtomicInteger rmaInFlight) {
        this.rmaInFlight = rmaInFlight;
        this.worldRank = worldRank;
        this.core = core;
        this.table = table;
        idleStrategy = core.idleStrategy();
        waiters = core.progress().waiters();
        queue = core.connect(worldRank);
        batch = new AmBatch(
                core.endpoints().transportTo(worldRank).capabilities().preferredMessageBytes());
    }

    /** Takes the lock once the batch has room for a contiguous operation on that many bytes. */
    void lockWithRoom(AmOpcode opcode, long bytes, WaitScope scope) {
        for (long wait = 0; ; wait = awaitRoom(wait, scope)) {
            idleStrategy.acquire(lock);
            boolean hasRoom = false;
            try {
                hasRoom = makeRoom(opcode, bytes);
                if (hasRoom) {
                    return;
                }
            } finally {
                if (!hasRoom) {
                    lock.unlock();
                }
            }
        }
    }

    void lock() {
        idleStrategy.acquire(lock);
    }

    boolean tryLock() {
        return lock.tryLock();
    }

    void unlock() {
        lock.unlock();
    }

    /** Sends the open batch. Unless its operations have a status, it asks for no reply, and the next reply covers it. */
    void sendWithoutReplyRequest(WaitScope scope) {
        send(false, scope);
    }

    /** Sends the open batch, and asks for a reply that covers all operations so far. */
    void sendBatch(WaitScope scope) {
        if (flow.needsReplyRequest()) {
            send(true, scope);
        }
    }

    /** Leaves some notifications to whichever thread drives progress. */
    void sendLater(PendingNotifications notifications) {
        table.sendLater(notifications);
        // Only a completion on a network's primary worker wakes a progress thread by itself.
        if (!core.isPrimary() || !core.endpoints().usesNetwork(worldRank)) {
            core.endpoints().signalProgressThreads();
        }
    }

    /** Makes the peer handle the batches that have been sent soon, although nobody waits for them. */
    void wakePeer() {
        if (flow.isReplyOutstanding()) {
            queue.wakePeer();
        }
    }

    /**
     * Returns once the reply with a sequence number has come, and asks for that reply if nobody has yet. While other
     * threads are waiting too, the request is put off, so that their next operations share its batch.
     */
    void await(long sequence, WaitScope scope) {
        if (flow.isAcknowledged(sequence)) {
            return;
        }
        if (!flow.isRequested(sequence)) {
            if (waiters.isEmpty()) {
                sendBatch(scope);
            } else if ((waiters.anyWaking() || !trySendForWaiters(false)) && !sendIsPutOff.getAndSet(true)) {
                table.putOff(this);
            }
        }
        core.waiter().await(isAcknowledged, sequence, worldRank, scope);
    }

    /** Sends the batch that was put off, or returns false if it has to stay so. The caller holds the progress lock. */
    boolean sendPutOffBatch() {
        sendIsPutOff.set(false);
        return trySendForWaiters(true) || sendIsPutOff.getAndSet(true);
    }

    /**
     * Sends the open batch if that needs no wait, and tells whether all operations have been sent.
     *
     * @param mayEnqueue whether the caller holds the progress lock, and knows that some thread will go on polling
     */
    boolean trySendBatch(boolean mayEnqueue) {
        if (!flow.needsReplyRequest()) {
            return true;
        }
        if (!lock.tryLock()) {
            return false;
        }
        try {
            if (flow.needsReplyRequest() && !batch.isQueued() && flow.mayRequestReply()) {
                if (batch.trySend(queue, true, flow.nextSequence())) {
                    flow.onSend(true);
                } else if (mayEnqueue) {
                    batch.enqueue(queue);
                    flow.onSend(true);
                }
                queue.wakePeer();
            }
            return !flow.needsReplyRequest();
        } finally {
            lock.unlock();
        }
    }

    /** Tells whether an RMA read or write is using the application's buffer, and can still end because the peer is alive. */
    boolean hasRmaInFlight() {
        return directRmaInFlight.get() > 0 && !core.endpoints().hasEnded(worldRank);
    }

    /** Takes one step of waiting for the peer to take or answer messages. */
    long idle(long wait, WaitScope scope) {
        return idleStrategy.idle(wait, WaitReason.REPLY, worldRank, scope);
    }

    /** Notes that the transport had no room. */
    void countRetry() {
        if (core.endpoints().usesNetwork(worldRank)) {
            table.countNetworkRetry();
        }
    }

    /**
     * Handles a reply, under the progress lock. If the reply has the expected number but is otherwise wrong, nobody knows
     * which operations were carried out. The exception then leaves the handler, and so fails the job.
     */
    void receive(MessageBuffer reply) {
        MalformedMessageException.require(
                reply.getLong(AmFormat.SEQUENCE) == flow.expectedReply(), "it answers nothing that was asked");
        if (reply.getByte(AmFormat.REPLY_STATUS) != AmFormat.OK) {
            byte[] reason = reply.getBytes(AmFormat.HEADER_BYTES, reply.length() - AmFormat.HEADER_BYTES);
            throw new OrielException(
                    ErrorClass.INTERN,
                    "rank " + worldRank + " could not carry out this rank's operations: "
                            + new String(reason, StandardCharsets.UTF_8));
        }
        try {
            fetches.deliver(reply);
        } catch (MalformedMessageException e) {
            throw new OrielException(
                    ErrorClass.INTERN,
                    "rank " + worldRank + " sent a reply that does not fit this rank's operations",
                    e);
        }
        flow.onReply();
    }

    /** Only one batch of waiting threads is in flight at a time. The next one fills up meanwhile. */
    private boolean trySendForWaiters(boolean mayEnqueue) {
        return !flow.needsReplyRequest() || (!flow.isReplyOutstanding() && trySendBatch(mayEnqueue));
    }

    /** Sends the batch if an operation does not fit, and tells whether it fits then. The caller holds the lock. */
    private boolean makeRoom(AmOpcode opcode, long bytes) {
        if (batch.isQueued()) {
            return false;
        }
        if (opcode.hasStatus() && fetches.isFull()) {
            if (!flow.isReplyOutstanding() && flow.needsReplyRequest()) {
                trySend(true);
            }
            return false;
        }
        return batch.ensureRoomFor(bytes)
                || (trySend(flow.isReplyRequestDue()) && !batch.isQueued() && batch.ensureRoomFor(bytes));
    }

    private void send(boolean wantsReply, WaitScope scope) {
        long sequence = flow.nextSequence();
        long wait = 0;
        for (boolean sent = false; !sent; ) {
            idleStrategy.acquire(lock);
            try {
                sent = wantsReply ? flow.isRequested(sequence) || !flow.needsReplyRequest() : batch.isEmpty();
                sent = sent || (!batch.isQueued() && trySend(wantsReply));
            } finally {
                lock.unlock();
            }
            wait = sent ? wait : awaitRoom(wait, scope);
        }
        // This wait is the back-pressure on the application. It throws only if the job has failed or the peer has
        // exited, and in both cases the queue sends nothing more.
        while (batch.isQueued()) {
            wait = idle(wait, scope);
        }
    }

    /**
     * Sends the batch, or leaves it to the queue if the transport has no room. It returns false if too many replies are
     * outstanding. The caller holds the lock.
     */
    private boolean trySend(boolean asksForReply) {
        boolean wantsReply = asksForReply || batch.hasStatus();
        if (wantsReply && !flow.mayRequestReply()) {
            return false;
        }
        if (!batch.trySend(queue, wantsReply, flow.nextSequence())) {
            countRetry();
            core.lock();
            try {
                batch.enqueue(queue);
            } finally {
                core.unlock();
            }
        }
        flow.onSend(wantsReply);
        return true;
    }

    /** Takes one step of waiting, without the lock, until the transport takes the batch or a reply makes room. */
    private long awaitRoom(long wait, WaitScope scope) {
        long next = flow.expectedReply();
        if (batch.isQueued() || !flow.isRequested(next) || (flow.mayRequestReply() && !fetches.isFull())) {
            return idle(wait, scope);
        }
        core.waiter().await(isAcknowledged, next, worldRank, scope);
        return wait;
    }
}
