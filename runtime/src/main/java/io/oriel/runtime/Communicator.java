package io.oriel.runtime;

import io.oriel.Group;
import io.oriel.Request;
import io.oriel.Team;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.memory.Buffers;
import io.oriel.ops.Op;
import io.oriel.runtime.communicator.JobCommunicator;
import io.oriel.spi.Engine;
import io.oriel.spi.Host;
import org.jspecify.annotations.Nullable;

/**
 * Ranks that exchange messages, make collective calls and create windows together, apart from all other communicators.
 *
 * <p>A <em>buffer</em> is a primitive array, a {@link java.lang.foreign.MemorySegment}, or a {@link java.nio.Buffer} from
 * element 0 to its capacity; it may be null where the count is 0. A short form takes a whole buffer: as its own element
 * type, or as bytes if it is a segment or a {@code ByteBuffer}.
 *
 * <p>Any thread may send and receive at any time. All ranks make the same collective calls in the same order, one at a
 * time on each communicator.
 *
 * <p>A call with a wrong argument throws {@link OrielException} before it communicates: BUFFER, COUNT, TYPE, RANK, ROOT,
 * TAG, OP, or COMM once the communicator is closed. A call that waits for a rank that has died or left throws
 * PROC_FAILED.
 */
public abstract sealed class Communicator extends Team implements AutoCloseable permits JobCommunicator {
    /** As the source of a receive: any rank. */
    public static final int ANY_SOURCE = -1;

    /** As the tag of a receive: any tag. */
    public static final int ANY_TAG = -1;

    /** For Oriel's own subclass. Programs get communicators from a {@link Job}. */
    protected Communicator(Engine engine, Group group, Host host) {
        super(engine, group, host);
    }

    /**
     * Sends a message, and returns once the buffer may be used again, which may be only when the message is received.
     * Messages from one thread to one rank are matched in the order in which they were started.
     *
     * @param destination a rank, or {@link #PROC_NULL}
     * @param tag not negative
     */
    public abstract void send(@Nullable Object buffer, long count, Datatype type, int destination, int tag);

    /** Sends a whole buffer. */
    public final void send(Object buffer, int destination, int tag) {
        Datatype type = typeOf(buffer, "send");
        send(buffer, length(buffer, type), type, destination, tag);
    }

    /** Starts a {@link #send} without waiting. The buffer must not change until the request is complete. */
    public abstract Request startSend(@Nullable Object buffer, long count, Datatype type, int destination, int tag);

    /** Starts sending a whole buffer. */
    public final Request startSend(Object buffer, int destination, int tag) {
        Datatype type = typeOf(buffer, "startSend");
        return startSend(buffer, length(buffer, type), type, destination, tag);
    }

    /**
     * Returns once a message of at most {@code count} elements is in the buffer.
     *
     * @param source a rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param tag not negative, or {@link #ANY_TAG}
     * @throws OrielException TRUNCATE if the message is longer; the buffer then holds its beginning
     */
    public abstract Status receive(@Nullable Object buffer, long count, Datatype type, int source, int tag);

    /** Receives a message that is at most as long as a whole buffer. */
    public final Status receive(Object buffer, int source, int tag) {
        Datatype type = typeOf(buffer, "receive");
        return receive(buffer, length(buffer, type), type, source, tag);
    }

    /**
     * Starts a {@link #receive} without waiting. The buffer must not be used until the request is complete. If it is of
     * a confined arena, only that arena's thread can complete the request.
     */
    public abstract ReceiveRequest startReceive(
            @Nullable Object buffer, long count, Datatype type, int source, int tag);

    /** Starts receiving a message that is at most as long as a whole buffer. */
    public final ReceiveRequest startReceive(Object buffer, int source, int tag) {
        Datatype type = typeOf(buffer, "startReceive");
        return startReceive(buffer, length(buffer, type), type, source, tag);
    }

    /** Collective: returns once every rank has called it. It completes no operation on a window. */
    public abstract void barrier();

    /** Collective: returns once this rank's buffer holds what the root's does. */
    public abstract void broadcast(@Nullable Object buffer, long count, Datatype type, int root);

    /** Collective: broadcasts a whole buffer. */
    public final void broadcast(Object buffer, int root) {
        Datatype type = typeOf(buffer, "broadcast");
        broadcast(buffer, length(buffer, type), type, root);
    }

    /** Collective: returns once {@code receive} holds the {@code count} elements of every rank, in rank order. */
    public abstract void allGather(@Nullable Object send, @Nullable Object receive, long count, Datatype type);

    /** Collective: gathers every rank's whole {@code send}, into a buffer of the same element type or of bytes. */
    public final void allGather(Object send, Object receive) {
        Datatype type = typeOf(send, "allGather");
        Datatype receiveType = typeOf(receive, "allGather");
        if (!type.equals(receiveType) && !type.equals(Datatype.BYTE) && !receiveType.equals(Datatype.BYTE)) {
            throw ErrorContext.prefix(
                    JobCommunicator.of(this).errorContext("allGather"),
                    new OrielException(
                            ErrorClass.TYPE, "a buffer of " + type + " cannot be gathered in one of " + receiveType));
        }
        allGather(send, receive, length(send, type), type);
    }

    /** Collective: returns every rank's value, by rank. */
    public final long[] allGather(long value) {
        long[] all = new long[size()];
        allGather(new long[] {value}, all, 1, Datatype.LONG);
        return all;
    }

    /**
     * Collective: returns once {@code receive} holds all ranks' elements combined one by one, with the same bits on
     * every rank. The two buffers may be the same.
     *
     * @param type made of one predefined type that the operation takes
     * @param op any but REPLACE and NO_OP
     */
    public abstract void allReduce(@Nullable Object send, @Nullable Object receive, long count, Datatype type, Op op);

    /** Collective: replaces a whole buffer with the combination of all ranks' buffers. */
    public final void allReduce(Object buffer, Op op) {
        Datatype type = typeOf(buffer, "allReduce");
        allReduce(buffer, buffer, length(buffer, type), type, op);
    }

    /** Collective: returns the combination of all ranks' values. */
    public final long allReduce(long value, Op op) {
        long[] buffer = {value};
        allReduce(buffer, buffer, 1, Datatype.LONG, op);
        return buffer[0];
    }

    /** Collective: returns the combination of all ranks' values, with the same bits on every rank. */
    public final double allReduce(double value, Op op) {
        double[] buffer = {value};
        allReduce(buffer, buffer, 1, Datatype.DOUBLE, op);
        return buffer[0];
    }

    /** Collective: like {@link #allReduce}, but only the root gets the result. Elsewhere {@code receive} is ignored. */
    public abstract void reduce(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, Op op, int root);

    /** Collective: replaces the root's whole buffer with the combination of all ranks' buffers. */
    public final void reduce(Object buffer, Op op, int root) {
        Datatype type = typeOf(buffer, "reduce");
        reduce(buffer, buffer, length(buffer, type), type, op, root);
    }

    /** Collective: returns a new communicator of the same ranks. */
    public abstract Communicator dup();

    /**
     * Collective: returns a new communicator of the ranks that pass this color, ordered by key and then by rank.
     *
     * @throws OrielException ARG on every rank if any color is negative
     */
    public abstract Communicator split(int color, int key);

    /** Collective: returns a new communicator of the ranks on this rank's node, in their order. */
    public abstract Communicator splitByNode();

    /**
     * Refuses further calls. It is local, and may be repeated. Pending requests, windows and the communicators made from
     * this one go on.
     *
     * @throws OrielException COMM for the job's world and self
     */
    @Override
    public abstract void close();

    private Datatype typeOf(Object buffer, String call) {
        try {
            PredefinedType javaType = PredefinedType.ofBuffer(buffer);
            return TypeMap.of(javaType == null ? PredefinedType.BYTE : javaType);
        } catch (OrielException e) {
            throw ErrorContext.prefix(JobCommunicator.of(this).errorContext(call), e);
        }
    }

    private static long length(Object buffer, Datatype type) {
        return Buffers.byteSize(buffer) / type.size();
    }
}
