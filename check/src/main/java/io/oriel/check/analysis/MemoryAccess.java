package io.oriel.check.analysis;

import io.oriel.check.log.EpochKind;
import io.oriel.datatype.layout.PredefinedType;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An access to some bytes of a window, by an operation or by a load or store. Accesses that differ only in their bytes share one object. */
final class MemoryAccess {
    /**
     * What a site does, and how.
     *
     * @param element the type of an atomic access, and otherwise null
     * @param phase the offset of its elements, modulo their size
     * @param epoch the epoch of an operation, or null for a load or store
     */
    record Kind(
            int rank,
            String site,
            boolean writes,
            @Nullable PredefinedType element,
            int phase,
            @Nullable EpochKind epoch) {
        @SuppressWarnings("ReferenceEquality") // Most comparisons end before the sites.
        boolean isSameAs(Kind other) {
            return this == other || (rank == other.rank && writes == other.writes && equals(other));
        }

        boolean conflictsWith(Kind other) {
            return (writes || other.writes) && !isAtomicWith(other);
        }

        boolean isAtomicWith(Kind other) {
            return element != null && element == other.element && phase == other.phase;
        }

        /** Tells whether this kind conflicts with every kind that the other does. */
        boolean covers(Kind other) {
            return (writes || !other.writes) && (element == null || isAtomicWith(other));
        }
    }

    /** The completions of an access that is complete as soon as it has been made. */
    static final Completion[] AT_ONCE = {};

    final Kind kind;

    /** The history of bytes that have had no other access. */
    final MemoryAccess[] alone = {this};

    // The rank's clock at the start of the access.
    final long[] known;
    final long tick;

    /** The access is complete as soon as any of these has happened. If there is none, it was complete at once. */
    private Completion[] completions;

    /** The number of bytes of an atomic that has one range, and otherwise 0. */
    private int singleBytes;

    MemoryAccess(Kind kind, VectorClock clock, Completion... completions) {
        this.kind = kind;
        this.completions = completions.length == 0 ? AT_ONCE : completions;
        known = clock.known();
        tick = clock.tick();
    }

    void setSingleBytes(long bytes) {
        singleBytes = bytes <= Integer.MAX_VALUE ? (int) bytes : 0;
    }

    boolean endsWith(Completion[] others) {
        return Arrays.equals(completions, others);
    }

    boolean isCompleteFor(VectorClock clock) {
        for (Completion completion : completions) {
            if (completion.isKnownTo(clock)) {
                return true;
            }
        }
        return completions.length == 0 && clock.knows(kind.rank(), tick);
    }

    boolean isAtomicWrite() {
        return kind.writes() && kind.element() != null;
    }

    /** Orders a rank that has atomically read some bytes of this atomic write after it. If it has read them all, it knows that the write is complete. */
    void observe(VectorClock reader, long bytes) {
        reader.acquire(known, kind.rank(), tick);
        if (singleBytes != 0 && singleBytes <= bytes && !isCompleteFor(reader)) {
            completions = Arrays.copyOf(completions, completions.length + 1);
            completions[completions.length - 1] = new Completion();
            completions[completions.length - 1].happen(reader);
        }
    }
}
