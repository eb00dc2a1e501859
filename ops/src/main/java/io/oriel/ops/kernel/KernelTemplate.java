package io.oriel.ops.kernel;

import static io.oriel.memory.UnsafeMemory.ADDRESS_BITS;
import static io.oriel.memory.UnsafeMemory.ALL;
import static io.oriel.memory.UnsafeMemory.STRIDE_BITS;
import static io.oriel.ops.kernel.ScalarOps.asDouble;
import static io.oriel.ops.kernel.ScalarOps.asFloat;
import static io.oriel.ops.kernel.ScalarOps.doubleBits;
import static io.oriel.ops.kernel.ScalarOps.floatBits;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.oriel.codegen.ClassSpecializer;
import io.oriel.datatype.layout.ArrayElements;
import io.oriel.datatype.layout.BlockAction;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.PredefinedType.Kind;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import java.lang.invoke.MethodHandles;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The {@link ClassSpecializer template} of every kernel. It chooses between the vector and scalar loops, and contains
 * the scalar ones.
 */
final class KernelTemplate extends Kernel {
    private static final TypeAndOp KEY = ClassSpecializer.constant(MethodHandles.lookup(), TypeAndOp.class);
    private static final LongBinaryOperator ARITHMETIC = ScalarOps.of(KEY);
    private static final Op OP = KEY.op();
    private static final int TRUE_EXTENT = KEY.type().trueExtent();
    private static final int WIDTH = KEY.width();
    private static final boolean FLOATING = KEY.isFloating();
    private static final boolean SCALAR = KEY.type().isScalar();
    private static final boolean PAIR = KEY.type().kind() == Kind.PAIR;
    private static final boolean COPIES = OP == Op.REPLACE && KEY.type() != PredefinedType.SHORT_INT;
    private static final boolean LANEWISE = KEY.isLanewise();
    private static final boolean VECTORIZED = LANEWISE && VectorKernel.AVAILABLE;

    private static final Class<?> ARRAY = KEY.numberClass().arrayType();

    /** The offset of a pair's index. */
    private static final int INDEX = TRUE_EXTENT - Integer.BYTES;

    /** The length of the shortest block that uses a vector loop or a bulk copy. No vector is wider. */
    private static final int LONG_BLOCK_BYTES = 256;

    /**
     * The vector loops, which the first long block creates. Threads may race to do so, because the loops have no state.
     */
    private @Nullable VectorKernel vectors;

    @Override
    public void apply(long from, long fromStride, long to, long toStride, long blockBytes, long blocks) {
        if (OP == Op.NO_OP) {
            return;
        }
        if (blockBytes == TRUE_EXTENT) {
            elements(from, fromStride, to, toStride, blocks);
            return;
        }
        for (long i = 0; i < blocks; i++) {
            block(from + i * fromStride, to + i * toStride, blockBytes);
        }
    }

    @Override
    public void applyIndexed(
            long from,
            long @Nullable [] fromOffsets,
            long to,
            long @Nullable [] toOffsets,
            int first,
            int end,
            long blockBytes,
            long fetched) {
        if (SCALAR && blockBytes == TRUE_EXTENT) {
            scalarsIndexed(from, fromOffsets, to, toOffsets, first, end, fetched);
            return;
        }
        for (int i = first; i < end; i++) {
            long address = BlockAction.offset(to, toOffsets, first, i, blockBytes);
            if (fetched != 0) {
                UnsafeMemory.copy(address, fetched + (i - first) * blockBytes, blockBytes);
            }
            if (OP != Op.NO_OP) {
                block(BlockAction.offset(from, fromOffsets, first, i, blockBytes), address, blockBytes);
            }
        }
    }

    private static void scalarsIndexed(
            long from,
            long @Nullable [] fromOffsets,
            long to,
            long @Nullable [] toOffsets,
            int first,
            int end,
            long fetched) {
        for (int i = first; i < end; i++) {
            long address = BlockAction.offset(to, toOffsets, first, i, TRUE_EXTENT) & ADDRESS_BITS;
            if (fetched != 0) {
                put((fetched + (long) (i - first) * TRUE_EXTENT) & ADDRESS_BITS, get(address));
            }
            if (OP != Op.NO_OP) {
                update(BlockAction.offset(from, fromOffsets, first, i, TRUE_EXTENT) & ADDRESS_BITS, address);
            }
        }
    }

    @Override
    public boolean takesArray(@Nullable Object buffer) {
        return SCALAR && OP != Op.NO_OP && ARRAY.isInstance(buffer);
    }

    @Override
    public void applyArray(Object array, long from, long to, long bytes) {
        if (COPIES) {
            Copy.bytes(array, from, null, to, bytes);
        } else if (VECTORIZED && bytes >= LONG_BLOCK_BYTES) {
            VectorKernel loops = vectors();
            long head = bytesToVectorBoundary(loops, to);
            long body = (bytes - head) & -loops.vectorBytes();
            scalarsOfArray(array, from, to, head);
            loops.applyArray(array, (int) ((from + head) / WIDTH), to + head, body);
            scalarsOfArray(array, from + head + body, to + head + body, bytes - head - body);
        } else {
            warnIfVectorsAreMissed(bytes);
            scalarsOfArray(array, from, to, bytes);
        }
    }

    private static void scalarsOfArray(Object array, long from, long to, long bytes) {
        int index = (int) (from / WIDTH);
        for (long end = to + bytes; (to & ADDRESS_BITS) < end; index++, to += WIDTH) {
            long address = to & ADDRESS_BITS;
            put(address, ARITHMETIC.applyAsLong(get(address), ArrayElements.get(ARRAY, array, index)));
        }
    }

    @Override
    public long combine(long current, long operand) {
        int unused = Long.SIZE - Byte.SIZE * WIDTH;
        return ARITHMETIC.applyAsLong(current, operand) << unused >> unused;
    }

    @Override
    void scale(long factorAddress, long address, long count) {
        long done = 0;
        if (VECTORIZED && count >= LONG_BLOCK_BYTES / TRUE_EXTENT) {
            VectorKernel loops = vectors();
            done = (count * TRUE_EXTENT) & -loops.vectorBytes();
            loops.scale(get(factorAddress), address, done);
        }
        elements(factorAddress, 0, address + done, TRUE_EXTENT, count - done / TRUE_EXTENT);
    }

    private void block(long from, long to, long bytes) {
        if (COPIES && bytes >= LONG_BLOCK_BYTES) {
            UnsafeMemory.copy(from, to, bytes);
        } else if (VECTORIZED && bytes >= LONG_BLOCK_BYTES) {
            vectorBlock(from, to, bytes);
        } else {
            warnIfVectorsAreMissed(bytes);
            scalarBlock(from, to, bytes);
        }
    }

    private static void warnIfVectorsAreMissed(long bytes) {
        if (LANEWISE && bytes >= LONG_BLOCK_BYTES) {
            VectorKernel.warnIfModuleIsMissing();
        }
    }

    private void vectorBlock(long from, long to, long bytes) {
        VectorKernel loops = vectors();
        long head = bytesToVectorBoundary(loops, to);
        long body = (bytes - head) & -loops.vectorBytes();
        scalarBlock(from, to, head);
        loops.apply(from + head, to + head, body);
        scalarBlock(from + head + body, to + head + body, bytes - head - body);
    }

    /** A long block uses scalars up to a vector boundary of the destination, so that no store straddles two cache lines. */
    private static long bytesToVectorBoundary(VectorKernel loops, long to) {
        return -to & (loops.vectorBytes() - 1) & -TRUE_EXTENT;
    }

    private VectorKernel vectors() {
        VectorKernel loops = vectors;
        if (loops == null) {
            loops = VectorKernel.of(KEY);
            vectors = loops;
        }
        return loops;
    }

    /**
     * Combines a block with scalars. The mask keeps the JIT from treating this as a counted loop, whose set-up would
     * cost more than a short block does.
     */
    private static void scalarBlock(long from, long to, long bytes) {
        for (long end = to + bytes; (to & ADDRESS_BITS) < end; from += TRUE_EXTENT, to += TRUE_EXTENT) {
            element(from & ADDRESS_BITS, to & ADDRESS_BITS);
        }
    }

    /** Combines four scalars in each step, which is faster than the JIT's own unrolling, with its mask for every address. */
    private static void elements(long from, long fromStride, long to, long toStride, long count) {
        long f = fromStride & STRIDE_BITS;
        long t = toStride & STRIDE_BITS;
        long left = count;
        if (SCALAR && f == fromStride && t == toStride) {
            for (; (left & ADDRESS_BITS) >= 4; left -= 4, from += 4 * f, to += 4 * t) {
                from &= ADDRESS_BITS;
                to &= ADDRESS_BITS;
                update(from, to);
                update(from + f, to + t);
                update(from + 2 * f, to + 2 * t);
                update(from + 3 * f, to + 3 * t);
            }
        }
        for (; left > 0; left--, from += fromStride, to += toStride) {
            element(from & ADDRESS_BITS, to & ADDRESS_BITS);
        }
    }

    private static void element(long from, long to) {
        if (SCALAR) {
            update(from, to);
        } else if (PAIR) {
            updatePair(from, to);
        } else {
            updateComplex(from, to);
        }
    }

    private static void update(long from, long to) {
        put(to, ARITHMETIC.applyAsLong(get(to), get(from)));
    }

    private static void updateComplex(long from, long to) {
        if (OP != Op.PROD) {
            update(from, to);
            update(from + WIDTH, to + WIDTH);
            return;
        }
        long a = get(to);
        long b = get(to + WIDTH);
        long c = get(from);
        long d = get(from + WIDTH);
        put(to, minus(ARITHMETIC.applyAsLong(a, c), ARITHMETIC.applyAsLong(b, d)));
        put(to + WIDTH, plus(ARITHMETIC.applyAsLong(a, d), ARITHMETIC.applyAsLong(b, c)));
    }

    private static long plus(long a, long b) {
        return WIDTH == Float.BYTES ? floatBits(asFloat(a) + asFloat(b)) : doubleBits(asDouble(a) + asDouble(b));
    }

    private static long minus(long a, long b) {
        return WIDTH == Float.BYTES ? floatBits(asFloat(a) - asFloat(b)) : doubleBits(asDouble(a) - asDouble(b));
    }

    private static void updatePair(long from, long to) {
        int index = UnsafeMemory.getInt(from + INDEX);
        int preference = OP == Op.REPLACE ? 1 : preference(get(from), get(to));
        if (preference > 0 || (preference == 0 && index < UnsafeMemory.getInt(to + INDEX))) {
            update(from, to);
            UnsafeMemory.putInt(to + INDEX, index);
        }
    }

    /** Returns a positive number if MINLOC or MAXLOC prefers the first value, a negative one if the second, or 0. */
    private static int preference(long first, long second) {
        int direction = OP == Op.MAXLOC ? 1 : -1;
        if (!FLOATING) {
            return direction * Long.compare(first, second);
        }
        double a = WIDTH == Float.BYTES ? asFloat(first) : asDouble(first);
        double b = WIDTH == Float.BYTES ? asFloat(second) : asDouble(second);
        return a > b ? direction : a < b ? -direction : Boolean.compare(Double.isNaN(a), Double.isNaN(b));
    }

    /**
     * Reads one number. It does not use {@link UnsafeMemory#getBits}, because all widths share that method's profile,
     * and the JIT does not inline the rarer ones.
     */
    private static long get(long address) {
        return switch (WIDTH) {
            case Byte.BYTES -> ALL.get(JAVA_BYTE, address);
            case Short.BYTES -> ALL.get(JAVA_SHORT_UNALIGNED, address);
            case Integer.BYTES -> ALL.get(JAVA_INT_UNALIGNED, address);
            default -> ALL.get(JAVA_LONG_UNALIGNED, address);
        };
    }

    private static void put(long address, long bits) {
        switch (WIDTH) {
            case Byte.BYTES -> ALL.set(JAVA_BYTE, address, (byte) bits);
            case Short.BYTES -> ALL.set(JAVA_SHORT_UNALIGNED, address, (short) bits);
            case Integer.BYTES -> ALL.set(JAVA_INT_UNALIGNED, address, (int) bits);
            default -> ALL.set(JAVA_LONG_UNALIGNED, address, bits);
        }
    }
}
