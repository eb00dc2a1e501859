package io.oriel.datatype.layout;

import org.jspecify.annotations.Nullable;

/**
 * Says where the bytes of one element are, in the order of the packed stream. A layout is a list of entries. Each entry
 * repeats either a contiguous block or a child layout at a stride. No entry is empty. Child layouts are shared and
 * never expanded. The layout of an irregular indexed type is stored as a {@link BlockList}, with one entry for each block.
 */
final class Layout {
    // An entry is five adjacent longs, so that walking a long list reads one array sequentially.
    static final int OFFSET = 0;
    static final int COUNT = 1;
    static final int STRIDE = 2;
    static final int LENGTH = 3;
    static final int POSITION = 4;
    static final int FIELDS = 5;

    /** A walk over fewer entries and repetitions than this gains nothing from a list. */
    private static final int FEWEST_SEGMENTS = 4;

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

    /** The list that holds the entries, or null if the next two arrays do. */
    final @Nullable BlockList given;

    private final long[] fields;
    private final @Nullable Layout[] children;

    /** What {@link #asList} has computed. Threads may race to do so, because a list is immutable and the flag only saves work. */
    private @Nullable BlockList computed;

    private boolean hasNoList;

    Layout(BlockList list, long low, long high, boolean ascending) {
        given = list;
        fields = new long[0];
        children = new Layout[0];
        entries = list.perRepeat();
        listed = entries;
        blocks = entries;
        size = entries * list.blockBytes();
        this.low = low;
        this.high = high;
        provablyDisjoint = ascending;
    }

    Layout(long[] fields, @Nullable Layout[] children, int listed, long size, long low, long high) {
        given = null;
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

    /** Returns the layout as a list, for repetitions at a stride, or null if its segments should be walked. */
    @Nullable
    BlockList asList(long count, long stride) {
        if (given != null || hasNoList || (entries < FEWEST_SEGMENTS && count < FEWEST_SEGMENTS)) {
            return given;
        }
        BlockList list = computed;
        if (list == null) {
            list = BlockList.of(this, stride);
            computed = list;
            hasNoList = list == null;
        }
        return list == null || list.stride() == stride || list.repeats() == 1 || count == 1 ? list : null;
    }

    long offset(int entry) {
        return given != null ? given.offsets()[entry] : fields[entry * FIELDS + OFFSET];
    }

    long count(int entry) {
        return given != null ? 1 : fields[entry * FIELDS + COUNT];
    }

    long stride(int entry) {
        return given != null ? given.blockBytes() : fields[entry * FIELDS + STRIDE];
    }

    /** Returns the number of data bytes in one repetition of an entry. */
    long length(int entry) {
        return given != null ? given.blockBytes() : fields[entry * FIELDS + LENGTH];
    }

    /** Returns the number of data bytes in all earlier entries. */
    long position(int entry) {
        return given != null ? entry * given.blockBytes() : fields[entry * FIELDS + POSITION];
    }

    /** Returns the layout that the entry repeats, or null if it repeats a contiguous block. */
    @Nullable
    Layout child(int entry) {
        return given != null ? null : children[entry];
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
