package io.oriel.runtime.collective;

import io.oriel.Team;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.runtime.p2p.CommContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The arguments of one rank's collective call, for a {@link CollectiveListener}. Ranks are those of the communicator. */
public final class CollectiveCall {
    public static final int NO_ROOT = -1;

    /** The number of a call on a communicator that exists only while another is being created from a group. */
    public static final long UNNUMBERED = -1;

    /** Data that this rank exchanges with a peer. */
    public record Block(int peer, TypedBuffer data) {}

    private final CommContext context;
    private final CollectiveKind kind;
    private final boolean blocking;
    private final int root;

    // Checking the arguments fills in the following fields.
    final List<TypedBuffer> inputs = new ArrayList<>();
    final List<TypedBuffer> outputs = new ArrayList<>();

    @Nullable
    ReduceOp operator;

    TypedBuffer operand = TypedBuffer.EMPTY;

    @Nullable
    Neighbours neighbours;

    long number;

    CollectiveCall(CommContext context, CollectiveKind kind, boolean blocking, int root) {
        this.context = context;
        this.kind = kind;
        this.blocking = blocking;
        this.root = root;
    }

    public CommContext context() {
        return context;
    }

    /** Returns how many collective calls this rank has made on the communicator before, or {@link #UNNUMBERED}. */
    public long number() {
        return number;
    }

    public String name() {
        return blocking ? kind.displayName : "non-blocking " + kind.displayName;
    }

    public boolean isBlocking() {
        return blocking;
    }

    public int root() {
        return root;
    }

    /** Returns the name of a reduction's operation, and otherwise an empty text. */
    public String operation() {
        return operator == null
                ? ""
                : operator instanceof ReduceOp.Predefined predefined
                        ? String.valueOf(predefined.op())
                        : "a user-defined operation";
    }

    /** Returns the buffers that the call reads. */
    public List<TypedBuffer> inputs() {
        return isInPlace() ? List.of(outputs.get(context.rank())) : inputs;
    }

    /** Returns the buffers that the call writes. */
    public List<TypedBuffer> outputs() {
        return IntStream.range(0, outputs.size())
                .filter(i -> !isInPlace() || i != context.rank())
                .mapToObj(outputs::get)
                .toList();
    }

    /** Returns what this rank sends. A reduction counts as sending its operand to rank 0. */
    public List<Block> sent() {
        return switch (kind) {
            case BROADCAST -> isRoot() ? blocks(all(), _ -> inputs.getFirst()) : List.of();
            case GATHER -> blocks(new int[] {root}, _ -> inputs().getFirst());
            case SCATTER -> isRoot() ? blocks(all(), inputs::get) : List.of();
            case ALL_GATHER -> blocks(all(), _ -> inputs().getFirst());
            case ALL_TO_ALL -> blocks(all(), inputs::get);
            case NEIGHBOUR_ALL_GATHER -> blocks(neighbours().destinations(), _ -> inputs.getFirst());
            case NEIGHBOUR_ALL_TO_ALL -> blocks(neighbours().destinations(), inputs::get);
            case REDUCE, ALL_REDUCE, REDUCE_SCATTER, SCAN, EXCLUSIVE_SCAN -> List.of(new Block(0, operand));
            case BARRIER, CREATION -> List.of();
        };
    }

    /** Returns what this rank expects to receive. */
    public List<Block> expected() {
        return switch (kind) {
            case BROADCAST, SCATTER -> outputs.isEmpty() ? List.of() : List.of(new Block(root, outputs.getFirst()));
            case GATHER, ALL_GATHER, ALL_TO_ALL, NEIGHBOUR_ALL_GATHER, NEIGHBOUR_ALL_TO_ALL ->
                blocks(predecessors(), outputs::get);
            case REDUCE, ALL_REDUCE, REDUCE_SCATTER, SCAN, EXCLUSIVE_SCAN ->
                context.rank() == 0 ? blocks(all(), _ -> operand) : List.of();
            case BARRIER, CREATION -> List.of();
        };
    }

    /** Returns the ranks that must have entered the call before it can end on this rank, whatever the algorithm. Some may be PROC_NULL. */
    public int[] predecessors() {
        return switch (kind) {
            case BROADCAST, SCATTER -> new int[] {root};
            case GATHER, REDUCE -> isRoot() ? all() : new int[0];
            case SCAN, EXCLUSIVE_SCAN -> IntStream.range(0, context.rank()).toArray();
            case NEIGHBOUR_ALL_GATHER, NEIGHBOUR_ALL_TO_ALL -> neighbours().sources();
            case BARRIER, ALL_GATHER, ALL_TO_ALL, ALL_REDUCE, REDUCE_SCATTER, CREATION -> all();
        };
    }

    private boolean isInPlace() {
        return (kind == CollectiveKind.GATHER || kind == CollectiveKind.ALL_GATHER) && inputs.isEmpty();
    }

    private boolean isRoot() {
        return root == context.rank();
    }

    private Neighbours neighbours() {
        return Objects.requireNonNull(neighbours);
    }

    private int[] all() {
        return IntStream.range(0, context.size()).toArray();
    }

    private static List<Block> blocks(int[] peers, IntFunction<TypedBuffer> data) {
        return IntStream.range(0, peers.length)
                .filter(i -> peers[i] != Team.PROC_NULL)
                .mapToObj(i -> new Block(peers[i], data.apply(i)))
                .toList();
    }
}
