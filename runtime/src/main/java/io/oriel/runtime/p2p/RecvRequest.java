package io.oriel.runtime.p2p;

import io.oriel.Team;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.SpinLock;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.ReceiveRequest;
import io.oriel.runtime.Status;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The receiving end of a message. */
public final class RecvRequest extends MessageRequest implements ReceiveRequest {
    private final TypedBuffer buffer;

    /** Whether the data goes to a copy first, because only the owner of the buffer can tell that it is still there. */
    private final boolean staged;

    /** Where arriving data is written. */
    private TypedBuffer sink;

    private volatile boolean undelivered;

    /** Whom the receive waits for. Waiters read it and {@link #sender} without the guard, as a hint. */
    private int process = IdleStrategy.ANYONE;

    private @Nullable MessagePeer sender;
    private int source = Communicator.ANY_SOURCE;
    private int tag = Communicator.ANY_TAG;
    private byte label;
    private long sentBytes;
    private long id = UnexpectedMessage.EAGER;
    private long position;

    // The matcher's.
    long sequence;
    MatchQueues.@Nullable Place<RecvRequest> place;

    RecvRequest(CommContext context, TypedBuffer buffer, boolean attended) {
        super(context, attended);
        this.buffer = buffer;
        this.sink = buffer;
        this.staged = !attended && buffer.isConfined();
    }

    /** Starts the transfer from a rank, ANY_SOURCE or PROC_NULL. */
    RecvRequest start(long contextId, int from, int wantedTag) {
        if (from == Team.PROC_NULL) {
            source = from;
            end(null);
            return this;
        }
        int wanted = from == Communicator.ANY_SOURCE ? from : context.members().process(from);
        process = from == Communicator.ANY_SOURCE ? IdleStrategy.ANYONE : wanted;
        SpinLock guard = exchange.progress.guard();
        guard.lock();
        try {
            UnexpectedMessage arrival = exchange.matcher.findArrival(contextId, wanted, wantedTag);
            if (arrival == null) {
                exchange.matcher.add(this, contextId, wanted, wantedTag);
            } else {
                exchange.matcher.remove(arrival);
                take(arrival);
            }
        } catch (RuntimeException | Error e) {
            // The message may have been matched, and its sender would wait for ever.
            exchange.progress.failure().record(e);
            throw e;
        } finally {
            guard.unlock();
        }
        return this;
    }

    /** Takes an eager message straight from its frame. */
    void take(MessagePeer from, int sentTag, byte sentLabel, long address, int bytes) {
        match(from, sentTag, sentLabel, bytes);
        write(address, wanted());
        finish();
        from.refund(bytes);
    }

    void take(UnexpectedMessage arrival) {
        MessagePeer from = arrival.sender;
        match(from, arrival.tag, arrival.label, arrival.bytes);
        if (arrival.id == UnexpectedMessage.EAGER) {
            try {
                arrival.data.copyTo(sink);
            } catch (OrielException e) {
                fail(e);
            }
            finish();
            from.refund(arrival.bytes);
            return;
        }
        id = arrival.id;
        from.unmatched.remove(id);
        if (hasEnded() || wanted() == 0) {
            taken();
        } else if (arrival.key.length == 0) {
            accept();
        } else {
            RendezvousGet.start(this, from, arrival.key);
        }
    }

    private void match(MessagePeer from, int sentTag, byte sentLabel, long bytes) {
        sender = from;
        process = from.process;
        source = context.members().rankOf(from.process);
        tag = sentTag;
        label = sentLabel;
        sentBytes = bytes;
        if (staged) {
            try {
                sink = TypedBuffer.staging(wanted());
                undelivered = true;
            } catch (OrielException e) {
                fail(e);
            }
        }
    }

    private long wanted() {
        return Math.min(sentBytes, buffer.bytes());
    }

    long position() {
        return position;
    }

    /** Returns how many bytes are still to come; none once the receive has failed. */
    long remaining() {
        return hasEnded() ? 0 : wanted() - position;
    }

    /** Returns where a backend may write the next bytes, or 0 if it may not. */
    long directAddress() {
        return sink.address() == 0 ? 0 : sink.address() + position;
    }

    /** Counts bytes that a backend has written. */
    void advance(long bytes) {
        position += bytes;
    }

    /** Stores the next bytes, unless the receive has failed. */
    void write(long address, long bytes) {
        if (bytes > 0 && !hasEnded()) {
            try {
                sink.write(position, address, bytes);
                position += bytes;
            } catch (OrielException e) {
                fail(e);
            }
        }
    }

    /** Asks the sender for the rest as DATA frames. */
    void accept() {
        sender().accepted.put(id, this);
        sender().outbox.add(new SendQueue.Note(FrameFormat.ACCEPT, id, position, wanted(), attended));
    }

    void data(long address, int bytes) {
        write(address, Math.min(bytes, remaining()));
        if (remaining() == 0) {
            finish();
        }
    }

    /** Ends the receive, and frees the sender of its offer. */
    void taken() {
        sender().outbox.add(new SendQueue.Note(FrameFormat.TAKEN, id));
        finish();
    }

    void broken() {
        fail(new OrielException(ErrorClass.OTHER, "rank " + source + " failed while it was sending the message"));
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
    void withdraw() {
        if (exchange.matcher.remove(this)) {
            endCancelled();
        }
    }

    @Override
    void release() {
        if (id != UnexpectedMessage.EAGER) {
            sender().accepted.remove(id);
        }
    }

    @Override
    protected boolean isDone() {
        if (!hasEnded()) {
            return false;
        }
        if (undelivered) {
            deliver();
        }
        check();
        return true;
    }

    private synchronized void deliver() {
        if (undelivered && !isCutShort()) {
            try {
                buffer.checkStillWritable();
            } catch (OrielException e) {
                throw ErrorContext.at(context.place(call()), e);
            }
            sink.copyTo(buffer);
        }
        sink = TypedBuffer.EMPTY;
        undelivered = false;
    }

    private boolean isCutShort() {
        return id != UnexpectedMessage.EAGER && position < wanted();
    }

    @Override
    protected long pause(long wait) {
        IdleStrategy waiting = exchange.progress.waiting();
        return sender == null ? waiting.pause(wait, process) : waiting.pauseForReply(wait, process);
    }

    @Override
    public Status status() {
        await();
        return envelope();
    }

    @Override
    public Status envelope() {
        return new Status(source, tag, wanted());
    }

    /** Returns the length of the message as it was sent. */
    public long sentBytes() {
        return sentBytes;
    }

    /** Returns the byte that came with the message, and that took no part in matching. */
    public byte label() {
        return label;
    }

    @Override
    String call() {
        return "startReceive";
    }

    private MessagePeer sender() {
        return Objects.requireNonNull(sender);
    }
}
