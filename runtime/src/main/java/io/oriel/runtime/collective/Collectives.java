package io.oriel.runtime.collective;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.runtime.p2p.CollectiveMessages;
import io.oriel.runtime.p2p.CommContext;
import io.oriel.stats.WaitKind;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The collective calls of one communicator, for one thread at a time. Each call checks its arguments before it
 * communicates, and ignores those that are not significant at this rank. A buffer may be null if it has no data. The
 * send and receive buffers of a reduction may be the same object.
 */
public final class Collectives {
    /**
     * Takes the place of the buffer for a rank's own block, as {@code MPI_IN_PLACE} does. That block is already among
     * the others.
     */
    public static final Object IN_PLACE = new Object();

    /**
     * The tag of a communicator's own collectives. The application's tags are left for the collectives of its
     * subgroups.
     */
    public static final int OWN_TAG = Integer.MIN_VALUE;

    private final CommContext context;
    private final CollectiveMessages messages;
    private final AtomicBoolean inCall;
    private final boolean allowsShortMessages;

    public Collectives(CommContext context, int tag) {
        this(context, new CollectiveMessages(context, tag), new AtomicBoolean(), false);
    }

    private Collectives(
            CommContext context, CollectiveMessages messages, AtomicBoolean inCall, boolean allowsShortMessages) {
        this.context = context;
        this.messages = messages;
        this.inCall = inCall;
        this.allowsShortMessages = allowsShortMessages;
    }

    /**
     * Returns the same communicator's collectives, except that those that only move data accept a receive count larger
     * than what is sent. They deliver what was sent, and leave the rest of the buffer unchanged.
     */
    public Collectives allowingShortMessages() {
        return new Collectives(context, messages, inCall, true);
    }

    public void barrier() {
        run(CollectiveKind.BARRIER, DataMovement::barrier);
    }

    public void broadcast(@Nullable Object buffer, long count, Datatype type, int root) {
        run(CollectiveKind.BROADCAST, steps -> {
            TypedBuffer data = TypedBuffer.of(buffer, 0, count, TypeMap.of(type), !isRoot(root));
            DataMovement.broadcast(steps, data, root);
        });
    }

    /** Gathers a block from each rank at the root. The root's {@code send} may be {@link #IN_PLACE}. */
    public void gather(@Nullable Object send, long count, @Nullable Datatype type, PerRankBuffer receive, int root) {
        run(CollectiveKind.GATHER, steps -> {
            if (isRoot(root)) {
                DataMovement.gatherAtRoot(steps, withOwnBlock(steps, send, count, type, receive));
            } else {
                steps.send(TypedBuffer.source(send, count, type), root);
            }
        });
    }

    /** Sends each rank its block from the root. The root's {@code receive} may be {@link #IN_PLACE}. */
    public void scatter(PerRankBuffer send, @Nullable Object receive, long count, @Nullable Datatype type, int root) {
        run(CollectiveKind.SCATTER, steps -> {
            if (!isRoot(root)) {
                steps.receive(TypedBuffer.destination(receive, count, type), root);
                return;
            }
            TypedBuffer[] blocks = send.check(steps.size(), false);
            if (IN_PLACE.equals(receive)) {
                DataMovement.scatterFromRoot(steps, blocks);
                return;
            }
            TypedBuffer receiveBuffer = TypedBuffer.destination(receive, count, type);
            steps.checkLength(blocks[root].bytes(), receiveBuffer, root);
            DataMovement.scatterFromRoot(steps, blocks);
            // The root's own block is copied last, in case the two buffers are the same.
            blocks[root].copyTo(receiveBuffer);
        });
    }

    /** Gathers a block from each rank at every rank. {@code send} may be {@link #IN_PLACE}. */
    public void allGather(@Nullable Object send, long count, @Nullable Datatype type, PerRankBuffer receive) {
        run(
                CollectiveKind.ALL_GATHER,
                steps -> DataMovement.allGather(steps, withOwnBlock(steps, send, count, type, receive)));
    }

    private static TypedBuffer[] withOwnBlock(
            CollectiveSteps steps, @Nullable Object send, long count, @Nullable Datatype type, PerRankBuffer receive) {
        TypedBuffer[] blocks = receive.check(steps.size(), true);
        if (!IN_PLACE.equals(send)) {
            blocks[steps.rank()] = steps.copyOwnBlock(TypedBuffer.source(send, count, type), blocks[steps.rank()]);
        }
        return blocks;
    }

    /** Exchanges a block between every two ranks. The blocks to send and those to receive must not overlap. */
    public void allToAll(PerRankBuffer send, PerRankBuffer receive) {
        run(
                CollectiveKind.ALL_TO_ALL,
                steps -> DataMovement.allToAll(
                        steps, send.check(steps.size(), false), receive.check(steps.size(), true)));
    }

    public void reduce(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator, int root) {
        run(CollectiveKind.REDUCE, steps -> {
            TypedBuffer output = isRoot(root) ? TypedBuffer.destination(receive, count, type) : TypedBuffer.EMPTY;
            reduction(send, count, type, operator).reduce(steps, root, output);
        });
    }

    public void allReduce(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator) {
        run(CollectiveKind.ALL_REDUCE, steps -> {
            TypedBuffer output = TypedBuffer.destination(receive, count, type);
            reduction(send, count, type, operator).allReduce(steps, TypedBuffer.EMPTY, output);
        });
    }

    /** Reduces, and gives each rank {@code count} elements of the result. */
    public void reduceScatter(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator) {
        run(CollectiveKind.REDUCE_SCATTER, steps -> {
            TypedBuffer input = TypedBuffer.source(send, PerRankBuffer.times(count, steps.size()), type);
            TypedBuffer output = TypedBuffer.destination(receive, count, type);
            reduction(input, type, operator).allReduce(steps, input.slice(0, count * steps.rank()), output);
        });
    }

    /** Reduces, and gives each rank its own number of elements of the result. */
    public void reduceScatter(
            @Nullable Object send, @Nullable Object receive, int[] counts, Datatype type, ReduceOp operator) {
        run(CollectiveKind.REDUCE_SCATTER, steps -> {
            int[] shares = PerRankBuffer.oneEach(counts, steps.size(), "counts");
            long before = 0;
            long total = 0;
            for (int rank = 0; rank < steps.size(); rank++) {
                before = rank == steps.rank() ? total : before;
                total += PerRankBuffer.times(shares[rank], 1);
            }
            TypedBuffer input = TypedBuffer.source(send, total, type);
            TypedBuffer output = TypedBuffer.destination(receive, shares[steps.rank()], type);
            reduction(input, type, operator).allReduce(steps, input.slice(0, before), output);
        });
    }

    public void scan(@Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator) {
        run(CollectiveKind.SCAN, steps -> {
            TypedBuffer output = TypedBuffer.destination(receive, count, type);
            reduction(send, count, type, operator).scan(steps, false, output);
        });
    }

    /** Gives each rank the reduction of all lower ranks. Rank 0's {@code receive} stays unchanged. */
    public void exclusiveScan(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator) {
        run(CollectiveKind.EXCLUSIVE_SCAN, steps -> {
            TypedBuffer output = steps.rank() == 0 ? TypedBuffer.EMPTY : TypedBuffer.destination(receive, count, type);
            reduction(send, count, type, operator).scan(steps, true, output);
        });
    }

    /** Does {@code inOut = in OP inOut}, without communication. */
    public static void reduceLocal(
            @Nullable Object in, @Nullable Object inOut, long count, Datatype type, ReduceOp operator) {
        try {
            TypedBuffer output = TypedBuffer.destination(inOut, count, type);
            reduction(in, count, type, operator).combineInto(output);
        } catch (OrielException e) {
            throw ErrorContext.prefix("reduceLocal", e);
        }
    }

    /**
     * Returns every rank's bytes, for the creation of a communicator or window. The caller adds the call's name to
     * errors.
     */
    public byte[][] allGatherBytes(byte[] mine) {
        CollectiveSteps steps = enter(CollectiveKind.CREATION);
        try {
            int[] lengths = new int[steps.size()];
            lengths[steps.rank()] = mine.length;
            DataMovement.allGather(
                    steps, PerRankBuffer.regular(lengths, 1, Datatype.INT).check(steps.size(), true));
            byte[][] all = new byte[steps.size()][];
            TypedBuffer[] blocks = new TypedBuffer[steps.size()];
            for (int rank = 0; rank < all.length; rank++) {
                all[rank] = rank == steps.rank() ? mine.clone() : new byte[lengths[rank]];
                blocks[rank] = TypedBuffer.destination(all[rank], lengths[rank], Datatype.BYTE);
            }
            DataMovement.allGather(steps, blocks);
            return all;
        } finally {
            exit();
        }
    }

    private static Reduction reduction(@Nullable Object send, long count, Datatype type, ReduceOp operator) {
        return reduction(TypedBuffer.source(send, count, type), type, operator);
    }

    private static Reduction reduction(TypedBuffer input, Datatype type, ReduceOp operator) {
        return new Reduction(Reducer.of(operator, TypeMap.of(type)), input);
    }

    private boolean isRoot(int root) {
        context.checkRank(root, "root", ErrorClass.ROOT);
        return root == context.rank();
    }

    private void run(CollectiveKind kind, Consumer<CollectiveSteps> algorithm) {
        try {
            CollectiveSteps steps = enter(kind);
            try {
                algorithm.accept(steps);
            } catch (VirtualMachineError | LinkageError e) {
                // The other ranks would wait for ever for the rest of this rank's part. A user-defined operation may
                // throw other exceptions.
                context.engine().core().failure().record(e);
                throw e;
            } finally {
                exit();
            }
        } catch (OrielException e) {
            throw ErrorContext.prefix(context.errorContext(kind.displayName), e);
        }
    }

    private CollectiveSteps enter(CollectiveKind kind) {
        context.checkOpen();
        if (!inCall.compareAndSet(false, true)) {
            throw new OrielException(
                    ErrorClass.COMM,
                    "another collective is in progress on this communicator; give each thread its own, from dup()");
        }
        return new CollectiveSteps(
                messages, kind, context.rank(), context.size(), allowsShortMessages && kind.onlyMovesData());
    }

    private void exit() {
        inCall.setRelease(false);
        context.engine().recordWait(WaitKind.COLLECTIVE);
    }
}
