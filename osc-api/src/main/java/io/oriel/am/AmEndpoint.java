package io.oriel.am;

import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.operand.Operand;
import io.oriel.operand.Stager;
import io.oriel.ops.Op;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.ProgressEngine;
import io.oriel.progress.SpinLock;
import io.oriel.stats.DataPath;
import io.oriel.transport.Endpoint;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * All windows' traffic to one process whose memory this one cannot address. Small operations gather in a batch, which
 * leaves when it is full or when a call needs it done. Any thread may call it.
 *
 * <p>Batches that get a reply are numbered; a <em>ticket</em> is such a number, and is done when its reply is in. Only
 * so many go unanswered, which bounds the memory at both ends.
 */
public final class AmEndpoint {
    /** A contiguous transfer of up to this many bytes is one order, which its target serves or refuses whole. */
    public static final int MAX_SHORT_BYTES = 1024;

    private static final int MAX_UNANSWERED = 16;
    private static final int BATCHES_A_REPLY = 5;
    private static final TypeMap BYTE = TypeMap.of(PredefinedType.BYTE);

    /** An attachment of the other process's; the key is empty if only messages reach it. */
    public record Found(long start, long end, long number, ByteBuffer key) {}

    /** The program's side of a transfer. */
    public interface OriginBuffers {
        /** Writes outgoing bytes to an address. */
        void pack(long position, long to, int bytes);

        /** Returns where fetched bytes go. */
        Operand result();

        ErrorSink errors();
    }

    private final int worldRank;
    private final Endpoint endpoint;
    private final ProgressEngine progress;
    private final IdleStrategy idleStrategy;
    private final SpinLock lock;
    private final AmBatch batch = new AmBatch();
    private final PendingFetches fetches = new PendingFetches();
    private final PendingRmaOps rmaOps;

    /** For the answer to a question, which is asked and awaited under the guard. */
    private final MemorySegment answer = Arena.ofAuto().allocate(AmOpcode.ATTACHMENT_BYTES, Long.BYTES);

    private final BlockingError answerError = new BlockingError();

    private final AtomicLong lastTicket = new AtomicLong();
    private final AtomicLong lastFetch = new AtomicLong();
    private final AtomicLong sent = new AtomicLong();
    private final AtomicLong answered = new AtomicLong();

    /** The batches sent since the last that asked for a reply. Under the guard. */
    private int unasked;

    /** For the count of pending operations: the orders so far, and how many there were when each ticket left. */
    private long orders;

    private final long[] ordersByTicket = new long[2 * MAX_UNANSWERED];

    /** Counts the times that the link had no room; null unless it is a fabric's. */
    private final @Nullable LongAdder retries;

    /** The window of the latest call, to name in the log of a long wait. Racy, like the counts. */
    private long latestWindow;

    AmEndpoint(int worldRank, ProgressEngine progress, LongAdder fabricRetries) {
        this.worldRank = worldRank;
        this.progress = progress;
        endpoint = progress.endpoints().get(worldRank);
        idleStrategy = progress.idleStrategy();
        lock = new SpinLock(idleStrategy);

        retries = progress.endpoints().usesNetwork(worldRank) ? fabricRetries : null;
        rmaOps = new PendingRmaOps(this::idle, progress.failure(), fabricRetries);
    }

    /** Notes which window the next calls are for, and returns this channel. */
    public AmEndpoint forWindow(long window) {
        latestWindow = window;
        return this;
    }

    /** Returns the route of the {@link #rmaOps()}' reads and writes. */
    public DataPath rmaPath() {
        return retries == null ? DataPath.CROSS_MEMORY : DataPath.FABRIC;
    }

    public PendingRmaOps rmaOps() {
        return rmaOps;
    }

    /** Adds one order for the next bytes of a layout, as many as fit a batch, and returns how many. */
    public int appendFragment(
            AmOpcode opcode,
            long window,
            PredefinedType type,
            Op op,
            Cursor layout,
            OriginBuffers payload,
            long position,
            long maxBytes) {
        lock.lock();
        try {
            makeRoomToFetch(opcode);
            if (maxBytes <= MAX_SHORT_BYTES && !batch.hasRoomFor(maxBytes)) {
                sendFull();
            }
            int bytes = batch.draft(opcode, window, type, op, layout, maxBytes);
            if (bytes == 0) {
                sendFull();
                bytes = batch.draft(opcode, window, type, op, layout, maxBytes);
            }
            if (opcode.carriesData()) {
                payload.pack(position, batch.data(), bytes);
            }
            commit(opcode, bytes);
            if (opcode.hasStatus()) {
                Operand to = payload.result();
                fetches.add(
                        to.buffer(),
                        to.start(),
                        to.count(),
                        to.type(),
                        type,
                        position,
                        opcode.fetches() ? bytes : 0,
                        payload.errors());
            }
            return bytes;
        } finally {
            lock.unlock();
        }
    }

    /** Adds a put of up to {@link #MAX_SHORT_BYTES} contiguous bytes; the source is as {@link Copy} takes it. */
    public void appendShortPut(long window, long offset, @Nullable Object base, long from, int bytes) {
        lock.lock();
        try {
            if (!batch.hasRoomFor(bytes)) {
                sendFull();
            }
            batch.draft(AmOpcode.SHORT_PUT, window, PredefinedType.BYTE, Op.NO_OP, offset, bytes, 0, 0);
            Copy.bytes(base, from, null, batch.data(), bytes);
            commit(AmOpcode.SHORT_PUT, bytes);
        } finally {
            lock.unlock();
        }
    }

    /** Adds an order with a fixed body that fetches nothing. */
    public void append(AmOpcode opcode, long window, PredefinedType type, Op op, long where, long value) {
        lock.lock();
        try {
            draft(opcode, window, type, op, where, value, 0, 0);
            commit(opcode, 0);
        } finally {
            lock.unlock();
        }
    }

    /** Adds an order with a fixed body that fetches contiguous bytes, to a buffer as {@link Operand} takes it. */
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
        lock.lock();
        try {
            draft(opcode, window, type, op, where, first, second, bytes);
            commit(opcode, bytes);
            fetches.add(buffer, address, bytes, BYTE, PredefinedType.BYTE, 0, bytes, errors);
        } finally {
            lock.unlock();
        }
    }

    /**
     * Sends an order that has no answer, behind all orders so far, without waiting. Unless those fetch, they get no reply
     * either: the next batch that gets one covers them, and most often nobody needs it sooner.
     */
    public void sendOneWay(AmOpcode opcode, long window, long where, long value) {
        lock.lock();
        try {
            draft(opcode, window, PredefinedType.LONG, Op.NO_OP, where, value, 0, 0);
            batch.commit(opcode, 0);
            send(batch.fetches());
        } finally {
            lock.unlock();
        }
    }

    /** Adds to a control word or swaps it, and returns its old value. */
    public long call(AmOpcode opcode, long window, long offset, long first, long second) {
        lock.lock();
        try {
            ask(opcode, window, offset, first, second, Long.BYTES);
            return UnsafeMemory.getLong(answer.address());
        } finally {
            lock.unlock();
        }
    }

    /** Returns the attachment of a dynamic window that holds an address, and may take a lease on it. */
    public @Nullable Found findAttachment(long window, long address, boolean lease) {
        lock.lock();
        try {
            long at = answer.address();

            ask(AmOpcode.FIND_ATTACHMENT, window, address, lease ? 1 : 0, 0, AmOpcode.ATTACHMENT_BYTES);
            long end = UnsafeMemory.getLong(at + AmOpcode.ATTACHMENT_END);
            if (end == 0) {
                return null;
            }
            MemorySegment key =
                    answer.asSlice(AmOpcode.ATTACHMENT_KEY, UnsafeMemory.getInt(at + AmOpcode.ATTACHMENT_KEY_LENGTH));
            return new Found(
                    UnsafeMemory.getLong(at),
                    end,
                    UnsafeMemory.getLong(at + AmOpcode.ATTACHMENT_NUMBER),
                    ByteBuffer.wrap(key.toArray(ValueLayout.JAVA_BYTE)));
        } finally {
            lock.unlock();
        }
    }

    /** Tells whether the target has served every order so far. */
    public boolean isAcknowledged() {
        return answered.get() >= lastTicket.get();
    }

    /** Tells whether all operations so far are complete at the target. */
    public boolean isIdle() {
        return isAcknowledged() && rmaOps.inFlight() == 0;
    }

    /** Sends what has gathered. */
    public void sendBatch() {
        if (owesBatch()) {
            lock.lock();
            try {
                send();
            } finally {
                lock.unlock();
            }
        }
    }

    /** Sends what has gathered, and has it served soon though nobody waits for it. */
    public void sendBatchAndWake() {
        sendBatch();
        if (answered.get() < sent.get()) {
            endpoint.wakePeer();
        }
    }

    /** Returns once all operations so far are complete at the target. */
    public void complete() {
        await(lastTicket.get());
        rmaOps.await();
    }

    /** Returns once no operation so far needs its buffers any more. */
    public void completeLocally() {
        await(lastFetch.get());
        rmaOps.await();
    }

    ProgressEngine progress() {
        return progress;
    }

    /** Returns the ticket of the latest order that has a status. */
    long lastFetch() {
        return lastFetch.get();
    }

    boolean isAcknowledged(long ticket) {
        return answered.get() >= ticket;
    }

    /** Tells whether a read or write is in flight, and can still end because the other process lives. */
    boolean hasRmaInFlight() {
        return rmaOps.hasReadsOrWrites() && !progress.endpoints().hasEnded(worldRank);
    }

    /** Waits a step for the other process to take or answer messages. */
    long idle(long wait) {
        return idleStrategy.pauseForReply(wait, worldRank, latestWindow);
    }

    /** Takes a reply, under the progress guard. Returns false if it answers nothing that this channel has sent. */
    boolean receive(long address, int length, Stager stager) {
        long ticket = answered.get() + 1;
        if (length < AmOpcode.REPLY_HEADER || UnsafeMemory.getLong(address + AmOpcode.TICKET) != ticket) {
            return false;
        }
        long body = address + AmOpcode.REPLY_HEADER;
        if (UnsafeMemory.getByte(address + AmOpcode.REPLY_STATUS) != AmOpcode.SERVED) {
            byte[] reason = new byte[length - AmOpcode.REPLY_HEADER];
            Copy.bytes(null, body, reason, 0, reason.length);
            throw lost("could not carry out this rank's operations: " + new String(reason, StandardCharsets.UTF_8));
        }
        if (!fetches.deliver(body, address + length, stager)) {
            throw lost("sent a reply that does not fit this rank's operations");
        }
        answered.setRelease(ticket);
        return true;
    }

    /** Nobody knows which orders of the batch were served, so the exception leaves the handler, and fails the job. */
    private OrielException lost(String reason) {
        return new OrielException(ErrorClass.INTERN, "rank " + worldRank + " " + reason);
    }

    /** Returns roughly how many orders and transfers are not known to be complete. */
    long pending() {
        return orders - ordersByTicket[(int) answered.get() & (ordersByTicket.length - 1)] + rmaOps.inFlight();
    }

    /** Sends, without waiting, what a program left behind with no call to complete it. */
    void sendStaleBatch() {
        if (owesBatch() && lock.tryLock()) {
            try {
                if (owesBatch() && trySend(true)) {
                    endpoint.wakePeer();
                }
            } finally {
                lock.unlock();
            }
        }
    }

    private void ask(AmOpcode opcode, long window, long where, long first, long second, int bytes) {
        draft(opcode, window, PredefinedType.LONG, Op.NO_OP, where, first, second, bytes);
        commit(opcode, bytes);
        fetches.add(null, answer.address(), bytes, BYTE, PredefinedType.BYTE, 0, bytes, answerError);
        send();
        awaitAnswer(sent.get());
        answerError.throwIfPresent();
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
        makeRoomToFetch(opcode);
        while (!batch.draft(opcode, window, type, op, where, first, second, fetchedBytes)) {
            sendFull();
        }
    }

    private void makeRoomToFetch(AmOpcode opcode) {
        if (opcode.hasStatus() && fetches.isFull()) {
            send();
            for (long wait = 0; fetches.isFull(); ) {
                wait = idle(wait);
            }
        }
    }

    private void commit(AmOpcode opcode, int bytes) {
        batch.commit(opcode, bytes);
        orders++;
        long ticket = sent.get() + 1;
        lastTicket.setRelease(ticket);
        if (opcode.hasStatus()) {
            lastFetch.setRelease(ticket);
        }
    }

    /** Tells whether there are orders, in the batch or gone ahead of it, for which no reply has been asked. */
    private boolean owesBatch() {
        return sent.get() < lastTicket.get();
    }

    private void send() {
        if (owesBatch()) {
            send(true);
        }
    }

    /** More orders follow a full batch, and one reply does for several: on a network each costs as much as a batch. */
    private void sendFull() {
        send(batch.fetches() || unasked >= BATCHES_A_REPLY - 1);
    }

    private void send(boolean numbered) {
        for (long wait = 0; !trySend(numbered); ) {
            wait = idle(wait);
        }
    }

    private boolean trySend(boolean numbered) {
        long ticket = sent.get() + 1;
        if (numbered && ticket - answered.get() > MAX_UNANSWERED) {
            return false;
        }
        ordersByTicket[(int) ticket & (ordersByTicket.length - 1)] = orders;
        if (!batch.trySend(endpoint, numbered, ticket)) {
            if (retries != null) {
                retries.increment();
            }
            return false;
        }
        unasked = numbered ? 0 : Math.min(unasked + 1, BATCHES_A_REPLY);
        if (numbered) {
            sent.setRelease(ticket);
        }
        return true;
    }

    private void await(long ticket) {
        if (answered.get() < ticket) {
            sendBatch();
            awaitAnswer(ticket);
        }
    }

    private void awaitAnswer(long ticket) {
        for (long wait = 0; answered.get() < ticket; ) {
            wait = idle(wait);
        }
    }
}
