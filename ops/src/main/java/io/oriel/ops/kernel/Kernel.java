package io.oriel.ops.kernel;

import io.oriel.datatype.layout.BlockAction;
import io.oriel.datatype.layout.PredefinedType;
import org.jspecify.annotations.Nullable;

/**
 * Applies one operation to one type in native memory, at any alignment. Any thread may use a kernel, but a kernel is
 * not atomic. The caller excludes other updates, and has checked the addresses.
 */
public abstract class Kernel implements BlockAction {
    Kernel() {}

    /**
     * Does {@code to = to OP from} for each element, block after block. Inside a block, elements are {@link
     * PredefinedType#trueExtent()} apart. Where the two sides overlap without coinciding, the values there are undefined.
     */
    @Override
    public abstract void apply(long from, long fromStride, long to, long toStride, long blockBytes, long blocks);

    @Override
    public final void applyIndexed(
            long from,
            long @Nullable [] fromOffsets,
            long to,
            long @Nullable [] toOffsets,
            int first,
            int end,
            long blockBytes) {
        applyIndexed(from, fromOffsets, to, toOffsets, first, end, blockBytes, 0);
    }

    /**
     * Does the same, and may fetch.
     *
     * @param fetched the address at which the blocks are stored one after another, each just before its update, or 0 if that is not wanted
     */
    public abstract void applyIndexed(
            long from,
            long @Nullable [] fromOffsets,
            long to,
            long @Nullable [] toOffsets,
            int first,
            int end,
            long blockBytes,
            long fetched);

    /** Tells whether a buffer is an array whose elements are this kernel's scalars, as {@link #applyArray} needs. */
    public abstract boolean takesArray(@Nullable Object buffer);

    /** Combines one block whose operands are in an array. {@code from} is their offset in bytes, which is that of an element. */
    public abstract void applyArray(Object array, long from, long to, long bytes);

    /**
     * Returns {@code current OP operand} for a type that {@link PredefinedType#isScalar() is scalar}. The arguments and
     * the result are an element's bits, sign-extended whatever the type.
     */
    public abstract long combine(long current, long operand);

    /** Does the work of {@link Scaling#apply}. Only a kernel of PROD supports it. */
    abstract void scale(long factorAddress, long address, long count);
}
