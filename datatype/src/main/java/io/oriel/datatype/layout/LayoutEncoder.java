package io.oriel.datatype.layout;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import java.util.Objects;

/**
 * Describes a fragment of a layout, so that another process can walk it with a {@link LayoutDecoder} without knowing
 * the datatype. An instance can be reused, and one thread uses it at a time. A description is a series of segments,
 * each in one of three forms:
 *
 * <pre>
 * block:    distance, length × 4
 * strided:  distance, length × 4 + 1, blocks, stride
 * indexed:  distance, length × 4 + 2, blocks, the offset of each block from the first
 * </pre>
 *
 * <p>An offset in an indexed segment takes four bytes. Every other number is stored with seven bits in a byte, the lowest first, and with the top bit set in all bytes but the
 * last. The distance is measured from the previous segment's offset, or from 0. Distance and stride keep their sign in
 * the lowest bit.
 */
public final class LayoutEncoder {
    static final int FORM_BITS = 2;
    static final int BLOCK = 0;
    static final int STRIDED = 1;
    static final int INDEXED = 2;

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
            int indexed = layout.indexedBlocks() > 1 ? indexedThatFit(layout, maxBytes - described, free, withData) : 0;
            if (indexed > 1) {
                at = putOffsets(put(put(put(at, distance), tag(length, INDEXED)), indexed), layout, indexed);
                length *= indexed;
            } else if (blocks > 1) {
                at = put(put(put(put(at, distance), tag(length, STRIDED)), blocks), zigzagEncode(layout.stride()));
                length *= blocks;
            } else {
                length = bytesThatFit(Math.min(length, maxBytes - described), free, withData);
                length -= remainder(length, granule);
                if (length == 0) {
                    break;
                }
                at = put(put(at, distance), tag(length, BLOCK));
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
        long left = free - sizeOf(tag(length, STRIDED)) - sizeOf(most) - sizeOf(zigzagEncode(layout.stride()));
        return left < 0 ? 0 : withData ? Math.min(most, left / length) : most;
    }

    /** The segment ends before a block that is too far from the first for four bytes. */
    private static int indexedThatFit(Cursor layout, long wanted, long free, boolean withData) {
        long length = layout.length();
        long left = free - sizeOf(tag(length, INDEXED)) - sizeOf(layout.indexedBlocks());
        long most = Math.min(wanted / length, left / (Integer.BYTES + (withData ? length : 0)));
        long[] list = Objects.requireNonNull(layout.list());
        int first = layout.index();
        int end = first + Math.clamp(most, 0, layout.indexedBlocks());
        for (int i = first; i < end; i++) {
            long distance = list[i] - list[first];
            if (distance != (int) distance) {
                return i - first;
            }
        }
        return end - first;
    }

    private static long putOffsets(long address, Cursor layout, int blocks) {
        long[] list = Objects.requireNonNull(layout.list());
        int first = layout.index();
        long origin = list[first];
        for (int i = 0; i < blocks; i++) {
            UnsafeMemory.putInt(address + (long) i * Integer.BYTES, (int) (list[first + i] - origin));
        }
        return address + (long) blocks * Integer.BYTES;
    }

    private static long tag(long length, int form) {
        return length << FORM_BITS | form;
    }

    private static long bytesThatFit(long wanted, long free, boolean withData) {
        long most = withData ? Math.min(wanted, free) : wanted;
        long left = free - sizeOf(tag(most, BLOCK));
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
