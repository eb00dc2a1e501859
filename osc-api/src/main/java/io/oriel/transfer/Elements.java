package io.oriel.transfer;

import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import org.jspecify.annotations.Nullable;

/**
 * What a window holds, and so which type the short and scalar forms of its calls mean. They never guess: an {@code int}
 * passed to a window of {@code LONG} is an error, not an update of half an element.
 */
public final class Elements {
    private final TypeMap element;

    /** The predefined type that the window is built from; null if it is untyped or mixed, and takes any. */
    private final @Nullable Basic held;

    // What each kind of scalar stands for; null if the window holds something else.
    private final @Nullable Basic ints;
    private final @Nullable Basic longs;
    private final @Nullable Basic doubles;

    public Elements(TypeMap element) {
        this.element = element;
        held = element.basic() == Basic.BYTE ? null : element.basic();
        ints = scalarFor(Basic.INT);
        longs = scalarFor(Basic.LONG);
        doubles = scalarFor(Basic.DOUBLE);
    }

    /** Returns the type of an {@code int}, {@code long} or {@code double} that is passed by value. */
    public Basic scalar(Basic carrier) {
        Basic type = carrier == Basic.LONG ? longs : carrier == Basic.INT ? ints : doubles;
        return type != null ? type : refuse(carrier);
    }

    /** Returns the type of a buffer that is passed whole. */
    public TypeMap type(@Nullable Object buffer) {
        Basic carrier = buffer == null ? null : Buffers.carrier(buffer);
        if (carrier == null) {
            return element;
        }
        return TypeMap.of(held == null ? carrier : carries(carrier, held) ? held : refuse(carrier));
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

    /** Tells whether an array of one Java type is how a program holds elements of a predefined type. */
    static boolean carries(Basic carrier, Basic type) {
        return carrier == type
                || carrier
                        == switch (type) {
                            case INT8, UINT8 -> Basic.BYTE;
                            case UINT16 -> Basic.SHORT;
                            case UINT32, INT_INT -> Basic.INT;
                            case UINT64 -> Basic.LONG;
                            case FLOAT_COMPLEX -> Basic.FLOAT;
                            case DOUBLE_COMPLEX -> Basic.DOUBLE;
                            default -> type;
                        };
    }

    private @Nullable Basic scalarFor(Basic carrier) {
        if (held == null) {
            return carrier;
        }
        return held.isScalar() && carries(carrier, held) ? held : null;
    }

    private Basic refuse(Basic carrier) {
        throw new OrielException(
                ErrorClass.TYPE,
                "the window holds %s, but the call passes %s; pass the matching Java type, or use the form with datatypes"
                        .formatted(held, carrier));
    }
}
