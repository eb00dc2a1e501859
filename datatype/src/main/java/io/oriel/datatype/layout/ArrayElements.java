package io.oriel.datatype.layout;

import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the elements of primitive arrays, other than {@code boolean[]}, as bits. Wrapping the array in a
 * segment would allocate whenever escape analysis fails, which depends on what the JIT happened to compile first.
 */
public final class ArrayElements {
    private ArrayElements() {}

    /** Returns the layout of an array class's elements, or null if the class is not one of these arrays. */
    static @Nullable ValueLayout layout(Class<?> type) {
        if (type == long[].class) {
            return ValueLayout.JAVA_LONG_UNALIGNED;
        } else if (type == double[].class) {
            return ValueLayout.JAVA_DOUBLE_UNALIGNED;
        } else if (type == int[].class) {
            return ValueLayout.JAVA_INT_UNALIGNED;
        } else if (type == float[].class) {
            return ValueLayout.JAVA_FLOAT_UNALIGNED;
        } else if (type == short[].class) {
            return ValueLayout.JAVA_SHORT_UNALIGNED;
        } else if (type == char[].class) {
            return ValueLayout.JAVA_CHAR_UNALIGNED;
        }
        return type == byte[].class ? ValueLayout.JAVA_BYTE : null;
    }

    /** Returns an element, sign-extended. */
    public static long get(Class<?> type, Object array, int index) {
        if (type == long[].class) {
            return ((long[]) array)[index];
        } else if (type == double[].class) {
            return Double.doubleToRawLongBits(((double[]) array)[index]);
        } else if (type == int[].class) {
            return ((int[]) array)[index];
        } else if (type == float[].class) {
            return Float.floatToRawIntBits(((float[]) array)[index]);
        } else if (type == short[].class) {
            return ((short[]) array)[index];
        } else if (type == char[].class) {
            return (short) ((char[]) array)[index];
        }
        return ((byte[]) array)[index];
    }

    static void set(Class<?> type, Object array, int index, long bits) {
        if (type == long[].class) {
            ((long[]) array)[index] = bits;
        } else if (type == double[].class) {
            ((double[]) array)[index] = Double.longBitsToDouble(bits);
        } else if (type == int[].class) {
            ((int[]) array)[index] = (int) bits;
        } else if (type == float[].class) {
            ((float[]) array)[index] = Float.intBitsToFloat((int) bits);
        } else if (type == short[].class) {
            ((short[]) array)[index] = (short) bits;
        } else if (type == char[].class) {
            ((char[]) array)[index] = (char) bits;
        } else {
            ((byte[]) array)[index] = (byte) bits;
        }
    }
}
