package io.oriel.am;

import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.progress.MessagingCore;
import io.oriel.progress.WaitScope;
import io.oriel.stats.DataPath;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The operations of one window, or of one of its contexts, on one peer whose memory this process cannot address. Active
 * messages go through the {@link AmEndpoint} that the channel shares with others, and reads, writes and network atomics
 * are its {@link PendingRmaOps}. A channel waits only for its own operations. Any thread may call it.
 */
public final class TargetChannel {
    /** The origin's side of an operation with a layout. */
    public interface OriginBuffers {
        /** Packs outgoing bytes, from a position of the operation's data to an address. */
        void pack(long position, long to, int bytes);

        /** Returns the buffer that fetched bytes go to. */
        TypedBuffer result();
    }

    private final AmEndpoint endpoint;
    private final AmBatch batch;
    private final WaitScope scope;
    private final long window;
    private final PendingRmaOps rmaOps;
    private final PendingNotifications notifications;

    // The numbers of the replies that complete this channel's latest operation, and its latest one that fetches.
    private final AtomicLong lastOperation = new AtomicLong();
    private final AtomicLong lastFetch = new AtomicLong();

    /** The endpoint's lock protects this flag. */
    private boolean closed;

    TargetChannel(AmEndpoint endpoint, WaitScope scope) {
        this.endpoint = endpoint;
        this.scope = scope;
        batch = endpoint.batch;
        window = scope.id();
        rmaOps = new PendingRmaOps(endpoint, scope);
        notifications = new PendingNotifications(this, endpoint, scope);
    }

    /** Returns the core of the worker that carries the operations. */
    public MessagingCore core() {
        return endpoint.core;
    }

    /** Returns the data path that the reads and writes of {@link #rmaOps()} take. */
    public DataPath rmaPath() {
        return core().endpoints().usesNetwork(endpoint.worldRank) ? DataPath.FABRIC : DataPath.CROSS_MEMORY;
    }

    public PendingRmaOps rmaOps() {
        return rmaOps;
    }

    public PendingNotifications notifications() {
        return notifications;
    }

    /** Returns the size up to which {@link #appendFragment} can keep a contiguous operation whole. */
    public int maxUnsplitBytes() {
        return batch.maxOperationBytes();
    }

    /**
     * Appends one operation for the next bytes of a layout, as many as fit in a batch, and returns how many.
     *
     * @param keepsWhole whether a block of up to {@link #maxUnsplitBytes} goes in a new batch if it does not fit in the open one
     */
    public int appendFragment(
            AmOpcode opcode,
            PredefinedType type,
            Op op,
            Cursor layout,
            OriginBuffers origin,
            long position,
            long maxBytes,
            boolean keepsWhole,
            ErrorSink errors) {
        endpoint.lockWithRoom(
                opcode,
                keepsWhole && maxBytes <= maxUnsplitBytes() ? maxBytes : Math.min(maxBytes, AmEndpoint.MAX_SHORT_BYTES),
                scope);
        try {
            int bytes = batch.draft(opcode, window, type, op, layout, maxBytes);
            if (bytes == 0) {
                throw new IllegalStateException("a batch with room has taken nothing of a layout");
            }
            if (opcode.carriesData()) {
                origin.pack(position, batch.data(bytes), bytes);
            }
            commit(opcode, bytes);
            if (opcode.hasStatus()) {
                endpoint.fetches.add(origin.result(), position, opcode.fetches() ? bytes : 0, errors);
            }
            return bytes;
        } finally {
            endpoint.unlock();
        }
    }

    /**
     * Appends one operation for some blocks of up to {@link AmEndpoint#MAX_SHORT_BYTES}, as many as fit in a batch, and returns how many.
     *
     * @param windowBytes the size of the target's window
     */
    public int appendIndexed(
            AmOpcode opcode, IndexedTransfer transfer, int first, int end, long windowBytes, ErrorSink errors) {
        int blockBytes = (int) transfer.blockBytes();
        endpoint.lockWithRoom(opcode, 2L * blockBytes, scope);
        try {
            int offsetBytes = windowBytes >>> Integer.SIZE == 0 ? Integer.BYTES : Long.BYTES;
            int blocks = batch.draftIndexed(
                    opcode,
                    window,
                    transfer.element(),
                    transfer.op(),
                    transfer.offsets(),
                    first,
                    end,
                    blockBytes,
                    offsetBytes);
            if (opcode.carriesData()) {
                transfer.pack(first, first + blocks, batch.data((int) opcode.dataBytes((long) blocks * blockBytes)));
            }
            commit(opcode, blocks * blockBytes);
            if (opcode.fetches()) {
                endpoint.fetches.addIndexed(transfer.result(), transfer.positions(), first, blocks, blockBytes, errors);
            }
            return blocks;
        } finally {
            endpoint.unlock();
        }
    }

    /** Appends a contiguous put of up to {@link AmEndpoint#MAX_SHORT_BYTES}. The source is given as {@link Copy} takes it. */
    public void appendShortPut(long offset, @Nullable Object base, long from, int bytes) {
        endpoint.lockWithRoom(AmOpcode.SHORT_PUT, bytes, scope);
        try {
            batch.draft(AmOpcode.SHORT_PUT, window, PredefinedType.BYTE, Op.NO_OP, offset, bytes, 0);
            Copy.bytes(base, from, null, batch.data(bytes), bytes);
            commit(AmOpcode.SHORT_PUT, bytes);
        } finally {
            endpoint.unlock();
        }
    }

    /** Appends a put of one scalar. */
    public void appendScalarPut(long offset, int width, long bits) {
        endpoint.lockWithRoom(AmOpcode.SHORT_PUT, width, scope);
        try {
            batch.draft(AmOpcode.SHORT_PUT, window, PredefinedType.BYTE, Op.NO_OP, offset, width, 0);
            UnsafeMemory.putBits(batch.data(width), width, bits);
            commit(AmOpcode.SHORT_PUT, width);
        } finally {
            endpoint.unlock();
        }
    }

    /** Appends an operation with a fixed body that fetches nothing. */
    public void append(AmOpcode opcode, PredefinedType type, Op op, long where, long value) {
        endpoint.lockWithRoom(opcode, 0, scope);
        try {
            batch.draft(opcode, window, type, op, where, value, 0);
            commit(opcode, 0);
        } finally {
            endpoint.unlock();
        }
    }

    /**
     * Appends an operation with a fixed body that fetches contiguous bytes to a position of a checked buffer. It returns the number
     * of the reply that completes the operation.
     */
    public long appendFetch(
            AmOpcode opcode,
            PredefinedType type,
            Op op,
            long where,
            long first,
            long second,
            @Nullable Object buffer,
            long address,
            long position,
            int bytes,
            ErrorSink errors) {
        endpoint.lockWithRoom(opcode, bytes, scope);
        try {
            batch.draft(opcode, window, type, op, where, first, second);
            long sequence = commit(opcode, bytes);
            endpoint.fetches.addContiguous(buffer, address, position, bytes, errors);
            return sequence;
        } finally {
            endpoint.unlock();
        }
    }

    /** Carries out an operation with a fixed body that fetches one scalar, and returns the scalar's bits. */
    public long call(AmOpcode opcode, PredefinedType type, Op op, long where, long first, long second) {
        ScalarResult result = ScalarResult.ofThisThread();
        await(appendFetch(
                opcode,
                type,
                op,
                where,
                first,
                second,
                result.buffer(type.trueExtent()),
                Buffers.UNPINNED,
                0,
                type.trueExtent(),
                result.error()));
        return result.take(type.trueExtent());
    }

    /** Appends an operation that nobody waits for. It travels with the next batch. */
    public void appendUnawaited(AmOpcode opcode, long where, long value) {
        appendUncounted(opcode, where, value, true);
    }

    /** Sends an operation that needs no reply, together with the open batch. */
    public void sendOneWay(AmOpcode opcode, long where, long value) {
        appendUncounted(opcode, where, value, false);
        endpoint.sendWithoutReplyRequest(scope);
    }

    /** Tells whether the peer has acknowledged every active message so far. */
    public boolean isAcknowledged() {
        return endpoint.flow.isAcknowledged(lastOperation.get());
    }

    /** Tells whether all operations so far are complete at the peer. */
    public boolean isIdle() {
        // A notification is appended before it stops being pending, so it has to be tested first.
        return notifications.isEmpty() && isAcknowledged() && rmaOps.isIdle();
    }

    /** Sends the open batch, and asks for a reply that covers all operations so far. */
    public void sendBatch() {
        if (!endpoint.flow.isRequested(lastOperation.get())) {
            endpoint.sendBatch(scope);
        }
    }

    /** Sends the open batch, and wakes the peer so that it handles the batch soon although nobody waits for it. */
    public void sendBatchAndWake() {
        sendBatch();
        endpoint.wakePeer();
    }

    /** Returns once all operations so far are complete at the peer. */
    public void complete() {
        notifications.awaitAppended();
        await(lastOperation.get());
        rmaOps.await();
    }

    /** Returns once the next active message cannot overtake any operation so far. */
    public void orderBeforeNextMessage() {
        rmaOps.await();
        notifications.awaitAppended();
    }

    /** Returns once no operation so far needs its origin or result buffer any more. */
    public void completeLocally() {
        await(lastFetch.get());
        rmaOps.awaitBuffers();
    }

    /** Completes the operations so far. If {@code local} is true, it sends them but waits only until their buffers are free. */
    public void flush(boolean local) {
        if (local) {
            sendBatchAndWake();
            completeLocally();
        } else {
            complete();
        }
    }

    /** Makes all later operations throw. No flush would cover that of a call which races with the closing of its context. */
    public void close() {
        rmaOps.close();
        endpoint.lock();
        closed = true;
        endpoint.unlock();
    }

    static OrielException closedDuringCall() {
        return new OrielException(ErrorClass.WIN, "the context was closed during the call");
    }

    int worldRank() {
        return endpoint.worldRank;
    }

    long lastOperation() {
        return lastOperation.get();
    }

    boolean isAcknowledged(long sequence) {
        return endpoint.flow.isAcknowledged(sequence);
    }

    void await(long sequence) {
        endpoint.await(sequence, scope);
    }

    private void appendUncounted(AmOpcode opcode, long where, long value, boolean sentByTick) {
        endpoint.lockWithRoom(opcode, 0, scope);
        try {
            batch.draft(opcode, window, PredefinedType.LONG, Op.NO_OP, where, value, 0);
            batch.commit(opcode, 0);
            if (sentByTick) {
                endpoint.flow.onAppend();
            }
        } finally {
            endpoint.unlock();
        }
    }

    /** Throws if the channel is closed. The caller holds the endpoint's lock. */
    void checkOpen() {
        if (closed) {
            throw closedDuringCall();
        }
    }

    /** Appends an increment of a counter, even to a closed channel. The caller holds the endpoint's lock, with room in the batch. */
    long appendIncrement(long offset) {
        batch.draft(AmOpcode.STATE_ADD, window, PredefinedType.LONG, Op.NO_OP, offset, 1, 0);
        return commitEvenIfClosed(AmOpcode.STATE_ADD, 0);
    }

    private long commit(AmOpcode opcode, int bytes) {
        checkOpen();
        return commitEvenIfClosed(opcode, bytes);
    }

    private long commitEvenIfClosed(AmOpcode opcode, int bytes) {
        batch.commit(opcode, bytes);
        long sequence = endpoint.flow.onAppend();
        lastOperation.setRelease(sequence);
        if (opcode.fetches()) {
            lastFetch.setRelease(sequence);
        }
        return sequence;
    }
}
