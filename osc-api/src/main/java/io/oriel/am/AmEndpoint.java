package io.oriel.am;

import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.MalformedMessageException;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessagingCore;
import io.oriel.progress.PendingSendQueue;
import io.oriel.progress.SpinLock;
import io.oriel.progress.WaitReason;
import io.oriel.progress.WaitScope;
import io.oriel.stats.DataPath;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Carries the operations of all windows to one peer whose memory this process cannot address. Small operations are
 * appended to an {@link AmBatch}, which is sent when it is full or when a call needs its operations complete. The peer's
 * {@link AmHandler} carries them out and replies. Large transfers bypass the batch as {@link PendingRmaOps}, and the
 * methods that complete operations cover those too. Any thread may call it.
 */
public final class AmEndpoint {
    /** A contiguous transfer of up to this many bytes is never split, so its target accepts or refuses all of it. */
    public static final int MAX_SHORT_BYTES = 1024;

    /** The origin's side of an operation with a layout. */
    public interface OriginBuffers {
        /** Packs outgoing bytes, from a position of the operation's data to an address. */
        void pack(long position, long to, int bytes);

        /** Returns the buffer that fetched bytes go to. */
        TypedBuffer result();

        ErrorSink errors();
    }

    private final int worldRank;
    private final MessagingCore core;
    private final IdleStrategy idleStrategy;
    private final PendingSendQueue queue;
    private final SpinLock lock = new SpinLock();
    private final AmBatch batch = new AmBatch();
    private final AmFlowControl flow = new AmFlowControl();
    private final PendingFetches fetches = new PendingFetches();
    private final PendingRmaOps rmaOps;

    // The result of a call, which is sent and awaited under the lock.
    private final MessageBuffer callResult = new MessageBuffer(Long.BYTES);
    private final BlockingError callError = new BlockingError();

    /** Counts the times that the endpoint had no room. It is null unless the endpoint is a network's. */
    private final @Nullable LongAdder retries;

    /** The window of the latest call. It only appears in the warning about a long wait, so a race on it is harmless. */
    private WaitScope latestWindow = WaitScope.NONE;

    AmEndpoint(int worldRank, MessagingCore core, LongAdder networkRetries) {
        this.worldRank = worldRank;
        this.core = core;
        idleStrategy = core.idleStrategy();
        queue = core.progress().queueTo(worldRank);
        retries = core.endpoints().usesNetwork(worldRank) ? networkRetries : null;
        rmaOps = new PendingRmaOps(this::idle, core.failure(), networkRetries);
    }

    /** Notes which window the next calls are for, and returns this endpoint. */
    public AmEndpoint forWindow(WaitScope window) {
        latestWindow = window;
        return this;
    }

    /** Returns the data path that the reads and writes of {@link #rmaOps()} take. */
    public DataPath rmaPath() {
        return retries == null ? DataPath.CROSS_MEMORY : DataPath.FABRIC;
    }

    public PendingRmaOps rmaOps() {
        return rmaOps;
    }

    /** Appends one operation for the next bytes of a layout, as many as fit in a batch, and returns how many. */
    public int appendFragment(
            AmOpcode opcode,
            long window,
            PredefinedType type,
            Op op,
            Cursor layout,
            OriginBuffers origin,
            long position,
            long maxBytes) {
        idleStrategy.acquire(lock);
        try {
            makeRoomForStatus(opcode);
            if (maxBytes <= MAX_SHORT_BYTES && !batch.hasRoomFor(maxBytes)) {
                sendFull();
            }
            int bytes = batch.draft(opcode, window, type, op, layout, maxBytes);
            if (bytes == 0) {
                sendFull();
                bytes = batch.draft(opcode, window, type, op, layout, maxBytes);
            }
            if (opcode.carriesData()) {
                origin.pack(position, batch.data(bytes), bytes);
            }
            commit(opcode, bytes);
            if (opcode.hasStatus()) {
                fetches.add(origin.result(), position, opcode.fetches() ? bytes : 0, origin.errors());
            }
            return bytes;
        } finally {
            lock.unlock();
        }
    }

    /** Appends a contiguous put of up to {@link #MAX_SHORT_BYTES}. The source is given as {@link Copy} takes it. */
    public void appendShortPut(long window, long offset, @Nullable Object base, long from, int bytes) {
        idleStrategy.acquire(lock);
        try {
            if (!batch.hasRoomFor(bytes)) {
                sendFull();
            }
            batch.draft(AmOpcode.SHORT_PUT, window, PredefinedType.BYTE, Op.NO_OP, offset, bytes, 0, 0);
            Copy.bytes(base, from, null, batch.data(bytes), bytes);
            commit(AmOpcode.SHORT_PUT, bytes);
        } finally {
            lock.unlock();
        }
    }

    /** Appends an operation with a fixed body that fetches nothing. */
    public void append(AmOpcode opcode, long window, PredefinedType type, Op op, long where, long value) {
        idleStrategy.acquire(lock);
        try {
            draft(opcode, window, type, op, where, value, 0, 0);
            commit(opcode, 0);
        } finally {
            lock.unlock();
        }
    }

    /** Appends an operation with a fixed body that fetches contiguous bytes into a checked buffer. */
    public void appendFetch(
            AmOpcode opcode,
            long window,
            PredefinedType type,
            Op op,
            long where,
            long first,
            long second,
            @Nullable Object buffer,
            long address,
            int bytes,
            ErrorSink errors) {
        idleStrategy.acquire(lock);
        try {
            draft(opcode, window, type, op, where, first, second, bytes);
            commit(opcode, bytes);
            fetches.addContiguous(buffer, address, bytes, errors);
        } finally {
            lock.unlock();
        }
    }

    /**
     * Sends an operation that needs no reply, together with the open batch. Unless that batch fetches, it asks for no
     * reply either. The next reply covers it, and most often nobody needs to know sooner.
     */
    public void sendOneWay(AmOpcode opcode, long window, long where, long value) {
        idleStrategy.acquire(lock);
        try {
            draft(opcode, window, PredefinedType.LONG, Op.NO_OP, where, value, 0, 0);
            batch.commit(opcode, 0);
            send(batch.hasStatus());
        } finally {
            lock.unlock();
        }
    }

    /** Sends an atomic operation on a field of the peer's window state, and waits for the field's old value. */
    public long call(AmOpcode opcode, long window, long offset, long first, long second) {
        idleStrategy.acquire(lock);
        try {
            draft(opcode, window, PredefinedType.LONG, Op.NO_OP, offset, first, second, Long.BYTES);
            commit(opcode, Long.BYTES);
            fetches.addContiguous(null, callResult.address(0, Long.BYTES), Long.BYTES, callError);
            send(true);
            awaitReply(flow.lastFetch());
            callError.throwIfPresent();
            return callResult.getLong(0);
        } finally {
            lock.unlock();
        }
    }

    /** Tells whether the peer has acknowledged every active message so far. */
    public boolean isAcknowledged() {
        return flow.isAcknowledged(flow.lastOperation());
    }

    /** Tells whether all operations so far are complete at the peer. */
    public boolean isIdle() {
        return isAcknowledged() && rmaOps.inFlight() == 0;
    }

    /** Sends the open batch, and asks for a reply that covers all operations so far. */
    public void sendBatch() {
        if (flow.needsReplyRequest()) {
            idleStrategy.acquire(lock);
            try {
                requestReply();
            } finally {
                lock.unlock();
            }
        }
    }

    /** Sends the open batch, and wakes the peer so that it handles the batch soon although nobody waits for it. */
    public void sendBatchAndWake() {
        sendBatch();
        if (flow.isReplyOutstanding()) {
            queue.wakePeer();
        }
    }

    /** Returns once all operations so far are complete at the peer. */
    public void complete() {
        await(flow.lastOperation());
        rmaOps.await();
    }

    /** Returns once no operation so far needs its origin or result buffer any more. */
    public void completeLocally() {
        await(flow.lastFetch());
        rmaOps.await();
    }

    MessagingCore core() {
        return core;
    }

    AmFlowControl flow() {
        return flow;
    }

    /** Returns once the reply with a sequence number has come, and asks for that reply if nobody has yet. */
    void await(long sequence) {
        if (!flow.isAcknowledged(sequence)) {
            sendBatch();
            awaitReply(sequence);
        }
    }

    /** Tells whether an RMA read or write is in flight, and can still end because the peer is alive. */
    boolean hasRmaInFlight() {
        return rmaOps.hasReadsOrWrites() && !core.endpoints().hasEnded(worldRank);
    }

    /** Takes one step of waiting for the peer to take or answer messages. */
    long idle(long wait) {
        return idleStrategy.idle(wait, WaitReason.REPLY, worldRank, latestWindow);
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

    /** Sends operations that the application has left in the batch with no call to complete them. It never waits. */
    void sendStaleBatch() {
        if (flow.needsReplyRequest() && lock.tryLock()) {
            try {
                if (flow.needsReplyRequest()
                        && flow.mayRequestReply()
                        && batch.trySend(queue, true, flow.nextSequence())) {
                    flow.onSend(true);
                    queue.wakePeer();
                }
            } finally {
                lock.unlock();
            }
        }
    }

    private void draft(
            AmOpcode opcode,
            long window,
            PredefinedType type,
            Op op,
            long where,
            long first,
            long second,
            int fetchedBytes) {
        makeRoomForStatus(opcode);
        while (!batch.draft(opcode, window, type, op, where, first, second, fetchedBytes)) {
            sendFull();
        }
    }

    private void makeRoomForStatus(AmOpcode opcode) {
        if (opcode.hasStatus() && fetches.isFull()) {
            requestReply();
            for (long wait = 0; fetches.isFull(); ) {
                wait = idle(wait);
            }
        }
    }

    private void commit(AmOpcode opcode, int bytes) {
        batch.commit(opcode, bytes);
        flow.onAppend(opcode.hasStatus());
    }

    private void requestReply() {
        if (flow.needsReplyRequest()) {
            send(true);
        }
    }

    private void sendFull() {
        send(batch.hasStatus() || flow.isReplyRequestDue());
    }

    private void send(boolean wantsReply) {
        for (long wait = 0; wantsReply && !flow.mayRequestReply(); ) {
            wait = idle(wait);
        }
        if (!batch.trySend(queue, wantsReply, flow.nextSequence())) {
            sendThroughQueue();
        }
        flow.onSend(wantsReply);
    }

    /**
     * Waits for the batch's turn in the queue, which is the back-pressure on the application. The wait throws only if the
     * job has failed or the peer has exited, and in both cases the queue sends nothing more.
     */
    private void sendThroughQueue() {
        if (retries != null) {
            retries.increment();
        }
        core.lock();
        try {
            batch.enqueue(queue);
        } finally {
            core.unlock();
        }
        for (long wait = 0; batch.isQueued(); ) {
            wait = idle(wait);
        }
    }

    private void awaitReply(long sequence) {
        for (long wait = 0; !flow.isAcknowledged(sequence); ) {
            wait = idle(wait);
        }
    }
}
