package io.oriel.datatype.layout;

import io.oriel.memory.Buffers;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import org.jspecify.annotations.Nullable;

/** The predefined types. Every datatype consists of them, and an accumulate updates each such element atomically. */
public enum PredefinedType {
    /** An untyped byte. It matches any signature, and takes bitwise operations only. */
    BYTE(Kind.BYTE, 1),
    BOOLEAN(Kind.BOOLEAN, 1),
    INT8(Kind.SIGNED, 1),
    UINT8(Kind.UNSIGNED, 1),
    SHORT(Kind.SIGNED, 2),
    UINT16(Kind.UNSIGNED, 2),
    INT(Kind.SIGNED, 4),
    UINT32(Kind.UNSIGNED, 4),
    LONG(Kind.SIGNED, 8),
    UINT64(Kind.UNSIGNED, 8),
    FLOAT(Kind.FLOATING, 4),
    DOUBLE(Kind.FLOATING, 8),
    FLOAT_COMPLEX(Kind.COMPLEX, 8),
    DOUBLE_COMPLEX(Kind.COMPLEX, 16),
    SHORT_INT(Kind.PAIR, 8),
    INT_INT(Kind.PAIR, 8),
    LONG_INT(Kind.PAIR, 12),
    FLOAT_INT(Kind.PAIR, 8),
    DOUBLE_INT(Kind.PAIR, 12);

    /** The groups of types in MPI's table of reduction operations. */
    public enum Kind {
        BYTE,
        BOOLEAN,
        SIGNED,
        UNSIGNED,
        FLOATING,
        COMPLEX,
        /** A value, followed by an {@code int} index in the last four bytes of the true extent. */
        PAIR
    }

    private final Kind kind;
    private final int trueExtent;
    private final boolean atomicInteger;

    PredefinedType(Kind kind, int trueExtent) {
        this.kind = kind;
        this.trueExtent = trueExtent;
        this.atomicInteger = (kind == Kind.SIGNED || kind == Kind.UNSIGNED) && trueExtent >= Integer.BYTES;
    }

    public Kind kind() {
        return kind;
    }

    /**
     * Returns the number of bytes from an element's first to its last. That includes SHORT_INT's inner hole, but no
     * padding at the end.
     */
    public int trueExtent() {
        return trueExtent;
    }

    /** Tells whether this is an integer of 32 or 64 bits, which CPUs and fabrics update atomically. */
    public boolean isAtomicInteger() {
        return atomicInteger;
    }

    /** Tells whether an element is one number whose bits fit in a {@code long}. */
    public boolean isScalar() {
        return kind != Kind.COMPLEX && kind != Kind.PAIR;
    }

    /** Returns the element type of an array or a typed NIO buffer, and null for a segment or a {@code ByteBuffer}. */
    public static @Nullable PredefinedType ofBuffer(Object buffer) {
        if (buffer instanceof long[] || buffer instanceof LongBuffer) {
            return LONG;
        } else if (buffer instanceof double[] || buffer instanceof DoubleBuffer) {
            return DOUBLE;
        } else if (buffer instanceof int[] || buffer instanceof IntBuffer) {
            return INT;
        } else if (buffer instanceof byte[]) {
            return BYTE;
        } else if (buffer instanceof float[] || buffer instanceof FloatBuffer) {
            return FLOAT;
        } else if (buffer instanceof short[] || buffer instanceof ShortBuffer) {
            return SHORT;
        } else if (buffer instanceof char[] || buffer instanceof CharBuffer) {
            return UINT16;
        } else if (buffer instanceof boolean[]) {
            return BOOLEAN;
        } else if (buffer instanceof Buffer || buffer instanceof MemorySegment) {
            return null;
        }
        throw Buffers.unsupported(buffer);
    }
}
