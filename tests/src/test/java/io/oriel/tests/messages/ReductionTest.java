package io.oriel.tests.messages;

import static io.oriel.datatype.Datatype.DOUBLE_INT;
import static io.oriel.datatype.Datatype.INT;
import static io.oriel.datatype.Datatype.SHORT_INT;
import static io.oriel.datatype.Datatype.contiguous;
import static io.oriel.datatype.Datatype.resized;
import static io.oriel.datatype.Datatype.vector;
import static io.oriel.tests.messages.MessageAssertions.assertHolds;
import static io.oriel.tests.messages.MessageAssertions.collectives;
import static io.oriel.tests.messages.MessageAssertions.ints;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.datatype.Datatype;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.collective.Collectives;
import io.oriel.runtime.collective.ReduceOp;
import io.oriel.tests.messages.BufferKind.Sample;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;

/** Tests the collectives that combine data. */
class ReductionTest {
    /** The counts are zero, short, long enough for recursive halving, and several segments with a remainder. */
    private static final int[] COUNTS = {0, 1, 7, 9001, 70_003};

    /** A function {@code a * x + b}, as two ints with a gap between them. Composing such functions does not commute. */
    private static final Datatype SPREAD = resized(vector(2, 1, 2, INT), 0, 16);

    private static final Datatype ADJACENT = contiguous(2, INT);

    @MpiTest(ranks = {1, 2, 3, 8})
    void scalarsAreReduced(Communicator world) {
        int size = world.size();
        assertEquals(size * (size + 1L) / 2, world.allReduce(world.rank() + 1, Op.SUM));
        assertEquals((1L << size) - 1, world.allReduce(1L << world.rank(), Op.BOR));
        assertEquals(-0.5 * (size - 1) - 1, world.allReduce(-0.5 * world.rank() - 1, Op.MIN));
    }

    @MpiTest(ranks = {1, 2, 3, 5, 8})
    void sumsWorkInEveryKindOfBuffer(Communicator world) {
        int size = world.size();
        for (BufferKind kind : BufferKind.values()) {
            for (int count : COUNTS) {
                MemorySegment mine = MemorySegment.ofArray(ints(count, i -> i * (world.rank() + 1)));
                MemorySegment sums = MemorySegment.ofArray(ints(count, i -> i * size * (size + 1) / 2));
                try (Sample in = kind.allocate(4 * count);
                        Sample out = kind.allocate(4 * count + 8)) {
                    in.bytes().copyFrom(mine);
                    world.allReduce(in.buffer(), out.buffer(), count, INT, Op.SUM);
                    assertHolds(sums, out.bytes(), count + " sums in " + kind);
                    assertHolds(mine, in.bytes(), "the input");

                    int root = count % size;
                    world.reduce(in.buffer(), world.rank() == root ? in.buffer() : null, count, INT, Op.SUM, root);
                    assertHolds(world.rank() == root ? sums : mine, in.bytes(), count + " sums in place");
                }
            }
        }
    }

    @MpiTest(ranks = 3)
    @OnEveryDataPath
    @Tag("slow")
    void tensOfMebibytesAreReducedInPlace(Communicator world) {
        int[] data = ints(6_000_001, i -> i + world.rank());
        world.allReduce(data, Op.SUM);
        assertArrayEquals(ints(data.length, i -> 3 * i + 3), data);
    }

    @MpiTest(ranks = {3, 5, 8})
    void everyRankGetsTheSameBits(Communicator world) {
        var random = new SplittableRandom(world.rank());
        for (int count : COUNTS) {
            double[] sums = random.doubles(count)
                    .map(x -> Math.scalb(x - 0.5, random.nextInt(40)))
                    .toArray();
            world.allReduce(sums, Op.SUM);
            double[] first = sums.clone();
            world.broadcast(first, 0);
            assertArrayEquals(first, sums);
        }
    }

    @MpiTest(ranks = {1, 3, 8})
    void aDerivedTypeLeavesItsGapsAlone(Communicator world) {
        for (int count : COUNTS) {
            int[] data = ints(4 * count, i -> i + world.rank());
            world.allReduce(data, data, count, SPREAD, Op.MAX);
            assertArrayEquals(ints(data.length, i -> i + (i % 2 == 0 ? world.size() - 1 : world.rank())), data);
        }
    }

    @MpiTest(ranks = {1, 3, 8})
    void pairsWithPaddingFindTheirRank(Communicator world) {
        int count = 30_001;
        MemorySegment doubles = Arena.ofAuto().allocate(16L * count, 8);
        MemorySegment shorts = Arena.ofAuto().allocate(8L * count, 8);
        for (long i = 0; i < count; i++) {
            short distance = (short) Math.floorMod(world.rank() - i, world.size());
            doubles.set(JAVA_DOUBLE, 16 * i, distance);
            doubles.set(JAVA_INT, 16 * i + 8, world.rank());
            shorts.set(JAVA_SHORT, 8 * i, (short) -distance);
            shorts.set(JAVA_INT, 8 * i + 4, world.rank());
        }
        world.allReduce(doubles, doubles, count, DOUBLE_INT, Op.MINLOC);
        world.allReduce(shorts, shorts, count, SHORT_INT, Op.MAXLOC);
        for (long i = 0; i < count; i++) {
            assertEquals(0, doubles.get(JAVA_DOUBLE, 16 * i));
            assertEquals(i % world.size(), doubles.get(JAVA_INT, 16 * i + 8));
            assertEquals(0, shorts.get(JAVA_SHORT, 8 * i));
            assertEquals(i % world.size(), shorts.get(JAVA_INT, 8 * i + 4));
        }
    }

    @MpiTest(ranks = {1, 2, 3, 5, 8})
    void anOperationThatDoesNotCommuteSeesRanksInOrder(Communicator world) {
        int rank = world.rank();
        Collectives collectives = collectives(world);
        for (Datatype type : new Datatype[] {ADJACENT, SPREAD}) {
            var functions = new Functions((int) type.extent() / Integer.BYTES);
            for (int count : new int[] {1, 9001, 40_003}) {
                int[] mine = functions.of(rank, rank + 1, 0, count);
                int[] all = functions.of(0, world.size(), 0, count);
                int[] result = new int[mine.length];
                collectives.allReduce(mine, result, count, type, functions);
                assertArrayEquals(all, result);

                for (int root = 0; root < world.size(); root++) {
                    result = mine.clone();
                    collectives.reduce(result, result, count, type, functions, root);
                    assertArrayEquals(rank == root ? all : mine, result);
                }

                collectives.scan(mine, result, count, type, functions);
                assertArrayEquals(functions.of(0, rank + 1, 0, count), result);

                result = mine.clone();
                collectives.exclusiveScan(result, result, count, type, functions);
                assertArrayEquals(rank == 0 ? mine : functions.of(0, rank, 0, count), result);

                result = functions.of(rank + 1, rank + 2, 0, count);
                Collectives.reduceLocal(mine, result, count, type, functions);
                assertArrayEquals(functions.of(rank, rank + 2, 0, count), result);
            }
        }
    }

    @MpiTest(ranks = {1, 2, 3, 8})
    void reduceScatterGivesEachRankItsShare(Communicator world) {
        int rank = world.rank();
        int size = world.size();
        var functions = new Functions(4);
        for (int scale : new int[] {1, 15_001}) {
            int[] share = new int[4 * scale];
            collectives(world)
                    .reduceScatter(functions.of(rank, rank + 1, 0, scale * size), share, scale, SPREAD, functions);
            assertArrayEquals(functions.of(0, size, rank * scale, scale), share);

            int[] counts = ints(size, r -> (r + 1) % 3 * scale);
            int before = Arrays.stream(counts, 0, rank).sum();
            int[] data = ints(Arrays.stream(counts).sum(), i -> i + rank);
            collectives(world).reduceScatter(data, data, counts, INT, ReduceOp.of(Op.MAX));
            assertArrayEquals(ints(counts[rank], i -> before + i + size - 1), Arrays.copyOf(data, counts[rank]));
        }
    }

    /**
     * Composes linear functions that take {@code width} ints each. The constant term is in the middle of those ints.
     */
    private record Functions(int width) implements ReduceOp.Custom {
        /** Returns some elements of the composition over a range of ranks. */
        int[] of(int fromRank, int toRank, int first, int count) {
            int[] result = new int[count * width];
            for (int i = 0; i < count; i++) {
                int factor = 1;
                int offset = 0;
                for (int rank = fromRank; rank < toRank; rank++) {
                    factor *= 2 * rank + 3;
                    offset = offset * (2 * rank + 3) + first + i + rank * rank + 1;
                }
                result[i * width] = factor;
                result[i * width + width / 2] = offset;
            }
            return result;
        }

        @Override
        public void apply(MemorySegment in, MemorySegment inOut, int count) {
            for (long i = 0; i < (long) count * width; i += width) {
                long second = i + width / 2;
                int factor = inOut.getAtIndex(JAVA_INT, i);
                inOut.setAtIndex(JAVA_INT, i, in.getAtIndex(JAVA_INT, i) * factor);
                inOut.setAtIndex(
                        JAVA_INT,
                        second,
                        in.getAtIndex(JAVA_INT, second) * factor + inOut.getAtIndex(JAVA_INT, second));
            }
        }
    }
}
