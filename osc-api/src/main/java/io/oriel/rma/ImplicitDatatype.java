package io.oriel.rma;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import org.jspecify.annotations.Nullable;

/**
 * Infers the datatype of the short and scalar forms of a call from the window's element type. It never guesses. For
 * example, an {@code int} that is passed to a window of {@code LONG} is an error, and not an update of half an element.
 */
public final class ImplicitDatatype {
    private final TypeMap element;

    /**
     * The predefined type that the window is built from. It is null if the window is untyped or mixed, and so takes any
     * type.
     */
    private final @Nullable PredefinedType windowType;

    // The predefined type that each kind of scalar stands for. It is null if the window holds another type.
    private final @Nullable PredefinedType ints;
    private final @Nullable PredefinedType longs;
    private final @Nullable PredefinedType floats;
    private final @Nullable PredefinedType doubles;

    public ImplicitDatatype(TypeMap element) {
        this.element = element;
        windowType = element.elementType() == PredefinedType.BYTE ? null : element.elementType();
        ints = scalarFor(PredefinedType.INT);
        longs = scalarFor(PredefinedType.LONG);
        floats = scalarFor(PredefinedType.FLOAT);
        doubles = scalarFor(PredefinedType.DOUBLE);
    }

    /** Returns the type of an {@code int}, {@code long}, {@code float} or {@code double} that is passed by value. */
    public PredefinedType scalar(PredefinedType javaType) {
        PredefinedType type = javaType == PredefinedType.LONG
                ? longs
                : javaType == PredefinedType.INT ? ints : javaType == PredefinedType.DOUBLE ? doubles : floats;
        return type != null ? type : mismatch(javaType);
    }

    /** Tells whether the window is built from FLOAT, so that a {@code float} operand is not widened to a {@code double}. */
    public boolean holdsFloats() {
        return windowType == PredefinedType.FLOAT;
    }

    /** Returns the type of a buffer that is passed whole. */
    public TypeMap type(@Nullable Object buffer) {
        PredefinedType javaType = buffer == null ? null : PredefinedType.ofBuffer(buffer);
        if (javaType == null) {
            return element;
        }
        return TypeMap.of(
                windowType == null ? javaType : represents(javaType, windowType) ? windowType : mismatch(javaType));
    }

    /** Returns how many elements of its type a buffer has. */
    public static long count(@Nullable Object buffer, TypeMap type) {
        return countIn(Buffers.byteSize(buffer), type);
    }

    /**
     * Checks a range of a buffer's elements, and returns the size of one in bytes. Those are the Java elements of an array or a
     * typed NIO buffer, and otherwise elements of the given type.
     */
    static long checkRange(Object buffer, int offset, int length, TypeMap type) {
        long bytes = Buffers.byteSize(buffer);
        PredefinedType javaType = PredefinedType.ofBuffer(buffer);
        long unit = javaType == null ? type.extent() : javaType.trueExtent();
        if (length < 0) {
            throw new OrielException(ErrorClass.COUNT, "length " + length + " is negative");
        }
        long end = (long) offset + length;
        if (offset < 0 || Math.multiplyHigh(end, unit) != 0 || Long.compareUnsigned(end * unit, bytes) > 0) {
            throw new OrielException(
                    ErrorClass.BUFFER,
                    "offset %d and length %d lie outside the buffer's %d elements"
                            .formatted(offset, length, bytes / unit));
        }
        return unit;
    }

    /** Returns how many elements of a type are in that many bytes of a buffer. */
    static long countIn(long bytes, TypeMap type) {
        long extent = type.extent();
        long count = Long.bitCount(extent) == 1 ? bytes >> Long.numberOfTrailingZeros(extent) : bytes / extent;
        if (count * extent != bytes) {
            throw new OrielException(
                    ErrorClass.COUNT, "the buffer's " + bytes + " bytes are not a whole number of " + type);
        }
        return count;
    }

    /** Tells whether an application holds elements of a predefined type in arrays of the given Java type. */
    static boolean represents(PredefinedType javaType, PredefinedType type) {
        return javaType == type
                || javaType
                        == switch (type) {
                            case INT8, UINT8 -> PredefinedType.BYTE;
                            case UINT16 -> PredefinedType.SHORT;
                            case UINT32, INT_INT -> PredefinedType.INT;
                            case UINT64 -> PredefinedType.LONG;
                            case FLOAT_COMPLEX -> PredefinedType.FLOAT;
                            case DOUBLE_COMPLEX -> PredefinedType.DOUBLE;
                            default -> type;
                        };
    }

    private @Nullable PredefinedType scalarFor(PredefinedType javaType) {
        if (windowType == null) {
            return javaType;
        }
        return windowType.isScalar() && represents(javaType, windowType) ? windowType : null;
    }

    private PredefinedType mismatch(PredefinedType javaType) {
        throw new OrielException(
                ErrorClass.TYPE,
                "the window holds %s, but the call passes %s; pass the matching Java type, or use the form with datatypes"
                        .formatted(windowType, javaType));
    }
}
