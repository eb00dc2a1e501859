package io.oriel.runtime.collective;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.runtime.p2p.CollectiveMessages;
import io.oriel.runtime.p2p.CommContext;
import io.oriel.runtime.p2p.TypedBuffer;
import io.oriel.stats.WaitKind;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The collective calls of one communicator, for one thread at a time. Each checks its arguments before it communicates,
 * and ignores those that mean nothing at this rank. A buffer may be null if it has no data. The input and the output of
 * a reduction may be one buffer.
 */
public final class Collectives {
    /** In place of the buffer for a rank's own block: that block is already where it belongs among the others. */
    public static final Object IN_PLACE = new Object();

    /** The tag of a communicator's own collectives. The program's tags are left for those of its subgroups. */
    public static final int OWN_TAG = Integer.MIN_VALUE;

    private final CommContext context;
    private final CollectiveMessages channel;
    private final AtomicBoolean inCall;
    private final boolean spareRoom;

    public Collectives(CommContext context, int tag) {
        this(context, new CollectiveMessages(context, tag), new AtomicBoolean(), false);
    }

    private Collectives(CommContext context, CollectiveMessages channel, AtomicBoolean inCall, boolean spareRoom) {
        this.context = context;
        this.channel = channel;
        this.inCall = inCall;
        this.spareRoom = spareRoom;
    }

    /**
     * Returns the same communicator's collectives, except that those that only move data accept a receive count above
     * what is sent. They deliver what was sent, and leave the rest of the buffer alone.
     */
    public Collectives withSpareRoom() {
        return new Collectives(context, channel, inCall, true);
    }

    public void barrier() {
        run(CollectiveKind.BARRIER, DataMovement::barrier);
    }

    public void broadcast(@Nullable Object buffer, long count, Datatype type, int root) {
        run(CollectiveKind.BROADCAST, round -> {
            TypedBuffer data = TypedBuffer.of(buffer, 0, count, TypeMap.of(type), !isRoot(root));
            DataMovement.broadcast(round, data, root);
        });
    }

    /** The root's {@code send} may be {@link #IN_PLACE}. */
    public void gather(@Nullable Object send, long count, @Nullable Datatype type, PerRankBuffer receive, int root) {
        run(CollectiveKind.GATHER, round -> {
            if (isRoot(root)) {
                DataMovement.collect(round, withOwnBlock(round, send, count, type, receive));
            } else {
                round.send(TypedBuffer.source(send, count, type), root);
            }
        });
    }

    /** The root's {@code receive} may be {@link #IN_PLACE}. */
    public void scatter(PerRankBuffer send, @Nullable Object receive, long count, @Nullable Datatype type, int root) {
        run(CollectiveKind.SCATTER, round -> {
            if (!isRoot(root)) {
                round.receive(TypedBuffer.destination(receive, count, type), root);
                return;
            }
            TypedBuffer[] blocks = send.check(round.size(), false);
            if (IN_PLACE.equals(receive)) {
                DataMovement.deal(round, blocks);
                return;
            }
            TypedBuffer room = TypedBuffer.destination(receive, count, type);
            round.checkLength(blocks[root].bytes(), room, root);
            DataMovement.deal(round, blocks);
            // Last, in case the two buffers are one.
            blocks[root].copyTo(room);
        });
    }

    /** {@code send} may be {@link #IN_PLACE}. */
    public void allGather(@Nullable Object send, long count, @Nullable Datatype type, PerRankBuffer receive) {
        run(
                CollectiveKind.ALL_GATHER,
                round -> DataMovement.allGather(round, withOwnBlock(round, send, count, type, receive)));
    }

    private static TypedBuffer[] withOwnBlock(
            CollectiveSteps round, @Nullable Object send, long count, @Nullable Datatype type, PerRankBuffer receive) {
        TypedBuffer[] blocks = receive.check(round.size(), true);
        if (!IN_PLACE.equals(send)) {
            blocks[round.rank()] = round.keep(TypedBuffer.source(send, count, type), blocks[round.rank()]);
        }
        return blocks;
    }

    /** The blocks to send and those to receive must not overlap. */
    public void allToAll(PerRankBuffer send, PerRankBuffer receive) {
        run(
                CollectiveKind.ALL_TO_ALL,
                round -> DataMovement.allToAll(
                        round, send.check(round.size(), false), receive.check(round.size(), true)));
    }

    public void reduce(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator, int root) {
        run(CollectiveKind.REDUCE, round -> {
            TypedBuffer output = isRoot(root) ? TypedBuffer.destination(receive, count, type) : TypedBuffer.EMPTY;
            reduction(send, count, type, operator).reduce(round, root, output);
        });
    }

    public void allReduce(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator) {
        run(CollectiveKind.ALL_REDUCE, round -> {
            TypedBuffer output = TypedBuffer.destination(receive, count, type);
            reduction(send, count, type, operator).allReduce(round, TypedBuffer.EMPTY, output);
        });
    }

    /** Gives each rank {@code count} elements of the result. */
    public void reduceScatter(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator) {
        run(CollectiveKind.REDUCE_SCATTER, round -> {
            TypedBuffer input = TypedBuffer.source(send, PerRankBuffer.times(count, round.size()), type);
            TypedBuffer output = TypedBuffer.destination(receive, count, type);
            reduction(input, type, operator).allReduce(round, input.slice(0, count * round.rank()), output);
        });
    }

    /** Gives each rank its own number of elements of the result. */
    public void reduceScatter(
            @Nullable Object send, @Nullable Object receive, int[] counts, Datatype type, ReduceOp operator) {
        run(CollectiveKind.REDUCE_SCATTER, round -> {
            int[] shares = PerRankBuffer.oneEach(counts, round.size(), "counts");
            long before = 0;
            long total = 0;
            for (int rank = 0; rank < round.size(); rank++) {
                before = rank == round.rank() ? total : before;
                total += PerRankBuffer.times(shares[rank], 1);
            }
            TypedBuffer input = TypedBuffer.source(send, total, type);
            TypedBuffer output = TypedBuffer.destination(receive, shares[round.rank()], type);
            reduction(input, type, operator).allReduce(round, input.slice(0, before), output);
        });
    }

    public void scan(@Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator) {
        run(CollectiveKind.SCAN, round -> {
            TypedBuffer output = TypedBuffer.destination(receive, count, type);
            reduction(send, count, type, operator).scan(round, false, output);
        });
    }

    /** Leaves rank 0's {@code receive} alone. */
    public void exclusiveScan(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, ReduceOp operator) {
        run(CollectiveKind.EXCLUSIVE_SCAN, round -> {
            TypedBuffer output = round.rank() == 0 ? TypedBuffer.EMPTY : TypedBuffer.destination(receive, count, type);
            reduction(send, count, type, operator).scan(round, true, output);
        });
    }

    /** Local: does {@code inOut = in OP inOut}. */
    public static void reduceLocal(
            @Nullable Object in, @Nullable Object inOut, long count, Datatype type, ReduceOp operator) {
        try {
            TypedBuffer output = TypedBuffer.destination(inOut, count, type);
            reduction(in, count, type, operator).combineInto(output);
        } catch (OrielException e) {
            throw ErrorContext.at("reduceLocal", e);
        }
    }

    /** Returns every rank's bytes, for the creation of a communicator or window. The caller names the call in errors. */
    public byte[][] allGatherBytes(byte[] mine) {
        CollectiveSteps round = enter(CollectiveKind.CREATION);
        try {
            int[] lengths = new int[round.size()];
            lengths[round.rank()] = mine.length;
            DataMovement.allGather(
                    round, PerRankBuffer.regular(lengths, 1, Datatype.INT).check(round.size(), true));
            byte[][] all = new byte[round.size()][];
            TypedBuffer[] blocks = new TypedBuffer[round.size()];
            for (int rank = 0; rank < all.length; rank++) {
                all[rank] = rank == round.rank() ? mine.clone() : new byte[lengths[rank]];
                blocks[rank] = TypedBuffer.destination(all[rank], lengths[rank], Datatype.BYTE);
            }
            DataMovement.allGather(round, blocks);
            return all;
        } finally {
            leave();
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

    private void run(CollectiveKind call, Consumer<CollectiveSteps> algorithm) {
        try {
            CollectiveSteps round = enter(call);
            try {
                algorithm.accept(round);
            } catch (VirtualMachineError | LinkageError e) {
                // The other ranks would wait for ever for the rest of this rank's part. A program's operator may throw
                // others.
                context.exchange().progress().failure().record(e);
                throw e;
            } finally {
                leave();
            }
        } catch (OrielException e) {
            throw ErrorContext.at(context.place(call.title), e);
        }
    }

    private CollectiveSteps enter(CollectiveKind call) {
        context.checkOpen();
        if (!inCall.compareAndSet(false, true)) {
            throw new OrielException(
                    ErrorClass.COMM,
                    "another collective is in progress on this communicator; give each thread its own, from dup()");
        }
        return new CollectiveSteps(channel, call, context.rank(), context.size(), spareRoom && call.onlyMovesData());
    }

    private void leave() {
        inCall.setRelease(false);
        context.exchange().countWait(WaitKind.COLLECTIVE);
    }
}
