package io.oriel.oracle;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import mpi.Comm;
import mpi.Datatype;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Op;
import mpi.Request;
import mpi.UserFunction;

/**
 * The twin of {@code collectives.c}, which it runs on the first 1 to 7 ranks in turn. It makes each call once blocking on arrays, and once non-blocking
 * on direct buffers, with all of those in flight together. The arguments are the counts.
 */
final class CollectiveProgram {
    private static final int KINDS = 20;
    private static final int MOST_RANKS = 7;

    private interface Blocking {
        void call() throws MPIException;
    }

    private interface NonBlocking {
        Request start() throws MPIException;
    }

    private record Forms(Blocking blocking, NonBlocking nonBlocking) {}

    private record Started(String name, int length, IntBuffer expected, IntBuffer result, Request request) {}

    private final Intracomm comm;
    private final Comm grid;
    private final Comm graph;
    private final int rank;
    private final int size;
    private final Op compose = new Op(
            new UserFunction() {
                @Override
                public void call(Object in, Object inOut, int count, Datatype type) {
                    int[] left = (int[]) in;
                    int[] right = (int[]) inOut;
                    boolean holes = !type.equals(MPI.INT);
                    for (int i = 0; i < count * (holes ? 3 : 1); i++) {
                        if (!holes || i % 3 != 1) {
                            int a = (left[i] >>> 16) | 1;
                            int c = (right[i] >>> 16) | 1;
                            right[i] = ((a * c) << 16) | ((c * (left[i] & 0xffff) + right[i]) & 0xffff);
                        }
                    }
                }
            },
            false);

    private CollectiveProgram(Intracomm comm) throws MPIException {
        this.comm = comm;
        rank = comm.getRank();
        size = comm.getSize();
        int[] dimensions = size % 2 == 1 ? new int[] {1, size} : new int[] {2, size / 2};
        grid = comm.createCart(dimensions, new boolean[] {false, dimensions[1] > 2}, false);
        int degree = size > 2 ? 2 : 1;
        graph = comm.createDistGraphAdjacent(
                Arrays.copyOf(new int[] {Math.floorMod(rank - 1, size), Math.floorMod(rank - 3, size)}, degree),
                Arrays.copyOf(new int[] {(rank + 1) % size, (rank + 3) % size}, degree),
                MPI.INFO_NULL,
                false);
    }

    public static void main(String[] counts) throws MPIException {
        MPI.Init(counts);
        Datatype vector = Datatype.createVector(2, 1, 2, MPI.INT);
        for (int size = 1; size <= MPI.COMM_WORLD.getSize(); size++) {
            Intracomm comm = MPI.COMM_WORLD.split(MPI.COMM_WORLD.getRank() < size ? 0 : MPI.UNDEFINED, 0);
            if (!comm.isNull()) {
                var program = new CollectiveProgram(comm);
                for (String count : counts) {
                    program.runAll(Integer.parseInt(count), MPI.INT, 0);
                    program.runAll(Integer.parseInt(count), vector, 1);
                }
            }
        }
        MPI.Finalize();
    }

    private void runAll(int n, Datatype type, int holes) throws MPIException {
        List<Started> all = new ArrayList<>();
        for (int kind = 0; kind < KINDS; kind++) {
            for (int inPlace = 0; inPlace < (kind >= 1 && kind <= 12 ? 2 : 1); inPlace++) {
                int[] sent = IntStream.range(0, 3 * MOST_RANKS * n)
                        .map(i -> (int) (2654435761L * (i + 100003L * rank)))
                        .toArray();
                IntBuffer expected =
                        IntBuffer.wrap(IntStream.of(sent).map(value -> ~value).toArray());
                IntBuffer result = MPI.newIntBuffer(sent.length).put(0, expected.array());
                IntBuffer direct = MPI.newIntBuffer(sent.length).put(0, sent);
                forms(kind, inPlace == 1, IntBuffer.wrap(sent), expected, n, type)
                        .blocking()
                        .call();
                int length = switch (kind) {
                    case 9 -> n * (rank % 3) / 2 * (1 + 2 * holes);
                    case 10 -> n * (1 + 2 * holes);
                    default -> kind == 12 && rank == 0 ? 0 : sent.length;
                };
                String name = "%d ranks, kind %d, count %d, holes %d, in place %d, rank %d"
                        .formatted(size, kind, n, holes, inPlace, rank);
                all.add(new Started(
                        name,
                        length,
                        expected,
                        result,
                        forms(kind, inPlace == 1, direct, result, n, type)
                                .nonBlocking()
                                .start()));
            }
        }
        for (Started started : all.reversed()) {
            started.request().waitFor();
            assertEquals(-1, started.expected().mismatch(started.result()), started.name());
            System.out.println(started.name() + ": "
                    + Arrays.hashCode(Arrays.copyOf(started.expected().array(), started.length())));
        }
    }

    private Forms forms(int kind, boolean inPlace, IntBuffer s, IntBuffer r, int n, Datatype t) {
        int root = (kind + n) % size;
        int[] counts = each(i -> n * (i % 3) / 2);
        int[] pairs = each(i -> n * ((i + rank) % 3) / 2);
        int[] starts = each(i -> (MOST_RANKS - 1 - i) * n);
        int[] bytes = each(i -> 12 * starts[i]);
        int[] ints = each(i -> pairs[i] * (t.equals(MPI.INT) ? 1 : 2));
        int[] same = each(_ -> n);
        Datatype[] types = Collections.nCopies(size, t).toArray(Datatype[]::new);
        Datatype[] plain = Collections.nCopies(size, MPI.INT).toArray(Datatype[]::new);
        return switch (kind) {
            case 0 -> new Forms(() -> comm.bcast(r, n, t, root), () -> comm.iBcast(r, n, t, root));
            case 1 ->
                inPlace
                        ? new Forms(() -> comm.gather(r, n, t, root), () -> comm.iGather(r, n, t, root))
                        : new Forms(
                                () -> comm.gather(s, n, t, r, n, t, root), () -> comm.iGather(s, n, t, r, n, t, root));
            case 2 ->
                inPlace
                        ? (rank == root
                                ? new Forms(
                                        () -> comm.gatherv(r, counts, starts, t, root),
                                        () -> comm.iGatherv(r, counts, starts, t, root))
                                : new Forms(
                                        () -> comm.gatherv(r, counts[rank], t, root),
                                        () -> comm.iGatherv(r, counts[rank], t, root)))
                        : new Forms(
                                () -> comm.gatherv(s, counts[rank], t, r, counts, starts, t, root),
                                () -> comm.iGatherv(s, counts[rank], t, r, counts, starts, t, root));
            case 3 ->
                inPlace
                        ? new Forms(() -> comm.scatter(r, n, t, root), () -> comm.iScatter(r, n, t, root))
                        : new Forms(
                                () -> comm.scatter(s, n, t, r, n, t, root),
                                () -> comm.iScatter(s, n, t, r, n, t, root));
            case 4 ->
                inPlace
                        ? (rank == root
                                ? new Forms(
                                        () -> comm.scatterv(r, counts, starts, t, root),
                                        () -> comm.iScatterv(r, counts, starts, t, root))
                                : new Forms(
                                        () -> comm.scatterv(r, counts[rank], t, root),
                                        () -> comm.iScatterv(r, counts[rank], t, root)))
                        : new Forms(
                                () -> comm.scatterv(s, counts, starts, t, r, counts[rank], t, root),
                                () -> comm.iScatterv(s, counts, starts, t, r, counts[rank], t, root));
            case 5 ->
                inPlace
                        ? new Forms(() -> comm.allGather(r, n, t), () -> comm.iAllGather(r, n, t))
                        : new Forms(() -> comm.allGather(s, n, t, r, n, t), () -> comm.iAllGather(s, n, t, r, n, t));
            case 6 ->
                inPlace
                        ? new Forms(
                                () -> comm.allGatherv(r, counts, starts, t),
                                () -> comm.iAllGatherv(r, counts, starts, t))
                        : new Forms(
                                () -> comm.allGatherv(s, counts[rank], t, r, counts, starts, t),
                                () -> comm.iAllGatherv(s, counts[rank], t, r, counts, starts, t));
            case 7 ->
                inPlace
                        ? new Forms(
                                () -> comm.reduce(r, n, t, compose, root), () -> comm.iReduce(r, n, t, compose, root))
                        : new Forms(
                                () -> comm.reduce(s, r, n, t, compose, root),
                                () -> comm.iReduce(s, r, n, t, compose, root));
            case 8 ->
                inPlace
                        ? new Forms(() -> comm.allReduce(r, n, t, compose), () -> comm.iAllReduce(r, n, t, compose))
                        : new Forms(
                                () -> comm.allReduce(s, r, n, t, compose), () -> comm.iAllReduce(s, r, n, t, compose));
            case 9 ->
                inPlace
                        ? new Forms(
                                () -> comm.reduceScatter(r, counts, t, compose),
                                () -> comm.iReduceScatter(r, counts, t, compose))
                        : new Forms(
                                () -> comm.reduceScatter(s, r, counts, t, compose),
                                () -> comm.iReduceScatter(s, r, counts, t, compose));
            case 10 ->
                inPlace
                        ? new Forms(
                                () -> comm.reduceScatterBlock(r, n, t, compose),
                                () -> comm.iReduceScatterBlock(r, n, t, compose))
                        : new Forms(
                                () -> comm.reduceScatterBlock(s, r, n, t, compose),
                                () -> comm.iReduceScatterBlock(s, r, n, t, compose));
            case 11 ->
                inPlace
                        ? new Forms(() -> comm.scan(r, n, t, compose), () -> comm.iScan(r, n, t, compose))
                        : new Forms(() -> comm.scan(s, r, n, t, compose), () -> comm.iScan(s, r, n, t, compose));
            case 12 ->
                inPlace
                        ? new Forms(() -> comm.exScan(r, n, t, compose), () -> comm.iExScan(r, n, t, compose))
                        : new Forms(() -> comm.exScan(s, r, n, t, compose), () -> comm.iExScan(s, r, n, t, compose));
            case 13 -> new Forms(() -> comm.allToAll(s, n, t, r, n, t), () -> comm.iAllToAll(s, n, t, r, n, t));
            case 14 ->
                new Forms(
                        () -> comm.allToAllv(s, pairs, starts, t, r, pairs, starts, t),
                        () -> comm.iAllToAllv(s, pairs, starts, t, r, pairs, starts, t));
            case 15 ->
                new Forms(
                        () -> comm.allToAllw(s, pairs, bytes, types, r, ints, bytes, plain),
                        () -> comm.iAllToAllw(s, pairs, bytes, types, r, ints, bytes, plain));
            case 16 ->
                new Forms(
                        () -> grid.neighborAllGather(s, n, t, r, n, t),
                        () -> grid.iNeighborAllGather(s, n, t, r, n, t));
            case 17 ->
                new Forms(
                        () -> graph.neighborAllGatherv(s, n, t, r, same, starts, t),
                        () -> graph.iNeighborAllGatherv(s, n, t, r, same, starts, t));
            case 18 ->
                new Forms(
                        () -> grid.neighborAllToAll(s, n, t, r, n, t), () -> grid.iNeighborAllToAll(s, n, t, r, n, t));
            default ->
                new Forms(
                        () -> graph.neighborAllToAllv(s, same, starts, t, r, same, starts, t),
                        () -> graph.iNeighborAllToAllv(s, same, starts, t, r, same, starts, t));
        };
    }

    private static int[] each(IntUnaryOperator value) {
        return IntStream.range(0, MOST_RANKS).map(value).toArray();
    }
}
