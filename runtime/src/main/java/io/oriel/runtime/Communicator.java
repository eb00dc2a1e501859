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
import io.oriel.runtime.collective.Collectives;
import io.oriel.runtime.collective.PerRankBuffer;
import io.oriel.runtime.collective.ReduceOp;
import io.oriel.runtime.communicator.JobCommunicator;
import io.oriel.spi.Engine;
import io.oriel.spi.Host;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A group of ranks that exchange messages, make collective calls and create windows together. Its messages never mix
 * with those of another communicator.
 *
 * <p>A <em>buffer</em> is a primitive array, a {@link java.lang.foreign.MemorySegment}, or a {@link java.nio.Buffer}
 * from element 0 to its capacity. It may be null where the count is 0. A method without a count and a datatype takes
 * the whole buffer. It uses the buffer's own element type, or bytes if the buffer is a segment or a {@code ByteBuffer}.
 *
 * <p>Any thread may send and receive at any time. All ranks must make the same collective calls in the same order, one
 * at a time on each communicator. A collective that has been <em>started</em> counts as made, so any number may be in flight. It advances while the
 * program computes, and its buffers must be left alone until its request is complete. If one rank uses the {@code start} form of a collective, all must.
 *
 * <p>A call with a wrong argument throws {@link OrielException} before it communicates. The class is BUFFER, COUNT,
 * TYPE, RANK, ROOT, TAG or OP, or COMM once the communicator is closed. In a collective, only the rank with the wrong argument throws, and the others go on waiting for its call. A call that waits for a rank that has died or
 * has left the job throws PROC_FAILED.
 */
public abstract sealed class Communicator extends Team implements AutoCloseable permits JobCommunicator {
    /** The source of a receive that accepts a message from any rank. */
    public static final int ANY_SOURCE = -1;

    /** The tag of a receive that accepts a message with any tag. */
    public static final int ANY_TAG = -1;

    /** This constructor is for Oriel's own subclass. Programs get communicators from a {@link Job}. */
    protected Communicator(Engine engine, Group group, Host host) {
        super(engine, group, host);
    }

    /**
     * Sends a message, and returns once the buffer may be used again. That may be only when the message is received.
     * Messages from one thread to one rank are matched in the order in which they were started.
     *
     * @param destination a rank, or {@link #PROC_NULL}
     * @param tag a number that is not negative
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
     * Receives a message of at most {@code count} elements, and returns once it is in the buffer.
     *
     * @param source a rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param tag a number that is not negative, or {@link #ANY_TAG}
     * @throws OrielException TRUNCATE if the message is longer. The buffer then holds the beginning of the message.
     */
    public abstract Status receive(@Nullable Object buffer, long count, Datatype type, int source, int tag);

    /** Receives a message that is at most as long as a whole buffer. */
    public final Status receive(Object buffer, int source, int tag) {
        Datatype type = typeOf(buffer, "receive");
        return receive(buffer, length(buffer, type), type, source, tag);
    }

    /**
     * Starts a {@link #receive} without waiting. The buffer must not be used until the request is complete. If the
     * buffer belongs to a confined arena, only that arena's thread can complete the request.
     */
    public abstract ReceiveRequest startReceive(
            @Nullable Object buffer, long count, Datatype type, int source, int tag);

    /** Starts receiving a message that is at most as long as a whole buffer. */
    public final ReceiveRequest startReceive(Object buffer, int source, int tag) {
        Datatype type = typeOf(buffer, "startReceive");
        return startReceive(buffer, length(buffer, type), type, source, tag);
    }

    /**
     * Waits until a message can be received, and describes it without receiving it.
     *
     * @param source a rank, {@link #ANY_SOURCE} or {@link #PROC_NULL}
     * @param tag a number that is not negative, or {@link #ANY_TAG}
     */
    public final Status probe(int source, int tag) {
        return JobCommunicator.of(this).pointToPoint().probe(source, tag);
    }

    /** Describes the message that a receive would get now, if there is one. It does not wait. */
    public final Optional<Status> tryProbe(int source, int tag) {
        return Optional.ofNullable(JobCommunicator.of(this).pointToPoint().tryProbe(source, tag));
    }

    /** Returns once every rank has called it. This call is collective. It completes no operation on a window. */
    public final void barrier() {
        collectives().barrier();
    }

    /** Copies the root's buffer to every rank, and returns once this rank has the data. This call is collective. */
    public final void broadcast(@Nullable Object buffer, long count, Datatype type, int root) {
        collectives().broadcast(buffer, count, type, root);
    }

    /** Broadcasts a whole buffer. This call is collective. */
    public final void broadcast(Object buffer, int root) {
        Datatype type = typeOf(buffer, "broadcast");
        broadcast(buffer, length(buffer, type), type, root);
    }

    /** Gathers {@code count} elements from every rank into the root's {@code receive}, in rank order. Other ranks ignore that buffer. This call is collective. */
    public final void gather(@Nullable Object send, @Nullable Object receive, long count, Datatype type, int root) {
        collectives().gather(send, count, type, PerRankBuffer.regular(receive, count, type), root);
    }

    /** Gathers the whole {@code send} buffer of every rank into the root's buffer of the same element type or of bytes. This call is collective. */
    public final void gather(Object send, @Nullable Object receive, int root) {
        Datatype type = typeOfBoth(send, rank() == root ? receive : null, "gather");
        gather(send, receive, length(send, type), type, root);
    }

    /**
     * Gathers blocks of different lengths. The root stores the {@code counts[r]} elements of rank {@code r} from element {@code displacements[r]} of {@code receive} on.
     * Other ranks ignore those three arguments. This call is collective.
     */
    public final void gatherv(
            @Nullable Object send,
            long count,
            @Nullable Object receive,
            int @Nullable [] counts,
            int @Nullable [] displacements,
            Datatype type,
            int root) {
        collectives().gather(send, count, type, PerRankBuffer.varying(receive, counts, displacements, type), root);
    }

    /** Gives rank r the {@code count} elements of the root's {@code send} from {@code r * count} on. Other ranks ignore that buffer. This call is collective. */
    public final void scatter(@Nullable Object send, @Nullable Object receive, long count, Datatype type, int root) {
        collectives().scatter(PerRankBuffer.regular(send, count, type), receive, count, type, root);
    }

    /** Fills the whole {@code receive} buffer of every rank from the root's buffer of the same element type or of bytes. This call is collective. */
    public final void scatter(@Nullable Object send, Object receive, int root) {
        Datatype type = typeOfBoth(receive, rank() == root ? send : null, "scatter");
        scatter(send, receive, length(receive, type), type, root);
    }

    /** Scatters blocks of different lengths, which lie in the root's {@code send} as {@link #gatherv} describes. This call is collective. */
    public final void scatterv(
            @Nullable Object send,
            int @Nullable [] counts,
            int @Nullable [] displacements,
            @Nullable Object receive,
            long count,
            Datatype type,
            int root) {
        collectives().scatter(PerRankBuffer.varying(send, counts, displacements, type), receive, count, type, root);
    }

    /** Gathers {@code count} elements from every rank into {@code receive}, in rank order. This call is collective. */
    public final void allGather(@Nullable Object send, @Nullable Object receive, long count, Datatype type) {
        collectives().allGather(send, count, type, PerRankBuffer.regular(receive, count, type));
    }

    /**
     * Gathers the whole {@code send} buffer of every rank into a buffer of the same element type or of bytes. This call
     * is collective.
     */
    public final void allGather(Object send, Object receive) {
        Datatype type = typeOfBoth(send, receive, "allGather");
        allGather(send, receive, length(send, type), type);
    }

    /** Returns every rank's value, indexed by rank. This call is collective. */
    public final long[] allGather(long value) {
        long[] all = new long[size()];
        allGather(new long[] {value}, all, 1, Datatype.LONG);
        return all;
    }

    /** Does the same as {@link #gatherv}, but every rank gets all blocks. This call is collective. */
    public final void allGatherv(
            @Nullable Object send,
            long count,
            @Nullable Object receive,
            int[] counts,
            int[] displacements,
            Datatype type) {
        collectives().allGather(send, count, type, PerRankBuffer.varying(receive, counts, displacements, type));
    }

    /**
     * Sends rank r the {@code count} elements of {@code send} from {@code r * count} on, and receives as many from each, in rank order. The two buffers must not overlap. This call is collective.
     */
    public final void allToAll(@Nullable Object send, @Nullable Object receive, long count, Datatype type) {
        collectives().allToAll(PerRankBuffer.regular(send, count, type), PerRankBuffer.regular(receive, count, type));
    }

    /**
     * Sends each rank an equal share of the whole {@code send} buffer. This call is collective.
     *
     * @throws OrielException COUNT if the buffer's length is not a multiple of the number of ranks
     */
    public final void allToAll(Object send, Object receive) {
        Datatype type = typeOfBoth(send, receive, "allToAll");
        long length = length(send, type);
        if (length % size() != 0) {
            throw error(
                    "allToAll",
                    ErrorClass.COUNT,
                    length + " elements cannot be shared equally among " + size() + " ranks");
        }
        allToAll(send, receive, length / size(), type);
    }

    /** Exchanges blocks of different lengths, which lie in both buffers as {@link #gatherv} describes. This call is collective. */
    public final void allToAllv(
            @Nullable Object send,
            int[] sendCounts,
            int[] sendDisplacements,
            @Nullable Object receive,
            int[] receiveCounts,
            int[] receiveDisplacements,
            Datatype type) {
        collectives()
                .allToAll(
                        PerRankBuffer.varying(send, sendCounts, sendDisplacements, type),
                        PerRankBuffer.varying(receive, receiveCounts, receiveDisplacements, type));
    }

    /**
     * Combines the buffers of all ranks element by element into {@code receive}. Every rank gets the same bits. The two
     * buffers may be the same object. This call is collective.
     *
     * @param type a type that consists of one predefined type that the operation takes
     * @param op any operation but REPLACE and NO_OP
     */
    public final void allReduce(@Nullable Object send, @Nullable Object receive, long count, Datatype type, Op op) {
        collectives().allReduce(send, receive, count, type, ReduceOp.of(op));
    }

    /** Replaces a whole buffer with the combination of all ranks' buffers. This call is collective. */
    public final void allReduce(Object buffer, Op op) {
        Datatype type = typeOf(buffer, "allReduce");
        allReduce(buffer, buffer, length(buffer, type), type, op);
    }

    /** Returns the combination of all ranks' values. This call is collective. */
    public final long allReduce(long value, Op op) {
        long[] buffer = {value};
        allReduce(buffer, buffer, 1, Datatype.LONG, op);
        return buffer[0];
    }

    /** Returns the combination of all ranks' values, with the same bits on every rank. This call is collective. */
    public final double allReduce(double value, Op op) {
        double[] buffer = {value};
        allReduce(buffer, buffer, 1, Datatype.DOUBLE, op);
        return buffer[0];
    }

    /**
     * Works like {@link #allReduce}, but only the root gets the result. Other ranks ignore {@code receive}. This call
     * is collective.
     */
    public final void reduce(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, Op op, int root) {
        collectives().reduce(send, receive, count, type, ReduceOp.of(op), root);
    }

    /** Replaces the root's whole buffer with the combination of all ranks' buffers. This call is collective. */
    public final void reduce(Object buffer, Op op, int root) {
        Datatype type = typeOf(buffer, "reduce");
        reduce(buffer, buffer, length(buffer, type), type, op, root);
    }

    /** Works like {@link #allReduce}, but each rank gets the combination of its own buffer and those of the lower ranks. This call is collective. */
    public final void scan(@Nullable Object send, @Nullable Object receive, long count, Datatype type, Op op) {
        collectives().scan(send, receive, count, type, ReduceOp.of(op));
    }

    /** Replaces a whole buffer with the combination of itself and the lower ranks' buffers. This call is collective. */
    public final void scan(Object buffer, Op op) {
        Datatype type = typeOf(buffer, "scan");
        scan(buffer, buffer, length(buffer, type), type, op);
    }

    /** Returns the combination of this rank's value and those of the lower ranks. This call is collective. */
    public final long scan(long value, Op op) {
        long[] buffer = {value};
        scan(buffer, op);
        return buffer[0];
    }

    /** Returns the combination of this rank's value and those of the lower ranks. This call is collective. */
    public final double scan(double value, Op op) {
        double[] buffer = {value};
        scan(buffer, op);
        return buffer[0];
    }

    /** Works like {@link #scan}, but leaves out the rank's own buffer. Rank 0 ignores {@code receive}. This call is collective. */
    public final void exclusiveScan(@Nullable Object send, @Nullable Object receive, long count, Datatype type, Op op) {
        collectives().exclusiveScan(send, receive, count, type, ReduceOp.of(op));
    }

    /** Starts {@link #barrier}. */
    public final Request startBarrier() {
        return collectives().nonBlocking().barrier();
    }

    /** Starts {@link #broadcast(Object, long, Datatype, int)}. */
    public final Request startBroadcast(@Nullable Object buffer, long count, Datatype type, int root) {
        return collectives().nonBlocking().broadcast(buffer, count, type, root);
    }

    /** Starts {@link #gather(Object, Object, long, Datatype, int)}. */
    public final Request startGather(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, int root) {
        return collectives().nonBlocking().gather(send, count, type, PerRankBuffer.regular(receive, count, type), root);
    }

    /** Starts {@link #gatherv}. */
    public final Request startGatherv(
            @Nullable Object send,
            long count,
            @Nullable Object receive,
            int @Nullable [] counts,
            int @Nullable [] displacements,
            Datatype type,
            int root) {
        return collectives()
                .nonBlocking()
                .gather(send, count, type, PerRankBuffer.varying(receive, counts, displacements, type), root);
    }

    /** Starts {@link #scatter(Object, Object, long, Datatype, int)}. */
    public final Request startScatter(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, int root) {
        return collectives()
                .nonBlocking()
                .scatter(PerRankBuffer.regular(send, count, type), receive, count, type, root);
    }

    /** Starts {@link #scatterv}. */
    public final Request startScatterv(
            @Nullable Object send,
            int @Nullable [] counts,
            int @Nullable [] displacements,
            @Nullable Object receive,
            long count,
            Datatype type,
            int root) {
        return collectives()
                .nonBlocking()
                .scatter(PerRankBuffer.varying(send, counts, displacements, type), receive, count, type, root);
    }

    /** Starts {@link #allGather(Object, Object, long, Datatype)}. */
    public final Request startAllGather(@Nullable Object send, @Nullable Object receive, long count, Datatype type) {
        return collectives().nonBlocking().allGather(send, count, type, PerRankBuffer.regular(receive, count, type));
    }

    /** Starts {@link #allGatherv}. */
    public final Request startAllGatherv(
            @Nullable Object send,
            long count,
            @Nullable Object receive,
            int[] counts,
            int[] displacements,
            Datatype type) {
        return collectives()
                .nonBlocking()
                .allGather(send, count, type, PerRankBuffer.varying(receive, counts, displacements, type));
    }

    /** Starts {@link #allToAll(Object, Object, long, Datatype)}. */
    public final Request startAllToAll(@Nullable Object send, @Nullable Object receive, long count, Datatype type) {
        return collectives()
                .nonBlocking()
                .allToAll(PerRankBuffer.regular(send, count, type), PerRankBuffer.regular(receive, count, type));
    }

    /** Starts {@link #allToAllv}. */
    public final Request startAllToAllv(
            @Nullable Object send,
            int[] sendCounts,
            int[] sendDisplacements,
            @Nullable Object receive,
            int[] receiveCounts,
            int[] receiveDisplacements,
            Datatype type) {
        return collectives()
                .nonBlocking()
                .allToAll(
                        PerRankBuffer.varying(send, sendCounts, sendDisplacements, type),
                        PerRankBuffer.varying(receive, receiveCounts, receiveDisplacements, type));
    }

    /** Starts {@link #allReduce(Object, Object, long, Datatype, Op)}. */
    public final Request startAllReduce(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, Op op) {
        return collectives().nonBlocking().allReduce(send, receive, count, type, ReduceOp.of(op));
    }

    /** Starts {@link #reduce(Object, Object, long, Datatype, Op, int)}. */
    public final Request startReduce(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, Op op, int root) {
        return collectives().nonBlocking().reduce(send, receive, count, type, ReduceOp.of(op), root);
    }

    /** Starts {@link #scan(Object, Object, long, Datatype, Op)}. */
    public final Request startScan(@Nullable Object send, @Nullable Object receive, long count, Datatype type, Op op) {
        return collectives().nonBlocking().scan(send, receive, count, type, ReduceOp.of(op));
    }

    /** Starts {@link #exclusiveScan}. */
    public final Request startExclusiveScan(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, Op op) {
        return collectives().nonBlocking().exclusiveScan(send, receive, count, type, ReduceOp.of(op));
    }

    /** Starts broadcasting a whole buffer. */
    public final Request startBroadcast(Object buffer, int root) {
        Datatype type = typeOf(buffer, "startBroadcast");
        return startBroadcast(buffer, length(buffer, type), type, root);
    }

    /** Starts replacing a whole buffer with the combination of all ranks' buffers. */
    public final Request startAllReduce(Object buffer, Op op) {
        Datatype type = typeOf(buffer, "startAllReduce");
        return startAllReduce(buffer, buffer, length(buffer, type), type, op);
    }

    /** Returns a new communicator of the same ranks. This call is collective. */
    public abstract Communicator dup();

    /**
     * Returns a new communicator of the ranks that pass the same color, ordered by key and then by rank. This call is
     * collective.
     *
     * @throws OrielException ARG on every rank if any color is negative
     */
    public abstract Communicator split(int color, int key);

    /** Returns a new communicator of the ranks on this rank's node, in their order. This call is collective. */
    public abstract Communicator splitByNode();

    /**
     * Closes the communicator, so that it refuses further calls. This call is local, and may be repeated. Pending
     * requests, windows and the communicators that were made from this one keep working.
     *
     * @throws OrielException COMM for the job's world and self communicators
     */
    @Override
    public abstract void close();

    private Collectives collectives() {
        return JobCommunicator.of(this).collectives();
    }

    /** Returns the element type of a buffer, after checking that the call's other buffer, if any, can hold it. */
    private Datatype typeOfBoth(Object buffer, @Nullable Object other, String call) {
        Datatype type = typeOf(buffer, call);
        Datatype otherType = other == null ? type : typeOf(other, call);
        if (!type.equals(otherType) && !type.equals(Datatype.BYTE) && !otherType.equals(Datatype.BYTE)) {
            throw error(call, ErrorClass.TYPE, "one buffer holds " + type + ", but the other " + otherType);
        }
        return type;
    }

    private OrielException error(String call, ErrorClass errorClass, String reason) {
        return ErrorContext.prefix(JobCommunicator.of(this).errorContext(call), new OrielException(errorClass, reason));
    }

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
