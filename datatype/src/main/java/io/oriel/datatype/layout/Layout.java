package io.oriel.datatype.layout;

import org.jspecify.annotations.Nullable;

/**
 * Where the bytes of one element are, in stream order: a list of entries, each of which repeats a run of bytes, or a
 * child layout, at a stride. No entry is empty. Children are shared, never expanded.
 */
final class Layout {
    // An entry is five adjacent longs, so that walking a long list streams through one array.
    static final int OFFSET = 0;
    static final int COUNT = 1;
    static final int STRIDE = 2;
    static final int LENGTH = 3;
    static final int POSITION = 4;
    static final int FIELDS = 5;

    final int entries;
    final long size;
    /** The true bounds, high exclusive. Both are 0 if there is no entry. */
    final long low;

    final long high;
    final long blocks;
    /** How many blocks the constructor's arguments named one by one. */
    final int listed;
    /** Whether the bounds of the entries alone prove that no byte is named twice. */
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

    /** Returns the bytes of data in one repeat. */
    long length(int entry) {
        return fields[entry * FIELDS + LENGTH];
    }

    /** Returns the bytes of data in all earlier entries. */
    long position(int entry) {
        return fields[entry * FIELDS + POSITION];
    }

    /** Returns what the entry repeats, or null for a run. */
    @Nullable
    Layout child(int entry) {
        return children[entry];
    }

    /** Returns the entry that holds a byte of the stream. */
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
