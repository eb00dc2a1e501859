package io.oriel.tests.mpi;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.junit.MpiTest;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import mpi.Comm;
import mpi.Datatype;
import mpi.MPI;
import mpi.MPIException;
import mpi.Op;
import mpi.UserFunction;

class CollectiveTest extends MpiSuite {
    @MpiTest(ranks = {1, 2, 3, 8})
    void regularBlocksGoWhereTheyBelong() throws MPIException {
        int root = size - 1;
        int[] all = each(r -> 10 + r);
        int[] mine = {10 + rank};
        int[] found = rank == root ? all.clone() : new int[size];
        world.bcast(found, size, MPI.INT, root);
        assertArrayEquals(all, found);

        found = rank == root ? new int[size] : null;
        world.gather(mine, 1, MPI.INT, found, 1, rank == root ? MPI.INT : MPI.DATATYPE_NULL, root);
        assertArrayEquals(rank == root ? all : null, found);
        found = rank == root ? onlyMine(all) : mine.clone();
        world.gather(found, 1, MPI.INT, root);
        assertArrayEquals(rank == root ? all : mine, found);

        found = new int[1];
        world.scatter(rank == root ? all : null, 1, rank == root ? MPI.INT : null, found, 1, MPI.INT, root);
        assertArrayEquals(mine, found);
        found = rank == root ? all.clone() : new int[1];
        world.scatter(found, 1, MPI.INT, root);
        assertArrayEquals(rank == root ? all : mine, found);

        found = new int[size];
        world.allGather(mine, 1, MPI.INT, found, 1, MPI.INT);
        assertArrayEquals(all, found);
        found = onlyMine(all);
        world.allGather(found, 1, MPI.INT);
        assertArrayEquals(all, found);

        world.allToAll(each(r -> 100 * rank + r), 1, MPI.INT, found, 1, MPI.INT);
        assertArrayEquals(each(r -> 100 * r + rank), found);
        assertFails(MPI.ERR_ROOT, "root -1", () -> world.bcast(mine, 1, MPI.INT, -1));
    }

    /** The blocks lie in reverse order. */
    @MpiTest(ranks = {1, 2, 3, 8})
    void varyingBlocksGoWhereTheyBelong() throws MPIException {
        int[] ones = each(_ -> 1);
        int[] places = each(r -> size - 1 - r);
        int[] all = each(r -> 10 + places[r]);
        int[] mine = {10 + rank};
        int[] onlyMine = each(r -> places[r] == rank ? mine[0] : 0);

        int[] found = new int[size];
        world.gatherv(mine, 1, MPI.INT, found, ones, places, MPI.INT, 0);
        assertArrayEquals(rank == 0 ? all : new int[size], found);
        int[] share = new int[1];
        world.scatterv(all, ones, places, MPI.INT, share, 1, MPI.INT, 0);
        assertArrayEquals(mine, share);
        if (rank == 0) {
            found = onlyMine.clone();
            world.gatherv(found, ones, places, MPI.INT, 0);
            world.scatterv(found, ones, places, MPI.INT, 0);
            assertArrayEquals(all, found);
        } else {
            assertFails(MPI.ERR_ARG, "for the root", () -> world.gatherv(all, ones, places, MPI.INT, 0));
            share = new int[1];
            world.gatherv(mine, 1, MPI.INT, 0);
            world.scatterv(share, 1, MPI.INT, 0);
            assertArrayEquals(mine, share);
        }

        found = new int[size];
        world.allGatherv(mine, 1, MPI.INT, found, ones, places, MPI.INT);
        assertArrayEquals(all, found);
        world.allGatherv(onlyMine, ones, places, MPI.INT);
        assertArrayEquals(all, onlyMine);
        world.allToAllv(each(r -> 100 * rank + r), ones, each(r -> r), MPI.INT, found, ones, places, MPI.INT);
        assertArrayEquals(each(r -> 100 * places[r] + rank), found);
    }

    @MpiTest(ranks = {1, 2, 3, 8})
    void reductionsCombineAllRanks() throws MPIException {
        int[] input = each(r -> rank + r);
        int base = size * (size - 1) / 2;
        int[] sums = each(r -> base + size * r);
        int[] found = new int[size];
        world.allReduce(input, found, size, MPI.INT, MPI.SUM);
        assertArrayEquals(sums, found);
        found = new int[size];
        world.reduce(input, rank == 0 ? found : null, size, MPI.INT, MPI.SUM, 0);
        assertArrayEquals(rank == 0 ? sums : new int[size], found);
        found = input.clone();
        world.reduce(found, size, MPI.INT, MPI.SUM, 0);
        assertArrayEquals(rank == 0 ? sums : input, found);

        int[][] shares = {new int[1], new int[1], input.clone(), input.clone()};
        world.reduceScatter(input, shares[0], each(_ -> 1), MPI.INT, MPI.SUM);
        world.reduceScatterBlock(input, shares[1], 1, MPI.INT, MPI.SUM);
        world.reduceScatter(shares[2], each(_ -> 1), MPI.INT, MPI.SUM);
        world.reduceScatterBlock(shares[3], 1, MPI.INT, MPI.SUM);
        for (int[] share : shares) {
            assertEquals(sums[rank], share[0]);
        }

        int[][] scans = {{0}, {1}, {0}, {1}};
        world.scan(new int[] {1}, scans[0], 1, MPI.INT, MPI.SUM);
        world.scan(scans[1], 1, MPI.INT, MPI.SUM);
        world.exScan(new int[] {1}, scans[2], 1, MPI.INT, MPI.SUM);
        world.exScan(scans[3], 1, MPI.INT, MPI.SUM);
        assertArrayEquals(new int[][] {{rank + 1}, {rank + 1}, {rank}, {Math.max(rank, 1)}}, scans);
    }

    @MpiTest(ranks = 1)
    void eachPredefinedOperationIsItself() throws MPIException {
        Op[] ops = {MPI.MAX, MPI.MIN, MPI.SUM, MPI.PROD, MPI.LAND, MPI.BAND, MPI.LOR, MPI.BOR, MPI.LXOR, MPI.BXOR};
        int[][] expected = {{6, 3}, {3, 0}, {9, 3}, {18, 0}, {1, 0}, {2, 0}, {1, 1}, {7, 3}, {0, 1}, {5, 3}};
        for (int i = 0; i < ops.length; i++) {
            int[] found = {3, 3};
            Comm.reduceLocal(new int[] {6, 0}, found, 2, MPI.INT, ops[i]);
            assertArrayEquals(expected[i], found);
        }
        char[] letters = {1};
        Comm.reduceLocal(new char[] {0xffff}, letters, 1, MPI.CHAR, MPI.MAX);
        assertEquals(0xffff, letters[0]);
        boolean[] flags = {false};
        Comm.reduceLocal(new boolean[] {true}, flags, 1, MPI.BOOLEAN, MPI.BOR);
        assertTrue(flags[0]);
        assertFails(MPI.ERR_OP, "DOUBLE", () -> world.allReduce(new double[1], 1, MPI.DOUBLE, MPI.BAND));
        assertFails(MPI.ERR_OP, "predefined", MPI.SUM::free);
    }

    /** Appending digits does not commute. An element is the number, and ten to the power of its length. */
    @MpiTest(ranks = {1, 2, 3, 8})
    void aUserFunctionSeesTheRanksInOrder() throws MPIException {
        UserFunction onArrays = new UserFunction() {
            @Override
            public void call(Object in, Object inOut, int count, Datatype type) {
                append(LongBuffer.wrap((long[]) in), LongBuffer.wrap((long[]) inOut), count);
            }
        };
        UserFunction onBuffers = new UserFunction() {
            @Override
            public void call(ByteBuffer in, ByteBuffer inOut, int count, Datatype type) {
                append(in.asLongBuffer(), inOut.asLongBuffer(), count);
            }
        };
        Datatype digits = Datatype.createContiguous(2, MPI.LONG);
        for (UserFunction function : List.of(onArrays, onBuffers)) {
            Op op = new Op(function, false);
            long[] found = {rank + 1, 10, 9 - rank, 10};
            world.allReduce(found, 2, digits, op);
            assertEquals(
                    "12345678".substring(0, size) + " " + "98765432".substring(0, size), found[0] + " " + found[2]);
            assertFalse(op.isCommutative() || op.isNull());
            op.free();
            assertTrue(op.isNull());
            assertFails(MPI.ERR_OP, "freed", () -> world.allReduce(found, 2, digits, op));
        }
    }

    @MpiTest(ranks = 1)
    void aUserFunctionGetsArraysOfTheBaseType() throws MPIException {
        List<Class<?>> seen = new ArrayList<>();
        Op first = new Op(
                new UserFunction() {
                    @Override
                    public void call(Object in, Object inOut, int count, Datatype type) throws MPIException {
                        seen.add(in.getClass().componentType());
                        System.arraycopy(in, 0, inOut, 0, count * type.getExtent());
                    }
                },
                true);
        for (Datatype type :
                List.of(MPI.BOOLEAN, MPI.CHAR, MPI.SHORT, MPI.INT, MPI.FLOAT_COMPLEX, MPI.DOUBLE, MPI.LONG_INT)) {
            byte[] in = new byte[32];
            byte[] inOut = new byte[32];
            in[0] = 1;
            Comm.reduceLocal(in, inOut, 2, type, first);
            assertArrayEquals(in, inOut);
        }
        assertEquals(
                List.of(boolean.class, char.class, short.class, int.class, float.class, double.class, byte.class),
                seen);
        Op none = new Op(new UserFunction() {}, true);
        assertFails(MPI.ERR_OP, "must override", () -> Comm.reduceLocal(new int[1], new int[1], 1, MPI.INT, none));
    }

    private static void append(LongBuffer left, LongBuffer right, int count) {
        for (int i = 0; i < 2 * count; i += 2) {
            right.put(i, left.get(i) * right.get(i + 1) + right.get(i));
            right.put(i + 1, left.get(i + 1) * right.get(i + 1));
        }
    }

    private int[] each(IntUnaryOperator value) {
        return IntStream.range(0, size).map(value).toArray();
    }

    private int[] onlyMine(int[] all) {
        return each(r -> r == rank ? all[r] : 0);
    }
}
