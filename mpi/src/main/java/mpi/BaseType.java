package mpi;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.Buffers;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The Java type in whose elements this API counts a datatype's sizes, and in which it passes data to a
 * {@link UserFunction}.
 */
enum BaseType {
    BYTE(byte.class, Byte.BYTES),
    BOOLEAN(boolean.class, 1),
    CHAR(char.class, Character.BYTES),
    SHORT(short.class, Short.BYTES),
    INT(int.class, Integer.BYTES),
    LONG(long.class, Long.BYTES),
    FLOAT(float.class, Float.BYTES),
    DOUBLE(double.class, Double.BYTES);

    private final Class<?> primitive;
    final int bytes;

    BaseType(Class<?> primitive, int bytes) {
        this.primitive = primitive;
        this.bytes = bytes;
    }

    /** Returns the size of one element of a buffer, or 1 if there is no buffer. */
    static long bytesPerElement(@Nullable Buffer buffer) {
        PredefinedType element = buffer == null ? null : PredefinedType.ofBuffer(buffer);
        return element == null ? 1 : element.trueExtent();
    }

    /** Returns a copy of a buffer's whole elements. */
    Object toArray(ByteBuffer buffer) {
        Object array = Array.newInstance(primitive, buffer.capacity() / bytes);
        copy(buffer, array);
        return array;
    }

    /** Copies between two buffers or arrays, up to the end of the shorter one. */
    static void copy(Object from, Object to) {
        io.oriel.datatype.Datatype.BYTE.pack(from, Buffers.byteSize(from), 0, to);
    }
}
