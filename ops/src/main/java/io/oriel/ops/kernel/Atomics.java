package io.oriel.ops.kernel;

import static io.oriel.memory.UnsafeMemory.ALL;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;

/**
 * Updates one aligned {@link PredefinedType#isAtomicInteger() 32- or 64-bit integer} with the CPU's atomic
 * instructions, with volatile ordering. For a 32-bit type, only the low half of an argument counts. Results are
 * sign-extended whatever the type.
 */
public final class Atomics {
    private static final VarHandle INT = ValueLayout.JAVA_INT.varHandle();
    private static final VarHandle LONG = ValueLayout.JAVA_LONG.varHandle();

    private Atomics() {}

    /**
     * Does {@code element = element OP operand} and returns the old value.
     *
     * @throws io.oriel.error.OrielException of class OP if the operation does not take integers
     */
    public static long fetchAndOp(PredefinedType type, Op op, long address, long operand) {
        return op == Op.SUM ? add(type, address, operand) : fetchAndOther(type, op, address, operand);
    }

    /**
     * Does {@link #fetchAndOp} on each element of a block, with the operands at another address, and discards the old
     * values.
     */
    public static void apply(PredefinedType type, Op op, long operands, long address, long bytes) {
        Kernel kernel = Kernels.of(type, op);
        int width = type.trueExtent();
        for (long at = 0; at < bytes; at += width) {
            long operand = UnsafeMemory.getBits(operands + at, width);
            if (op == Op.SUM) {
                add(type, address + at, operand);
            } else {
                update(type, kernel, address + at, operand);
            }
        }
    }

    /** Writes {@code value} if the element equals {@code expected}, and returns the old value either way. */
    public static long compareAndSwap(PredefinedType type, long address, long expected, long value) {
        return type.trueExtent() == Long.BYTES
                ? UnsafeMemory.compareAndExchangeLong(address, expected, value)
                : (int) INT.compareAndExchange(ALL, address, (int) expected, (int) value);
    }

    private static long fetchAndOther(PredefinedType type, Op op, long address, long operand) {
        if (op == Op.NO_OP) {
            return read(type, address);
        }
        if (op == Op.REPLACE) {
            return swap(type, address, operand);
        }
        return update(type, Kernels.of(type, op), address, type.trueExtent() == Long.BYTES ? operand : (int) operand);
    }

    private static long add(PredefinedType type, long address, long operand) {
        return type.trueExtent() == Long.BYTES
                ? UnsafeMemory.getAndAddLong(address, operand)
                : (int) INT.getAndAdd(ALL, address, (int) operand);
    }

    private static long read(PredefinedType type, long address) {
        return type.trueExtent() == Long.BYTES
                ? UnsafeMemory.getLongVolatile(address)
                : UnsafeMemory.getIntVolatile(address);
    }

    private static long swap(PredefinedType type, long address, long value) {
        return type.trueExtent() == Long.BYTES
                ? (long) LONG.getAndSet(ALL, address, value)
                : (int) INT.getAndSet(ALL, address, (int) value);
    }

    private static long update(PredefinedType type, Kernel kernel, long address, long operand) {
        long current = read(type, address);
        while (true) {
            long found = compareAndSwap(type, address, current, kernel.combine(current, operand));
            if (found == current) {
                return current;
            }
            current = found;
        }
    }
}
