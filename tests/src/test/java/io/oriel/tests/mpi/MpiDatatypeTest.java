package io.oriel.tests.mpi;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.junit.MpiTest;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.util.List;
import mpi.Datatype;
import mpi.DoubleComplex;
import mpi.DoubleInt;
import mpi.FloatComplex;
import mpi.FloatInt;
import mpi.Int2;
import mpi.LongInt;
import mpi.MPI;
import mpi.MPIException;
import mpi.ShortInt;

class MpiDatatypeTest extends MpiSuite {
    @MpiTest(ranks = 1)
    void sizesAndBoundsCountBaseElements() throws MPIException {
        for (Datatype type : List.of(
                MPI.BYTE, MPI.BOOLEAN, MPI.CHAR, MPI.SHORT, MPI.INT, MPI.LONG, MPI.FLOAT, MPI.DOUBLE, MPI.PACKED)) {
            assertShape(type, 1, 0, 1);
        }
        assertShape(MPI.FLOAT_COMPLEX, 2, 0, 2);
        assertShape(MPI.DOUBLE_COMPLEX, 2, 0, 2);
        assertShape(MPI.INT2, 8, 0, 8);
        assertShape(MPI.FLOAT_INT, 8, 0, 8);
        assertShape(MPI.SHORT_INT, 6, 0, 8);
        assertShape(MPI.LONG_INT, 12, 0, 16);
        assertShape(MPI.DOUBLE_INT, 12, 0, 16);
        assertShape(Datatype.createContiguous(3, MPI.LONG), 3, 0, 3);
        assertShape(Datatype.createVector(3, 2, 4, MPI.INT), 6, 0, 10);
        assertShape(Datatype.createHVector(2, 1, 10, MPI.INT), 2, 0, 3);
        assertShape(Datatype.createIndexed(new int[] {1, 2}, new int[] {5, 2, 99}, MPI.SHORT), 3, 2, 4);
        assertShape(Datatype.createHIndexed(new int[] {1, 2}, new int[] {40, 16}, MPI.DOUBLE), 3, 2, 4);
        assertShape(
                Datatype.createStruct(new int[] {1, 1}, new int[] {0, 8}, new Datatype[] {MPI.DOUBLE, MPI.INT, null}),
                12,
                0,
                16);
        Datatype resized =
                Datatype.createResized(Datatype.createIndexed(new int[] {2}, new int[] {1}, MPI.INT), -4, 24);
        assertShape(resized, 2, -1, 6);
        assertEquals(List.of(1, 2), List.of(resized.getTrueLb(), resized.getTrueExtent()));
        assertFails(MPI.ERR_COUNT, "4294967296", Datatype.createVector(1 << 16, 1 << 16, 1 << 16, MPI.INT)::getSize);
        assertFails(MPI.ERR_COUNT, "-1", () -> Datatype.createContiguous(-1, MPI.INT));
        assertFails(MPI.ERR_ARG, "null", () -> Datatype.createIndexed(null, new int[1], MPI.INT));
    }

    @MpiTest(ranks = 1)
    void aTypeOutlivesThoseItIsMadeFrom() throws MPIException {
        Datatype type = Datatype.createVector(2, 1, 2, MPI.INT);
        int key = Datatype.createKeyval();
        type.commit();
        type.setName("ends");
        type.setAttr(key, 5);
        Datatype copy = type.dup().clone();
        assertEquals(List.of("ends", "MPI_INT32_T"), List.of(type.getName(), MPI.INT.getName()));
        type.free();
        assertTrue(type.isNull() && MPI.DATATYPE_NULL.isNull());
        assertFails(MPI.ERR_TYPE, "freed", type::commit);
        assertFails(MPI.ERR_TYPE, "freed", () -> world.allGather(new int[3], 1, MPI.INT, new int[3], 1, type));
        assertFails(MPI.ERR_TYPE, "predefined", MPI.INT::free);
        Datatype.freeKeyval(key);
        assertEquals(5, copy.getAttr(key));
        copy.deleteAttr(key);
        assertFails(MPI.ERR_KEYVAL, "freed", () -> copy.getAttr(key));
        int[] found = new int[2];
        world.sendRecv(new int[] {1, 2, 3}, 1, copy, 0, 0, found, 2, MPI.INT, 0, 0);
        assertArrayEquals(new int[] {1, 3}, found);
    }

    @MpiTest(ranks = {1, 3})
    void pairsFindTheRankWithTheExtremeValue() throws MPIException {
        ByteBuffer buffer = MPI.newByteBuffer(32);
        Int2.Data ints = MPI.int2.getData(buffer, 1);
        ints.putValue(-rank);
        ints.putIndex(10 + rank);
        world.allReduce(buffer, 2, MPI.INT2, MPI.MINLOC);
        assertEquals(1 - size, ints.getValue());
        assertEquals(9 + size, ints.getIndex());
        ShortInt.Data shorts = MPI.shortInt.getData(buffer, 1);
        shorts.putValue((short) -rank);
        shorts.putIndex(10 + rank);
        world.allReduce(buffer, 2, MPI.SHORT_INT, MPI.MINLOC);
        assertEquals(1 - size, shorts.getValue());
        assertEquals(9 + size, shorts.getIndex());
        LongInt.Data longs = MPI.longInt.getData(buffer, 1);
        longs.putValue(-rank);
        longs.putIndex(10 + rank);
        world.allReduce(buffer, 2, MPI.LONG_INT, MPI.MINLOC);
        assertEquals(1 - size, longs.getValue());
        assertEquals(9 + size, longs.getIndex());
        FloatInt.Data floats = MPI.floatInt.getData(buffer, 1);
        floats.putValue(-rank);
        floats.putIndex(10 + rank);
        world.allReduce(buffer, 2, MPI.FLOAT_INT, MPI.MAXLOC);
        assertEquals(0, floats.getValue());
        assertEquals(10, floats.getIndex());
        DoubleInt.Data doubles = MPI.doubleInt.getData(buffer, 1);
        doubles.putValue(-rank);
        doubles.putIndex(10 + rank);
        world.allReduce(buffer, 2, MPI.DOUBLE_INT, MPI.MINLOC);
        assertEquals(1 - size, doubles.getValue());
        assertEquals(9 + size, doubles.getIndex());
    }

    @MpiTest
    void complexNumbersMultiply() throws MPIException {
        ByteBuffer floatBytes = MPI.newByteBuffer(32);
        FloatComplex floatFactor = FloatComplex.get(floatBytes, 1);
        floatFactor.putReal(1 + rank);
        floatFactor.putImag(3);
        float[] floatProducts = new float[4];
        world.allReduce(floatFactor.getBuffer(), MPI.slice(floatProducts, 2), 1, MPI.FLOAT_COMPLEX, MPI.PROD);
        assertEquals(-7, FloatComplex.get(floatProducts, 1).getReal());
        assertEquals(9, FloatComplex.get(FloatBuffer.wrap(floatProducts), 1).getImag());
        assertEquals(9, FloatComplex.get(MPI.slice(floatProducts, 2)).getImag());
        assertEquals(2, FloatComplex.get(new float[] {1, 2}).getImag());
        assertEquals(5, FloatComplex.get(floatBytes.putFloat(0, 5)).getReal());
        ByteBuffer doubleBytes = MPI.newByteBuffer(32);
        DoubleComplex doubleFactor = DoubleComplex.get(doubleBytes, 1);
        doubleFactor.putReal(1 + rank);
        doubleFactor.putImag(3);
        double[] doubleProducts = new double[4];
        world.allReduce(doubleFactor.getBuffer(), MPI.slice(doubleProducts, 2), 1, MPI.DOUBLE_COMPLEX, MPI.PROD);
        assertEquals(-7, DoubleComplex.get(doubleProducts, 1).getReal());
        assertEquals(9, DoubleComplex.get(DoubleBuffer.wrap(doubleProducts), 1).getImag());
        assertEquals(9, DoubleComplex.get(MPI.slice(doubleProducts, 2)).getImag());
        assertEquals(2, DoubleComplex.get(new double[] {1, 2}).getImag());
        assertEquals(5, DoubleComplex.get(doubleBytes.putDouble(0, 5)).getReal());
    }

    private static void assertShape(Datatype type, int size, int lowerBound, int extent) throws MPIException {
        assertEquals(List.of(size, lowerBound, extent), List.of(type.getSize(), type.getLb(), type.getExtent()));
    }
}
