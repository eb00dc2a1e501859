package io.oriel.transfer;

import io.oriel.peer.Span;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What this rank has learnt of one target's attachments since that target's last detach. Any thread may call it.
 * Knowledge is labelled with the target's count of detaches, as read before asking.
 */
final class KnownAttachments {
    private static final class Known implements Comparable<Known> {
        long start;
        final Span span;
        final long detaches;

        Known(Span span, long detaches) {
            this.start = span.start();
            this.span = span;
            this.detaches = detaches;
        }

        boolean holds(long address, long detachesNow) {
            return detaches == detachesNow && address >= span.start() && address < span.end();
        }

        @Override
        public int compareTo(Known other) {
            return Long.compare(start, other.start);
        }
    }

    private final NavigableSet<Known> known = new TreeSet<>();
    private final Known probe = new Known(Span.BY_MESSAGE, -1);
    private long detaches;

    /** Racy: any entry that a thread sees here is checked like any other. */
    private Known last = probe;

    @Nullable
    Span find(long address, long detachesNow) {
        Known candidate = last;
        if (!candidate.holds(address, detachesNow)) {
            candidate = floor(address);
            if (candidate == null || !candidate.holds(address, detachesNow)) {
                return null;
            }
            last = candidate;
        }
        return candidate.span;
    }

    synchronized void add(Span span, long detachesBefore) {
        if (detachesBefore > detaches) {
            detaches = detachesBefore;
            known.clear();
        }
        if (detachesBefore == detaches) {
            known.add(new Known(span, detaches));
        }
    }

    private synchronized @Nullable Known floor(long address) {
        probe.start = address;
        return known.floor(probe);
    }
}
