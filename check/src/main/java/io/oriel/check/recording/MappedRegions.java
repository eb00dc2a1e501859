package io.oriel.check.recording;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The addresses at which this process can load and store the memory of windows. It is used under the lock of the {@link RankLog}. */
final class MappedRegions {
    interface OverlapAction {
        void accept(long window, int worldRank, long offset, long length);
    }

    private record Region(int worldRank, long offset, long address, long end) {}

    /** The regions of one window do not overlap, but those of two may. */
    private final Map<Long, NavigableMap<Long, Region>> byWindow = new LinkedHashMap<>();

    void add(long window, int worldRank, long offset, long address, long bytes) {
        if (bytes > 0) {
            byWindow.computeIfAbsent(window, _ -> new TreeMap<>())
                    .put(address, new Region(worldRank, offset, address, address + bytes));
        }
    }

    void remove(long window, long address) {
        byWindow.getOrDefault(window, new TreeMap<>()).remove(address);
    }

    void removeAll(long window) {
        byWindow.remove(window);
    }

    boolean overlaps(long from, long to) {
        for (NavigableMap<Long, Region> regions : byWindow.values()) {
            Map.Entry<Long, Region> last = regions.lowerEntry(to);
            if (last != null && last.getValue().end() > from) {
                return true;
            }
        }
        return false;
    }

    void forEachOverlap(long from, long to, OverlapAction action) {
        for (Map.Entry<Long, NavigableMap<Long, Region>> window : byWindow.entrySet()) {
            for (var entry = window.getValue().lowerEntry(to);
                    entry != null && entry.getValue().end() > from;
                    entry = window.getValue().lowerEntry(entry.getKey())) {
                Region region = entry.getValue();
                long start = Math.max(from, region.address());
                action.accept(
                        window.getKey(),
                        region.worldRank(),
                        region.offset() + start - region.address(),
                        Math.min(to, region.end()) - start);
            }
        }
    }
}
