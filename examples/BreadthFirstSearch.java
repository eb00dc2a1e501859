import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * Breadth-first search in a random graph whose vertices are spread over all ranks. A window holds each vertex's distance from the root.
 * Level by level, each rank offers the next distance to all neighbours of its frontier, with indexed accumulates.
 *
 * <p>Usage: {@code bin/oriel run -n 4 examples/BreadthFirstSearch.java [VERTICES-A-RANK [SEARCHES]]}
 */
public final class BreadthFirstSearch {
    private static final int DEGREE = 8;
    private static final int BATCH = 4096;
    private static final int UNREACHED = 0x7f7f7f7f;

    /** Returns where an edge leads. A real program would read that from its part of the graph. */
    private static int neighbour(int vertex, int edge, int range, int salt) {
        long hash = ((long) vertex * DEGREE + edge + 1) * 0x9e3779b97f4a7c15L + salt;
        return (int) Math.unsignedMultiplyHigh((hash ^ (hash >>> 32)) * 0xd6e8feb86659fd93L, range);
    }

    /** Searches from one of rank 0's vertices, and returns how many edges all ranks have followed. */
    private static long search(Communicator world, Window window, int vertices, int root) {
        MemorySegment distances = window.memory().fill((byte) 0x7f);
        if (world.rank() == 0) {
            distances.setAtIndex(JAVA_INT, root, 0);
        }
        int[] frontier = new int[vertices];
        long edges = 0;
        for (int level = 0; ; level++) {
            int size = findFrontier(distances, level, frontier);
            long total = world.allReduce(size, Op.SUM);
            if (total == 0) {
                return edges;
            }
            edges += total * DEGREE;
            window.fence();
            expand(world, window, frontier, size, level + 1);
            window.fence();
        }
    }

    private static int findFrontier(MemorySegment distances, int level, int[] frontier) {
        int size = 0;
        for (int vertex = 0; vertex < frontier.length; vertex++) {
            frontier[size] = vertex;
            size += distances.getAtIndex(JAVA_INT, vertex) == level ? 1 : 0;
        }
        return size;
    }

    private static void expand(Communicator world, Window window, int[] frontier, int size, int distance) {
        int[] offers = new int[BATCH];
        Arrays.fill(offers, distance);
        int[] owners = new int[BATCH];
        long[] places = new long[BATCH];
        for (int first = 0; first < size; first += BATCH / DEGREE) {
            int count = Math.min(BATCH, (size - first) * DEGREE);
            for (int i = 0; i < count; i++) {
                int vertex = world.rank() * frontier.length + frontier[first + i / DEGREE];
                owners[i] = neighbour(vertex, i % DEGREE, world.size(), 1);
                places[i] = neighbour(vertex, i % DEGREE, frontier.length, 0);
            }
            window.scatterAccumulate(offers, 1, Op.MIN, owners, places, count);
        }
    }

    /** Searches the whole graph on one rank. */
    private static int[] searchAlone(int ranks, int vertices, int root) {
        int[] distances = new int[ranks * vertices];
        Arrays.fill(distances, UNREACHED);
        distances[root] = 0;
        int[] queue = new int[distances.length];
        queue[0] = root;
        for (int head = 0, tail = 1; head < tail; head++) {
            for (int edge = 0, from = queue[head]; edge < DEGREE; edge++) {
                int to = neighbour(from, edge, ranks, 1) * vertices + neighbour(from, edge, vertices, 0);
                if (distances[to] == UNREACHED) {
                    distances[to] = distances[from] + 1;
                    queue[tail++] = to;
                }
            }
        }
        return distances;
    }

    public static void main(String[] args) {
        int vertices = args.length > 0 ? Integer.parseInt(args[0]) : 1 << 20;
        int searches = args.length > 1 ? Integer.parseInt(args[1]) : 8;
        try (Job job = Job.join();
                Window window = Window.allocate(job.world(), vertices, Datatype.INT)) {
            Communicator world = job.world();
            long start = System.nanoTime();
            long edges = 0;
            for (int root = 0; root < searches; root++) {
                edges += search(world, window, vertices, root);
            }
            double rate = 1e3 * edges / (System.nanoTime() - start);
            int[] all = new int[world.rank() == 0 ? world.size() * vertices : 0];
            world.gather(window.memory().toArray(JAVA_INT), all, 0);
            if (world.rank() == 0 && !Arrays.equals(all, searchAlone(world.size(), vertices, searches - 1))) {
                throw new IllegalStateException("the distances differ from those that one rank finds");
            } else if (world.rank() == 0) {
                System.out.printf("%d distances verified: %.2f million edges/s%n", all.length, rate);
            }
        }
    }
}
