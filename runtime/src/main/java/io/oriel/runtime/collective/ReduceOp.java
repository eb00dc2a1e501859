package io.oriel.runtime.collective;

import io.oriel.ops.Op;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The operation of a reduction. It must be associative. It need not be commutative, because ranks are combined in
 * order.
 */
public sealed interface ReduceOp {
    static ReduceOp of(@Nullable Op op) {
        return new Predefined(op);
    }

    /** A predefined operation, on a type that consists of one predefined type. */
    record Predefined(@Nullable Op op) implements ReduceOp {}

    /** A user-defined operation. An exception that it throws ends the collective on that rank. */
    @FunctionalInterface
    non-sealed interface Custom extends ReduceOp {
        /**
         * Does {@code inOut = in OP inOut}, where {@code in} comes from lower ranks. Both segments are native, and hold
         * {@code count} elements laid out as the call's datatype says. They are valid only during the call.
         */
        void apply(MemorySegment in, MemorySegment inOut, int count);
    }
}
