package io.oriel.ops.kernel;

import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.Basic.Kind;
import io.oriel.memory.Raw;
import io.oriel.memory.Templates;
import io.oriel.ops.Op;
import java.lang.invoke.MethodHandles;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Templates template} of every kernel: the scalar definition of each operation, and the choice of loop. The
 * JIT folds each test of a constant away, which it would not do for a switch on an enum.
 */
final class KernelTemplate extends Kernel {
    private static final Cell CELL = Templates.constant(MethodHandles.lookup(), Cell.class);
    private static final Op OP = CELL.op();
    private static final Kind KIND = CELL.type().kind();
    private static final int SPAN = CELL.type().span();
    private static final int WIDTH = CELL.width();
    private static final boolean FLOATING = CELL.isFloating();
    private static final boolean SCALAR = CELL.type().isScalar();
    private static final boolean COPIES = OP == Op.REPLACE && CELL.type() != Basic.SHORT_INT;
    private static final boolean VECTORIZED = CELL.isLanewise() && Vectors.AVAILABLE;

    /** Where a pair's index is. */
    private static final int INDEX = SPAN - Integer.BYTES;

    /** Flipping this bit gives sign-extended unsigned numbers the order of signed ones. */
    private static final long ORDER_BIT = KIND == Kind.UNSIGNED ? Long.MIN_VALUE : 0;

    /** The shortest block for a vector loop or a bulk copy. No vector is wider. */
    private static final int LONG_BLOCK_BYTES = 256;

    /** Made by the first long block. Threads may race to do so: the loops have no state. */
    private @Nullable Vectors vectors;

    @Override
    public void apply(long from, long fromStride, long to, long toStride, long blockBytes, long blocks) {
        if (OP == Op.NO_OP) {
            return;
        }
        if (blockBytes == SPAN) {
            elements(from, fromStride, to, toStride, blocks);
            return;
        }
        for (long i = 0; i < blocks; i++) {
            block(from + i * fromStride, to + i * toStride, blockBytes);
        }
    }

    @Override
    public long combine(long current, long operand) {
        return number(current, operand);
    }

    @Override
    void broadcast(long operand, long to, long count) {
        long done = 0;
        if (VECTORIZED && count >= LONG_BLOCK_BYTES / SPAN) {
            Vectors loops = vectors();
            done = count * SPAN & -loops.vectorBytes();
            loops.broadcast(get(operand), to, done);
        }
        elements(operand, 0, to + done, SPAN, count - done / SPAN);
    }

    private void block(long from, long to, long bytes) {
        if (COPIES && bytes >= LONG_BLOCK_BYTES) {
            Raw.copy(from, to, bytes);
        } else if (VECTORIZED && bytes >= LONG_BLOCK_BYTES) {
            vectorBlock(from, to, bytes);
        } else {
            run(from, to, bytes);
        }
    }

    /** Scalars lead up to a vector boundary of the destination, since a store across two cache lines costs double. */
    private void vectorBlock(long from, long to, long bytes) {
        Vectors loops = vectors();
        long head = -to & (loops.vectorBytes() - 1) & -SPAN;
        long body = (bytes - head) & -loops.vectorBytes();
        run(from, to, head);
        loops.apply(from + head, to + head, body);
        run(from + head + body, to + head + body, bytes - head - body);
    }

    private Vectors vectors() {
        Vectors loops = vectors;
        if (loops == null) {
            loops = Vectors.of(CELL);
            vectors = loops;
        }
        return loops;
    }

    private static void run(long from, long to, long bytes) {
        for (long at = 0; at < bytes; at += SPAN) {
            element(from + at, to + at);
        }
    }

    private static void elements(long from, long fromStride, long to, long toStride, long count) {
        for (long i = 0; i < count; i++) {
            element(from, to);
            from += fromStride;
            to += toStride;
        }
    }

    private static void element(long from, long to) {
        if (SCALAR) {
            update(from, to);
        } else if (KIND == Kind.PAIR) {
            updatePair(from, to);
        } else if (OP == Op.PROD) {
            multiplyComplex(from, to);
        } else {
            update(from, to);
            update(from + WIDTH, to + WIDTH);
        }
    }

    private static void update(long from, long to) {
        put(to, number(get(to), get(from)));
    }

    private static long number(long current, long operand) {
        if (OP == Op.REPLACE || OP == Op.NO_OP) {
            return OP == Op.REPLACE ? operand : current;
        }
        if (FLOATING) {
            return WIDTH == Float.BYTES
                    ? Float.floatToRawIntBits(floats(asFloat(current), asFloat(operand)))
                    : Double.doubleToRawLongBits(doubles(asDouble(current), asDouble(operand)));
        }
        int unused = Long.SIZE - Byte.SIZE * WIDTH;
        return integers(current, operand) << unused >> unused;
    }

    private static long integers(long a, long b) {
        if (OP == Op.SUM || OP == Op.PROD) {
            return OP == Op.SUM ? a + b : a * b;
        }
        if (OP == Op.MIN) {
            return Math.min(a ^ ORDER_BIT, b ^ ORDER_BIT) ^ ORDER_BIT;
        }
        if (OP == Op.MAX) {
            return Math.max(a ^ ORDER_BIT, b ^ ORDER_BIT) ^ ORDER_BIT;
        }
        if (OP == Op.BAND || OP == Op.BOR || OP == Op.BXOR) {
            return OP == Op.BAND ? a & b : OP == Op.BOR ? a | b : a ^ b;
        }
        return OP == Op.LAND ? truth(a) & truth(b) : OP == Op.LOR ? truth(a | b) : truth(a) ^ truth(b);
    }

    /** Returns 0 for zero and 1 for the rest, without a branch that random data would mispredict. */
    private static long truth(long value) {
        return (value | -value) >>> (Long.SIZE - 1);
    }

    private static float floats(float a, float b) {
        return OP == Op.SUM ? a + b : OP == Op.PROD ? a * b : OP == Op.MIN ? Math.min(a, b) : Math.max(a, b);
    }

    private static double doubles(double a, double b) {
        return OP == Op.SUM ? a + b : OP == Op.PROD ? a * b : OP == Op.MIN ? Math.min(a, b) : Math.max(a, b);
    }

    /** (a + bi)(c + di) = (ac - bd) + (ad + bc)i, with each step rounded to the parts' own precision. */
    private static void multiplyComplex(long from, long to) {
        long a = get(to);
        long b = get(to + WIDTH);
        long c = get(from);
        long d = get(from + WIDTH);
        put(to, round(value(number(a, c)) - value(number(b, d))));
        put(to + WIDTH, round(value(number(a, d)) + value(number(b, c))));
    }

    private static void updatePair(long from, long to) {
        long value = get(from);
        int index = Raw.getInt(from + INDEX);
        if (OP != Op.REPLACE) {
            int rank = rank(value, get(to));
            if (rank < 0 || (rank == 0 && index >= Raw.getInt(to + INDEX))) {
                return;
            }
        }
        put(to, value);
        Raw.putInt(to + INDEX, index);
    }

    /** Returns a positive number if MINLOC or MAXLOC prefers the first value, a negative one if the second, or 0. */
    private static int rank(long first, long second) {
        int direction = OP == Op.MAXLOC ? 1 : -1;
        if (!FLOATING) {
            return direction * Long.compare(first, second);
        }
        double a = value(first);
        double b = value(second);
        return a > b ? direction : a < b ? -direction : Boolean.compare(Double.isNaN(a), Double.isNaN(b));
    }

    private static double value(long bits) {
        return WIDTH == Float.BYTES ? asFloat(bits) : asDouble(bits);
    }

    /** A sum of floats that is taken as a double and rounded again equals their float sum. */
    private static long round(double value) {
        return WIDTH == Float.BYTES ? Float.floatToRawIntBits((float) value) : Double.doubleToRawLongBits(value);
    }

    private static float asFloat(long bits) {
        return Float.intBitsToFloat((int) bits);
    }

    private static double asDouble(long bits) {
        return Double.longBitsToDouble(bits);
    }

    private static long get(long address) {
        return Raw.getBits(address, WIDTH);
    }

    private static void put(long address, long bits) {
        Raw.putBits(address, WIDTH, bits);
    }
}
