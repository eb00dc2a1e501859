package io.oriel.runtime.collective;

import io.oriel.count.Wait;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.place.Places;
import io.oriel.runtime.message.Channel;
import io.oriel.runtime.message.Context;
import io.oriel.runtime.message.Payload;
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

    private final Context context;
    private final Channel channel;
    private final AtomicBoolean inCall;
    private final boolean spareRoom;

    public Collectives(Context context, int tag) {
        this(context, new Channel(context, tag), new AtomicBoolean(), false);
    }

    private Collectives(Context context, Channel channel, AtomicBoolean inCall, boolean spareRoom) {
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
        run(Call.BARRIER, Movement::barrier);
    }

    public void broadcast(@Nullable Object buffer, long count, Datatype type, int root) {
        run(Call.BROADCAST, round -> {
            Payload data = Payload.of(buffer, 0, count, TypeMap.of(type), !isRoot(root));
            Movement.broadcast(round, data, root);
        });
    }

    /** The root's {@code send} may be {@link #IN_PLACE}. */
    public void gather(@Nullable Object send, long count, @Nullable Datatype type, Blocks receive, int root) {
        run(Call.GATHER, round -> {
            if (isRoot(root)) {
                Movement.collect(round, withOwnBlock(round, send, count, type, receive));
            } else {
                round.send(Payload.source(send, count, type), root);
            }
        });
    }

    /** The root's {@code receive} may be {@link #IN_PLACE}. */
    public void scatter(Blocks send, @Nullable Object receive, long count, @Nullable Datatype type, int root) {
        run(Call.SCATTER, round -> {
            if (!isRoot(root)) {
                round.receive(Payload.destination(receive, count, type), root);
                return;
            }
            Payload[] blocks = send.check(round.size(), false);
            if (IN_PLACE.equals(receive)) {
                Movement.deal(round, blocks);
                return;
            }
            Payload room = Payload.destination(receive, count, type);
            round.checkLength(blocks[root].bytes(), room, root);
            Movement.deal(round, blocks);
            // Last, in case the two buffers are one.
            blocks[root].copyTo(room);
        });
    }

    /** {@code send} may be {@link #IN_PLACE}. */
    public void allGather(@Nullable Object send, long count, @Nullable Datatype type, Blocks receive) {
        run(Call.ALL_GATHER, round -> Movement.allGather(round, withOwnBlock(round, send, count, type, receive)));
    }

    private static Payload[] withOwnBlock(
            Round round, @Nullable Object send, long count, @Nullable Datatype type, Blocks receive) {
        Payload[] blocks = receive.check(round.size(), true);
        if (!IN_PLACE.equals(send)) {
            blocks[round.rank()] = round.keep(Payload.source(send, count, type), blocks[round.rank()]);
        }
        return blocks;
    }

    /** The blocks to send and those to receive must not overlap. */
    public void allToAll(Blocks send, Blocks receive) {
        run(
                Call.ALL_TO_ALL,
                round -> Movement.allToAll(round, send.check(round.size(), false), receive.check(round.size(), true)));
    }

    public void reduce(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, Operator operator, int root) {
        run(Call.REDUCE, round -> {
            Payload output = isRoot(root) ? Payload.destination(receive, count, type) : Payload.EMPTY;
            reduction(send, count, type, operator).reduce(round, root, output);
        });
    }

    public void allReduce(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, Operator operator) {
        run(Call.ALL_REDUCE, round -> {
            Payload output = Payload.destination(receive, count, type);
            reduction(send, count, type, operator).allReduce(round, Payload.EMPTY, output);
        });
    }

    /** Gives each rank {@code count} elements of the result. */
    public void reduceScatter(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, Operator operator) {
        run(Call.REDUCE_SCATTER, round -> {
            Payload input = Payload.source(send, Blocks.times(count, round.size()), type);
            Payload output = Payload.destination(receive, count, type);
            reduction(input, type, operator).allReduce(round, input.slice(0, count * round.rank()), output);
        });
    }

    /** Gives each rank its own number of elements of the result. */
    public void reduceScatter(
            @Nullable Object send, @Nullable Object receive, int[] counts, Datatype type, Operator operator) {
        run(Call.REDUCE_SCATTER, round -> {
            int[] shares = Blocks.oneEach(counts, round.size(), "counts");
            long before = 0;
            long total = 0;
            for (int rank = 0; rank < round.size(); rank++) {
                before = rank == round.rank() ? total : before;
                total += Blocks.times(shares[rank], 1);
            }
            Payload input = Payload.source(send, total, type);
            Payload output = Payload.destination(receive, shares[round.rank()], type);
            reduction(input, type, operator).allReduce(round, input.slice(0, before), output);
        });
    }

    public void scan(@Nullable Object send, @Nullable Object receive, long count, Datatype type, Operator operator) {
        run(Call.SCAN, round -> {
            Payload output = Payload.destination(receive, count, type);
            reduction(send, count, type, operator).scan(round, false, output);
        });
    }

    /** Leaves rank 0's {@code receive} alone. */
    public void exclusiveScan(
            @Nullable Object send, @Nullable Object receive, long count, Datatype type, Operator operator) {
        run(Call.EXCLUSIVE_SCAN, round -> {
            Payload output = round.rank() == 0 ? Payload.EMPTY : Payload.destination(receive, count, type);
            reduction(send, count, type, operator).scan(round, true, output);
        });
    }

    /** Local: does {@code inOut = in OP inOut}. */
    public static void reduceLocal(
            @Nullable Object in, @Nullable Object inOut, long count, Datatype type, Operator operator) {
        try {
            Payload output = Payload.destination(inOut, count, type);
            reduction(in, count, type, operator).combineInto(output);
        } catch (OrielException e) {
            throw Places.at("reduceLocal", e);
        }
    }

    /** Returns every rank's bytes, for the creation of a communicator or window. The caller names the call in errors. */
    public byte[][] allGatherBytes(byte[] mine) {
        Round round = enter(Call.CREATION);
        try {
            int[] lengths = new int[round.size()];
            lengths[round.rank()] = mine.length;
            Movement.allGather(round, Blocks.regular(lengths, 1, Datatype.INT).check(round.size(), true));
            byte[][] all = new byte[round.size()][];
            Payload[] blocks = new Payload[round.size()];
            for (int rank = 0; rank < all.length; rank++) {
                all[rank] = rank == round.rank() ? mine.clone() : new byte[lengths[rank]];
                blocks[rank] = Payload.destination(all[rank], lengths[rank], Datatype.BYTE);
            }
            Movement.allGather(round, blocks);
            return all;
        } finally {
            leave();
        }
    }

    private static Reduction reduction(@Nullable Object send, long count, Datatype type, Operator operator) {
        return reduction(Payload.source(send, count, type), type, operator);
    }

    private static Reduction reduction(Payload input, Datatype type, Operator operator) {
        return new Reduction(Combiner.of(operator, TypeMap.of(type)), input);
    }

    private boolean isRoot(int root) {
        context.checkRank(root, "root", ErrorClass.ROOT);
        return root == context.rank();
    }

    private void run(Call call, Consumer<Round> algorithm) {
        try {
            Round round = enter(call);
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
            throw Places.at(context.place(call.title), e);
        }
    }

    private Round enter(Call call) {
        context.checkOpen();
        if (!inCall.compareAndSet(false, true)) {
            throw new OrielException(
                    ErrorClass.COMM,
                    "another collective is in progress on this communicator; give each thread its own, from dup()");
        }
        return new Round(channel, call, context.rank(), context.size(), spareRoom && call.onlyMovesData());
    }

    private void leave() {
        inCall.setRelease(false);
        context.exchange().countWait(Wait.COLLECTIVE);
    }
}
