package io.oriel.ops.kernel;

import io.oriel.datatype.layout.PredefinedType.Kind;
import io.oriel.ops.Op;
import java.util.function.LongBinaryOperator;

/**
 * Defines what each operation does to one number. A function takes the sign-extended bits of the current value and of
 * the operand. Only the low {@link TypeAndOp#width()} bytes of its result count.
 */
final class ScalarOps {
    private ScalarOps() {}

    /**
     * Returns the function for a valid pair of type and operation. MINLOC and MAXLOC choose whole pairs, so their
     * function only copies the chosen one.
     */
    static LongBinaryOperator of(TypeAndOp key) {
        return switch (key.op()) {
            case REPLACE, MINLOC, MAXLOC -> (_, operand) -> operand;
            case NO_OP -> (current, _) -> current;
            default -> {
                if (key.isFloating()) {
                    yield key.width() == Float.BYTES ? onFloats(key.op()) : onDoubles(key.op());
                }
                yield onIntegers(key.op(), key.type().kind() == Kind.UNSIGNED);
            }
        };
    }

    private static LongBinaryOperator onIntegers(Op op, boolean unsigned) {
        return switch (op) {
            case MAX -> unsigned ? (a, b) -> flip(Math.max(flip(a), flip(b))) : Math::max;
            case MIN -> unsigned ? (a, b) -> flip(Math.min(flip(a), flip(b))) : Math::min;
            case SUM -> (a, b) -> a + b;
            case PROD -> (a, b) -> a * b;
            case LAND -> (a, b) -> truth(a) & truth(b);
            case LOR -> (a, b) -> truth(a) | truth(b);
            case LXOR -> (a, b) -> truth(a) ^ truth(b);
            case BAND -> (a, b) -> a & b;
            case BOR -> (a, b) -> a | b;
            case BXOR -> (a, b) -> a ^ b;
            default -> throw new AssertionError(op);
        };
    }

    private static LongBinaryOperator onFloats(Op op) {
        return switch (op) {
            case MAX -> (a, b) -> floatBits(Math.max(asFloat(a), asFloat(b)));
            case MIN -> (a, b) -> floatBits(Math.min(asFloat(a), asFloat(b)));
            case SUM -> (a, b) -> floatBits(asFloat(a) + asFloat(b));
            case PROD -> (a, b) -> floatBits(asFloat(a) * asFloat(b));
            default -> throw new AssertionError(op);
        };
    }

    private static LongBinaryOperator onDoubles(Op op) {
        return switch (op) {
            case MAX -> (a, b) -> doubleBits(Math.max(asDouble(a), asDouble(b)));
            case MIN -> (a, b) -> doubleBits(Math.min(asDouble(a), asDouble(b)));
            case SUM -> (a, b) -> doubleBits(asDouble(a) + asDouble(b));
            case PROD -> (a, b) -> doubleBits(asDouble(a) * asDouble(b));
            default -> throw new AssertionError(op);
        };
    }

    /** Maps unsigned order to signed order and back. Sign extension keeps the unsigned order of narrower numbers. */
    private static long flip(long value) {
        return value ^ Long.MIN_VALUE;
    }

    /** Returns 0 for zero and 1 for any other number, without a branch that random data would mispredict. */
    private static long truth(long value) {
        return (value | -value) >>> (Long.SIZE - 1);
    }

    static float asFloat(long bits) {
        return Float.intBitsToFloat((int) bits);
    }

    static double asDouble(long bits) {
        return Double.longBitsToDouble(bits);
    }

    static long floatBits(float value) {
        return Float.floatToRawIntBits(value);
    }

    static long doubleBits(double value) {
        return Double.doubleToRawLongBits(value);
    }
}
