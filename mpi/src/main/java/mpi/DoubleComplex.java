package mpi;

import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;

/** A view of one {@link MPI#DOUBLE_COMPLEX} in a buffer or array. An index counts complex numbers. */
public final class DoubleComplex {
    private final DoubleBuffer buffer;
    private final int start;

    private DoubleComplex(DoubleBuffer buffer, int index) {
        this.buffer = buffer;
        this.start = Math.multiplyExact(2, index);
    }

    public static DoubleComplex get(DoubleBuffer buffer) {
        return get(buffer, 0);
    }

    public static DoubleComplex get(DoubleBuffer buffer, int index) {
        return new DoubleComplex(buffer, index);
    }

    public static DoubleComplex get(double[] array) {
        return get(array, 0);
    }

    public static DoubleComplex get(double[] array, int index) {
        return get(DoubleBuffer.wrap(array), index);
    }

    public static DoubleComplex get(ByteBuffer buffer) {
        return get(buffer, 0);
    }

    /** Returns a view of the bytes from the buffer's position on, in the buffer's byte order. */
    public static DoubleComplex get(ByteBuffer buffer, int index) {
        return get(buffer.asDoubleBuffer(), index);
    }

    public double getReal() {
        return buffer.get(start);
    }

    public double getImag() {
        return buffer.get(start + 1);
    }

    public void putReal(double real) {
        buffer.put(start, real);
    }

    public void putImag(double imaginary) {
        buffer.put(start + 1, imaginary);
    }

    /** Returns a view of the buffer that starts at this number, for example in order to send it. */
    public DoubleBuffer getBuffer() {
        return MPI.slice(buffer, start);
    }
}
