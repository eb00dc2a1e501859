package io.oriel.check.recording;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A set of bytes, as sorted ranges that do not touch. */
final class ByteRangeSet {
    /** The start and the end of each range. */
    private long[] bounds = new long[2];

    private int length;

    int ranges() {
        return length / 2;
    }

    void add(long from, long to) {
        // Bounds from the index "first" up to "end" give way to the new ones.
        int first = length == 0 || from > bounds[length - 1] ? length : countUpTo(from - 1) & ~1;
        int end = first == length ? length : (countUpTo(to) + 1) & ~1;
        long low = first < end ? Math.min(from, bounds[first]) : from;
        long high = first < end ? Math.max(to, bounds[end - 1]) : to;
        if (first == end && length == bounds.length) {
            bounds = Arrays.copyOf(bounds, 2 * length);
        }
        System.arraycopy(bounds, end, bounds, first + 2, length - end);
        length += 2 - (end - first);
        bounds[first] = low;
        bounds[first + 1] = high;
    }

    /** Returns the bounds of the first range that the set has in common with the given one, or null if there is none. */
    long @Nullable [] firstOverlap(long from, long to) {
        if (length == 0 || to <= bounds[0] || from >= bounds[length - 1]) {
            return null;
        }
        int at = countUpTo(from) & ~1;
        return bounds[at] < to ? new long[] {Math.max(from, bounds[at]), Math.min(to, bounds[at + 1])} : null;
    }

    private int countUpTo(long value) {
        int found = Arrays.binarySearch(bounds, 0, length, value);
        return found >= 0 ? found + 1 : -found - 1;
    }
}
