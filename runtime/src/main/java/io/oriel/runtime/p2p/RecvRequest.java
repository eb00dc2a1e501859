package io.oriel.runtime.p2p;

import io.oriel.Team;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.WaitReason;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.ReceiveRequest;
import io.oriel.runtime.Status;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The request of a receive. */
public final class RecvRequest extends MessageRequest implements ReceiveRequest {
    private final TypedBuffer buffer;

    /**
     * Whether the data goes to a bounce buffer first, because only the owner of a confined buffer can tell that it is
     * still open.
     */
    private final boolean usesBounceBuffer;

    /** The buffer to which arriving data is written. */
    private TypedBuffer destination;

    private volatile boolean undelivered;

    /**
     * The world rank that the receive waits for. Waiting threads read it and {@link #sender} without the progress lock,
     * as a hint.
     */
    private int worldRank = IdleStrategy.ANY_PEER;

    private @Nullable MessagePeer sender;
    private int source = Communicator.ANY_SOURCE;
    private int tag = Communicator.ANY_TAG;
    private byte collectiveId;
    private long sentBytes;
    private long id = UnexpectedMessage.EAGER;
    private long position;
    private @Nullable RendezvousGet get;

    /** The stamp of the message, if the job has a listener. */
    long stamp;

    private boolean isCollective;

    // The matcher owns these fields.
    long sequence;
    MatchQueues.@Nullable Node<RecvRequest> node;

    RecvRequest(CommContext context, TypedBuffer buffer, boolean blocking) {
        super(context, blocking);
        this.buffer = buffer;
        this.destination = buffer;
        this.usesBounceBuffer = !blocking && buffer.isConfined();
    }

    /** Starts the receive. The source is a rank, ANY_SOURCE or PROC_NULL. */
    RecvRequest start(long contextId, int from, int wantedTag) {
        if (from == Team.PROC_NULL) {
            source = from;
            end(null);
            return this;
        }
        int wanted = from == Communicator.ANY_SOURCE ? from : context.group().worldRank(from);
        worldRank = from == Communicator.ANY_SOURCE ? IdleStrategy.ANY_PEER : wanted;
        isCollective = contextId < 0;
        reportStart();
        p2p.core.lock();
        try {
            UnexpectedMessage message = p2p.matcher.findUnexpected(contextId, wanted, wantedTag);
            if (message == null) {
                p2p.matcher.add(this, contextId, wanted, wantedTag);
            } else {
                // The sender of a failed job may have reused its buffer.
                p2p.core.idleStrategy().checkFailure();
                p2p.matcher.remove(message);
                receiveMatched(message);
            }
        } catch (RuntimeException | Error e) {
            // The message may have been matched, and its sender would wait for ever.
            p2p.core.failure().record(e);
            throw e;
        } finally {
            p2p.core.unlock();
        }
        return this;
    }

    /** Starts receiving a message that a matched probe has taken. */
    RecvRequest start(UnexpectedMessage message) {
        reportStart();
        p2p.core.lock();
        try {
            p2p.core.idleStrategy().checkFailure();
            receiveMatched(message);
        } catch (RuntimeException | Error e) {
            p2p.core.failure().record(e);
            throw e;
        } finally {
            p2p.core.unlock();
        }
        return this;
    }

    /** Receives an eager message directly from its frame. */
    void receiveMatched(MessagePeer from, int sentTag, byte sentCollectiveId, long address, int bytes) {
        match(from, sentTag, sentCollectiveId, bytes);
        write(address, expectedBytes());
        finish();
        from.returnCredit(bytes);
    }

    void receiveMatched(UnexpectedMessage message) {
        MessagePeer from = message.sender;
        stamp = message.stamp;
        match(from, message.tag, message.collectiveId, message.bytes);
        if (message.id == UnexpectedMessage.EAGER) {
            try {
                message.data.copyTo(destination);
            } catch (OrielException e) {
                fail(e);
            }
            finish();
            from.returnCredit(message.bytes);
            return;
        }
        id = message.id;
        from.unmatchedRts.remove(id);
        if (message.hasSendFailed) {
            onSendFailed();
        }
        if (hasEnded() || expectedBytes() == 0) {
            sendFin();
            return;
        }
        from.pendingReceives.put(id, this);
        get = RendezvousGet.of(this, message);
        if (get == null) {
            sendCts();
        } else {
            get.start();
        }
    }

    void onReady(long position) {
        if (get != null) {
            get.onReady(position);
        }
    }

    private void match(MessagePeer from, int sentTag, byte sentCollectiveId, long bytes) {
        sender = from;
        worldRank = from.worldRank;
        source = context.group().rankOf(from.worldRank);
        tag = sentTag;
        collectiveId = sentCollectiveId;
        sentBytes = bytes;
        if (usesBounceBuffer) {
            try {
                destination = TypedBuffer.allocateBounceBuffer(expectedBytes());
                undelivered = true;
            } catch (OrielException e) {
                fail(e);
            }
        }
    }

    private long expectedBytes() {
        return Math.min(sentBytes, buffer.bytes());
    }

    long position() {
        return position;
    }

    /** Returns how many bytes are still to come, which is 0 once the receive has failed. */
    long remaining() {
        return hasEnded() ? 0 : expectedBytes() - position;
    }

    /** Returns the address to which a transport may write the next bytes, or 0 if it may not. */
    long rmaAddress() {
        return destination.rmaAddress() == 0 ? 0 : destination.rmaAddress() + position;
    }

    /** Returns the buffer that the data is written to. */
    TypedBuffer destination() {
        return destination;
    }

    /** Counts bytes that a transport has written. */
    void advance(long bytes) {
        position += bytes;
    }

    /** Stores the next bytes, unless the receive has failed. */
    void write(long address, long bytes) {
        if (bytes > 0 && !hasEnded()) {
            try {
                destination.unpack(position, address, bytes);
                position += bytes;
            } catch (OrielException e) {
                fail(e);
            }
        }
    }

    /** Sends a CTS, which asks the sender for the rest as DATA frames. */
    void sendCts() {
        get = null;

        sender().queue.add(new ControlFrame(FrameFormat.CTS, id, position, expectedBytes(), !blocking));
    }

    void onData(long address, int bytes) {
        write(address, Math.min(bytes, remaining()));
        if (remaining() == 0) {
            finish();
        }
    }

    /** Ends the receive, and sends the FIN that completes the send. */
    void sendFin() {
        sender().queue.add(new ControlFrame(FrameFormat.FIN, id, 0, 0, isInBackground()));
        finish();
    }

    void onSendFailed() {
        var reason =
                new OrielException(ErrorClass.OTHER, "rank " + source + " failed while it was sending the message");
        if (get != null) {
            get.fail(reason);
        } else {
            fail(reason);
        }
    }

    private void finish() {
        end(sentBytes <= buffer.bytes() ? null : truncated());
    }

    private OrielException truncated() {
        return new OrielException(
                ErrorClass.TRUNCATE,
                "the message from rank " + source + " with tag " + tag + " has " + sentBytes
                        + " bytes, but the receive has room for only " + buffer.bytes());
    }

    @Override
    void tryCancel() {
        if (p2p.matcher.remove(this)) {
            endCancelled();
        }
    }

    @Override
    void release() {
        if (id != UnexpectedMessage.EAGER) {
            sender().pendingReceives.remove(id);
        }
        if (get != null) {
            // A get that waits for the sender has to learn that the receive has failed.
            get.defer();
        }
    }

    @Override
    protected boolean isComplete() {
        if (!hasEnded()) {
            return false;
        }
        if (undelivered) {
            deliver();
        }
        throwIfFailed();
        return true;
    }

    private synchronized void deliver() {
        if (undelivered && !isCutShort()) {
            try {
                buffer.checkStillWritable();
            } catch (OrielException e) {
                throw ErrorContext.prefix(context.errorContext(call()), e);
            }
            destination.copyTo(buffer);
        }
        destination = TypedBuffer.EMPTY;
        undelivered = false;
    }

    private boolean isCutShort() {
        return id != UnexpectedMessage.EAGER && position < expectedBytes();
    }

    @Override
    public WaitReason waitReason() {
        return sender == null ? WaitReason.MATCHING_CALL : WaitReason.REPLY;
    }

    @Override
    public int awaitedPeer() {
        return worldRank;
    }

    @Override
    public Status status() {
        await();
        return currentStatus();
    }

    @Override
    public Status currentStatus() {
        return new Status(source, tag, expectedBytes());
    }

    /** Returns the length of the message as it was sent. */
    public long sentBytes() {
        return sentBytes;
    }

    /** Returns the collective id that came with the message. It takes no part in matching. */
    public byte collectiveId() {
        return collectiveId;
    }

    private void reportStart() {
        MessageListener listener = p2p.listener();
        if (listener != null && !isCollective) {
            listener.receiving();
        }
    }

    @Override
    void reportEnd(MessageListener application) {
        if (stamp != 0 && !isCollective) {
            application.received(stamp, buffer.prefix(expectedBytes()));
        }
    }

    @Override
    String call() {
        return "startReceive";
    }

    private MessagePeer sender() {
        return Objects.requireNonNull(sender);
    }
}
