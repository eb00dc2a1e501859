package io.oriel.ops.kernel;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.PredefinedType.Kind;
import io.oriel.ops.Op;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** A naive implementation of the documented rules of the operations. It shares no code with the kernels. */
final class OpModel {
    private static final String INTEGERS = "INT8 UINT8 SHORT UINT16 INT UINT32 LONG UINT64";
    private static final double[] EXTREMES = {
        0.0,
        -0.0,
        1,
        -1,
        Double.NaN,
        Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY,
        Double.MAX_VALUE,
        Double.MIN_VALUE,
        Float.MAX_VALUE,
        -Float.MAX_VALUE,
        Float.MIN_VALUE
    };

    private OpModel() {}

    static List<PredefinedType> typesOf(Op op) {
        String names = switch (op) {
            case MIN, MAX -> INTEGERS + " FLOAT DOUBLE";
            case SUM, PROD -> INTEGERS + " FLOAT DOUBLE FLOAT_COMPLEX DOUBLE_COMPLEX";
            case LAND, LOR, LXOR -> "BOOLEAN " + INTEGERS;
            case BAND, BOR, BXOR -> "BYTE " + INTEGERS;
            case MINLOC, MAXLOC -> "SHORT_INT INT_INT LONG_INT FLOAT_INT DOUBLE_INT";
            case REPLACE, NO_OP -> "";
        };
        return names.isEmpty()
                ? List.of(PredefinedType.values())
                : Arrays.stream(names.split(" ")).map(PredefinedType::valueOf).toList();
    }

    static Stream<TypeAndOp> cells() {
        return Arrays.stream(Op.values()).flatMap(op -> typesOf(op).stream().map(type -> new TypeAndOp(type, op)));
    }

    /** Returns the type of an element's first number. */
    static PredefinedType part(PredefinedType type) {
        return switch (type) {
            case FLOAT_COMPLEX, FLOAT_INT -> PredefinedType.FLOAT;
            case DOUBLE_COMPLEX, DOUBLE_INT -> PredefinedType.DOUBLE;
            case SHORT_INT -> PredefinedType.SHORT;
            case INT_INT -> PredefinedType.INT;
            case LONG_INT -> PredefinedType.LONG;
            default -> type;
        };
    }

    /** Returns the sign-extended bits of a random scalar. Half of the values are extremes. */
    static long randomBits(PredefinedType type, SplittableRandom random) {
        if (type.kind() == Kind.FLOATING) {
            return bits(type, random.nextBoolean() ? EXTREMES[random.nextInt(EXTREMES.length)] : random.nextGaussian());
        }
        long sign = 1L << (8 * type.trueExtent() - 1);
        long[] extremes = {0, 0, 1, 2, -1, sign, sign - 1, sign >>> 1};
        return extend(type, random.nextBoolean() ? extremes[random.nextInt(extremes.length)] : random.nextLong());
    }

    static void randomize(PredefinedType type, ByteBuffer memory, int at, SplittableRandom random) {
        PredefinedType part = part(type);
        write(part, memory, at, randomBits(part, random));
        if (type.kind() == Kind.COMPLEX) {
            write(part, memory, at + part.trueExtent(), randomBits(part, random));
        } else if (type.kind() == Kind.PAIR) {
            memory.putInt(at + type.trueExtent() - 4, random.nextInt(-2, 3));
        }
    }

    static long combine(PredefinedType type, Op op, long current, long operand) {
        if (op == Op.REPLACE || op == Op.NO_OP) {
            return op == Op.REPLACE ? operand : current;
        }
        if (type.kind() == Kind.FLOATING) {
            return bits(type, floating(op, value(type, current), value(type, operand)));
        }
        BigInteger a = integer(type, current);
        BigInteger b = integer(type, operand);
        BigInteger result = switch (op) {
            case MIN -> a.min(b);
            case MAX -> a.max(b);
            case SUM -> a.add(b);
            case PROD -> a.multiply(b);
            case BAND -> a.and(b);
            case BOR -> a.or(b);
            case BXOR -> a.xor(b);
            case LAND -> current != 0 && operand != 0 ? BigInteger.ONE : BigInteger.ZERO;
            case LOR -> current != 0 || operand != 0 ? BigInteger.ONE : BigInteger.ZERO;
            case LXOR -> (current != 0) != (operand != 0) ? BigInteger.ONE : BigInteger.ZERO;
            default -> throw new AssertionError(op);
        };
        return extend(type, result.longValue());
    }

    /** Applies an operation to one element. */
    static void apply(PredefinedType type, Op op, ByteBuffer source, int from, ByteBuffer target, int to) {
        PredefinedType part = part(type);
        long current = read(part, target, to);
        long operand = read(part, source, from);
        if (type.isScalar()) {
            write(type, target, to, combine(type, op, current, operand));
        } else if (type.kind() == Kind.PAIR) {
            int index = type.trueExtent() - 4;
            if (replaces(part, op, current, operand, source.getInt(from + index) < target.getInt(to + index))) {
                write(part, target, to, operand);
                target.putInt(to + index, source.getInt(from + index));
            }
        } else {
            long currentImaginary = read(part, target, to + part.trueExtent());
            long operandImaginary = read(part, source, from + part.trueExtent());
            long real = combine(part, op, current, operand);
            long imaginary = combine(part, op, currentImaginary, operandImaginary);
            if (op == Op.PROD) {
                real = bits(part, value(part, real) - value(part, imaginary));
                imaginary = combine(
                        part,
                        Op.SUM,
                        combine(part, op, current, operandImaginary),
                        combine(part, op, currentImaginary, operand));
            }
            write(part, target, to, real);
            write(part, target, to + part.trueExtent(), imaginary);
        }
    }

    /** Gives the NaNs of one element the same sign and payload, which arithmetic leaves open. */
    static void canonicalize(PredefinedType type, ByteBuffer memory, int at) {
        PredefinedType part = part(type);
        for (int i = 0; i < (type.kind() == Kind.COMPLEX ? 2 : 1); i++) {
            int place = at + i * part.trueExtent();
            write(part, memory, place, canonical(part, read(part, memory, place)));
        }
    }

    static long canonical(PredefinedType type, long bits) {
        return type.kind() == Kind.FLOATING && Double.isNaN(value(type, bits)) ? bits(type, Double.NaN) : bits;
    }

    private static boolean replaces(PredefinedType part, Op op, long current, long operand, boolean lowerIndex) {
        if (op == Op.REPLACE || op == Op.NO_OP) {
            return op == Op.REPLACE;
        }
        if (part.kind() != Kind.FLOATING) {
            return current == operand ? lowerIndex : (operand < current) == (op == Op.MINLOC);
        }
        double a = value(part, current);
        double b = value(part, operand);
        if (Double.isNaN(a) || Double.isNaN(b)) {
            return Double.isNaN(b) && (!Double.isNaN(a) || lowerIndex);
        }
        return a == b ? lowerIndex : (b < a) == (op == Op.MINLOC);
    }

    /** A double has enough digits that rounding its sum or product of floats gives the float result. */
    private static double floating(Op op, double a, double b) {
        if (Double.isNaN(a) || Double.isNaN(b)) {
            return Double.NaN;
        }
        return switch (op) {
            case MIN -> Double.compare(a, b) < 0 ? a : b;
            case MAX -> Double.compare(a, b) > 0 ? a : b;
            case SUM -> a + b;
            case PROD -> a * b;
            default -> throw new AssertionError(op);
        };
    }

    private static BigInteger integer(PredefinedType type, long bits) {
        BigInteger signed = BigInteger.valueOf(bits);
        return type.kind() == Kind.UNSIGNED ? signed.mod(BigInteger.TWO.pow(8 * type.trueExtent())) : signed;
    }

    private static double value(PredefinedType type, long bits) {
        return type == PredefinedType.FLOAT ? Float.intBitsToFloat((int) bits) : Double.longBitsToDouble(bits);
    }

    private static long bits(PredefinedType type, double value) {
        return type == PredefinedType.FLOAT ? Float.floatToIntBits((float) value) : Double.doubleToLongBits(value);
    }

    private static long extend(PredefinedType type, long bits) {
        return switch (type.trueExtent()) {
            case 1 -> (byte) bits;
            case 2 -> (short) bits;
            case 4 -> (int) bits;
            default -> bits;
        };
    }

    private static long read(PredefinedType type, ByteBuffer memory, int at) {
        return switch (type.trueExtent()) {
            case 1 -> memory.get(at);
            case 2 -> memory.getShort(at);
            case 4 -> memory.getInt(at);
            default -> memory.getLong(at);
        };
    }

    private static void write(PredefinedType type, ByteBuffer memory, int at, long bits) {
        switch (type.trueExtent()) {
            case 1 -> memory.put(at, (byte) bits);
            case 2 -> memory.putShort(at, (short) bits);
            case 4 -> memory.putInt(at, (int) bits);
            default -> memory.putLong(at, bits);
        }
    }
}
