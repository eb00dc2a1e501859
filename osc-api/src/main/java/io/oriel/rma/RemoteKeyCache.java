package io.oriel.rma;

import io.oriel.peer.TargetRange;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What this rank has learnt of one target's attachments. Any thread may call it.
 *
 * <p>Each entry has a label, and counts only for a caller who brings the same: on the target's node its count of detaches,
 * as read before asking, and from afar the attachment's number.
 */
final class RemoteKeyCache {
    /** Stale entries go only when they are overlapped, so there is a bound; reaching it costs some asking again. */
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

    /** Racy: any entry that a thread sees here is checked like any other. */
    private Entry last = probe;

    @Nullable
    TargetRange find(long address, long label) {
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

    synchronized void add(TargetRange range, long label) {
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
