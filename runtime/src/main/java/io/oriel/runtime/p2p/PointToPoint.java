package io.oriel.runtime.p2p;

import static io.oriel.Team.PROC_NULL;
import static io.oriel.runtime.Communicator.ANY_SOURCE;
import static io.oriel.runtime.Communicator.ANY_TAG;

import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.ProgressEngine;
import io.oriel.progress.SpinLock;
import io.oriel.runtime.Status;
import io.oriel.stats.WaitKind;
import org.jspecify.annotations.Nullable;

/** The point-to-point calls of one communicator. Any thread may call them. A buffer may be null if it has no data. */
public final class PointToPoint {
    /** When a send is complete. */
    public enum Mode {
        /** Once its buffer may be used again. */
        STANDARD,
        /** Once, besides, a receive has matched it. */
        SYNCHRONOUS
    }

    private static final byte NO_LABEL = 0;
    private static final Status FROM_NOBODY = new Status(PROC_NULL, ANY_TAG, 0);

    private final CommContext context;
    private final ProgressEngine progress;

    public PointToPoint(CommContext context) {
        this.context = context;
        this.progress = context.exchange().progress;
    }

    public void send(@Nullable Object buffer, long count, Datatype type, int destination, int tag, Mode mode) {
        try {
            checkSend(destination, tag);
            SendRequest send = newSend(TypedBuffer.source(buffer, count, type), tag, mode, true);
            send.start(destination).settle();
            send.check();
        } catch (OrielException e) {
            throw ErrorContext.at(context.place("send"), e);
        } finally {
            context.exchange().countWait(WaitKind.MESSAGE);
        }
    }

    public SendRequest startSend(
            @Nullable Object buffer, long count, Datatype type, int destination, int tag, Mode mode) {
        try {
            checkSend(destination, tag);
            return newSend(TypedBuffer.source(buffer, count, type), tag, mode, false)
                    .start(destination);
        } catch (OrielException e) {
            throw ErrorContext.at(context.place("startSend"), e);
        }
    }

    public Status receive(@Nullable Object buffer, long count, Datatype type, int source, int tag) {
        try {
            checkReceive(source, tag);
            RecvRequest receive = new RecvRequest(context, TypedBuffer.destination(buffer, count, type), true);
            receive.start(context.id(), source, tag).settle();
            return receive.status();
        } catch (OrielException e) {
            throw ErrorContext.at(context.place("receive"), e);
        } finally {
            context.exchange().countWait(WaitKind.MESSAGE);
        }
    }

    public RecvRequest startReceive(@Nullable Object buffer, long count, Datatype type, int source, int tag) {
        try {
            checkReceive(source, tag);
            return new RecvRequest(context, TypedBuffer.destination(buffer, count, type), false)
                    .start(context.id(), source, tag);
        } catch (OrielException e) {
            throw ErrorContext.at(context.place("startReceive"), e);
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
            @SuppressWarnings("ReferenceEquality") // Equal contents are not one buffer.
            boolean replace = sendBuffer == receiveBuffer;
            SendRequest send = newSend(replace ? data.staged() : data, sendTag, Mode.STANDARD, true);
            send.start(destination).settleWith(receive, context.id(), source, receiveTag);
            return receive.status();
        } catch (OrielException e) {
            throw ErrorContext.at(context.place("sendReceive"), e);
        } finally {
            context.exchange().countWait(WaitKind.MESSAGE);
        }
    }

    /** Waits for a message, and describes it without receiving it. */
    public Status probe(int source, int tag) {
        try {
            checkReceive(source, tag);
            int process = source < 0 ? IdleStrategy.ANYONE : context.members().process(source);
            Status status;
            long wait = 0;
            while ((status = find(source, tag)) == null) {
                wait = progress.waiting().pause(wait, process);
            }
            return status;
        } catch (OrielException e) {
            throw ErrorContext.at(context.place("probe"), e);
        } finally {
            context.exchange().countWait(WaitKind.MESSAGE);
        }
    }

    /** Drives progress once, and describes the message that a receive would get now; null if there is none. */
    public @Nullable Status tryProbe(int source, int tag) {
        try {
            checkReceive(source, tag);
            progress.poll();
            progress.waiting().checkPeers();
            return find(source, tag);
        } catch (OrielException e) {
            throw ErrorContext.at(context.place("tryProbe"), e);
        }
    }

    private @Nullable Status find(int source, int tag) {
        if (source == PROC_NULL) {
            return FROM_NOBODY;
        }
        int process = source == ANY_SOURCE ? source : context.members().process(source);
        SpinLock guard = progress.guard();
        guard.lock();
        try {
            UnexpectedMessage arrival = context.exchange().matcher.findArrival(context.id(), process, tag);
            return arrival == null
                    ? null
                    : new Status(context.members().rankOf(arrival.sender.process), arrival.tag, arrival.bytes);
        } finally {
            guard.unlock();
        }
    }

    private SendRequest newSend(TypedBuffer data, int tag, Mode mode, boolean attended) {
        return new SendRequest(context, context.id(), tag, NO_LABEL, data, mode == Mode.SYNCHRONOUS, attended);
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
