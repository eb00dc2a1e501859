package io.oriel.datatype.layout;

import org.jspecify.annotations.Nullable;

/** An action on two equally shaped series of blocks, such as a copy or an accumulate kernel. */
public interface BlockAction {
    /**
     * Processes {@code blocks} blocks of {@code blockBytes} bytes. Block {@code i} is at {@code from + i * fromStride}
     * on one side and at {@code to + i * toStride} on the other. A stride may be zero or negative.
     */
    void apply(long from, long fromStride, long to, long toStride, long blockBytes, long blocks);

    /**
     * Processes the blocks with the numbers from {@code first} up to {@code end}, in order. On each side, an array gives the blocks' distances
     * from that side's start. Without an array, the blocks follow each other from the start.
     */
    default void applyIndexed(
            long from,
            long @Nullable [] fromOffsets,
            long to,
            long @Nullable [] toOffsets,
            int first,
            int end,
            long blockBytes) {
        for (int i = first; i < end; i++) {
            apply(
                    offset(from, fromOffsets, first, i, blockBytes),
                    0,
                    offset(to, toOffsets, first, i, blockBytes),
                    0,
                    blockBytes,
                    1);
        }
    }

    /** Returns the offset of block {@code i} on one side of {@link #applyIndexed}. */
    static long offset(long start, long @Nullable [] offsets, int first, int i, long blockBytes) {
        return start + (offsets == null ? (i - first) * blockBytes : offsets[i]);
    }
}
