package io.oriel.metrics.meter;

import io.oriel.count.WindowCounters;
import java.util.HashSet;
import java.util.Set;

/**
 * What a changing set of windows has counted while each was in it, so no sum ever falls. Thread-safe. A registry reads
 * it under locks of its own, so nothing here calls a registry.
 */
final class Sum {
    private final Set<WindowCounters> windows = new HashSet<>();

    /** What the windows had counted when they left, less what they had when they came. */
    private final long[] balance = new long[Count.ALL.size()];

    synchronized void add(WindowCounters window, long[] counts) {
        windows.add(window);
        for (int i = 0; i < balance.length; i++) {
            balance[i] -= counts[i];
        }
    }

    /** Returns the window's counts at the moment that it left. */
    synchronized long[] remove(WindowCounters window) {
        windows.remove(window);
        long[] counts = Count.read(window);
        for (int i = 0; i < balance.length; i++) {
            balance[i] += counts[i];
        }
        return counts;
    }

    /** Returns one of {@link Count#ALL}. */
    synchronized long count(int index) {
        return balance[index]
                + windows.stream().mapToLong(Count.ALL.get(index).reader()).sum();
    }

    synchronized long exposedBytes() {
        return windows.stream().mapToLong(WindowCounters::exposedBytes).sum();
    }

    synchronized int windows() {
        return windows.size();
    }
}
