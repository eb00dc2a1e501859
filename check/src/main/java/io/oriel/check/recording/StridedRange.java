package io.oriel.check.recording;

import io.oriel.datatype.layout.Cursor;
import io.oriel.datatype.layout.TypedBuffer;
import java.util.ArrayList;
import java.util.List;

/** Blocks of bytes that have one length, and follow each other at one distance. */
record StridedRange(long offset, long length, long stride, long blocks) {
    interface RangeAction {
        void accept(long from, long to);
    }

    /** Returns the ranges of a buffer's packed bytes from one position up to another. */
    static List<StridedRange> of(TypedBuffer buffer, long from, long to) {
        if (from >= to) {
            return List.of();
        }
        if (buffer.isContiguous()) {
            return List.of(new StridedRange(buffer.start() + from, to - from, 0, 1));
        }
        List<StridedRange> ranges = new ArrayList<>();
        Cursor cursor = buffer.cursorAt(from);
        for (long left = to - from; left > 0; ) {
            long length = Math.min(cursor.length(), left);
            long blocks = Math.min(cursor.blocks(), left / length);
            ranges.add(new StridedRange(cursor.offset(), length, cursor.stride(), blocks));
            cursor.advance(length * blocks);
            left -= length * blocks;
        }
        return ranges;
    }

    static void forEachBlock(List<StridedRange> ranges, long shift, RangeAction action) {
        for (StridedRange range : ranges) {
            for (long block = 0, from = shift + range.offset; block < range.blocks; block++, from += range.stride) {
                action.accept(from, from + range.length);
            }
        }
    }
}
