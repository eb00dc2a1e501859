package io.oriel.tests.window;

import static io.oriel.tests.window.WindowAssertions.randomBytes;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;

/** A naive model of the predefined types and of the operations on them. It shares no code with the kernels. */
enum ElementModel {
    BYTE(Datatype.BYTE, Family.BYTE, 1),
    BOOLEAN(Datatype.BOOLEAN, Family.BOOLEAN, 1),
    INT8(Datatype.INT8, Family.SIGNED, 1),
    UINT8(Datatype.UINT8, Family.UNSIGNED, 1),
    SHORT(Datatype.SHORT, Family.SIGNED, 2),
    UINT16(Datatype.UINT16, Family.UNSIGNED, 2),
    INT(Datatype.INT, Family.SIGNED, 4),
    UINT32(Datatype.UINT32, Family.UNSIGNED, 4),
    LONG(Datatype.LONG, Family.SIGNED, 8),
    UINT64(Datatype.UINT64, Family.UNSIGNED, 8),
    FLOAT(Datatype.FLOAT, Family.FLOATING, 4),
    DOUBLE(Datatype.DOUBLE, Family.FLOATING, 8),
    FLOAT_COMPLEX(Datatype.FLOAT_COMPLEX, Family.COMPLEX, 4),
    DOUBLE_COMPLEX(Datatype.DOUBLE_COMPLEX, Family.COMPLEX, 8),
    SHORT_INT(Datatype.SHORT_INT, Family.INTEGER_PAIR, 2),
    INT_INT(Datatype.INT_INT, Family.INTEGER_PAIR, 4),
    LONG_INT(Datatype.LONG_INT, Family.INTEGER_PAIR, 8),
    FLOAT_INT(Datatype.FLOAT_INT, Family.FLOATING_PAIR, 4),
    DOUBLE_INT(Datatype.DOUBLE_INT, Family.FLOATING_PAIR, 8);

    /**
     * Random elements repeat after this many, which saves time. The number is a prime, so no fragment's size is a
     * multiple of it.
     */
    private static final int PERIOD = 251;

    private enum Family {
        BYTE,
        BOOLEAN,
        SIGNED,
        UNSIGNED,
        FLOATING,
        COMPLEX,
        INTEGER_PAIR,
        FLOATING_PAIR
    }

    @SuppressWarnings("ImmutableEnumChecker") // Datatypes are immutable.
    final Datatype type;

    final int extent;

    private final Family family;

    /** The bytes of the number, of one part of a complex number, or of a pair's value. */
    private final int width;

    ElementModel(Datatype type, Family family, int width) {
        this.type = type;
        this.family = family;
        this.width = width;
        extent = isPair() ? 2 * index() : family == Family.COMPLEX ? 2 * width : width;
    }

    boolean takes(Op op) {
        return switch (op) {
            case MIN, MAX -> isInteger() || family == Family.FLOATING;
            case SUM, PROD -> isInteger() || family == Family.FLOATING || family == Family.COMPLEX;
            case LAND, LOR, LXOR -> isInteger() || family == Family.BOOLEAN;
            case BAND, BOR, BXOR -> isInteger() || family == Family.BYTE;
            case MINLOC, MAXLOC -> isPair();
            case REPLACE, NO_OP -> true;
        };
    }

    boolean takesCompareAndSwap() {
        return takes(Op.LAND) || takes(Op.BAND);
    }

    /** Returns random elements with random padding. Zeros and ties are frequent, and no product overflows to NaN. */
    MemorySegment random(SplittableRandom random, long count) {
        MemorySegment values = MemorySegment.ofArray(new byte[Math.toIntExact(count * extent)]);
        MemorySegment period = draw(random, Math.min(count, PERIOD));
        for (long at = 0; at < values.byteSize(); at += period.byteSize()) {
            MemorySegment.copy(period, 0, values, at, Math.min(period.byteSize(), values.byteSize() - at));
        }
        return values;
    }

    private MemorySegment draw(SplittableRandom random, long count) {
        MemorySegment values = randomBytes(random.nextLong(), count * extent);
        for (long at = 0; at < values.byteSize(); at += extent) {
            int small = random.nextInt(-2, 3);
            switch (family) {
                case BOOLEAN -> setInteger(values, at, small & 1);
                case BYTE, SIGNED, UNSIGNED -> setInteger(values, at, random.nextBoolean() ? small : random.nextLong());
                case INTEGER_PAIR -> setInteger(values, at, small);
                case FLOATING, FLOATING_PAIR -> setReal(values, at, small * 0.75);
                case COMPLEX -> {
                    setReal(values, at, small * 0.75);
                    setReal(values, at + width, random.nextInt(-2, 3) * 0.5);
                }
            }
        }
        return values;
    }

    /** Combines the element at a byte of the origin into the one at a byte of the target. */
    void apply(Op op, MemorySegment origin, long from, MemorySegment target, long to) {
        if (op == Op.NO_OP) {
            return;
        }
        if (op == Op.REPLACE || (isPair() && wins(op, origin, from, target, to))) {
            MemorySegment.copy(origin, from, target, to, isPair() ? width : extent);
            if (isPair()) {
                MemorySegment.copy(origin, from + index(), target, to + index(), Integer.BYTES);
            }
        } else if (family == Family.COMPLEX) {
            double a = real(target, to);
            double b = real(target, to + width);
            double c = real(origin, from);
            double d = real(origin, from + width);
            setReal(target, to, op == Op.SUM ? a + c : round(a * c) - round(b * d));
            setReal(target, to + width, op == Op.SUM ? b + d : round(a * d) + round(b * c));
        } else if (family == Family.FLOATING) {
            setReal(target, to, combine(op, real(target, to), real(origin, from)));
        } else if (!isPair()) {
            setInteger(target, to, combine(op, integer(target, to), integer(origin, from)));
        }
    }

    private static double combine(Op op, double a, double b) {
        return switch (op) {
            case MIN -> Math.min(a, b);
            case MAX -> Math.max(a, b);
            case SUM -> a + b;
            default -> a * b;
        };
    }

    private long combine(Op op, long a, long b) {
        // Extending the sign keeps the unsigned order too.
        boolean less = family == Family.UNSIGNED ? Long.compareUnsigned(a, b) < 0 : a < b;
        return switch (op) {
            case MIN -> less ? a : b;
            case MAX -> less ? b : a;
            case SUM -> a + b;
            case PROD -> a * b;
            case LAND -> a != 0 && b != 0 ? 1 : 0;
            case LOR -> a != 0 || b != 0 ? 1 : 0;
            case LXOR -> (a != 0) != (b != 0) ? 1 : 0;
            case BAND -> a & b;
            case BOR -> a | b;
            default -> a ^ b;
        };
    }

    private boolean wins(Op op, MemorySegment origin, long from, MemorySegment target, long to) {
        double offered = family == Family.INTEGER_PAIR ? (double) integer(origin, from) : real(origin, from);
        double held = family == Family.INTEGER_PAIR ? (double) integer(target, to) : real(target, to);
        if (offered == held) {
            return origin.get(JAVA_INT_UNALIGNED, from + index()) < target.get(JAVA_INT_UNALIGNED, to + index());
        }
        return (offered < held) == (op == Op.MINLOC);
    }

    private boolean isInteger() {
        return family == Family.SIGNED || family == Family.UNSIGNED;
    }

    boolean isPair() {
        return family == Family.INTEGER_PAIR || family == Family.FLOATING_PAIR;
    }

    private int index() {
        return Math.max(width, Integer.BYTES);
    }

    private double round(double value) {
        return width == Float.BYTES ? (float) value : value;
    }

    private double real(MemorySegment memory, long at) {
        return width == Float.BYTES ? memory.get(JAVA_FLOAT_UNALIGNED, at) : memory.get(JAVA_DOUBLE_UNALIGNED, at);
    }

    private void setReal(MemorySegment memory, long at, double value) {
        setInteger(
                memory,
                at,
                width == Float.BYTES ? Float.floatToIntBits((float) value) : Double.doubleToLongBits(value));
    }

    private long integer(MemorySegment memory, long at) {
        return switch (width) {
            case 1 -> memory.get(JAVA_BYTE, at);
            case 2 -> memory.get(JAVA_SHORT_UNALIGNED, at);
            case 4 -> memory.get(JAVA_INT_UNALIGNED, at);
            default -> memory.get(JAVA_LONG_UNALIGNED, at);
        };
    }

    private void setInteger(MemorySegment memory, long at, long value) {
        switch (width) {
            case 1 -> memory.set(JAVA_BYTE, at, (byte) value);
            case 2 -> memory.set(JAVA_SHORT_UNALIGNED, at, (short) value);
            case 4 -> memory.set(JAVA_INT_UNALIGNED, at, (int) value);
            default -> memory.set(JAVA_LONG_UNALIGNED, at, value);
        }
    }
}
