package io.oriel.accumulate;

import io.oriel.datatype.layout.BlockAction;
import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.LayoutZipper;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Applies an accumulate to any layout of memory that this process can address. One thread uses an instance at a time,
 * and may reuse it.
 */
public final class LayoutAccumulator {
    /** The accumulate lock is released after this many bytes, so that other updates get a turn. It is a multiple of every element's size. */
    static final long MAX_LOCKED_BYTES = 3L << 18;

    private final BlockAction bulk = new Bulk();
    private final BlockAction elementwise = this::elementwise;

    private @Nullable LocalAccumulator accumulator;
    private int rank;
    private long stateAddress;
    private PredefinedType type = PredefinedType.BYTE;
    private Op op = Op.NO_OP;
    private long fetched;

    /** Sets the target of the calls that follow. */
    public LayoutAccumulator forTarget(LocalAccumulator accumulator, int rank, long stateAddress) {
        this.accumulator = accumulator;
        this.rank = rank;
        this.stateAddress = stateAddress;
        return this;
    }

    /**
     * Combines the next elements at the cursor {@code operands} into those at the cursor {@code elements}. The offsets
     * of both cursors are addresses.
     *
     * @param fetched the address at which the old elements are stored contiguously, or 0 if they are not wanted
     */
    public void combine(PredefinedType type, Op op, Cursor operands, Cursor elements, long bytes, long fetched) {
        this.type = type;
        this.op = op;
        this.fetched = fetched;
        LocalAccumulator exclusion = Objects.requireNonNull(accumulator);
        if (exclusion.isElementwise(type, bytes)) {
            LayoutZipper.walk(operands, elements, bytes, elementwise);
            return;
        }
        for (long done = 0; done < bytes; done += MAX_LOCKED_BYTES) {
            exclusion.beginBulk(rank, stateAddress, type);
            try {
                LayoutZipper.walk(operands, elements, Math.min(MAX_LOCKED_BYTES, bytes - done), bulk);
            } finally {
                exclusion.endBulk(stateAddress);
            }
        }
    }

    private final class Bulk implements BlockAction {
        @Override
        public void apply(long from, long fromStride, long to, long toStride, long blockBytes, long blocks) {
            if (fetched != 0) {
                Kernels.of(type, Op.REPLACE).apply(to, toStride, fetched, blockBytes, blockBytes, blocks);
                fetched += blockBytes * blocks;
            }
            Kernels.of(type, op).apply(from, fromStride, to, toStride, blockBytes, blocks);
        }

        @Override
        public void applyIndexed(
                long from,
                long @Nullable [] fromOffsets,
                long to,
                long @Nullable [] toOffsets,
                int first,
                int end,
                long blockBytes) {
            Kernels.of(type, op).applyIndexed(from, fromOffsets, to, toOffsets, first, end, blockBytes, fetched);
            fetched += fetched == 0 ? 0 : (end - first) * blockBytes;
        }
    }

    private void elementwise(long from, long fromStride, long to, long toStride, long blockBytes, long blocks) {
        LocalAccumulator exclusion = Objects.requireNonNull(accumulator);
        int width = type.trueExtent();
        for (long block = 0; block < blocks; block++) {
            if (fetched == 0
                    && exclusion.tryAtomics(type, op, from + block * fromStride, to + block * toStride, blockBytes)) {
                continue;
            }
            for (long at = 0; at < blockBytes; at += width) {
                long operand = UnsafeMemory.getBits(from + block * fromStride + at, width);
                long old = exclusion.fetchAndOp(rank, stateAddress, type, op, to + block * toStride + at, operand);
                if (fetched != 0) {
                    UnsafeMemory.putBits(fetched, width, old);
                    fetched += width;
                }
            }
        }
    }
}
