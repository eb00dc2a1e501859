package io.oriel.ops.kernel;

import io.oriel.datatype.layout.BlockAction;
import io.oriel.datatype.layout.PredefinedType;

/**
 * One operation on one type, over native memory at any alignment. Any thread may use a kernel, but it is not atomic:
 * the caller keeps other updates away, and has checked the addresses.
 */
public abstract class Kernel implements BlockAction {
    Kernel() {}

    /**
     * Does {@code to = to OP from} for each element, block after block. Inside a block, elements are {@link
     * PredefinedType#trueExtent()} apart. Where the two sides overlap without coinciding, the values there are undefined.
     */
    @Override
    public abstract void apply(long from, long fromStride, long to, long toStride, long blockBytes, long blocks);

    /**
     * Returns {@code current OP operand} for a type that {@link PredefinedType#isScalar() is scalar}. All three are an element's
     * bits, sign-extended whatever the type.
     */
    public abstract long combine(long current, long operand);

    /** Does the work of {@link Scaling#apply}. Only for a kernel of PROD. */
    abstract void scale(long factorAddress, long address, long count);
}
