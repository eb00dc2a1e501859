package io.oriel.datatype.layout;

import static io.oriel.datatype.layout.Layout.COUNT;
import static io.oriel.datatype.layout.Layout.FIELDS;
import static io.oriel.datatype.layout.Layout.LENGTH;
import static io.oriel.datatype.layout.Layout.OFFSET;
import static io.oriel.datatype.layout.Layout.POSITION;
import static io.oriel.datatype.layout.Layout.STRIDE;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Builds a layout with as few entries as it can. It merges adjacent blocks into one block, evenly spaced equal blocks
 * into one strided entry, and a loop that continues its child's loop into one loop. It throws
 * {@link ArithmeticException} if the size or a bound overflows.
 */
final class LayoutBuilder {
    /**
     * A child with up to this many entries is copied into its parent, so that its blocks can merge with their
     * neighbours.
     */
    private static final int INLINED_ENTRIES = 8;

    private long[] fields = new long[FIELDS];
    private @Nullable Layout[] children = new Layout[1];
    private int entries;
    private int listed;
    private long size;
    private long low = Long.MAX_VALUE;
    private long high = Long.MIN_VALUE;

    // The last block is held back while it may still grow.
    private long pendingOffset;
    private long pendingLength;

    LayoutBuilder copy() {
        var copy = new LayoutBuilder();
        copy.fields = fields.clone();
        copy.children = children.clone();
        copy.entries = entries;
        copy.listed = listed;
        copy.size = size;
        copy.low = low;
        copy.high = high;
        copy.pendingOffset = pendingOffset;
        copy.pendingLength = pendingLength;
        return copy;
    }

    LayoutBuilder addBlock(long offset, long length) {
        cover(offset, offset + length, length);
        append(offset, 1, 0, length, null);
        return this;
    }

    /** Appends {@code count > 0} repetitions of a layout that is not empty. */
    LayoutBuilder add(long offset, long count, long stride, Layout child) {
        long last = Math.addExact(offset, Math.multiplyExact(count - 1, stride));
        cover(
                Math.addExact(Math.min(offset, last), child.low),
                Math.addExact(Math.max(offset, last), child.high),
                Math.multiplyExact(count, child.size));
        if (count == 1 && child.entries <= INLINED_ENTRIES) {
            for (int i = 0; i < child.entries; i++) {
                append(offset + child.offset(i), child.count(i), child.stride(i), child.length(i), child.child(i));
            }
        } else if (child.entries == 1 && child.count(0) == 1) {
            append(offset + child.offset(0), count, stride, child.length(0), child.child(0));
        } else if (child.entries == 1 && child.count(0) * child.stride(0) == stride) {
            append(offset + child.offset(0), count * child.count(0), child.stride(0), child.length(0), child.child(0));
        } else {
            append(offset, count, stride, child.size, child);
        }
        return this;
    }

    private void cover(long start, long end, long bytes) {
        low = Math.min(low, start);
        high = Math.max(high, end);
        size = Math.addExact(size, bytes);
        listed++;
        if (high - low < 0) {
            throw new ArithmeticException("the true extent overflows");
        }
    }

    private void append(long offset, long count, long stride, long length, @Nullable Layout child) {
        if (child != null || (count > 1 && stride != length)) {
            flushPending();
            store(offset, count, stride, length, child);
        } else if (pendingLength > 0 && offset == pendingOffset + pendingLength) {
            pendingLength += count * length;
        } else {
            flushPending();
            pendingOffset = offset;
            pendingLength = count * length;
        }
    }

    private void flushPending() {
        if (pendingLength > 0) {
            store(pendingOffset, 1, pendingLength, pendingLength, null);
            pendingLength = 0;
        }
    }

    private void store(long offset, long count, long stride, long length, @Nullable Layout child) {
        int last = (entries - 1) * FIELDS;
        if (entries > 0 && children[entries - 1] == child && fields[last + LENGTH] == length) {
            long distance = offset - fields[last + OFFSET];
            long step = fields[last + COUNT] == 1 ? distance : fields[last + STRIDE];
            if (distance == fields[last + COUNT] * step && (count == 1 || stride == step)) {
                fields[last + COUNT] += count;
                fields[last + STRIDE] = step;
                return;
            }
        }
        if (entries == children.length) {
            fields = Arrays.copyOf(fields, Math.multiplyExact(2, fields.length));
            children = Arrays.copyOf(children, 2 * entries);
        }
        int next = last + FIELDS;
        fields[next + OFFSET] = offset;
        fields[next + COUNT] = count;
        fields[next + STRIDE] = stride;
        fields[next + LENGTH] = length;
        fields[next + POSITION] =
                entries == 0 ? 0 : fields[last + POSITION] + fields[last + COUNT] * fields[last + LENGTH];
        children[entries++] = child;
    }

    Layout build() {
        flushPending();
        if (entries == 0) {
            return new Layout(new long[0], new Layout[0], 0, 0, 0, 0);
        }
        Layout first = children[0];
        if (entries == 1 && first != null && fields[COUNT] == 1 && fields[OFFSET] == 0) {
            return first;
        }
        return new Layout(
                Arrays.copyOf(fields, entries * FIELDS), Arrays.copyOf(children, entries), listed, size, low, high);
    }
}
