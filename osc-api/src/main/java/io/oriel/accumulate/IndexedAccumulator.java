package io.oriel.accumulate;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernel;
import io.oriel.ops.kernel.Kernels;

/**
 * Updates a list of blocks in one rank's window, in memory that this process can address. It takes the target's accumulate lock
 * once for the whole list, so the caller keeps a list short. The blocks are at {@code start + offsets[i]}, with {@code i} from
 * {@code first} up to {@code end}, and are updated in that order. Their operands follow each other in native memory, and so do their
 * old values. Any thread may call it.
 */
public record IndexedAccumulator(LocalAccumulator exclusion) {
    /** Accumulates, and stores the old blocks at {@code fetched} unless that is 0. */
    public void combine(
            int rank,
            long stateAddress,
            PredefinedType type,
            Op op,
            long operands,
            long start,
            long[] offsets,
            int first,
            int end,
            long blockBytes,
            long fetched) {
        Kernel kernel = Kernels.of(type, op);
        if (exclusion.isElementwise(type, (end - first) * blockBytes)) {
            int width = type.trueExtent();
            long position = 0;
            for (int i = first; i < end; i++) {
                for (long at = 0; at < blockBytes; at += width, position += width) {
                    long operand = op == Op.NO_OP ? 0 : UnsafeMemory.getBits(operands + position, width);
                    long old = exclusion.fetchAndOp(rank, stateAddress, type, op, start + offsets[i] + at, operand);
                    if (fetched != 0) {
                        UnsafeMemory.putBits(fetched + position, width, old);
                    }
                }
            }
            return;
        }
        exclusion.beginBulk(rank, stateAddress, type);
        try {
            kernel.applyIndexed(operands, null, start, offsets, first, end, blockBytes, fetched);
        } finally {
            exclusion.endBulk(stateAddress);
        }
    }

    /** Does a compare-and-swap on each block, which is one element. */
    public void compareAndSwap(
            int rank,
            long stateAddress,
            PredefinedType type,
            long values,
            long expected,
            long start,
            long[] offsets,
            int first,
            int end,
            long fetched) {
        int width = type.trueExtent();
        boolean locks = !exclusion.isElementwise(type, (long) (end - first) * width);
        if (locks) {
            exclusion.beginBulk(rank, stateAddress, type);
        }
        try {
            for (int i = first; i < end; i++) {
                long position = (long) (i - first) * width;
                long address = start + offsets[i];
                long wanted = UnsafeMemory.getBits(expected + position, width);
                long value = UnsafeMemory.getBits(values + position, width);
                long old = locks
                        ? LocalAccumulator.plainCompareAndSwap(address, width, wanted, value)
                        : exclusion.compareAndSwap(rank, stateAddress, type, address, wanted, value);
                UnsafeMemory.putBits(fetched + position, width, old);
            }
        } finally {
            if (locks) {
                exclusion.endBulk(stateAddress);
            }
        }
    }
}
