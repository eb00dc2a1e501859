package io.oriel.wireup;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Which of some consecutive ranks share a node. The nodes are numbered in the order of their first ranks. An all-reduce combines the maps of single
 * ranks into that of the job. The job's map no longer names its nodes, and has only differences between numbers, so a regular placement compresses to a few bytes.
 */
public final class NodeMap {
    /** The hashes of the identity of a node and of its kernel. */
    private record Node(long id, long kernel) {
        // A record's own methods are linked on first use, which would lengthen the start of every rank.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Node node && node.id == id;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(id);
        }
    }

    private static final long FNV_OFFSET = 0xcbf29ce484222325L;
    private static final long FNV_PRIME = 0x100000001b3L;

    private final int[] nodeOfRank;

    /** For each node, 1 if another node runs on the same kernel, as containers do. */
    private final byte[] sharesKernel;

    private final List<Node> nodes;

    private NodeMap(int[] nodeOfRank, byte[] sharesKernel, List<Node> nodes) {
        this.nodeOfRank = nodeOfRank;
        this.sharesKernel = sharesKernel;
        this.nodes = nodes;
    }

    /** Returns the map of one rank. */
    public static byte[] of(String node, String kernel) {
        return new NodeMap(new int[1], new byte[1], List.of(new Node(hash(node), hash(kernel)))).toBytes();
    }

    /** Returns the map of two adjacent ranges of ranks. */
    public static byte[] combine(byte[] lower, byte[] higher, int jobSize) {
        NodeMap first = read(lower);
        NodeMap second = read(higher);
        Map<Node, Integer> numbers = new LinkedHashMap<>();
        int[] joined = Arrays.copyOf(first.nodeOfRank, first.nodeOfRank.length + second.nodeOfRank.length);
        first.nodes.forEach(node -> numbers.put(node, numbers.size()));
        for (int i = 0; i < second.nodeOfRank.length; i++) {
            Integer known = numbers.putIfAbsent(second.nodes.get(second.nodeOfRank[i]), numbers.size());
            joined[first.nodeOfRank.length + i] = known == null ? numbers.size() - 1 : known;
        }
        List<Node> nodes = List.copyOf(numbers.keySet());
        Map<Long, Integer> firstOnKernel = new HashMap<>();
        byte[] sharesKernel = new byte[nodes.size()];
        for (int node = 0; node < sharesKernel.length; node++) {
            Integer other = firstOnKernel.putIfAbsent(nodes.get(node).kernel(), node);
            if (other != null) {
                sharesKernel[other] = 1;
                sharesKernel[node] = 1;
            }
        }
        return new NodeMap(joined, sharesKernel, joined.length == jobSize ? List.of() : nodes).toBytes();
    }

    public static NodeMap read(byte[] bytes) {
        ByteBuffer from = ByteBuffer.wrap(bytes);
        int[] nodeOfRank = new int[from.getInt()];
        byte[] sharesKernel = new byte[from.getInt()];
        for (int rank = 0, node = 0; rank < nodeOfRank.length; rank++) {
            node += from.getInt();
            nodeOfRank[rank] = node;
        }
        from.get(sharesKernel);
        Node[] nodes = new Node[from.remaining() / (2 * Long.BYTES)];
        for (int node = 0; node < nodes.length; node++) {
            nodes[node] = new Node(from.getLong(), from.getLong());
        }
        return new NodeMap(nodeOfRank, sharesKernel, List.of(nodes));
    }

    /** Returns the number of each rank's node. */
    public int[] nodeOfRank() {
        return nodeOfRank;
    }

    boolean isSingleNode() {
        return sharesKernel.length == 1;
    }

    /** Tells whether another node runs on the same kernel as a rank's node. */
    public boolean sharesKernel(int rank) {
        return sharesKernel[nodeOfRank[rank]] != 0;
    }

    private byte[] toBytes() {
        ByteBuffer to = ByteBuffer.allocate(
                        (2 + nodeOfRank.length) * Integer.BYTES + sharesKernel.length + nodes.size() * 2 * Long.BYTES)
                .putInt(nodeOfRank.length)
                .putInt(sharesKernel.length);
        for (int rank = 0; rank < nodeOfRank.length; rank++) {
            to.putInt(nodeOfRank[rank] - (rank == 0 ? 0 : nodeOfRank[rank - 1]));
        }
        to.put(sharesKernel);
        for (Node node : nodes) {
            to.putLong(node.id()).putLong(node.kernel());
        }
        return to.array();
    }

    /** This is FNV-1a. Loading a cryptographic hash would lengthen the start of every rank. */
    private static long hash(String identity) {
        long hash = FNV_OFFSET;
        for (int i = 0; i < identity.length(); i++) {
            hash = (hash ^ identity.charAt(i)) * FNV_PRIME;
        }
        return hash;
    }
}
