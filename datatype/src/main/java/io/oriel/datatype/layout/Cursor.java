package io.oriel.datatype.layout;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import org.jspecify.annotations.Nullable;

/**
 * A position in the packed stream of a layout. The cursor presents the stream as <em>segments</em>, each of which is a
 * series of equally long blocks. Those lie at a constant stride, or in an <em>indexed</em> segment at the offsets in a list. A caller that does not ask for
 * {@link #indexedBlocks} sees each of the latter as a segment of its own. A cursor can be reused, and allocates nothing after its first
 * use. One thread uses it at a time.
 */
public abstract class Cursor {
    static final int SCRATCH_BLOCKS = 256;

    /** Lets {@link Copy} hand its buffers to {@link LayoutZipper} without allocating. */
    final Copy.Action copyAction = new Copy.Action();

    private long blockStart;
    private long blockLength;
    private long stride;
    private long blocks;
    /** The number of bytes of the current block that lie before the position. */
    private long passed;

    /** In an indexed segment, the current block starts at {@code listStart + list[index]}. In any other, the list is null. */
    private long @Nullable [] list;

    private long listStart;
    private int index;

    private long @Nullable [] scratch;

    Cursor() {}

    /** Returns the offset in the buffer of the next byte. */
    public final long offset() {
        return blockStart + passed;
    }

    /**
     * Returns the length of a block, or what is left of it if the position is inside one. It is 0 at the end of the
     * stream.
     */
    public final long length() {
        return blockLength - passed;
    }

    /** Returns the distance from one block's start to the next one's, which may be zero or negative. */
    public final long stride() {
        return stride;
    }

    /**
     * Returns how many blocks of {@link #length()} bytes come next. That is 1 inside a block, and 0 at the end of the
     * stream.
     */
    public final long blocks() {
        return passed == 0 && list == null ? blocks : 1;
    }

    /** Returns how many blocks of an indexed segment come next. That is 0 inside a block, and in any other segment. */
    final int indexedBlocks() {
        return passed == 0 && list != null ? (int) blocks : 0;
    }

    final long @Nullable [] list() {
        return list;
    }

    final long listStart() {
        return listStart;
    }

    final int index() {
        return index;
    }

    /** Returns the offsets of up to {@link #SCRATCH_BLOCKS} next blocks of the segment, or of adjacent pieces of the next block, until the next call. */
    final long[] offsets(int count, long blockBytes) {
        if (scratch == null) {
            scratch = new long[SCRATCH_BLOCKS];
        }
        long[] offsets = scratch;
        long[] source = length() == blockBytes && passed == 0 ? list : null;
        long step = length() == blockBytes ? stride : blockBytes;
        for (int i = 0; i < count; i++) {
            offsets[i] = source != null ? listStart + source[index + i] : offset() + i * step;
        }
        return offsets;
    }

    /** Moves forward by a number of bytes, at most to the end of the current segment. */
    public final void advance(long bytes) {
        if (passed + bytes == blocks * blockLength) {
            nextSegment();
        } else {
            advanceInSegment(passed + bytes);
        }
    }

    private void advanceInSegment(long position) {
        if (position < passed || position > blocks * blockLength) {
            throw overrun(position - passed);
        }
        long whole = position < blockLength ? 0 : position == blockLength ? 1 : position / blockLength;
        if (list == null) {
            blockStart += whole * stride;
        } else {
            index += (int) whole;
            blockStart = listStart + list[index];
        }
        blocks -= whole;
        passed = position - whole * blockLength;
    }

    /** Returns the error for reading beyond the end of the stream, which is a bug in the caller. */
    final OrielException overrun(long bytes) {
        return new OrielException(
                ErrorClass.INTERN,
                "asked for " + bytes + " bytes of a segment that has " + (blocks * blockLength - passed) + " left");
    }

    /** Calls {@link #setSegment} with the next segment, or {@link #end} if there is none. */
    abstract void nextSegment();

    final void setSegment(long start, long length, long stride, long blocks) {
        this.blockStart = start;
        this.blockLength = length;
        this.stride = stride;
        this.blocks = blocks;
        this.passed = 0;
        if (list != null) {
            list = null;
        }
    }

    /** Makes the first blocks of a list the current segment. */
    final void setIndexedSegment(long start, long[] offsets, long length, int count) {
        setSegment(start + offsets[0], length, length, count);
        list = offsets;
        listStart = start;
        index = 0;
    }

    final void end() {
        setSegment(0, 0, 0, 0);
    }
}
