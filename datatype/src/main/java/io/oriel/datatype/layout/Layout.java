package io.oriel.datatype.layout;

import org.jspecify.annotations.Nullable;

/**
 * Says where the bytes of one element are, in the order of the packed stream. A layout is a list of entries. Each entry
 * repeats either a contiguous block or a child layout at a stride. No entry is empty. Child layouts are shared and
 * never expanded.
 */
final class Layout {
    // An entry is five adjacent longs, so that walking a long list reads one array sequentially.
    static final int OFFSET = 0;
    static final int COUNT = 1;
    static final int STRIDE = 2;
    static final int LENGTH = 3;
    static final int POSITION = 4;
    static final int FIELDS = 5;

    final int entries;
    final long size;
    /** The true bounds. The high bound is exclusive. Both are 0 if the layout has no entry. */
    final long low;

    final long high;
    final long blocks;
    /** The number of blocks that the constructor's arguments listed one by one. */
    final int listed;
    /** Whether the bounds of the entries are enough to prove that no blocks overlap. */
    final boolean provablyDisjoint;

    private final long[] fields;
    private final @Nullable Layout[] children;

    Layout(long[] fields, @Nullable Layout[] children, int listed, long size, long low, long high) {
        this.fields = fields;
        this.children = children;
        this.entries = children.length;
        this.listed = listed;
        this.size = size;
        this.low = low;
        this.high = high;
        long runs = 0;
        boolean disjoint = true;
        long previousHigh = low;
        for (int i = 0; i < entries; i++) {
            Layout child = children[i];
            long width = child == null ? length(i) : child.high - child.low;
            long reach = (count(i) - 1) * stride(i);
            long start = offset(i) + (child == null ? 0 : child.low) + Math.min(reach, 0);
            disjoint &= start >= previousHigh
                    && (count(i) == 1 || Math.abs(stride(i)) >= width)
                    && (child == null || child.provablyDisjoint);
            previousHigh = start + Math.abs(reach) + width;
            runs += count(i) * (child == null ? 1 : child.blocks);
        }
        this.blocks = runs;
        this.provablyDisjoint = disjoint;
    }

    long offset(int entry) {
        return fields[entry * FIELDS + OFFSET];
    }

    long count(int entry) {
        return fields[entry * FIELDS + COUNT];
    }

    long stride(int entry) {
        return fields[entry * FIELDS + STRIDE];
    }

    /** Returns the number of data bytes in one repetition of an entry. */
    long length(int entry) {
        return fields[entry * FIELDS + LENGTH];
    }

    /** Returns the number of data bytes in all earlier entries. */
    long position(int entry) {
        return fields[entry * FIELDS + POSITION];
    }

    /** Returns the layout that the entry repeats, or null if it repeats a contiguous block. */
    @Nullable
    Layout child(int entry) {
        return children[entry];
    }

    /** Returns the entry that holds a byte of the packed stream. */
    int entryAt(long position) {
        int first = 0;
        int last = entries - 1;
        while (first < last) {
            int middle = (first + last + 1) >>> 1;
            if (position(middle) <= position) {
                first = middle;
            } else {
                last = middle - 1;
            }
        }
        return first;
    }
}
