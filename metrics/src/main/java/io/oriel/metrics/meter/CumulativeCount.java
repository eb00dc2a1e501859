package io.oriel.metrics.meter;

import io.oriel.stats.WindowStats;
import java.util.HashSet;
import java.util.Set;

/**
 * Sums what the windows of a changing set have counted while each was in the set, so that no sum ever falls. The class
 * is thread-safe. A registry reads it under the registry's own locks, so this class never calls a registry.
 */
final class CumulativeCount {
    private final Set<WindowStats> windows = new HashSet<>();

    /** The sum of the windows' counts when they were removed, minus their counts when they were added. */
    private final long[] offsets = new long[CounterSpec.ALL.size()];

    synchronized void add(WindowStats window, long[] counts) {
        windows.add(window);
        for (int i = 0; i < offsets.length; i++) {
            offsets[i] -= counts[i];
        }
    }

    /** Removes a window, and returns its counts at that moment. */
    synchronized long[] remove(WindowStats window) {
        windows.remove(window);
        long[] counts = CounterSpec.read(window);
        for (int i = 0; i < offsets.length; i++) {
            offsets[i] += counts[i];
        }
        return counts;
    }

    /** Returns the sum for one of {@link CounterSpec#ALL}. */
    synchronized long count(int index) {
        return offsets[index]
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
