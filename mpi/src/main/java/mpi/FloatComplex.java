package mpi;

import java.nio.ByteBuffer;
import java.nio.FloatBuffer;

/** A view of one {@link MPI#FLOAT_COMPLEX} in a buffer or array. An index counts complex numbers. */
public final class FloatComplex {
    private final FloatBuffer buffer;
    private final int start;

    private FloatComplex(FloatBuffer buffer, int index) {
        this.buffer = buffer;
        this.start = Math.multiplyExact(2, index);
    }

    public static FloatComplex get(FloatBuffer buffer) {
        return get(buffer, 0);
    }

    public static FloatComplex get(FloatBuffer buffer, int index) {
        return new FloatComplex(buffer, index);
    }

    public static FloatComplex get(float[] array) {
        return get(array, 0);
    }

    public static FloatComplex get(float[] array, int index) {
        return get(FloatBuffer.wrap(array), index);
    }

    public static FloatComplex get(ByteBuffer buffer) {
        return get(buffer, 0);
    }

    /** Returns a view of the bytes from the buffer's position on, in the buffer's byte order. */
    public static FloatComplex get(ByteBuffer buffer, int index) {
        return get(buffer.asFloatBuffer(), index);
    }

    public float getReal() {
        return buffer.get(start);
    }

    public float getImag() {
        return buffer.get(start + 1);
    }

    public void putReal(float real) {
        buffer.put(start, real);
    }

    public void putImag(float imaginary) {
        buffer.put(start + 1, imaginary);
    }

    /** Returns a view of the buffer that starts at this number, for example in order to send it. */
    public FloatBuffer getBuffer() {
        return MPI.slice(buffer, start);
    }
}
