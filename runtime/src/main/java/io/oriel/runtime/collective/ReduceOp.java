package io.oriel.runtime.collective;

import io.oriel.ops.Op;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** How a reduction combines elements. It must be associative, and need not be commutative: ranks stay in order. */
public sealed interface ReduceOp {
    static ReduceOp of(@Nullable Op op) {
        return new Predefined(op);
    }

    /** An operation of MPI's table, on a type made of one predefined type. */
    record Predefined(@Nullable Op op) implements ReduceOp {}

    /** An operation that the program supplies. What it throws ends the collective on that rank. */
    @FunctionalInterface
    non-sealed interface Custom extends ReduceOp {
        /**
         * Does {@code inOut = in OP inOut}, where {@code in} stands for lower ranks. Both are native, hold {@code count}
         * elements laid out as the call's datatype says, and mean nothing after the return.
         */
        void apply(MemorySegment in, MemorySegment inOut, int count);
    }
}
