package io.oriel.datatype.layout;

/** An action on two equally shaped series of blocks, such as a copy or an accumulate kernel. */
public interface BlockAction {
    /**
     * Processes {@code blocks} blocks of {@code blockBytes} bytes. Block {@code i} is at {@code from + i * fromStride}
     * on one side and at {@code to + i * toStride} on the other. A stride may be zero or negative.
     */
    void apply(long from, long fromStride, long to, long toStride, long blockBytes, long blocks);
}
