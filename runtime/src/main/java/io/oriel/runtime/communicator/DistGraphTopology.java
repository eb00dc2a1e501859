package io.oriel.runtime.communicator;

import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import io.oriel.runtime.collective.Neighbours;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A graph of which each rank knows only the edges that enter and leave it. The weights of an unweighted graph are 0. */
@SuppressWarnings("ArrayRecordComponent") // These records are never compared, and nobody changes the arrays.
public record DistGraphTopology(
        int[] sources, int[] sourceWeights, int[] destinations, int[] destinationWeights, boolean isWeighted)
        implements Topology {
    // An edge is sent to both its ends as three numbers.
    private static final int EDGE_INTS = 3;

    /**
     * Returns the topology of a rank that names its own edges. This call is collective, and fails on all ranks or on none.
     *
     * @param sourceWeights is ignored, as are the other weights, unless the graph is weighted
     */
    public static DistGraphTopology adjacent(
            JobCommunicator parent,
            int[] sources,
            int @Nullable [] sourceWeights,
            int[] destinations,
            int @Nullable [] destinationWeights,
            boolean isWeighted) {
        List<DistGraphTopology> checked = new ArrayList<>(1);
        parent.checkOnAllRanks(() -> checked.add(new DistGraphTopology(
                ranks(parent, sources, length(sources, "sources"), "sources"),
                weights(sourceWeights, sources.length, isWeighted),
                ranks(parent, destinations, length(destinations, "destinations"), "destinations"),
                weights(destinationWeights, destinations.length, isWeighted),
                isWeighted)));
        DistGraphTopology topology = checked.getFirst();
        long balance = 0;
        for (int source : topology.sources) {
            balance += fingerprint(source, parent.rank());
        }
        for (int destination : topology.destinations) {
            balance -= fingerprint(parent.rank(), destination);
        }
        if (parent.allReduce(balance, Op.SUM) != 0) {
            throw new OrielException(
                    ErrorClass.TOPOLOGY,
                    "the ranks disagree about an edge: its source must list the destination, and its destination the source");
        }
        return topology;
    }

    /** Does the same for ranks that may name any edges. A rank's edges are in the order of the ranks that have named them. */
    public static DistGraphTopology distribute(
            JobCommunicator parent,
            int[] sources,
            int[] degrees,
            int[] destinations,
            int @Nullable [] weights,
            boolean isWeighted) {
        Map<Integer, IntStream.Builder> byRank = new HashMap<>();
        parent.checkOnAllRanks(() -> {
            int[] from = ranks(parent, sources, length(sources, "sources"), "sources");
            int[] counts = nonNegative(degrees, from.length, "degrees");
            int total = (int) Math.min(IntStream.of(counts).asLongStream().sum(), Integer.MAX_VALUE);
            int[] to = ranks(parent, destinations, total, "destinations");
            int[] weight = weights(weights, total, isWeighted);
            for (int i = 0, edge = 0; i < from.length; i++) {
                for (int end = edge + counts[i]; edge < end; edge++) {
                    for (int rank : from[i] == to[edge] ? new int[] {from[i]} : new int[] {from[i], to[edge]}) {
                        byRank.computeIfAbsent(rank, _ -> IntStream.builder())
                                .add(from[i])
                                .add(to[edge])
                                .add(weight[edge]);
                    }
                }
            }
        });
        int[] edges = exchange(parent, byRank);
        int[] entering = edgesWith(edges, 1, parent.rank());
        int[] leaving = edgesWith(edges, 0, parent.rank());
        return new DistGraphTopology(
                field(edges, entering, 0),
                field(edges, entering, 2),
                field(edges, leaving, 1),
                field(edges, leaving, 2),
                isWeighted);
    }

    @Override
    public Neighbours neighbours(int rank) {
        return new Neighbours(sources, destinations, false);
    }

    private static int[] exchange(JobCommunicator parent, Map<Integer, IntStream.Builder> byRank) {
        List<int[]> parts = IntStream.range(0, parent.size())
                .mapToObj(rank ->
                        byRank.getOrDefault(rank, IntStream.builder()).build().toArray())
                .toList();
        int[] sendCounts = parts.stream().mapToInt(part -> part.length).toArray();
        int[] receiveCounts = new int[parent.size()];
        parent.allToAll(sendCounts, receiveCounts);
        int[] received = new int[IntStream.of(receiveCounts).sum()];
        parent.allToAllv(
                parts.stream().flatMapToInt(IntStream::of).toArray(),
                sendCounts,
                starts(sendCounts),
                received,
                receiveCounts,
                starts(receiveCounts),
                Datatype.INT);
        return received;
    }

    private static int[] starts(int[] counts) {
        int[] starts = new int[counts.length];
        Arrays.setAll(starts, rank -> rank == 0 ? 0 : starts[rank - 1] + counts[rank - 1]);
        return starts;
    }

    private static int[] edgesWith(int[] edges, int field, int rank) {
        return IntStream.range(0, edges.length / EDGE_INTS)
                .filter(edge -> edges[EDGE_INTS * edge + field] == rank)
                .toArray();
    }

    private static int[] field(int[] edges, int[] chosen, int field) {
        return IntStream.of(chosen).map(edge -> edges[EDGE_INTS * edge + field]).toArray();
    }

    private static long fingerprint(int source, int destination) {
        return new SplittableRandom((long) source << Integer.SIZE | destination).nextLong();
    }

    private static int[] ranks(JobCommunicator parent, int @Nullable [] values, int count, String name) {
        int[] ranks = first(values, count, name);
        for (int rank : ranks) {
            if (rank < 0 || rank >= parent.size()) {
                throw new OrielException(
                        ErrorClass.RANK,
                        "the " + name + " include " + rank + ", which is not one of " + parent.size() + " ranks");
            }
        }
        return ranks;
    }

    private static int[] weights(int @Nullable [] values, int count, boolean isWeighted) {
        return isWeighted ? nonNegative(values, count, "weights") : new int[count];
    }

    private static int[] nonNegative(int @Nullable [] values, int count, String name) {
        int[] numbers = first(values, count, name);
        if (IntStream.of(numbers).anyMatch(number -> number < 0)) {
            throw new OrielException(ErrorClass.ARG, "the " + name + " include a negative number");
        }
        return numbers;
    }

    private static int[] first(int @Nullable [] values, int count, String name) {
        if (count > 0 && length(values, name) < count) {
            throw new OrielException(
                    ErrorClass.ARG,
                    "there are " + length(values, name) + " " + name + ", but " + count + " are needed");
        }
        return values == null ? new int[0] : Arrays.copyOf(values, count);
    }

    private static int length(int @Nullable [] values, String name) {
        if (values == null) {
            throw new OrielException(ErrorClass.ARG, "the array of " + name + " is null");
        }
        return values.length;
    }
}
