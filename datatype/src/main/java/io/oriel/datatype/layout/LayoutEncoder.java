package io.oriel.datatype.layout;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;

/**
 * Describes a fragment of a layout, so that another process can walk it with a {@link LayoutDecoder} without knowing
 * the datatype. An instance can be reused, and one thread uses it at a time. A description is a series of segments,
 * each in one of two forms:
 *
 * <pre>
 * block:    distance, length × 2
 * strided:  distance, length × 2 + 1, blocks, stride
 * </pre>
 *
 * <p>Each number is stored with seven bits in a byte, the lowest first, and with the top bit set in all bytes but the
 * last. The distance is measured from the previous segment's offset, or from 0. Distance and stride keep their sign in
 * the lowest bit.
 */
public final class LayoutEncoder {
    private int written;

    /** Creates an encoder. */
    public LayoutEncoder() {}

    /**
     * Writes a description of as many of the cursor's next {@code maxBytes} as fit to the address {@code to}, and
     * advances the cursor.
     *
     * @param granule the size of an element that must not be split. Every block is a multiple of it.
     * @param capacity the most bytes that the description may take
     * @param withData whether the described data must fit in {@code capacity} too
     * @return the number of data bytes described, which is a multiple of {@code granule}, and 0 if nothing fits
     */
    public long write(Cursor layout, long maxBytes, int granule, long to, int capacity, boolean withData) {
        long at = to;
        long described = 0;
        long previous = 0;
        while (described < maxBytes && layout.length() > 0) {
            long length = layout.length();
            if (remainder(length, granule) != 0) {
                throw splitElement(length, granule);
            }
            long distance = zigzagEncode(layout.offset() - previous);
            long free = capacity - (at - to) - (withData ? described : 0) - sizeOf(distance);
            long blocks = layout.blocks() > 1 ? blocksThatFit(layout, maxBytes - described, free, withData) : 1;
            if (blocks > 1) {
                at = put(put(put(put(at, distance), 2 * length + 1), blocks), zigzagEncode(layout.stride()));
                length *= blocks;
            } else {
                length = bytesThatFit(Math.min(length, maxBytes - described), free, withData);
                length -= remainder(length, granule);
                if (length == 0) {
                    break;
                }
                at = put(put(at, distance), 2 * length);
            }
            previous = layout.offset();
            layout.advance(length);
            described += length;
        }
        written = (int) (at - to);
        return described;
    }

    /** Returns the length of the last description. */
    public int written() {
        return written;
    }

    private static long blocksThatFit(Cursor layout, long wanted, long free, boolean withData) {
        long length = layout.length();
        long most = Math.min(layout.blocks(), (withData ? Math.min(wanted, free) : wanted) / length);
        long left = free - sizeOf(2 * length + 1) - sizeOf(most) - sizeOf(zigzagEncode(layout.stride()));
        return left < 0 ? 0 : withData ? Math.min(most, left / length) : most;
    }

    private static long bytesThatFit(long wanted, long free, boolean withData) {
        long most = withData ? Math.min(wanted, free) : wanted;
        long left = free - sizeOf(2 * most);
        return left < 0 ? 0 : withData ? Math.min(most, left) : most;
    }

    /** Returns a remainder, without a division for the usual granules, which are powers of two. */
    static long remainder(long bytes, int granule) {
        return (granule & (granule - 1)) == 0 ? bytes & (granule - 1) : bytes % granule;
    }

    static OrielException splitElement(long length, int granule) {
        return new OrielException(
                ErrorClass.TYPE, "a block of " + length + " bytes is not made of whole elements of " + granule);
    }

    private static long zigzagEncode(long signed) {
        return (signed << 1) ^ (signed >> 63);
    }

    static long zigzagDecode(long folded) {
        return (folded >>> 1) ^ -(folded & 1);
    }

    private static int sizeOf(long number) {
        return (Long.SIZE + 6 - Long.numberOfLeadingZeros(number | 1)) / 7;
    }

    private static long put(long address, long number) {
        long at = address;
        long left = number;
        for (; left >>> 7 != 0; left >>>= 7) {
            UnsafeMemory.putByte(at++, (byte) (left | 0x80));
        }
        UnsafeMemory.putByte(at, (byte) left);
        return at + 1;
    }
}
