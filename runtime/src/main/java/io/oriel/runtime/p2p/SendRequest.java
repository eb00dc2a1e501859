package io.oriel.runtime.p2p;

import io.oriel.Team;
import io.oriel.datatype.layout.Copy;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.SpinLock;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Status;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.Transport;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The sending end of a message. */
public final class SendRequest extends MessageRequest implements SendQueue.Item {
    private static final Status NO_STATUS = new Status(Communicator.ANY_SOURCE, Communicator.ANY_TAG, 0);

    private enum Stage {
        QUEUED,
        OFFERED,
        RETRACTING,
        STREAMING
    }

    private final long contextId;
    private final int tag;
    private final byte label;
    private final boolean synchronous;

    private TypedBuffer payload;
    private @Nullable MessagePeer peer;
    private @Nullable MemoryRegion exposure;

    /** Waiters read it without the guard: it only tells them what they are waiting for. */
    private Stage stage = Stage.QUEUED;

    private long id;
    private long position;
    private long limit;

    SendRequest(
            CommContext context,
            long contextId,
            int tag,
            byte label,
            TypedBuffer payload,
            boolean synchronous,
            boolean attended) {
        super(context, attended);
        this.contextId = contextId;
        this.tag = tag;
        this.label = label;
        this.synchronous = synchronous;
        // Another thread may have to read the data, when the owner could already have closed its arena.
        this.payload = !attended && payload.isConfined() ? payload.staged() : payload;
    }

    /** Starts the transfer to a rank, or to PROC_NULL. */
    SendRequest start(int destination) {
        if (destination == Team.PROC_NULL) {
            end(null);
            return this;
        }
        try {
            return enqueue(destination);
        } catch (RuntimeException | Error e) {
            exchange.progress.failure().record(e);
            throw e;
        }
    }

    private SendRequest enqueue(int destination) {
        SpinLock guard = exchange.progress.guard();
        guard.lock();
        try {
            peer = exchange.peer(context.members().process(destination));
            if (!isShort() || peer.canAfford(payload.bytes())) {
                peer.outbox.add(this);
                return this;
            }
        } finally {
            guard.unlock();
        }
        // A program that only sends does not poll, so the credit may be waiting.
        exchange.progress.poll();
        guard.lock();
        try {
            peer.outbox.add(this);
            return this;
        } finally {
            guard.unlock();
        }
    }

    /** Starts a receive beside this attended send, waits until both have ended, and throws if the send failed. */
    void settleWith(RecvRequest receive, long receiveContext, int source, int receiveTag) {
        try {
            receive.start(receiveContext, source, receiveTag).settle();
            settle();
            check();
        } catch (Error e) {
            exchange.progress.failure().record(e);
            throw e;
        } finally {
            abandon();
        }
    }

    private boolean isShort() {
        return !synchronous && payload.bytes() <= FrameFormat.MAX_DATA;
    }

    @Override
    public int compose(long frame) {
        try {
            if (!hasEnded()) {
                return stage == Stage.STREAMING ? composeData(frame) : composeEnvelope(frame);
            }
        } catch (OrielException e) {
            fail(e);
        }
        if (stage != Stage.STREAMING) {
            return 0;
        }
        FrameFormat.begin(frame, FrameFormat.BROKEN, id);
        return FrameFormat.BODY;
    }

    private int composeEnvelope(long frame) {
        MessagePeer to = peer();
        long bytes = payload.bytes();
        UnsafeMemory.putByte(frame + FrameFormat.LABEL, label);
        UnsafeMemory.putInt(frame + FrameFormat.TAG, tag);
        if (isShort() && to.canAfford(bytes)) {
            FrameFormat.begin(frame, FrameFormat.EAGER, contextId);
            payload.read(0, frame + FrameFormat.BODY, bytes);
            to.spend(bytes);
            end(null);
            return FrameFormat.BODY + (int) bytes;
        }
        int length = FrameFormat.KEY;
        if (bytes > FrameFormat.MAX_DATA && payload.address() != 0) {
            length += expose(to, frame + FrameFormat.KEY);
        }
        id = to.newId();
        to.offered.put(id, this);
        stage = Stage.OFFERED;
        FrameFormat.begin(frame, FrameFormat.OFFER, contextId);
        UnsafeMemory.putLong(frame + FrameFormat.BODY, id);
        UnsafeMemory.putLong(frame + FrameFormat.SECOND_WORD, bytes);
        return length;
    }

    /** Lets the receiver read the data itself, and returns the length of the key. Without one, it asks for frames. */
    private int expose(MessagePeer to, long keyAddress) {
        try {
            exposure = to.backend.expose(payload.address(), payload.bytes(), Transport.Access.READ);
            byte[] key = exposure.key();
            Copy.bytes(key, 0, null, keyAddress, key.length);
            return key.length;
        } catch (OrielException _) {
            return 0;
        }
    }

    private int composeData(long frame) {
        int bytes = (int) Math.min(limit - position, FrameFormat.MAX_DATA);
        FrameFormat.begin(frame, FrameFormat.DATA, id);
        payload.read(position, frame + FrameFormat.BODY, bytes);
        position += bytes;
        if (position == limit) {
            end(null);
        }
        return FrameFormat.BODY + bytes;
    }

    /** Starts sending the range that the receiver has asked for. */
    void accepted(long from, long to) {
        if (stage != Stage.STREAMING && from >= 0 && from < to && to <= payload.bytes()) {
            position = from;
            limit = to;
            stage = Stage.STREAMING;
            peer().outbox.add(this);
        }
    }

    @Override
    public boolean hasMore() {
        return stage == Stage.STREAMING && !hasEnded();
    }

    @Override
    public boolean isAttended() {
        return attended;
    }

    @Override
    void withdraw() {
        if (stage == Stage.QUEUED) {
            endCancelled();
        } else if (stage == Stage.OFFERED) {
            stage = Stage.RETRACTING;
            peer().outbox.add(new SendQueue.Note(FrameFormat.RETRACT, id, 0, 0, false));
        }
    }

    @Override
    void release() {
        payload = TypedBuffer.EMPTY;
        if (stage != Stage.QUEUED) {
            peer().offered.remove(id);
        }
        if (exposure != null) {
            exposure.close();
        }
    }

    @Override
    protected long pause(long wait) {
        IdleStrategy waiting = exchange.progress.waiting();
        int process = peer().process;
        return stage == Stage.OFFERED ? waiting.pause(wait, process) : waiting.pauseForReply(wait, process);
    }

    @Override
    public Status envelope() {
        return NO_STATUS;
    }

    @Override
    String call() {
        return "startSend";
    }

    private MessagePeer peer() {
        return Objects.requireNonNull(peer);
    }
}
