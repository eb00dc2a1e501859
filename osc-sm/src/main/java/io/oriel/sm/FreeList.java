package io.oriel.sm;

import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The free ranges of an address space. Allocation takes the best fit, and adjacent free ranges merge. The class is not
 * thread-safe.
 */
final class FreeList {
    private record Range(long start, long bytes) implements Comparable<Range> {
        long end() {
            return start + bytes;
        }

        @Override
        public int compareTo(Range other) {
            return bytes != other.bytes ? Long.compare(bytes, other.bytes) : Long.compare(start, other.start);
        }
    }

    private final NavigableMap<Long, Range> byStart = new TreeMap<>();
    private final NavigableSet<Range> bySize = new TreeSet<>();

    /** Allocates a range and returns its start, or 0 if no free range is large enough. */
    long allocate(long bytes, long alignment) {
        Range range = bySize.ceiling(new Range(0, bytes));
        if (range != null && alignUp(range.start(), alignment) + bytes > range.end()) {
            range = bySize.ceiling(new Range(0, bytes + alignment));
        }
        if (range == null) {
            return 0;
        }
        long start = alignUp(range.start(), alignment);
        remove(range);
        add(range.start(), start);
        add(start + bytes, range.end());
        return start;
    }

    void free(long start, long bytes) {
        long end = start + bytes;
        Range after = byStart.get(end);
        if (after != null) {
            remove(after);
            end = after.end();
        }
        var before = byStart.lowerEntry(start);
        if (before != null && before.getValue().end() == start) {
            remove(before.getValue());
            add(before.getKey(), end);
        } else {
            add(start, end);
        }
    }

    static long alignUp(long value, long alignment) {
        return (value + alignment - 1) & -alignment;
    }

    private void add(long start, long end) {
        if (end > start) {
            Range range = new Range(start, end - start);
            byStart.put(start, range);
            bySize.add(range);
        }
    }

    private void remove(Range range) {
        byStart.remove(range.start());
        bySize.remove(range);
    }
}
