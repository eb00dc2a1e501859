package io.oriel.tests.mpi;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.oriel.junit.MpiTest;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import mpi.Int2;
import mpi.LongInt;
import mpi.MPI;
import mpi.MPIException;
import mpi.Struct;

class StructTest extends MpiSuite {
    /** A field and an array of two for each primitive type, then nested records and other datatypes. */
    private static final class Sample extends Struct {
        final int oneByte = addByte();
        final int twoBytes = addByte(2);
        final int oneChar = addChar();
        final int twoChars = addChar(2);
        final int oneShort = addShort();
        final int twoShorts = addShort(2);
        final int oneInt = addInt();
        final int twoInts = addInt(2);
        final int oneLong = addLong();
        final int twoLongs = addLong(2);
        final int oneFloat = addFloat();
        final int twoFloats = addFloat(2);
        final int oneDouble = addDouble();
        final int twoDoubles = addDouble(2);
        final int onePair = addStruct(MPI.int2);
        final int twoPairs = addStruct(MPI.longInt, 2);
        final int oneComplex = addData(MPI.FLOAT_COMPLEX);
        final int twoComplexes = addData(MPI.DOUBLE_COMPLEX, 2);

        Sample() throws MPIException {}

        @Override
        protected View newData() {
            return new View();
        }

        final class View extends Struct.Data {
            void fill(int seed) throws MPIException {
                putByte(oneByte, (byte) (seed + 1));
                putByte(twoBytes, 1, (byte) (seed + 2));
                putChar(oneChar, (char) (seed + 3));
                putChar(twoChars, 1, (char) (seed + 4));
                putShort(oneShort, (short) (seed + 5));
                putShort(twoShorts, 1, (short) (seed + 6));
                putInt(oneInt, seed + 7);
                putInt(twoInts, 1, seed + 8);
                putLong(oneLong, seed + 9);
                putLong(twoLongs, 1, seed + 10);
                putFloat(oneFloat, seed + 11);
                putFloat(twoFloats, 1, seed + 12);
                putDouble(oneDouble, seed + 13);
                putDouble(twoDoubles, 1, seed + 14);
                Int2.Data pair = getData(MPI.int2, onePair);
                pair.putIndex(seed + 15);
                LongInt.Data second = getData(MPI.longInt, twoPairs, 1);
                second.putValue(seed + 16);
                getBuffer(MPI.FLOAT_COMPLEX, oneComplex).putFloat(0, seed + 17);
                getBuffer(MPI.DOUBLE_COMPLEX, twoComplexes, 1).putDouble(0, seed + 18);
            }

            double[] values() {
                return new double[] {
                    getByte(oneByte),
                    getByte(twoBytes, 1),
                    getChar(oneChar),
                    getChar(twoChars, 1),
                    getShort(oneShort),
                    getShort(twoShorts, 1),
                    getInt(oneInt),
                    getInt(twoInts, 1),
                    getLong(oneLong),
                    getLong(twoLongs, 1),
                    getFloat(oneFloat),
                    getFloat(twoFloats, 1),
                    getDouble(oneDouble),
                    getDouble(twoDoubles, 1),
                    getInt(onePair + 4),
                    getLong(twoPairs + 16),
                    getFloat(oneComplex),
                    getDouble(twoComplexes + 16)
                };
            }
        }
    }

    @MpiTest
    void recordsTravelWithAllTheirFields() throws MPIException {
        Sample sample = new Sample();
        assertEquals(
                List.of(0, 1, 3, 5, 9, 11, 15, 19, 27, 35, 51, 55, 63, 71, 87, 95, 127, 135),
                List.of(
                        sample.oneByte,
                        sample.twoBytes,
                        sample.oneChar,
                        sample.twoChars,
                        sample.oneShort,
                        sample.twoShorts,
                        sample.oneInt,
                        sample.twoInts,
                        sample.oneLong,
                        sample.twoLongs,
                        sample.oneFloat,
                        sample.twoFloats,
                        sample.oneDouble,
                        sample.twoDoubles,
                        sample.onePair,
                        sample.twoPairs,
                        sample.oneComplex,
                        sample.twoComplexes));
        assertEquals(168, sample.getExtent());
        ByteBuffer sent = MPI.newByteBuffer(3 * sample.getExtent());
        Sample.View second = sample.getData(sent, 1);
        Sample.View third = sample.getData(sent, 2);
        second.fill(rank);
        third.fill(50 + rank);
        byte[] arrived = new byte[2 * sample.getExtent()];
        world.sendRecv(second.getBuffer(), 2, sample.getType(), next, 0, arrived, 2, sample.getType(), previous, 0);
        assertArrayEquals(
                valuesFrom(previous), sample.<Sample.View>getData(arrived).values());
        assertArrayEquals(
                valuesFrom(50 + previous),
                sample.<Sample.View>getData(arrived, 1).values());
        assertArrayEquals(new double[18], sample.<Sample.View>getData(sent).values());
    }

    @MpiTest(ranks = 1)
    void theLayoutIsFixedOnceItIsUsed() throws MPIException {
        Sample sample = new Sample();
        assertThrows(IllegalArgumentException.class, () -> sample.addInt(-1));
        assertEquals(200, sample.setOffset(200).addInt());
        assertEquals(208, sample.getExtent());
        assertThrows(IllegalStateException.class, sample::addInt);
    }

    private static double[] valuesFrom(int seed) {
        return IntStream.rangeClosed(seed + 1, seed + 18).asDoubleStream().toArray();
    }
}
