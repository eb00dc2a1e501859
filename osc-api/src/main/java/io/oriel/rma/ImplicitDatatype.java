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
    private final @Nullable PredefinedType doubles;

    public ImplicitDatatype(TypeMap element) {
        this.element = element;
        windowType = element.elementType() == PredefinedType.BYTE ? null : element.elementType();
        ints = scalarFor(PredefinedType.INT);
        longs = scalarFor(PredefinedType.LONG);
        doubles = scalarFor(PredefinedType.DOUBLE);
    }

    /** Returns the type of an {@code int}, {@code long} or {@code double} that is passed by value. */
    public PredefinedType scalar(PredefinedType javaType) {
        PredefinedType type = javaType == PredefinedType.LONG ? longs : javaType == PredefinedType.INT ? ints : doubles;
        return type != null ? type : mismatch(javaType);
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
        long bytes = Buffers.byteSize(buffer);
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
