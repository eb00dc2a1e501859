package io.oriel.peer;

import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Caches the attached regions of one target of a dynamic window, with their unpacked keys. Any thread may call it.
 *
 * <p>Each entry has a version, and is valid only for a caller that passes the same version. On the target's node, the
 * version is the target's count of detaches, read before asking for the region. For a remote target it is the region's
 * number.
 */
public final class RemoteKeyCache {
    /** A stale entry is evicted only when a new one overlaps it, so the cache is cleared when it reaches this size. */
    private static final int MAX_ENTRIES = 1 << 17;

    private static final class Entry implements Comparable<Entry> {
        long start;
        final TargetRange range;
        final long version;

        Entry(TargetRange range, long label) {
            this.start = range.start();
            this.range = range;
            this.version = label;
        }

        boolean holds(long address, long wanted) {
            return version == wanted && address >= range.start() && address < range.end();
        }

        @Override
        public int compareTo(Entry other) {
            return Long.compare(start, other.start);
        }
    }

    private final NavigableSet<Entry> entries = new TreeSet<>();
    private final Entry probe = new Entry(TargetRange.AM_ONLY, -1);

    /** The entry that was found last. A race on this field is harmless, because the entry is checked like any other. */
    private Entry last = probe;

    public @Nullable TargetRange find(long address, long label) {
        Entry candidate = last;
        if (!candidate.holds(address, label)) {
            candidate = floor(address);
            if (candidate == null || !candidate.holds(address, label)) {
                return null;
            }
            last = candidate;
        }
        return candidate.range;
    }

    public synchronized void add(TargetRange range, long label) {
        if (entries.size() == MAX_ENTRIES) {
            clear();
        }
        Entry added = new Entry(range, label);
        probe.start = range.end();
        evict(entries.subSet(added, probe));
        entries.add(added);
    }

    synchronized void clear() {
        evict(entries);
    }

    private static void evict(Set<Entry> entries) {
        entries.forEach(entry -> entry.range.close());
        entries.clear();
    }

    private synchronized @Nullable Entry floor(long address) {
        probe.start = address;
        return entries.floor(probe);
    }
}
