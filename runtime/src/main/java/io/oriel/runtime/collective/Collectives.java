package io.oriel.runtime.collective;

import io.oriel.Request;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.progress.CompletedRequest;
import io.oriel.runtime.p2p.CommContext;
import io.oriel.spi.Host;
import io.oriel.stats.WaitKind;
import io.oriel.transport.ByteArrays;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.BinaryOperator;
import java.util.function.IntToLongFunction;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The collective calls of one communicator, for one thread at a time. Each call checks its arguments before it
 * communicates, ignores those that are not significant at this rank, and builds a {@link Schedule}. A buffer may be null if it has no data. The
 * send and receive buffers of a reduction may be the same object. The request that a call returns is complete already, unless this object is
 * {@link #nonBlocking}.
 */
public final class Collectives {
    /** Takes the place of the buffer for a rank's own block, as {@code MPI_IN_PLACE} does. That block is already among the others. */
    public static final Object IN_PLACE = new Object();

    /**
     * The first tag of a communicator's own collectives. Each call takes the next, so that several can be in flight. The application's tags are left for
     * the collectives of its subgroups.
     */
    public static final int OWN_TAG = Integer.MIN_VALUE;

    private static final int SEQUENCE_MASK = (1 << 30) - 1;
    private static final TypedBuffer[] NO_BLOCKS = {};

    /** What all views of a communicator's collectives share. The thread that has set the flag may use the other fields. */
    private static final class Sequence {
        final AtomicBoolean inCall = new AtomicBoolean();
        final int firstTag;
        int calls;

        @Nullable
        NodeLayout layout;

        Sequence(int firstTag) {
            this.firstTag = firstTag;
        }

        int nextTag() {
            return firstTag == OWN_TAG ? OWN_TAG + (calls++ & SEQUENCE_MASK) : firstTag;
        }
    }

    /** Checks a call's arguments, and returns the first step of its algorithm. */
    private interface Plan {
        Runnable check(Schedule schedule, NodeLayout layout);
    }

    private final CommContext context;
    private final Sequence sequence;
    private final boolean allowsShortMessages;
    private final boolean blocking;

    public Collectives(CommContext context, int tag) {
        this(context, new Sequence(tag), false, true);
    }

    private Collectives(CommContext context, Sequence sequence, boolean allowsShortMessages, boolean blocking) {
        this.context = context;
        this.sequence = sequence;
        this.allowsShortMessages = allowsShortMessages;
        this.blocking = blocking;
    }

    /**
     * Returns the same communicator's collectives, except that those that only move data accept a receive count larger
     * than what is sent. They deliver what was sent, and leave the rest of the buffer unchanged.
     */
    public Collectives allowingShortMessages() {
        return new Collectives(context, sequence, true, blocking);
    }

    /** Returns the same collectives, except that each call only starts its work. */
    public Collectives nonBlocking() {
        return new Collectives(context, sequence, allowsShortMessages, false);
    }

    public Request barrier() {
        return run(CollectiveKind.BARRIER, (schedule, layout) -> () -> Broadcast.barrier(schedule, layout));
    }

    public Request broadcast(@Nullable Object buffer, long count, Datatype type, int root) {
        return run(CollectiveKind.BROADCAST, root, (schedule, layout) -> {
            TypedBuffer data =
                    isRoot(root) ? source(schedule, buffer, count, type) : destination(schedule, buffer, count, type);
            return () -> Broadcast.broadcast(schedule, layout, data, root);
        });
    }

    /** Gathers a block from each rank at the root. The root's {@code send} may be {@link #IN_PLACE}. */
    public Request gather(@Nullable Object send, long count, @Nullable Datatype type, PerRankBuffer receive, int root) {
        return run(CollectiveKind.GATHER, root, (schedule, _) -> {
            TypedBuffer[] blocks = isRoot(root) ? withOwnBlock(schedule, send, count, type, receive) : NO_BLOCKS;
            TypedBuffer own = isRoot(root) ? TypedBuffer.EMPTY : source(schedule, send, count, type);
            return () -> DataMovement.gather(schedule, own, blocks, root);
        });
    }

    /** Sends each rank its block from the root. The root's {@code receive} may be {@link #IN_PLACE}. */
    public Request scatter(
            PerRankBuffer send, @Nullable Object receive, long count, @Nullable Datatype type, int root) {
        return run(CollectiveKind.SCATTER, root, (schedule, _) -> {
            TypedBuffer[] blocks = isRoot(root) ? sources(schedule, send, schedule.size()) : NO_BLOCKS;
            boolean inPlace = isRoot(root) && IN_PLACE.equals(receive);
            TypedBuffer own = inPlace ? TypedBuffer.EMPTY : destination(schedule, receive, count, type);
            if (isRoot(root) && !inPlace) {
                schedule.checkLength(blocks[root].bytes(), own, root);
            }
            return () -> {
                DataMovement.scatter(schedule, blocks, own, root);
                if (isRoot(root)) {
                    // The root's own block is copied last, in case the two buffers are the same.
                    schedule.then(() -> blocks[root].copyTo(own));
                }
            };
        });
    }

    /** Gathers a block from each rank at every rank. {@code send} may be {@link #IN_PLACE}. */
    public Request allGather(@Nullable Object send, long count, @Nullable Datatype type, PerRankBuffer receive) {
        return run(CollectiveKind.ALL_GATHER, (schedule, _) -> {
            TypedBuffer[] blocks = withOwnBlock(schedule, send, count, type, receive);
            return () -> DataMovement.allGather(schedule, blocks);
        });
    }

    /** Exchanges a block between every two ranks. The blocks to send and those to receive must not overlap. */
    public Request allToAll(PerRankBuffer send, PerRankBuffer receive) {
        return run(CollectiveKind.ALL_TO_ALL, (schedule, _) -> {
            TypedBuffer[] sent = send.check(schedule.size(), false);
            TypedBuffer[] received = receive.check(schedule.size(), true);
            for (int rank = 0; rank < sent.length; rank++) {
                if (sent[rank].coincidesWith(received[rank])) {
                    throw new OrielException(
                            ErrorClass.BUFFER,
                            "the blocks to and from rank " + rank
                                    + " are at one place in the same buffer, but must not overlap");
                }
                sent[rank] = schedule.input(sent[rank]);
                received[rank] = schedule.output(received[rank]);
            }
            int own = schedule.rank();
            schedule.checkLength(sent[own].bytes(), received[own], own);
            return () -> {
                DataMovement.allToAll(schedule, sent, received);
                sent[own].copyTo(received[own]);
            };
        });
    }

    /** Sends one block to all destinations, and receives a block from each source. */
    public Request neighbourAllGather(
            Neighbours neighbours, @Nullable Object send, long count, Datatype type, PerRankBuffer receive) {
        return run(CollectiveKind.NEIGHBOUR_ALL_GATHER, (schedule, _) -> {
            neighbours.describeTo(schedule.call);
            TypedBuffer own = source(schedule, send, neighbours.destinations().length == 0 ? 0 : count, type);
            TypedBuffer[] received = destinations(schedule, receive, neighbours.sources().length);
            return () -> neighbours.exchange(schedule, _ -> own, received);
        });
    }

    /** Sends each destination its own block, and receives a block from each source. */
    public Request neighbourAllToAll(Neighbours neighbours, PerRankBuffer send, PerRankBuffer receive) {
        return run(CollectiveKind.NEIGHBOUR_ALL_TO_ALL, (schedule, _) -> {
            neighbours.describeTo(schedule.call);
            TypedBuffer[] sent = sources(schedule, send, neighbours.destinations().length);
            TypedBuffer[] received = destinations(schedule, receive, neighbours.sources().length);
            return () -> neighbours.exchange(schedule, i -> sent[i], received);
        });
    }

    public Request reduce(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator, int root) {
        return run(CollectiveKind.REDUCE, root, (schedule, layout) -> {
            TypedBuffer output = isRoot(root) ? TypedBuffer.destination(receive, count, type) : TypedBuffer.EMPTY;
            return reduction(
                    schedule,
                    layout,
                    TypedBuffer.source(send, count, type),
                    output,
                    type,
                    operator,
                    (reduction, view) -> reduction.reduce(root, view));
        });
    }

    public Request allReduce(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator) {
        return run(CollectiveKind.ALL_REDUCE, (schedule, layout) -> {
            TypedBuffer output = TypedBuffer.destination(receive, count, type);
            return reduction(
                    schedule,
                    layout,
                    TypedBuffer.source(send, count, type),
                    output,
                    type,
                    operator,
                    (reduction, view) -> reduction.allReduce(view, 0));
        });
    }

    /** Reduces, and gives each rank {@code count} elements of the result. */
    public Request reduceScatter(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator) {
        return reduceScatter(send, receive, () -> _ -> count, type, operator);
    }

    /** Reduces, and gives each rank its own number of elements of the result. */
    public Request reduceScatter(
            @Nullable Object send, @Nullable Object receive, int[] counts, Datatype type, ReduceOp operator) {
        return reduceScatter(
                send,
                receive,
                () -> {
                    int[] shares = PerRankBuffer.oneEach(counts, context.size(), "counts");
                    return rank -> shares[rank];
                },
                type,
                operator);
    }

    private Request reduceScatter(
            @Nullable Object send,
            @Nullable Object receive,
            Supplier<IntToLongFunction> counts,
            Datatype type,
            ReduceOp operator) {
        return run(CollectiveKind.REDUCE_SCATTER, (schedule, layout) -> {
            IntToLongFunction shares = counts.get();
            long before = 0;
            long total = 0;
            for (int rank = 0; rank < schedule.size(); rank++) {
                before = rank == schedule.rank() ? total : before;
                long _ = PerRankBuffer.times(shares.applyAsLong(rank), schedule.size());
                total += shares.applyAsLong(rank);
            }
            TypedBuffer input = TypedBuffer.source(send, total, type);
            TypedBuffer output = TypedBuffer.destination(receive, shares.applyAsLong(schedule.rank()), type);
            long start = Reducer.of(operator, TypeMap.of(type))
                    .view(input.slice(0, before))
                    .bytes();
            return reduction(
                    schedule,
                    layout,
                    input,
                    output,
                    type,
                    operator,
                    (reduction, view) -> reduction.allReduce(view, start));
        });
    }

    public Request scan(@Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator) {
        return run(CollectiveKind.SCAN, (schedule, layout) -> {
            TypedBuffer output = TypedBuffer.destination(receive, count, type);
            return reduction(
                    schedule,
                    layout,
                    TypedBuffer.source(send, count, type),
                    output,
                    type,
                    operator,
                    (reduction, view) -> reduction.scan(false, view));
        });
    }

    /** Gives each rank the reduction of all lower ranks. Rank 0's {@code receive} stays unchanged. */
    public Request exclusiveScan(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator) {
        return run(CollectiveKind.EXCLUSIVE_SCAN, (schedule, layout) -> {
            TypedBuffer output =
                    schedule.rank() == 0 ? TypedBuffer.EMPTY : TypedBuffer.destination(receive, count, type);
            return reduction(
                    schedule,
                    layout,
                    TypedBuffer.source(send, count, type),
                    output,
                    type,
                    operator,
                    (reduction, view) -> reduction.scan(true, view));
        });
    }

    /** Does {@code inOut = in OP inOut}, without communication. */
    public static void reduceLocal(
            @Nullable Object in, @Nullable Object inOut, long count, Datatype type, ReduceOp operator) {
        try {
            TypedBuffer output = TypedBuffer.destination(inOut, count, type);
            TypedBuffer input = TypedBuffer.source(in, count, type);
            Reducer reducer = Reducer.of(operator, TypeMap.of(type));
            Reduction.combineLocally(reducer, reducer.view(input), reducer.view(output));
        } catch (OrielException e) {
            throw ErrorContext.prefix("reduceLocal", e);
        }
    }

    /** Agrees on the id of a new context, which rank 0 chooses, and passes it to an action before the request is complete. */
    public Request newContext(LongConsumer action) {
        return run(CollectiveKind.CREATION, (schedule, layout) -> () -> {
            long[] id = {context.engine().newContextId()};
            Broadcast.broadcast(schedule, layout, TypedBuffer.destination(id, 1, Datatype.LONG), 0);
            schedule.then(() -> action.accept(id[0]));
        });
    }

    /** Implements {@link Host#allReduce}, for the creation of a communicator or window. The caller adds the call's name to errors. */
    public byte[] allReduceBytes(byte[] mine, BinaryOperator<byte[]> combine) {
        byte[][] result = {mine};
        start(
                CollectiveKind.CREATION,
                CollectiveCall.NO_ROOT,
                (schedule, _) ->
                        () -> new ByteArrayAllReduce(schedule, mine, combine).start(value -> result[0] = value));
        return result[0];
    }

    /** Implements {@link Host#allGather} likewise. */
    public byte[][] allGatherBytes(byte[] mine) {
        return ByteArrays.split(allReduceBytes(ByteArrays.join(List.of(mine)), ByteArrays::concat));
    }

    /** After such an error the other ranks would wait for ever for the rest of this rank's part. A user-defined operation may throw others. */
    static void failJobIfFatal(CommContext context, Throwable error) {
        if (error instanceof VirtualMachineError || error instanceof LinkageError) {
            context.engine().core().failure().record(error);
        }
    }

    private static Runnable reduction(
            Schedule schedule,
            NodeLayout layout,
            TypedBuffer input,
            TypedBuffer output,
            Datatype type,
            ReduceOp operator,
            BiConsumer<Reduction, TypedBuffer> algorithm) {
        if (schedule.call != null) {
            schedule.call.operator = operator;
            schedule.call.operand = input;
        }
        Reducer reducer = Reducer.of(operator, TypeMap.of(type));
        var reduction = new Reduction(schedule, layout, reducer, schedule.input(reducer.view(input)));
        TypedBuffer view = schedule.output(reducer.view(output));
        return () -> algorithm.accept(reduction, view);
    }

    private static TypedBuffer[] withOwnBlock(
            Schedule schedule, @Nullable Object send, long count, @Nullable Datatype type, PerRankBuffer receive) {
        TypedBuffer[] blocks = destinations(schedule, receive, schedule.size());
        if (!IN_PLACE.equals(send)) {
            blocks[schedule.rank()] =
                    schedule.copyOwnBlock(TypedBuffer.source(send, count, type), blocks[schedule.rank()]);
        }
        return blocks;
    }

    private static TypedBuffer source(Schedule schedule, @Nullable Object buffer, long count, @Nullable Datatype type) {
        return schedule.input(TypedBuffer.source(buffer, count, type));
    }

    private static TypedBuffer destination(
            Schedule schedule, @Nullable Object buffer, long count, @Nullable Datatype type) {
        return schedule.output(TypedBuffer.destination(buffer, count, type));
    }

    private static TypedBuffer[] sources(Schedule schedule, PerRankBuffer buffer, int ranks) {
        TypedBuffer[] blocks = buffer.check(ranks, false);
        Arrays.setAll(blocks, rank -> schedule.input(blocks[rank]));
        return blocks;
    }

    private static TypedBuffer[] destinations(Schedule schedule, PerRankBuffer buffer, int ranks) {
        TypedBuffer[] blocks = buffer.check(ranks, true);
        Arrays.setAll(blocks, rank -> schedule.output(blocks[rank]));
        return blocks;
    }

    private boolean isRoot(int root) {
        context.checkRank(root, "root", ErrorClass.ROOT);
        return root == context.rank();
    }

    private Request run(CollectiveKind kind, Plan plan) {
        return run(kind, CollectiveCall.NO_ROOT, plan);
    }

    private Request run(CollectiveKind kind, int root, Plan plan) {
        try {
            return start(kind, root, plan);
        } catch (OrielException e) {
            throw ErrorContext.prefix(context.errorContext(kind.displayName), e);
        }
    }

    private Request start(CollectiveKind kind, int root, Plan plan) {
        context.checkOpen();
        if (!sequence.inCall.compareAndSet(false, true)) {
            throw new OrielException(
                    ErrorClass.COMM,
                    "another collective is in progress on this communicator; give each thread its own, from dup()");
        }
        try {
            if (sequence.layout == null) {
                sequence.layout = new NodeLayout(context);
            }
            CollectiveListener listener =
                    context.engine().listener() instanceof CollectiveListener known ? known : null;
            CollectiveCall call = listener == null ? null : new CollectiveCall(context, kind, blocking, root);
            var schedule = new Schedule(
                    context,
                    kind,
                    kind == CollectiveKind.CREATION || (allowsShortMessages && kind.onlyMovesData()),
                    blocking,
                    call);
            schedule.then(plan.check(schedule, sequence.layout));
            Runnable onEnd = null;
            if (listener != null && call != null) {
                call.number = sequence.firstTag == OWN_TAG ? sequence.calls : CollectiveCall.UNNUMBERED;
                onEnd = listener.entering(call);
            }
            if (!blocking) {
                return CollectiveRequest.start(context, schedule, sequence.nextTag(), kind.displayName, onEnd);
            }
            schedule.open(sequence.nextTag(), null);
            schedule.run();
            if (onEnd != null) {
                onEnd.run();
            }
            return CompletedRequest.REQUEST;
        } catch (Error e) {
            failJobIfFatal(context, e);
            throw e;
        } finally {
            sequence.inCall.setRelease(false);
            context.engine().recordWait(WaitKind.COLLECTIVE);
        }
    }
}
