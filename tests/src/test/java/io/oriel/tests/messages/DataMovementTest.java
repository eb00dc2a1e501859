package io.oriel.tests.messages;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.INT;
import static io.oriel.datatype.Datatype.resized;
import static io.oriel.datatype.Datatype.vector;
import static io.oriel.runtime.collective.Collectives.IN_PLACE;
import static io.oriel.tests.messages.MessageAssertions.assertHolds;
import static io.oriel.tests.messages.MessageAssertions.collectives;
import static io.oriel.tests.messages.MessageAssertions.ints;
import static io.oriel.tests.messages.MessageAssertions.noise;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Status;
import io.oriel.runtime.collective.PerRankBuffer;
import io.oriel.tests.messages.BufferKind.Sample;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Tests the collectives that move data. */
class DataMovementTest {
    private static final int[] COUNTS = {0, 1, 700, 30_001};

    private static int value(int rank, int index) {
        return rank * 1_000_000 + index + 1;
    }

    @MpiTest(ranks = {1, 2, 3, 8})
    void nobodyLeavesABarrierBeforeTheLastHasCome(Communicator world) throws InterruptedException {
        for (int late = 0; late < world.size(); late++) {
            if (world.rank() == late) {
                Thread.sleep(10);
            }
            // On Linux, all processes read one monotonic clock.
            long came = System.nanoTime();
            world.barrier();
            long left = System.nanoTime();
            assertTrue(world.allReduce(came, Op.MAX) <= left);
        }
    }

    @MpiTest(ranks = {1, 2, 3, 8})
    void broadcastReachesAllFromEveryRoot(Communicator world) {
        BufferKind[] kinds = BufferKind.values();
        for (int root = 0; root < world.size(); root++) {
            for (int size : new int[] {0, 5, 9000, 1 << 20}) {
                try (Sample mine = kinds[(world.rank() + root) % kinds.length].allocate(size + 8)) {
                    mine.bytes().copyFrom(noise(root, world.rank() == root ? size : 0));
                    world.broadcast(mine.buffer(), size, BYTE, root);
                    assertHolds(noise(root, size), mine.bytes(), size + " bytes from rank " + root);
                }
            }
        }
    }

    @MpiTest(ranks = {1, 2, 3, 5, 8})
    void allGatherOrdersBlocksByRank(Communicator world) {
        assertArrayEquals(
                LongStream.range(0, world.size()).map(rank -> -rank).toArray(), world.allGather(-world.rank()));
        for (int count : COUNTS) {
            int[] expected = ints(count * world.size(), i -> value(i / count, i % count));
            int[] all = new int[expected.length];
            world.allGather(ints(count, i -> value(world.rank(), i)), all);
            assertArrayEquals(expected, all);

            int[] inPlace = ints(expected.length, i -> i / count == world.rank() ? expected[i] : 0);
            collectives(world).allGather(IN_PLACE, 0, null, PerRankBuffer.regular(inPlace, count, INT));
            assertArrayEquals(expected, inPlace);
        }
    }

    @MpiTest(ranks = {1, 3, 8})
    void blocksCanBeTheColumnsOfAMatrix(Communicator world) {
        int size = world.size();
        for (int rows : new int[] {3, 5000}) {
            Datatype column = resized(vector(rows, 1, size, INT), 0, Integer.BYTES);
            int[] mine = ints(rows, row -> value(world.rank(), row));
            int[] matrix = new int[rows * size];
            collectives(world).allGather(mine, rows, INT, PerRankBuffer.regular(matrix, 1, column));
            assertArrayEquals(ints(matrix.length, i -> value(i % size, i / size)), matrix);

            int[] back = new int[rows];
            collectives(world).scatter(PerRankBuffer.regular(matrix, 1, column), back, rows, INT, size - 1);
            assertArrayEquals(mine, back);
        }
    }

    @MpiTest(ranks = {1, 2, 3, 8})
    void gatherAndScatterWorkFromEveryRootAndInPlace(Communicator world) {
        for (int root = 0; root < world.size(); root++) {
            for (int count : COUNTS) {
                boolean isRoot = world.rank() == root;
                boolean inPlace = isRoot && root % 2 == 1;
                int[] mine = ints(count, i -> value(world.rank(), i));
                int[] expected = ints(count * world.size(), i -> value(i / count, i % count));
                int[] all = isRoot
                        ? ints(expected.length, i -> inPlace && i / count == world.rank() ? expected[i] : 0)
                        : null;
                collectives(world)
                        .gather(inPlace ? IN_PLACE : mine, count, INT, PerRankBuffer.regular(all, count, INT), root);
                assertArrayEquals(isRoot ? expected : null, all);

                int[] back = new int[count];
                collectives(world)
                        .scatter(PerRankBuffer.regular(all, count, INT), inPlace ? IN_PLACE : back, count, INT, root);
                assertArrayEquals(inPlace ? new int[count] : mine, back);
            }
        }
    }

    @MpiTest(ranks = {1, 2, 3, 5, 8})
    void varyingBlocksMayBeEmptyApartAndOutOfOrder(Communicator world) {
        int size = world.size();
        for (int scale : new int[] {1, 4000}) {
            int[] counts = ints(size, rank -> (rank + 1) % 3 * scale);
            int[] displacements = ints(size, rank -> (size - 1 - rank) * 3 * scale + 1);
            int[] expected = new int[3 * scale * size];
            for (int rank = 0; rank < size; rank++) {
                for (int i = 0; i < counts[rank]; i++) {
                    expected[displacements[rank] + i] = value(rank, i);
                }
            }
            int[] mine = ints(counts[world.rank()], i -> value(world.rank(), i));

            int[] all = new int[expected.length];
            collectives(world)
                    .allGather(mine, mine.length, INT, PerRankBuffer.varying(all, counts, displacements, INT));
            assertArrayEquals(expected, all);

            int[] gathered = new int[expected.length];
            PerRankBuffer atRoot = world.rank() == 0
                    ? PerRankBuffer.varying(gathered, counts, displacements, INT)
                    : PerRankBuffer.varying(null, null, null, null);
            collectives(world).gather(mine, mine.length, INT, atRoot, 0);
            assertArrayEquals(world.rank() == 0 ? expected : new int[expected.length], gathered);

            int[] back = new int[mine.length];
            collectives(world).scatter(atRoot, back, back.length, INT, 0);
            assertArrayEquals(mine, back);
        }
    }

    @MpiTest(ranks = {1, 2, 3, 8})
    void allToAllTransposes(Communicator world) {
        int rank = world.rank();
        int size = world.size();
        for (int count : COUNTS) {
            int[] in = new int[count * size];
            collectives(world)
                    .allToAll(
                            PerRankBuffer.regular(ints(in.length, i -> value(rank, i)), count, INT),
                            PerRankBuffer.regular(in, count, INT));
            assertArrayEquals(ints(in.length, i -> value(i / count, rank * count + i % count)), in);
        }
        // Each rank sends to rank r its r elements from index r on.
        int[] in = new int[rank * size];
        collectives(world)
                .allToAll(
                        PerRankBuffer.varying(
                                ints(2 * size, i -> value(rank, i)), ints(size, r -> r), ints(size, r -> r), INT),
                        PerRankBuffer.varying(in, ints(size, _ -> rank), ints(size, r -> r * rank), INT));
        assertArrayEquals(ints(in.length, i -> value(i / rank, rank + i % rank)), in);
    }

    @MpiTest(ranks = {1, 3})
    void theCommunicatorOffersEveryForm(Communicator world) {
        int rank = world.rank();
        int size = world.size();
        int root = size - 1;
        int[] all = rank == root ? new int[2 * size] : null;
        world.gather(new int[] {2 * rank, 2 * rank + 1}, all, root);
        assertArrayEquals(rank == root ? ints(2 * size, i -> i) : null, all);
        int[] pair = new int[2];
        world.scatter(all, pair, root);
        assertArrayEquals(new int[] {2 * rank, 2 * rank + 1}, pair);

        int[] counts = ints(size, r -> r);
        int[] starts = ints(size, r -> r * (r - 1) / 2);
        int[] expected = IntStream.range(0, size)
                .flatMap(r -> IntStream.of(ints(r, _ -> r)))
                .toArray();
        int[] gathered = new int[expected.length];
        world.allGatherv(ints(rank, _ -> rank), rank, gathered, counts, starts, INT);
        assertArrayEquals(expected, gathered);
        int[] share = new int[rank];
        world.scatterv(gathered, counts, starts, share, rank, INT, root);
        int[] atRoot = new int[expected.length];
        world.gatherv(share, rank, atRoot, counts, starts, INT, root);
        assertArrayEquals(rank == root ? expected : new int[expected.length], atRoot);

        int[] in = new int[size];
        world.allToAll(ints(size, to -> value(rank, to)), in);
        assertArrayEquals(ints(size, from -> value(from, rank)), in);
        int[] shares = new int[rank * size];
        world.allToAllv(expected, counts, starts, shares, ints(size, _ -> rank), ints(size, r -> r * rank), INT);
        assertArrayEquals(ints(shares.length, _ -> rank), shares);

        assertEquals(rank + 1, world.scan(1, Op.SUM));
        assertEquals(0.5 * (rank + 1), world.scan(0.5, Op.SUM));
        int[] before = {-1};
        world.exclusiveScan(new int[] {2}, before, 1, INT, Op.SUM);
        assertEquals(rank == 0 ? -1 : 2 * rank, before[0]);

        assertTrue(world.tryProbe(Communicator.ANY_SOURCE, 9).isEmpty());
        world.barrier();
        world.send(new int[3], rank, 9);
        Status status = world.probe(Communicator.ANY_SOURCE, 9);
        assertEquals(new Status(rank, 9, 12), status);
        assertEquals(Optional.of(status), world.tryProbe(rank, Communicator.ANY_TAG));
        assertEquals(status, world.receive(new int[3], rank, 9));
        if (size > 1) {
            MessageAssertions.assertFails(
                    ErrorClass.COUNT, "equally", () -> world.allToAll(new int[size + 1], new int[size + 1]));
        }
    }
}
