package io.oriel.runtime.p2p;

import static io.oriel.Team.PROC_NULL;
import static io.oriel.runtime.Communicator.ANY_SOURCE;
import static io.oriel.runtime.Communicator.ANY_TAG;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.MessagingCore;
import io.oriel.progress.WaitReason;
import io.oriel.runtime.Status;
import io.oriel.stats.WaitKind;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The point-to-point calls of one communicator. Any thread may call them. A buffer may be null if it has no data. */
public final class PointToPoint {
    /** The send modes, which say when a send is complete. */
    public enum Mode {
        /** The send is complete once its buffer may be used again. */
        STANDARD,
        /** The send is complete once its buffer may be used again and a receive has matched it. */
        SYNCHRONOUS,
        /** The data is copied at the start. The request tracks that copy, and is otherwise like a standard one. */
        BUFFERED
    }

    /** A message that a matched probe has taken. No other receive can get it. */
    public final class MatchedMessage {
        private final @Nullable UnexpectedMessage message;

        private MatchedMessage(@Nullable UnexpectedMessage message) {
            this.message = message;
        }

        public Status status() {
            return message == null ? FROM_PROC_NULL : describe(message);
        }

        /** Starts receiving the message. The caller does so only once, and waits at once if it says that it is blocking. */
        public RecvRequest receive(@Nullable Object buffer, long count, Datatype type, boolean blocking) {
            try {
                var receive = new RecvRequest(context, TypedBuffer.destination(buffer, count, type), blocking);
                return message == null ? receive.start(context.id(), PROC_NULL, ANY_TAG) : receive.start(message);
            } catch (OrielException e) {
                throw ErrorContext.prefix(context.errorContext("receive"), e);
            }
        }
    }

    private static final byte NO_COLLECTIVE_ID = 0;
    private static final Status FROM_PROC_NULL = new Status(PROC_NULL, ANY_TAG, 0);

    private final CommContext context;
    private final MessagingCore core;

    public PointToPoint(CommContext context) {
        this.context = context;
        this.core = context.engine().core;
    }

    public void send(@Nullable Object buffer, long count, Datatype type, int destination, int tag, Mode mode) {
        try {
            checkSend(destination, tag);
            SendRequest send = newSend(TypedBuffer.source(buffer, count, type), tag, mode, true);
            send.start(destination).awaitEnd();
            send.throwIfFailed();
        } catch (OrielException e) {
            throw ErrorContext.prefix(context.errorContext("send"), e);
        } finally {
            context.engine().recordWait(WaitKind.MESSAGE);
        }
    }

    public SendRequest startSend(
            @Nullable Object buffer, long count, Datatype type, int destination, int tag, Mode mode) {
        try {
            checkSend(destination, tag);
            return newSend(TypedBuffer.source(buffer, count, type), tag, mode, false)
                    .start(destination);
        } catch (OrielException e) {
            throw ErrorContext.prefix(context.errorContext("startSend"), e);
        }
    }

    public Status receive(@Nullable Object buffer, long count, Datatype type, int source, int tag) {
        try {
            checkReceive(source, tag);
            RecvRequest receive = new RecvRequest(context, TypedBuffer.destination(buffer, count, type), true);
            receive.start(context.id(), source, tag).awaitEnd();
            return receive.status();
        } catch (OrielException e) {
            throw ErrorContext.prefix(context.errorContext("receive"), e);
        } finally {
            context.engine().recordWait(WaitKind.MESSAGE);
        }
    }

    public RecvRequest startReceive(@Nullable Object buffer, long count, Datatype type, int source, int tag) {
        try {
            checkReceive(source, tag);
            return new RecvRequest(context, TypedBuffer.destination(buffer, count, type), false)
                    .start(context.id(), source, tag);
        } catch (OrielException e) {
            throw ErrorContext.prefix(context.errorContext("startReceive"), e);
        }
    }

    /** Checks a send, and returns what starts it any number of times, even after the communicator is closed. */
    public Supplier<SendRequest> prepareSend(
            @Nullable Object buffer, long count, Datatype type, int destination, int tag, Mode mode) {
        return prepare(
                "startSend",
                () -> checkSend(destination, tag),
                () -> TypedBuffer.source(buffer, count, type),
                data -> newSend(data, tag, mode, false).start(destination));
    }

    /** Does the same for a receive. */
    public Supplier<RecvRequest> prepareReceive(
            @Nullable Object buffer, long count, Datatype type, int source, int tag) {
        return prepare(
                "startReceive",
                () -> checkReceive(source, tag),
                () -> TypedBuffer.destination(buffer, count, type),
                data -> new RecvRequest(context, data, false).start(context.id(), source, tag));
    }

    private <T> Supplier<T> prepare(
            String call, Runnable check, Supplier<TypedBuffer> buffer, Function<TypedBuffer, T> start) {
        inCall(call, () -> {
            check.run();
            return buffer.get();
        });
        return () -> inCall(call, () -> start.apply(buffer.get()));
    }

    private <T extends @Nullable Object> T inCall(String call, Supplier<T> action) {
        try {
            return action.get();
        } catch (OrielException e) {
            core.beforeThrowing(e);
            throw ErrorContext.prefix(context.errorContext(call), e);
        }
    }

    /** Sends and receives at once. If the two buffers are one object, the message received replaces the one sent. */
    public Status sendReceive(
            @Nullable Object sendBuffer,
            long sendCount,
            Datatype sendType,
            int destination,
            int sendTag,
            @Nullable Object receiveBuffer,
            long receiveCount,
            Datatype receiveType,
            int source,
            int receiveTag) {
        try {
            checkSend(destination, sendTag);
            checkReceive(source, receiveTag);
            TypedBuffer data = TypedBuffer.source(sendBuffer, sendCount, sendType);
            RecvRequest receive =
                    new RecvRequest(context, TypedBuffer.destination(receiveBuffer, receiveCount, receiveType), true);
            @SuppressWarnings("ReferenceEquality") // Two buffers with equal contents are still two buffers.
            boolean replace = sendBuffer == receiveBuffer;
            SendRequest send = newSend(replace ? data.copyToBounceBuffer() : data, sendTag, Mode.STANDARD, true);
            send.start(destination).awaitWithReceive(receive, context.id(), source, receiveTag);
            return receive.status();
        } catch (OrielException e) {
            throw ErrorContext.prefix(context.errorContext("sendReceive"), e);
        } finally {
            context.engine().recordWait(WaitKind.MESSAGE);
        }
    }

    /** Waits for a message, and describes it without receiving it. */
    public Status probe(int source, int tag) {
        return Objects.requireNonNull(search(source, tag, true, false)).status();
    }

    /** Drives progress once, and describes the message that a receive would get now. It returns null if there is none. */
    public @Nullable Status tryProbe(int source, int tag) {
        MatchedMessage found = search(source, tag, false, false);
        return found == null ? null : found.status();
    }

    /** Takes the message that a receive would get. It returns null if there is none and the caller does not wait. */
    public @Nullable MatchedMessage matchedProbe(int source, int tag, boolean waits) {
        return search(source, tag, waits, true);
    }

    private @Nullable MatchedMessage search(int source, int tag, boolean waits, boolean takes) {
        try {
            checkReceive(source, tag);
            if (source == PROC_NULL) {
                return new MatchedMessage(null);
            }
            core.progress().poll();
            core.idleStrategy().checkFailure();
            int worldRank = source == ANY_SOURCE ? source : context.group().worldRank(source);
            MessageListener listener = context.engine().listener();
            if (listener != null && waits) {
                listener.probing(tag);
            }
            UnexpectedMessage message;
            for (long wait = 0; (message = find(worldRank, tag, takes)) == null && waits; ) {
                wait = core.idleStrategy()
                        .idle(wait, WaitReason.MATCHING_CALL, source == ANY_SOURCE ? IdleStrategy.ANY_PEER : worldRank);
            }
            if (listener != null && message != null) {
                listener.probed(message.stamp);
            }
            return message == null ? null : new MatchedMessage(message);
        } catch (OrielException e) {
            core.beforeThrowing(e);
            throw ErrorContext.prefix(context.errorContext(waits ? "probe" : "tryProbe"), e);
        } finally {
            context.engine().recordWait(WaitKind.MESSAGE);
        }
    }

    private @Nullable UnexpectedMessage find(int worldRank, int tag, boolean takes) {
        core.lock();
        try {
            UnexpectedMessage message = context.engine().matcher.findUnexpected(context.id(), worldRank, tag);
            if (message != null && takes) {
                context.engine().matcher.remove(message);
                message.isClaimed = true;
            }
            return message;
        } finally {
            core.unlock();
        }
    }

    private Status describe(UnexpectedMessage message) {
        return new Status(context.group().rankOf(message.sender.worldRank), message.tag, message.bytes);
    }

    private SendRequest newSend(TypedBuffer data, int tag, Mode mode, boolean blocking) {
        MessageListener listener = context.engine().listener();
        if (listener != null) {
            listener.reading(data);
        }

        return new SendRequest(
                context,
                context.id(),
                tag,
                NO_COLLECTIVE_ID,
                mode == Mode.BUFFERED ? data.copyToBounceBuffer() : data,
                mode == Mode.SYNCHRONOUS,
                blocking);
    }

    private void checkSend(int destination, int tag) {
        context.checkOpen();
        if (destination != PROC_NULL) {
            context.checkRank(destination, "destination", ErrorClass.RANK);
        }
        checkTag(tag);
    }

    private void checkReceive(int source, int tag) {
        context.checkOpen();
        if (source != PROC_NULL && source != ANY_SOURCE) {
            context.checkRank(source, "source", ErrorClass.RANK);
        }
        if (tag != ANY_TAG) {
            checkTag(tag);
        }
    }

    /** Throws TAG unless a tag is from 0 to {@link Integer#MAX_VALUE}. */
    public static void checkTag(int tag) {
        if (tag < 0) {
            throw new OrielException(ErrorClass.TAG, "tag " + tag + " is negative");
        }
    }
}
