package io.oriel.check.analysis;

import java.util.Arrays;

/** The histories of some consecutive bytes of a window, as intervals of bytes that have the same. A history has the accesses that a later one may race with. */
final class ShadowPage {
    static final int SHIFT = 10;
    static final int BYTES = 1 << SHIFT;

    private static final MemoryAccess[] UNTOUCHED = {};

    final ShadowMemory memory;
    final long start;
    private short[] ends = {BYTES, 0};
    private MemoryAccess[][] histories = {UNTOUCHED, UNTOUCHED};
    private int intervals = 1;

    ShadowPage(ShadowMemory memory, long start) {
        this.memory = memory;
        this.start = start;
    }

    int intervals() {
        return intervals;
    }

    MemoryAccess[] history(int interval) {
        return histories[interval];
    }

    int begin(int interval) {
        return interval == 0 ? 0 : ends[interval - 1];
    }

    int end(int interval) {
        return ends[interval];
    }

    int intervalAt(int offset) {
        int found = Arrays.binarySearch(ends, 0, intervals, (short) offset);
        return found >= 0 ? found + 1 : -found - 1;
    }

    /** Gives some bytes of an interval another history, and returns the interval that then holds the last of them. */
    int replace(int interval, int from, int to, MemoryAccess[] history) {
        int at = interval;
        if (from > begin(at)) {
            split(at++, from);
        }
        if (to < ends[at]) {
            split(at, to);
        }
        histories[at] = history;
        if (at + 1 < intervals && Arrays.equals(history, histories[at + 1])) {
            joinWithNext(at);
        }
        if (at > 0 && Arrays.equals(history, histories[at - 1])) {
            joinWithNext(--at);
        }
        return at;
    }

    private void split(int interval, int offset) {
        if (intervals == ends.length) {
            ends = Arrays.copyOf(ends, 2 * intervals);
            histories = Arrays.copyOf(histories, 2 * intervals);
        }
        System.arraycopy(ends, interval, ends, interval + 1, intervals - interval);
        System.arraycopy(histories, interval, histories, interval + 1, intervals - interval);
        ends[interval] = (short) offset;
        intervals++;
    }

    private void joinWithNext(int interval) {
        intervals--;
        System.arraycopy(ends, interval + 1, ends, interval, intervals - interval);
        System.arraycopy(histories, interval + 1, histories, interval, intervals - interval);
        histories[intervals] = UNTOUCHED;
    }
}
