package io.oriel.ops.kernel;

import io.oriel.codegen.ClassSpecializer;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import java.lang.invoke.MethodHandles;
import java.nio.ByteOrder;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/** The {@link ClassSpecializer template} of every vector loop. Its results equal those of {@link ScalarOps}. */
final class VectorKernelTemplate extends VectorKernel {
    private static final TypeAndOp KEY = ClassSpecializer.constant(MethodHandles.lookup(), TypeAndOp.class);
    private static final boolean LOGICAL = KEY.op() == Op.LAND || KEY.op() == Op.LOR || KEY.op() == Op.LXOR;
    private static final VectorSpecies<Object> SPECIES = species(KEY.numberClass());
    private static final VectorSpecies<Object> BITS = species(KEY.bitsClass());
    private static final VectorOperators.Binary OPERATOR = VectorOps.of(KEY);
    private static final int VECTOR_BYTES = SPECIES.vectorByteSize();
    private static final int WIDTH = KEY.width();
    private static final int LANES = SPECIES.length();
    private static final long FEW_VECTORS = 16;
    private static final ByteOrder ORDER = ByteOrder.nativeOrder();

    @Override
    int vectorBytes() {
        return VECTOR_BYTES;
    }

    @Override
    void apply(long from, long to, long bytes) {
        if (bytes <= FEW_VECTORS * VECTOR_BYTES) {
            // The mask keeps the JIT from treating this as a counted loop, whose set-up would cost more than the
            // vectors do.
            for (long end = to + bytes;
                    (to & UnsafeMemory.ADDRESS_BITS) < end;
                    from += VECTOR_BYTES, to += VECTOR_BYTES) {
                applyStep(from & UnsafeMemory.ADDRESS_BITS, to & UnsafeMemory.ADDRESS_BITS);
            }
            return;
        }
        // The JIT unrolls a loop of this shape and hoists its bounds checks. Chunking and unrolling by hand measure
        // slower.
        for (long at = 0; at < bytes; at += VECTOR_BYTES) {
            applyStep(from + at, to + at);
        }
    }

    /** Has the same two loops as {@link #apply}. */
    @Override
    void applyArray(Object array, int index, long to, long bytes) {
        if (bytes <= FEW_VECTORS * VECTOR_BYTES) {
            for (long end = to + bytes; (to & UnsafeMemory.ADDRESS_BITS) < end; index += LANES, to += VECTOR_BYTES) {
                applyStep(array, index, to & UnsafeMemory.ADDRESS_BITS);
            }
            return;
        }
        for (int at = 0, count = (int) (bytes / WIDTH); at < count; at += LANES) {
            applyStep(array, index + at, to + (long) at * WIDTH);
        }
    }

    @Override
    void scale(long factor, long address, long bytes) {
        for (long at = 0; at < bytes; at += VECTOR_BYTES) {
            scaleStep(factor, address + at);
        }
    }

    /**
     * Combines one vector. A vector is a slow heap object until its method is compiled, and whenever it crosses a call
     * that is not inlined. This method therefore passes no vector on. It is called once for each vector, so the JIT
     * compiles it long before the loop.
     */
    private static void applyStep(long from, long to) {
        Vector<Object> current = SPECIES.fromMemorySegment(UnsafeMemory.ALL, to, ORDER);
        Vector<Object> operands = SPECIES.fromMemorySegment(UnsafeMemory.ALL, from, ORDER);
        if (LOGICAL) {
            // On 0 and 1, a logical operation equals the bitwise one.
            current = current.lanewise(VectorOperators.UMIN, 1);
            operands = operands.lanewise(VectorOperators.UMIN, 1);
        }
        current.lanewise(OPERATOR, operands).intoMemorySegment(UnsafeMemory.ALL, to, ORDER);
    }

    /** Repeats the other step, because a method that the two shared would be passed vectors. */
    private static void applyStep(Object array, int index, long to) {
        Vector<Object> current = SPECIES.fromMemorySegment(UnsafeMemory.ALL, to, ORDER);
        Vector<Object> operands = SPECIES.fromArray(array, index);
        if (LOGICAL) {
            current = current.lanewise(VectorOperators.UMIN, 1);
            operands = operands.lanewise(VectorOperators.UMIN, 1);
        }
        current.lanewise(OPERATOR, operands).intoMemorySegment(UnsafeMemory.ALL, to, ORDER);
    }

    private static void scaleStep(long factor, long address) {
        SPECIES.fromMemorySegment(UnsafeMemory.ALL, address, ORDER)
                .lanewise(VectorOperators.MUL, BITS.broadcast(factor).reinterpretShape(SPECIES, 0))
                .intoMemorySegment(UnsafeMemory.ALL, address, ORDER);
    }

    // The lane type differs between copies of the template, but is the same throughout each copy.
    @SuppressWarnings("unchecked")
    private static VectorSpecies<Object> species(Class<?> lane) {
        return (VectorSpecies<Object>) VectorSpecies.of(lane, VectorShape.preferredShape());
    }
}
