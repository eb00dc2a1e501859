package io.oriel.metrics.meter;

import io.oriel.stats.WindowStats;
import java.util.HashSet;
import java.util.Set;

/**
 * What a changing set of windows has counted while each was in it, so no sum ever falls. Thread-safe. A registry reads
 * it under locks of its own, so nothing here calls a registry.
 */
final class CumulativeCount {
    private final Set<WindowStats> windows = new HashSet<>();

    /** What the windows had counted when they left, less what they had when they came. */
    private final long[] balance = new long[CounterSpec.ALL.size()];

    synchronized void add(WindowStats window, long[] counts) {
        windows.add(window);
        for (int i = 0; i < balance.length; i++) {
            balance[i] -= counts[i];
        }
    }

    /** Returns the window's counts at the moment that it left. */
    synchronized long[] remove(WindowStats window) {
        windows.remove(window);
        long[] counts = CounterSpec.read(window);
        for (int i = 0; i < balance.length; i++) {
            balance[i] += counts[i];
        }
        return counts;
    }

    /** Returns one of {@link CounterSpec#ALL}. */
    synchronized long count(int index) {
        return balance[index]
                + windows.stream()
                        .mapToLong(CounterSpec.ALL.get(index).reader())
                        .sum();
    }

    synchronized long exposedBytes() {
        return windows.stream().mapToLong(WindowStats::exposedBytes).sum();
    }

    synchronized int windows() {
        return windows.size();
    }
}
