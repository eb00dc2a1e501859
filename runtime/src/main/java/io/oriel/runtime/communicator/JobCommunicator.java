package io.oriel.runtime.communicator;

import io.oriel.Group;
import io.oriel.Request;
import io.oriel.datatype.Datatype;
import io.oriel.engine.DefaultEngine;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.group.RankGroup;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.ReceiveRequest;
import io.oriel.runtime.Status;
import io.oriel.runtime.collective.Collectives;
import io.oriel.runtime.collective.Neighbours;
import io.oriel.runtime.communicator.CommSplit.ColorKey;
import io.oriel.runtime.monitor.CheckPlugin;
import io.oriel.runtime.p2p.CommContext;
import io.oriel.runtime.p2p.PointToPoint;
import io.oriel.runtime.p2p.PointToPointEngine;
import io.oriel.spi.Host;
import io.oriel.stats.EngineStats;
import io.oriel.transport.EndpointTable;
import io.oriel.wireup.CollectiveCheck;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The implementation of {@link Communicator}, which also has the calls that only package {@code mpi} offers. The calls
 * that create a communicator are collective, fail on all ranks or on none, and return null on a rank that is not a
 * member.
 */
public final class JobCommunicator extends Communicator {
    private static final long WORLD = 0;
    private static final long SELF = 1;

    private record CollectiveHost(DefaultEngine engine, CommContext context, Collectives collectives) implements Host {
        @Override
        public int rank() {
            return context.rank();
        }

        @Override
        public int size() {
            return context.size();
        }

        @Override
        public byte[][] allGather(byte[] mine) {
            return collectives.allGatherBytes(mine);
        }

        @Override
        public byte[] allReduce(byte[] mine, BinaryOperator<byte[]> combine) {
            return collectives.allReduceBytes(mine, combine);
        }

        @Override
        public void abort(int status) {
            engine.abort(status);
        }
    }

    private final CollectiveHost host;
    private final CommContext context;
    private final PointToPoint pointToPoint;
    private final Collectives allowingShortMessages;
    private final @Nullable Topology topology;

    private JobCommunicator(DefaultEngine engine, CommContext context, int tag, @Nullable Topology topology) {
        var host = new CollectiveHost(engine, context, new Collectives(context, tag));
        super(engine, context.group(), host);
        this.host = host;
        this.context = context;
        this.pointToPoint = new PointToPoint(context);
        this.topology = topology;
        allowingShortMessages = host.collectives().allowingShortMessages();
    }

    public static JobCommunicator world(DefaultEngine engine, PointToPointEngine p2p) {
        var context = new CommContext(p2p, RankGroup.of(engine.group()), WORLD);
        return new JobCommunicator(engine, context, Collectives.OWN_TAG, null);
    }

    public static JobCommunicator self(DefaultEngine engine, PointToPointEngine p2p) {
        var context = new CommContext(
                p2p, RankGroup.of(engine.group().include(engine.group().rank())), SELF);
        return new JobCommunicator(engine, context, Collectives.OWN_TAG, null);
    }

    public static JobCommunicator of(Communicator communicator) {
        return (JobCommunicator) communicator;
    }

    public EngineStats stats() {
        return host.engine().stats();
    }

    public PointToPoint pointToPoint() {
        return pointToPoint;
    }

    /**
     * Returns the collectives as package {@code mpi} has them, in which a receive count may be larger than what is
     * sent.
     */
    public Collectives collectivesAllowingShortMessages() {
        return allowingShortMessages;
    }

    public Collectives collectives() {
        return host.collectives();
    }

    /** Returns the rank and the call, for the beginning of an error message. */
    public String errorContext(String call) {
        return context.errorContext(call);
    }

    /** Runs a local check, and throws on all ranks if the check throws on any. This call is collective. */
    public void checkOnAllRanks(Runnable check) {
        CollectiveCheck.run(host, check);
    }

    /**
     * Closes all of this process's windows, as closing the job would, and releases the locks that the process holds.
     */
    public void closeWindows() {
        host.engine().windows().closeAll();
    }

    /** Returns the topology, or null if there is none. */
    public @Nullable Topology topology() {
        return topology;
    }

    @Override
    public void send(@Nullable Object buffer, long count, Datatype type, int destination, int tag) {
        pointToPoint.send(buffer, count, type, destination, tag, PointToPoint.Mode.STANDARD);
    }

    @Override
    public Request startSend(@Nullable Object buffer, long count, Datatype type, int destination, int tag) {
        return pointToPoint.startSend(buffer, count, type, destination, tag, PointToPoint.Mode.STANDARD);
    }

    @Override
    public Status receive(@Nullable Object buffer, long count, Datatype type, int source, int tag) {
        return pointToPoint.receive(buffer, count, type, source, tag);
    }

    @Override
    public ReceiveRequest startReceive(@Nullable Object buffer, long count, Datatype type, int source, int tag) {
        return pointToPoint.startReceive(buffer, count, type, source, tag);
    }

    @Override
    public JobCommunicator dup() {
        return Objects.requireNonNull(creating("dup", () -> splitBy(() -> new ColorKey(0, 0), topology)));
    }

    @Override
    public JobCommunicator split(int color, int key) {
        return Objects.requireNonNull(creating("split", () -> splitBy(() -> ColorKey.checked(color, key), null)));
    }

    /** Works like {@link #split}, but the color may be {@link Group#UNDEFINED}. */
    public @Nullable JobCommunicator splitOrUndefined(int color, int key) {
        return creating(
                "split",
                () -> splitBy(() -> color == Group.UNDEFINED ? ColorKey.NONE : ColorKey.checked(color, key), null));
    }

    @Override
    public JobCommunicator splitByNode() {
        return Objects.requireNonNull(splitByNode(true, 0));
    }

    /**
     * Works like {@link #splitByNode()}, but orders the ranks by key, and includes only those that want to take part.
     */
    public @Nullable JobCommunicator splitByNode(boolean member, int key) {
        return creating("splitByNode", () -> {
            EndpointTable endpoints = host.engine().core().endpoints();
            int first = IntStream.range(0, size())
                    .filter(rank -> endpoints.isLocal(context.group().worldRank(rank)))
                    .findFirst()
                    .orElseThrow();
            return splitBy(() -> member ? new ColorKey(first, key) : ColorKey.NONE, null);
        });
    }

    /** Makes a communicator of a subgroup. Ranks may pass different groups if those are disjoint. */
    public @Nullable JobCommunicator create(Group group) {
        return creating("create", () -> {
            JobCommunicator created = splitBy(
                    () -> subgroup(group).rank() == Group.UNDEFINED
                            ? ColorKey.NONE
                            : new ColorKey(RankGroup.of(group).worldRank(0), group.rank()),
                    null);
            CollectiveCheck.run(host, () -> {
                if (created != null && !created.group().equals(group)) {
                    throw new OrielException(
                            ErrorClass.GROUP, "not all members of " + group + " passed that same group");
                }
            });
            return created;
        });
    }

    /**
     * Works like {@link #create}, but is collective over the group only. The tag separates calls by different threads.
     */
    public @Nullable JobCommunicator createGroup(Group group, int tag) {
        return creating("createGroup", () -> {
            context.checkOpen();
            PointToPoint.checkTag(tag);
            RankGroup members = subgroup(group);
            if (members.rank() == Group.UNDEFINED) {
                return null;
            }
            var borrowed = new CommContext(context.engine(), members, context.id());
            return new JobCommunicator(host.engine(), borrowed, tag, null).splitBy(() -> new ColorKey(0, 0), null);
        });
    }

    /** Makes a Cartesian communicator of the first ranks, in their order. */
    public @Nullable JobCommunicator createCart(int[] dimensions, boolean[] periodic) {
        return creating("createGrid", () -> {
            CommSplit.checkSame(
                    host, "dimensions " + Arrays.toString(dimensions) + " and periods " + Arrays.toString(periodic));
            CartTopology created = new CartTopology(dimensions, periodic, size());
            return splitBy(() -> rank() < created.size() ? new ColorKey(0, 0) : ColorKey.NONE, created);
        });
    }

    /** Makes a communicator of the first ranks, which are the nodes of a graph. */
    public @Nullable JobCommunicator createGraph(int[] index, int[] edges) {
        return creating("createGraph", () -> {
            List<GraphTopology> checked = new ArrayList<>(1);
            checkOnAllRanks(() -> checked.add(new GraphTopology(index, edges, size())));
            GraphTopology graph = checked.getFirst();
            CommSplit.checkSame(
                    host,
                    "a graph of " + graph.size() + " nodes with the hash "
                            + Arrays.deepHashCode(new int[][] {graph.index(), graph.edges()}));
            return splitBy(() -> rank() < graph.size() ? new ColorKey(0, 0) : ColorKey.NONE, graph);
        });
    }

    /** Makes a communicator of the same ranks, with the distributed graph that a collective step returns. */
    public JobCommunicator createDistGraph(Supplier<DistGraphTopology> graph) {
        return Objects.requireNonNull(creating(
                "createDistGraph", () -> splitBy(() -> new ColorKey(0, 0), graph.get())));
    }

    /** Starts a {@link #dup}, whose result goes to an action before the request is complete. */
    public Request startDup(Consumer<JobCommunicator> action) {
        return collectives()
                .nonBlocking()
                .newContext(id -> action.accept(new JobCommunicator(
                        host.engine(),
                        new CommContext(context.engine(), context.group(), id),
                        Collectives.OWN_TAG,
                        topology)));
    }

    /** Returns this rank's partners in a neighbourhood collective, or throws TOPOLOGY. */
    public Neighbours neighbours() {
        try {
            if (topology == null) {
                throw new OrielException(ErrorClass.TOPOLOGY, "the communicator has no topology");
            }
            return topology.neighbours(rank());
        } catch (OrielException e) {
            throw ErrorContext.prefix(errorContext("neighbours"), e);
        }
    }

    /** Splits a Cartesian communicator into the grids that have only the kept dimensions. */
    public JobCommunicator cartSub(boolean[] kept) {
        return Objects.requireNonNull(creating("subGrid", () -> {
            if (!(topology instanceof CartTopology grid)) {
                throw new OrielException(ErrorClass.TOPOLOGY, "the communicator has no Cartesian topology");
            }
            CommSplit.checkSame(host, Arrays.toString(kept));
            CartTopology part = grid.subTopology(kept);
            return splitBy(() -> new ColorKey(grid.firstRankOfSub(rank(), kept), 0), part);
        }));
    }

    @Override
    public void close() {
        if (context.id() == WORLD || context.id() == SELF) {
            throw ErrorContext.prefix(
                    errorContext("close"),
                    new OrielException(
                            ErrorClass.COMM, "the world and self communicators are closed only with the job"));
        }
        context.free();
    }

    @Override
    public String toString() {
        return "Communicator[rank " + rank() + " of " + size() + "]";
    }

    private @Nullable JobCommunicator creating(String call, Supplier<@Nullable JobCommunicator> steps) {
        try {
            return steps.get();
        } catch (OrielException e) {
            throw ErrorContext.prefix(errorContext(call), e);
        } catch (Error e) {
            host.engine().core().failure().record(e);
            throw e;
        }
    }

    private @Nullable JobCommunicator splitBy(Supplier<ColorKey> colorKey, @Nullable Topology topology) {
        CommContext part = CommSplit.split(host, context, colorKey);
        return part == null ? null : new JobCommunicator(host.engine(), part, Collectives.OWN_TAG, topology);
    }

    private RankGroup subgroup(Group group) {
        RankGroup members = RankGroup.of(group);
        Group outsiders = members.difference(group());
        if (outsiders.size() > 0) {
            throw new OrielException(
                    ErrorClass.GROUP, "the processes " + outsiders + " are in the group but not in the communicator");
        }
        return members;
    }

    /** Returns the job's checker, or null unless the job is being checked. */
    public @Nullable CheckPlugin checker() {
        return host.engine().windows().listener() instanceof CheckPlugin checker ? checker : null;
    }
}
