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
    private static final int MOST = 1 << 17;

    private static final class Known implements Comparable<Known> {
        long start;
        final TargetRange span;
        final long label;

        Known(TargetRange span, long label) {
            this.start = span.start();
            this.span = span;
            this.label = label;
        }

        boolean holds(long address, long wanted) {
            return label == wanted && address >= span.start() && address < span.end();
        }

        @Override
        public int compareTo(Known other) {
            return Long.compare(start, other.start);
        }
    }

    private final NavigableSet<Known> known = new TreeSet<>();
    private final Known probe = new Known(TargetRange.BY_MESSAGE, -1);

    /** Racy: any entry that a thread sees here is checked like any other. */
    private Known last = probe;

    @Nullable
    TargetRange find(long address, long label) {
        Known candidate = last;
        if (!candidate.holds(address, label)) {
            candidate = floor(address);
            if (candidate == null || !candidate.holds(address, label)) {
                return null;
            }
            last = candidate;
        }
        return candidate.span;
    }

    synchronized void add(TargetRange span, long label) {
        if (known.size() == MOST) {
            clear();
        }
        Known added = new Known(span, label);
        probe.start = span.end();
        forget(known.subSet(added, probe));
        known.add(added);
    }

    synchronized void clear() {
        forget(known);
    }

    private static void forget(Set<Known> entries) {
        entries.forEach(entry -> entry.span.close());
        entries.clear();
    }

    private synchronized @Nullable Known floor(long address) {
        probe.start = address;
        return known.floor(probe);
    }
}
