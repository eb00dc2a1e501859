package io.oriel.runtime.collective;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernel;
import io.oriel.ops.kernel.Kernels;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Applies an operation on one datatype to data that is packed in scratch memory. */
sealed interface Reducer {
    /** Returns a reducer, or throws OP or TYPE unless the operation takes the type. */
    static Reducer of(ReduceOp operator, TypeMap type) {
        if (operator instanceof ReduceOp.Custom custom) {
            if (type.low(1) < 0) {
                throw new OrielException(
                        ErrorClass.TYPE,
                        "a user-defined operation cannot reach the data that " + type + " has before its buffer");
            }
            return new ByUserFunction(custom, type);
        }
        Op op = operator instanceof ReduceOp.Predefined predefined ? predefined.op() : null;
        return ByKernel.of(op, type);
    }

    /** Returns the size of the unit that cannot be split between two calls of {@link #combine}. */
    long unit();

    /** Returns a buffer's data in the form that is combined. */
    TypedBuffer view(TypedBuffer data);

    /** Does {@code right = left OP right} for two ranges of scratch memory, and may overwrite the left one. */
    void combine(MemorySegment memory, long left, long right, long bytes);

    record ByKernel(Kernel kernel, long unit) implements Reducer {
        static ByKernel of(@Nullable Op op, TypeMap type) {
            if (op == Op.REPLACE || op == Op.NO_OP) {
                throw new OrielException(ErrorClass.OP, op + " is for accumulates on a window, not for reductions");
            }
            PredefinedType elementType = type.elementType();
            if (elementType == null) {
                throw new OrielException(
                        ErrorClass.TYPE, op + " needs a type made of one predefined type, but got " + type);
            }
            return new ByKernel(Kernels.of(elementType, op), elementType.trueExtent());
        }

        @Override
        public TypedBuffer view(TypedBuffer data) {
            return new TypedBuffer().set(data).useWholeElements();
        }

        /** The predefined operations commute, so the kernel's {@code right OP left} gives the same result. */
        @Override
        public void combine(MemorySegment memory, long left, long right, long bytes) {
            kernel.apply(memory.address() + left, 0, memory.address() + right, 0, bytes, 1);
        }
    }

    record ByUserFunction(ReduceOp.Custom operator, TypeMap type) implements Reducer {
        /** This limit bounds the memory in which elements with holes are unpacked for a user-defined operation. */
        private static final long BATCH_BYTES = 256 << 10;

        @Override
        public long unit() {
            return Math.max(1, type.size());
        }

        @Override
        public TypedBuffer view(TypedBuffer data) {
            return data;
        }

        @Override
        public void combine(MemorySegment memory, long left, long right, long bytes) {
            int count = (int) (bytes / unit());
            if (type.isContiguous()) {
                operator.apply(memory.asSlice(left, bytes), memory.asSlice(right, bytes), count);
                return;
            }
            int batch = type.extent() <= 0 ? 1 : Math.clamp(BATCH_BYTES / type.extent(), 1, count);
            for (int done = 0; done < count; done += batch) {
                long offset = memory.address() + done * unit();
                combineLaidOut(offset + left, offset + right, Math.min(batch, count - done));
            }
        }

        private void combineLaidOut(long left, long right, int count) {
            long span = Math.max(type.high(count), count * type.extent());
            long second = Reduction.aligned(span);
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment memory = arena.allocate(second + span, Long.BYTES);
                MemorySegment in = memory.asSlice(0, span);
                MemorySegment inOut = memory.asSlice(second, span);
                TypedBuffer result = TypedBuffer.destination(inOut, count, type);
                TypedBuffer.destination(in, count, type).unpack(0, left, result.bytes());
                result.unpack(0, right, result.bytes());
                operator.apply(in, inOut, count);
                result.pack(0, right, result.bytes());
            }
        }
    }
}
