package io.oriel.datatype.layout;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;

/**
 * A cursor over a description that {@link LayoutEncoder} wrote. The description is read in place, so it must not change
 * while the cursor is in use.
 */
public final class LayoutDecoder extends Cursor {
    private long limit;
    private long start;
    private long bytes;
    private long low;
    private long high;

    /** The address of the next number in the description. */
    private long at;
    /** The offset of the segment that was decoded last, without {@code start}. */
    private long segmentOffset;

    // The first segment is kept in decoded form, because most descriptions have no other.
    private long firstOffset;
    private long firstLength;
    private long firstStride;
    private long firstBlocks;
    private long afterFirst;

    /** Creates a cursor over an empty stream. */
    public LayoutDecoder() {}

    /**
     * Checks the whole description in the {@code length} bytes at {@code address}, and moves to the first byte that it
     * describes.
     *
     * @param start the value to add to every offset
     * @throws OrielException TYPE if the description is malformed, overflows, or has a block that is not a multiple of
     *     {@code granule}
     */
    public LayoutDecoder over(long address, int length, long start, int granule) {
        this.start = start;
        limit = address + length;
        at = address;
        segmentOffset = 0;
        bytes = 0;
        low = 0;
        high = 0;
        if (length < 0) {
            throw malformed("has a negative length, " + length);
        }
        try {
            nextSegment();
            firstOffset = segmentOffset;
            firstLength = length();
            firstStride = stride();
            firstBlocks = blocks();
            afterFirst = at;
            for (; blocks() > 0; nextSegment()) {
                measureSegment(granule);
            }
            // Callers add the start to the bounds and subtract one bound from the other, which must not overflow.
            long _ = Math.subtractExact(Math.addExact(start, high), Math.addExact(start, low));
        } catch (ArithmeticException _) {
            throw malformed("overflows 64 bits");
        }
        return rewind();
    }

    private void measureSegment(int granule) {
        if (LayoutEncoder.remainder(length(), granule) != 0) {
            throw LayoutEncoder.splitElement(length(), granule);
        }
        long last = Math.addExact(segmentOffset, Math.multiplyExact(blocks() - 1, stride()));
        long segmentLow = Math.min(segmentOffset, last);
        long segmentHigh = Math.addExact(Math.max(segmentOffset, last), length());
        low = bytes == 0 ? segmentLow : Math.min(low, segmentLow);
        high = bytes == 0 ? segmentHigh : Math.max(high, segmentHigh);
        bytes = Math.addExact(bytes, Math.multiplyExact(blocks(), length()));
    }

    /** Moves back to the first byte. */
    public LayoutDecoder rewind() {
        at = afterFirst;
        segmentOffset = firstOffset;
        setSegment(start + firstOffset, firstLength, firstStride, firstBlocks);
        return this;
    }

    /** Returns the number of data bytes that the description covers. */
    public long bytes() {
        return bytes;
    }

    /** Returns the offset of the lowest byte, without the start, or 0 if there is no data. */
    public long low() {
        return low;
    }

    /** Returns the offset after the highest byte, without the start, or 0 if there is no data. */
    public long high() {
        return high;
    }

    @Override
    void nextSegment() {
        if (at == limit) {
            end();
            return;
        }
        segmentOffset = Math.addExact(segmentOffset, LayoutEncoder.zigzagDecode(number()));
        long tagged = number();
        long length = tagged >>> 1;
        boolean strided = (tagged & 1) != 0;
        long blocks = strided ? number() : 1;
        if (length == 0 || blocks <= 0) {
            throw malformed("has a segment of " + blocks + " blocks of " + length + " bytes");
        }
        setSegment(start + segmentOffset, length, strided ? LayoutEncoder.zigzagDecode(number()) : length, blocks);
    }

    private long number() {
        long number = 0;
        for (int shift = 0; at < limit; shift += 7) {
            byte next = UnsafeMemory.getByte(at++);
            if (shift == Long.SIZE - 1 && (next & ~1) != 0) {
                throw malformed("has a number of more than 64 bits");
            }
            number |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return number;
            }
        }
        throw malformed("ends inside a segment");
    }

    private static OrielException malformed(String reason) {
        return new OrielException(ErrorClass.TYPE, "the description of a layout " + reason);
    }
}
