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

    /** The offsets of the indexed segment that was decoded last. */
    private long[] offsets = {};

    // The first segment is kept in decoded form, because most descriptions have no other.
    private long firstOffset;
    private long firstLength;
    private long firstStride;
    private long firstBlocks;
    private long afterFirst;
    private int firstIndexed;
    private long description;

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
        description = address;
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
            firstIndexed = indexedBlocks();
            afterFirst = at;
            for (; length() > 0; nextSegment()) {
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
        long reach = Math.multiplyExact(blocks() - 1, stride());
        long lowest = Math.min(0, reach);
        long highest = Math.max(0, reach);
        for (int i = 0, count = indexedBlocks(); i < count; i++) {
            lowest = Math.min(lowest, offsets[i]);
            highest = Math.max(highest, offsets[i]);
        }
        long segmentLow = Math.addExact(segmentOffset, lowest);
        long segmentHigh = Math.addExact(Math.addExact(segmentOffset, highest), length());
        low = bytes == 0 ? segmentLow : Math.min(low, segmentLow);
        high = bytes == 0 ? segmentHigh : Math.max(high, segmentHigh);
        bytes = Math.addExact(bytes, Math.multiplyExact(Math.max(blocks(), indexedBlocks()), length()));
    }

    /** Moves back to the first byte. */
    public LayoutDecoder rewind() {
        at = afterFirst;
        segmentOffset = firstOffset;
        if (firstIndexed == 0) {
            setSegment(start + firstOffset, firstLength, firstStride, firstBlocks);
        } else if (afterFirst == limit) {
            setIndexedSegment(start + firstOffset, offsets, firstLength, firstIndexed);
        } else {
            // A later segment may have overwritten the offsets.
            at = description;
            segmentOffset = 0;
            nextSegment();
        }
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
        long length = tagged >>> LayoutEncoder.FORM_BITS;
        int form = (int) tagged & ((1 << LayoutEncoder.FORM_BITS) - 1);
        long blocks = form == LayoutEncoder.BLOCK ? 1 : number();
        if (length == 0 || blocks <= 0) {
            throw malformed("has a segment of " + blocks + " blocks of " + length + " bytes");
        }
        switch (form) {
            case LayoutEncoder.BLOCK -> setSegment(start + segmentOffset, length, length, 1);
            case LayoutEncoder.STRIDED ->
                setSegment(start + segmentOffset, length, LayoutEncoder.zigzagDecode(number()), blocks);
            case LayoutEncoder.INDEXED ->
                setIndexedSegment(start + segmentOffset, readOffsets(blocks), length, (int) blocks);
            default -> throw malformed("has a segment of an unknown form");
        }
    }

    private long[] readOffsets(long blocks) {
        if (blocks > (limit - at) / Integer.BYTES) {
            throw malformed("ends inside a segment");
        }
        if (offsets.length < blocks) {
            offsets = new long[2 * (int) blocks];
        }
        long[] read = offsets;
        long from = at;
        for (int i = 0, count = (int) blocks; i < count; i++) {
            read[i] = UnsafeMemory.getInt(from + (long) i * Integer.BYTES);
        }
        at += blocks * Integer.BYTES;
        return read;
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
