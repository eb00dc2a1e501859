package io.oriel.datatype.layout;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The type signature of a datatype, as the sequence of scalar types that its packed stream repeats. Only a struct with
 * different member types creates a new signature. Most datatypes therefore share that of their predefined type, and
 * match by identity.
 *
 * <p>Other signatures are compared by a polynomial hash modulo the prime 2^61 - 1, in which a scalar at byte {@code p}
 * adds its code times {@code BASE^p}. The comparison takes logarithmic time, however the two types are nested.
 */
final class Signature {
    private static final long PRIME = (1L << 61) - 1;
    private static final long BASE = 0x0B50_4F33_3F9D_E648L;
    private static final long WITHIN_A_VALUE = -1;

    private static final Signature BYTE = scalar(1, 1);
    private static final Signature BOOLEAN = scalar(2, 1);
    private static final Signature INT8 = scalar(3, 1);
    private static final Signature INT16 = scalar(4, 2);
    private static final Signature INT32 = scalar(5, 4);
    private static final Signature INT64 = scalar(6, 8);
    private static final Signature FLOAT = scalar(7, 4);
    private static final Signature DOUBLE = scalar(8, 8);

    /** Repetitions of a signature, with the totals of all parts before them. */
    private record Part(Signature unit, long position, long values, long hash, long power) {}

    private final long bytes;
    private final long values;
    private final long hash;
    /** This is {@code BASE^bytes}. Multiplying a hash by it shifts the hash by one repetition. */
    private final long power;
    /** This is empty for a single value, which is a scalar or a complex number. */
    private final Part[] parts;
    /** The one scalar type of the whole signature, or null if there are several. */
    private final @Nullable Signature scalar;

    private Signature(long code, int width) {
        this.bytes = width;
        this.values = 1;
        this.hash = code;
        this.power = raise(BASE, width);
        this.parts = new Part[0];
        this.scalar = this;
    }

    private Signature(long bytes, long values, long hash, long power, Part[] parts, @Nullable Signature scalar) {
        this.bytes = bytes;
        this.values = values;
        this.hash = hash;
        this.power = power;
        this.parts = parts;
        this.scalar = scalar;
    }

    private static Signature scalar(long code, int width) {
        return new Signature(code, width);
    }

    /** Returns the signature of a predefined type. */
    static Signature of(PredefinedType elementType) {
        return switch (elementType) {
            case BYTE -> BYTE;
            case BOOLEAN -> BOOLEAN;
            case INT8, UINT8 -> INT8;
            case SHORT, UINT16 -> INT16;
            case INT, UINT32, INT_INT -> INT32;
            case LONG, UINT64 -> INT64;
            case FLOAT -> FLOAT;
            case DOUBLE -> DOUBLE;
            case FLOAT_COMPLEX -> FLOAT.complex();
            case DOUBLE_COMPLEX -> DOUBLE.complex();
            case SHORT_INT -> INT16.withIndex();
            case LONG_INT -> INT64.withIndex();
            case FLOAT_INT -> FLOAT.withIndex();
            case DOUBLE_INT -> DOUBLE.withIndex();
        };
    }

    private Signature complex() {
        return new Signature(2 * bytes, 1, hashOfRepeats(2), times(power, power), parts, this);
    }

    private Signature withIndex() {
        return new Builder().add(this, bytes).add(INT32, Integer.BYTES).build();
    }

    /** Returns the size of the widest scalar in a predefined type, which is the type's alignment in C. */
    long widestScalar() {
        return scalar != null ? scalar.bytes : Math.max(parts[0].unit.bytes, parts[1].unit.bytes);
    }

    /**
     * Tells whether the first {@code length} bytes of this signature, which are whole repetitions, match those of
     * another.
     */
    boolean matches(Signature other, long length) {
        if (length == 0 || scalar == BYTE || other.scalar == BYTE) {
            return true;
        }
        if (scalar != null && other.scalar != null) {
            return scalar == other.scalar;
        }
        return hashOf(length) == other.hashOf(length);
    }

    /** Returns how many values the first bytes of a packed stream hold, or -1 if they end inside a value. */
    long valuesIn(long length) {
        long whole = length / bytes * values;
        long rest = length % bytes;
        if (rest == 0 || parts.length == 0) {
            return rest == 0 ? whole : WITHIN_A_VALUE;
        }
        Part part = partAt(rest);
        long inPart = part.unit.valuesIn(rest - part.position);
        return inPart == WITHIN_A_VALUE ? WITHIN_A_VALUE : whole + part.values + inPart;
    }

    private long hashOf(long length) {
        if (scalar != null) {
            return length % scalar.bytes == 0 ? scalar.hashOfRepeats(length / scalar.bytes) : WITHIN_A_VALUE;
        }
        long repeats = length / bytes;
        long rest = length % bytes;
        if (rest == 0) {
            return hashOfRepeats(repeats);
        }
        Part part = partAt(rest);
        long inPart = part.unit.hashOf(rest - part.position);
        if (inPart == WITHIN_A_VALUE) {
            return WITHIN_A_VALUE;
        }
        return plus(hashOfRepeats(repeats), times(raise(power, repeats), plus(part.hash, times(part.power, inPart))));
    }

    /** Sums the geometric series by doubling. */
    private long hashOfRepeats(long repeats) {
        long sum = 0;
        long doubled = hash;
        long shift = power;
        for (long left = repeats; left != 0; left >>>= 1) {
            if ((left & 1) != 0) {
                sum = plus(doubled, times(shift, sum));
            }
            doubled = plus(doubled, times(shift, doubled));
            shift = times(shift, shift);
        }
        return sum;
    }

    private Part partAt(long position) {
        int first = 0;
        int last = parts.length - 1;
        while (first < last) {
            int middle = (first + last + 1) >>> 1;
            if (parts[middle].position <= position) {
                first = middle;
            } else {
                last = middle - 1;
            }
        }
        return parts[first];
    }

    private static long plus(long a, long b) {
        long sum = a + b;
        return sum >= PRIME ? sum - PRIME : sum;
    }

    /** Multiplies modulo the prime. Since 2^61 is 1 modulo the prime, the bits from 61 up are added to those below. */
    private static long times(long a, long b) {
        long low = a * b;
        return plus(low & PRIME, (Math.multiplyHigh(a, b) << 3) | (low >>> 61));
    }

    private static long raise(long base, long exponent) {
        long result = 1;
        long square = base;
        for (long left = exponent; left != 0; left >>>= 1) {
            if ((left & 1) != 0) {
                result = times(result, square);
            }
            square = times(square, square);
        }
        return result;
    }

    /** Concatenates signatures. */
    static final class Builder {
        private final List<Part> parts = new ArrayList<>();
        private long bytes;
        private long values;
        private long hash;
        private long power = 1;
        private @Nullable Signature scalar;

        /** Appends {@code length} bytes, which are whole repetitions of {@code unit}. */
        Builder add(Signature unit, long length) {
            if (parts.isEmpty() || parts.getLast().unit != unit) {
                closeLastPart();
                scalar = parts.isEmpty() || scalar == unit.scalar ? unit.scalar : null;
                parts.add(new Part(unit, bytes, values, hash, power));
            }
            bytes += length;
            return this;
        }

        private void closeLastPart() {
            if (!parts.isEmpty()) {
                Part last = parts.getLast();
                long repeats = (bytes - last.position) / last.unit.bytes;
                values = last.values + repeats * last.unit.values;
                hash = plus(last.hash, times(last.power, last.unit.hashOfRepeats(repeats)));
                power = times(last.power, raise(last.unit.power, repeats));
            }
        }

        Signature build() {
            if (parts.size() <= 1) {
                return parts.isEmpty() ? BYTE : parts.getFirst().unit;
            }
            closeLastPart();
            return new Signature(bytes, values, hash, power, parts.toArray(new Part[0]), scalar);
        }
    }

    /** Returns a hash of the types in the first bytes, or 0 if they are untyped and so match any. */
    long fingerprint(long length) {
        return scalar == BYTE ? 0 : hashOf(length);
    }
}
