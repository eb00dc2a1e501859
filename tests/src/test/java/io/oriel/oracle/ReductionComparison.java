package io.oriel.oracle;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.PredefinedType.Kind;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.SplittableRandom;

/** Compares one operation on one type with MPICH's: whether it is defined, and each result. */
final class ReductionComparison {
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

    private final Mpich mpich;
    private final SplittableRandom random;
    private final PredefinedType type;
    private final Op op;

    /** The type of an element's first number. */
    private final PredefinedType part;

    private final long extent;
    private final boolean version4;

    ReductionComparison(Mpich mpich, SplittableRandom random, PredefinedType type, Op op) {
        this.mpich = mpich;
        this.random = random;
        this.type = type;
        this.op = op;
        version4 = mpich.isVersion4();
        extent = TypeMap.of(type).extent();
        part = switch (type) {
            case FLOAT_COMPLEX, FLOAT_INT -> PredefinedType.FLOAT;
            case DOUBLE_COMPLEX, DOUBLE_INT -> PredefinedType.DOUBLE;
            case SHORT_INT -> PredefinedType.SHORT;
            case INT_INT -> PredefinedType.INT;
            case LONG_INT -> PredefinedType.LONG;
            default -> type;
        };
    }

    void compare() {
        // One length is below the threshold of the vector kernels, and one is above it.
        compare(random.nextInt(1, 256 / (int) extent));
        compare(random.nextInt(256, 512));
    }

    private void compare(int count) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment operands = elements(arena, count);
            MemorySegment before = elements(arena, count);
            MemorySegment ours = arena.allocate(before.byteSize(), 16).copyFrom(before);
            MemorySegment theirs = arena.allocate(before.byteSize(), 16).copyFrom(before);
            boolean defined = reduce(operands, ours, count);
            boolean theyDefine = !abortsMpich() && mpich.combine(operands, theirs, count, type, op);
            assertEquals(theyDefine, defined, "whether " + op + " is defined on " + type);
            for (long at = 0; defined && at < count * extent; at += extent) {
                List<Number> operand = read(operands, at);
                List<Number> current = read(before, at);
                if (!isLeftOpen(current, operand, read(ours, at)) && !isWrongInMpich(current, operand)) {
                    assertEquals(
                            read(theirs, at), read(ours, at), () -> type + " " + current + " " + op + " " + operand);
                }
            }
        }
    }

    private boolean reduce(MemorySegment operands, MemorySegment target, int count) {
        try {
            // Each padded pair is a separate block.
            long blocks = extent == type.trueExtent() ? 1 : count;
            long blockBytes = count / blocks * type.trueExtent();
            Kernels.of(type, op).apply(operands.address(), extent, target.address(), extent, blockBytes, blocks);
            return true;
        } catch (OrielException e) {
            assertEquals(ErrorClass.OP, e.errorClass(), e::getMessage);
            return false;
        }
    }

    /** The standard has no logical operations on floating types. MPICH 4 does not refuse them, but fails an assertion. */
    private boolean abortsMpich() {
        return version4 && type.kind() == Kind.FLOATING && (op == Op.LAND || op == Op.LOR || op == Op.LXOR);
    }

    /** The standard orders neither NaN nor the two zeros, and C may recover a complex product that came out as NaN. */
    private boolean isLeftOpen(List<Number> current, List<Number> operand, List<Number> result) {
        if (type.kind() == Kind.COMPLEX) {
            return op == Op.PROD && result.stream().allMatch(number -> Double.isNaN(number.doubleValue()));
        }
        double a = current.getFirst().doubleValue();
        double b = operand.getFirst().doubleValue();
        boolean orders = op == Op.MIN || op == Op.MAX || op == Op.MINLOC || op == Op.MAXLOC;
        return orders && (Double.isNaN(a) || Double.isNaN(b) || (a == b && Double.compare(a, b) != 0));
    }

    /** MPICH 4 orders unsigned integers as if they were signed. */
    private boolean isWrongInMpich(List<Number> current, List<Number> operand) {
        return version4
                && type.kind() == Kind.UNSIGNED
                && (op == Op.MIN || op == Op.MAX)
                && (current.getFirst().longValue() ^ operand.getFirst().longValue()) < 0;
    }

    /** Returns an element's numbers as boxed values, for which all NaNs are equal and the two zeros differ. */
    private List<Number> read(MemorySegment memory, long at) {
        long address = memory.address() + at;
        return switch (type.kind()) {
            case COMPLEX -> List.of(number(address), number(address + part.trueExtent()));
            case PAIR -> List.of(number(address), UnsafeMemory.getInt(address + type.trueExtent() - Integer.BYTES));
            default -> List.of(number(address));
        };
    }

    private Number number(long address) {
        long bits = UnsafeMemory.getBits(address, part.trueExtent());
        return switch (part) {
            case FLOAT -> Float.valueOf(Float.intBitsToFloat((int) bits));
            case DOUBLE -> Double.valueOf(Double.longBitsToDouble(bits));
            default -> Long.valueOf(bits);
        };
    }

    private MemorySegment elements(Arena arena, int count) {
        MemorySegment memory = arena.allocate(count * extent, 16);
        for (long address = memory.address(); address < memory.address() + memory.byteSize(); address += extent) {
            UnsafeMemory.putBits(address, part.trueExtent(), bits());
            if (type.kind() == Kind.COMPLEX) {
                UnsafeMemory.putBits(address + part.trueExtent(), part.trueExtent(), bits());
            } else if (type.kind() == Kind.PAIR) {
                UnsafeMemory.putInt(address + type.trueExtent() - Integer.BYTES, random.nextInt(-2, 3));
            }
        }
        return memory;
    }

    /** Half of the values are extremes, which also makes ties common. */
    private long bits() {
        if (part.kind() == Kind.FLOATING) {
            double value = random.nextBoolean() ? EXTREMES[random.nextInt(EXTREMES.length)] : random.nextGaussian();
            return part == PredefinedType.FLOAT ? Float.floatToIntBits((float) value) : Double.doubleToLongBits(value);
        }
        if (part == PredefinedType.BOOLEAN) {
            return random.nextInt(2);
        }
        long sign = 1L << (Byte.SIZE * part.trueExtent() - 1);
        long[] extremes = {0, 0, 1, 2, -1, sign, sign - 1};
        return random.nextBoolean() ? extremes[random.nextInt(extremes.length)] : random.nextLong();
    }
}
