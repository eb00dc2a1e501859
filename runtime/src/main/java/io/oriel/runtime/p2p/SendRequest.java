package io.oriel.runtime.p2p;

import io.oriel.Team;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.OrielException;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.PendingSend;
import io.oriel.progress.WaitReason;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Status;
import io.oriel.transport.RegistrationCache;
import io.oriel.transport.Transport;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The request of a send. */
public final class SendRequest extends MessageRequest implements PendingSend {
    private static final Status NO_STATUS = new Status(Communicator.ANY_SOURCE, Communicator.ANY_TAG, 0);

    private enum Stage {
        QUEUED,
        RTS_SENT,
        CANCELLING,
        STREAMING
    }

    private final long contextId;
    private final int tag;
    private final byte collectiveId;
    private final boolean synchronous;

    private TypedBuffer buffer;
    private @Nullable MessagePeer peer;
    private RegistrationCache.@Nullable Entry registration;

    /**
     * Waiting threads read the stage without the progress lock, because it only tells them what they are waiting for.
     */
    private Stage stage = Stage.QUEUED;

    private @Nullable Staging staging;

    /** Whether the request is in its peer's queue, after its RTS has been sent. */
    private boolean isQueued;

    /** Whether the receiver has begun to consume the staged data. */
    private boolean isMatched;

    private long id;
    private long position;
    private long limit;

    SendRequest(
            CommContext context,
            long contextId,
            int tag,
            byte collectiveId,
            TypedBuffer buffer,
            boolean synchronous,
            boolean blocking) {
        super(context, blocking);
        this.contextId = contextId;
        this.tag = tag;
        this.collectiveId = collectiveId;
        this.synchronous = synchronous;
        // Another thread may have to read the data, by which time the owner could have closed its arena.
        this.buffer = !blocking && buffer.isConfined() ? buffer.copyToBounceBuffer() : buffer;
    }

    /** Starts the send. The destination is a rank or PROC_NULL. */
    SendRequest start(int destination) {
        if (destination == Team.PROC_NULL) {
            end(null);
            return this;
        }
        try {
            MessageListener listener = p2p.listener();
            return enqueue(destination, listener == null || contextId < 0 ? 0 : listener.sending());
        } catch (RuntimeException | Error e) {
            p2p.core.failure().record(e);
            throw e;
        }
    }

    private SendRequest enqueue(int destination, long stamp) {
        p2p.core.lock();
        try {
            peer = p2p.peer(context.group().worldRank(destination));
            if (stamp != 0) {
                peer.queue.add(new ControlFrame(FrameFormat.STAMP, stamp));
            }
            if (stamp != 0 || !isShort() || peer.hasCreditFor(buffer.bytes())) {
                peer.queue.add(this);
                return this;
            }
        } finally {
            p2p.core.unlock();
        }
        // An application that only sends does not poll, so a CREDIT frame may be waiting.
        p2p.core.progress().poll();
        p2p.core.lock();
        try {
            peer.queue.add(this);
            return this;
        } finally {
            p2p.core.unlock();
        }
    }

    /** Starts a receive beside this blocking send, waits until both have ended, and throws if the send failed. */
    void awaitWithReceive(RecvRequest receive, long receiveContext, int source, int receiveTag) {
        try {
            receive.start(receiveContext, source, receiveTag).awaitEnd();
            awaitEnd();
            throwIfFailed();
        } catch (Error e) {
            p2p.core.failure().record(e);
            throw e;
        } finally {
            ensureEnded();
        }
    }

    private boolean isShort() {
        return !synchronous && buffer.bytes() <= peer().maxData;
    }

    @Override
    public int pack(MessageBuffer frame) {
        try {
            if (!hasEnded()) {
                return switch (stage) {
                    case QUEUED -> packEagerOrRts(frame);
                    case STREAMING -> packData(frame);
                    case RTS_SENT, CANCELLING -> packChunk(frame);
                };
            }
        } catch (OrielException e) {
            fail(e);
        } finally {
            isQueued = hasMore();
        }
        if (stage == Stage.QUEUED || !hasFailed()) {
            return 0;
        }
        FrameFormat.begin(frame, FrameFormat.SEND_FAILED, id);
        return FrameFormat.BODY;
    }

    private int packEagerOrRts(MessageBuffer frame) {
        MessagePeer to = peer();
        long bytes = buffer.bytes();
        frame.putByte(FrameFormat.COLLECTIVE_ID, collectiveId);
        frame.putInt(FrameFormat.TAG, tag);
        if (isShort() && to.hasCreditFor(bytes)) {
            FrameFormat.begin(frame, FrameFormat.EAGER, contextId);
            buffer.pack(0, frame.address(FrameFormat.BODY, bytes), bytes);
            to.consumeCredit(bytes);
            end(null);
            return FrameFormat.BODY + (int) bytes;
        }
        int length = bytes > peer().maxData ? offerData(to, frame) : FrameFormat.CONTROL_BYTES;
        id = to.newId();
        to.pendingSends.put(id, this);
        stage = Stage.RTS_SENT;
        FrameFormat.begin(frame, FrameFormat.RTS, contextId);
        frame.putLong(FrameFormat.BODY, id);
        frame.putLong(FrameFormat.SECOND_WORD, bytes);
        return length;
    }

    /** Lets the receiver read the data, in place or staged, and returns the length of the RTS. Without a key, the receiver asks for DATA frames. */
    private int offerData(MessagePeer to, MessageBuffer frame) {
        TypedBuffer offered = buffer;
        if (buffer.rmaAddress() == 0) {
            boolean isWorthReading = !to.usesNetwork
                    || buffer.bytes() >= to.resources.capabilities().rmaThreshold();
            staging = isWorthReading ? Staging.open(p2p, to, buffer.bytes()) : null;
            if (staging == null) {
                return FrameFormat.CONTROL_BYTES;
            }
            offered = staging.memory();
        }
        registration = to.resources
                .exposed()
                .acquire(offered, offered.rmaAddress(), offered.bytes(), Transport.Access.READ, true);
        byte[] key = registration == null ? null : keyOf(registration);
        if (registration == null || key == null) {
            closeStaging(true);
            return FrameFormat.CONTROL_BYTES;
        }
        if (staging != null) {
            staging.packChunk(buffer);
        }
        frame.putLong(FrameFormat.OFFSET, offered.rmaAddress() - registration.start())
                .putLong(FrameFormat.CAPACITY, staging == null ? 0 : staging.capacity())
                .putLong(FrameFormat.READY_BYTES, staging == null ? buffer.bytes() : staging.ready())
                .putBytes(FrameFormat.KEY, key);
        return FrameFormat.KEY + key.length;
    }

    private static byte @Nullable [] keyOf(RegistrationCache.Entry entry) {
        try {
            return entry.region().remoteKey();
        } catch (OrielException _) {
            return null;
        }
    }

    private int packChunk(MessageBuffer frame) {
        Staging chunks = Objects.requireNonNull(staging);
        chunks.packChunk(buffer);
        return new ControlFrame(FrameFormat.READY, id, chunks.ready(), 0, false).pack(frame);
    }

    void onConsumed(long consumed) {
        if (staging != null) {
            p2p.countMatchedSends(isMatched ? 0 : 1);
            isMatched = true;
            staging.consumed(consumed);
            enqueueAgain();
        }
    }

    private void enqueueAgain() {
        if (!isQueued && hasMore()) {
            isQueued = true;
            peer().queue.add(this);
        }
    }

    private void closeStaging(boolean reusable) {
        if (staging != null) {
            staging.close(reusable);
            staging = null;
        }
    }

    private int packData(MessageBuffer frame) {
        int bytes = (int) Math.min(limit - position, peer().maxData);
        FrameFormat.begin(frame, FrameFormat.DATA, id);
        buffer.pack(position, frame.address(FrameFormat.BODY, bytes), bytes);
        position += bytes;
        if (position == limit) {
            end(null);
        }
        return FrameFormat.BODY + bytes;
    }

    /** Starts sending the range that the receiver has asked for. */
    void onCts(long from, long to) {
        if (stage != Stage.STREAMING && from >= 0 && from < to && to <= buffer.bytes()) {
            position = from;
            limit = to;
            stage = Stage.STREAMING;
            enqueueAgain();
        }
    }

    @Override
    public boolean hasMore() {
        return !hasEnded() && (stage == Stage.STREAMING || (staging != null && staging.hasRoom()));
    }

    @Override
    public boolean wakesPeer() {
        return isInBackground() || (!blocking && stage == Stage.RTS_SENT);
    }

    @Override
    public boolean isPolled() {
        return blocking && !hasEnded();
    }

    @Override
    void tryCancel() {
        if (stage == Stage.QUEUED) {
            endCancelled();
        } else if (stage == Stage.RTS_SENT) {
            stage = Stage.CANCELLING;
            peer().queue.add(new ControlFrame(FrameFormat.CANCEL, id, 0, 0, true));
        }
    }

    @Override
    void release() {
        buffer = TypedBuffer.EMPTY;
        if (stage != Stage.QUEUED) {
            peer().pendingSends.remove(id);
        }
        if (registration != null) {
            registration.release();
        }
        if (isMatched) {
            p2p.countMatchedSends(-1);
        }
        closeStaging(!hasFailed() || stage == Stage.QUEUED);
    }

    @Override
    public WaitReason waitReason() {
        return stage == Stage.RTS_SENT && !isMatched ? WaitReason.MATCHING_CALL : WaitReason.REPLY;
    }

    @Override
    public int awaitedPeer() {
        return peer().worldRank;
    }

    @Override
    public Status currentStatus() {
        return NO_STATUS;
    }

    @Override
    void reportEnd(MessageListener application) {
        if (synchronous && peer != null) {
            application.sendMatched(peer.worldRank);
        }
    }

    @Override
    String call() {
        return "startSend";
    }

    private MessagePeer peer() {
        return Objects.requireNonNull(peer);
    }
}
