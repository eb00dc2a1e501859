package io.oriel.check.recording;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The bytes of the origin and result buffers whose operations are not yet complete at this rank. It is used under the lock of the {@link RankLog}. */
public final class PendingBuffers {
    /** The operations that one event completes: those of a request, or else those on one target. */
    record Owner(WindowRecorder window, int scope, int rank, long request) {}

    interface ConflictAction {
        void accept(Use pending, long from, long to);
    }

    /** What the operations of one owner and one site read, or write, in one array or in native memory. */
    static final class Use {
        final Owner owner;
        final int site;
        final boolean writes;
        private final @Nullable Object array;
        private final ByteRangeSet bytes = new ByteRangeSet();

        /** The buffers are kept reachable, or a new one could get the address of an old one. */
        private final List<Object> buffers = new ArrayList<>(1);

        private Use(Owner owner, int site, boolean writes, @Nullable Object array) {
            this.owner = owner;
            this.site = site;
            this.writes = writes;
            this.array = array;
        }
    }

    private static final int MAX_USES = 1 << 18;
    private static final int MAX_USES_OF_ONE_ARRAY = 1 << 12;
    private static final int MAX_RANGES_OF_ONE_USE = 1 << 18;
    private static final int FILTER_MASK = (1 << 12) - 1;

    /** How many arrays are pending in this process, by their hash. The last entry counts them all. */
    private static final int[] FILTER = new int[FILTER_MASK + 2];

    private final IdentityHashMap<@Nullable Object, List<Use>> byArray = new IdentityHashMap<>();
    private final Map<Owner, List<Use>> byOwner = new HashMap<>();
    private final Runnable onFull;
    private int uses;

    PendingBuffers(Runnable onFull) {
        this.onFull = onFull;
    }

    /** Tells quickly whether an array may be pending. A thread that is ordered after the operation gets the right answer without a lock. */
    public static boolean mayInclude(@Nullable Object array) {
        return FILTER[FILTER_MASK + 1] != 0 && FILTER[System.identityHashCode(array) & FILTER_MASK] != 0;
    }

    /** Passes on the first conflict of an access with each pending use. */
    void findConflicts(@Nullable Object array, long from, long to, boolean writes, ConflictAction action) {
        for (Use use : byArray.getOrDefault(array, List.of())) {
            long[] overlap = writes || use.writes ? use.bytes.firstOverlap(from, to) : null;
            if (overlap != null) {
                action.accept(use, overlap[0], overlap[1]);
            }
        }
    }

    boolean conflictsWith(@Nullable Object array, long from, long to, boolean writes) {
        for (Use use : byArray.getOrDefault(array, List.of())) {
            if ((writes || use.writes) && use.bytes.firstOverlap(from, to) != null) {
                return true;
            }
        }
        return false;
    }

    @SuppressWarnings("ReferenceEquality") // Two buffers with equal contents are still two buffers.
    void add(
            Owner owner,
            int site,
            boolean writes,
            @Nullable Object array,
            @Nullable Object buffer,
            long from,
            long to) {
        Use use = findOrAdd(owner, site, writes, array);
        if (use == null || use.bytes.ranges() >= MAX_RANGES_OF_ONE_USE || use.buffers.size() >= MAX_RANGES_OF_ONE_USE) {
            onFull.run();
            return;
        }
        if (array == null && buffer != null && (use.buffers.isEmpty() || use.buffers.getLast() != buffer)) {
            use.buffers.add(buffer);
        }
        use.bytes.add(from, to);
    }

    void complete(Owner owner) {
        List<Use> complete = byOwner.remove(owner);
        if (complete != null) {
            complete.forEach(this::forget);
        }
    }

    void completeIf(Predicate<Owner> isComplete) {
        if (!byOwner.isEmpty()) {
            byOwner.keySet().stream().filter(isComplete).toList().forEach(this::complete);
        }
    }

    private @Nullable Use findOrAdd(Owner owner, int site, boolean writes, @Nullable Object array) {
        List<Use> ofArray = byArray.getOrDefault(array, List.of());
        for (Use use : ofArray) {
            if (use.site == site && use.writes == writes && use.owner.equals(owner)) {
                return use;
            }
        }
        if (uses >= MAX_USES || ofArray.size() >= MAX_USES_OF_ONE_ARRAY) {
            return null;
        }
        var use = new Use(owner, site, writes, array);
        byArray.computeIfAbsent(array, _ -> new ArrayList<>(1)).add(use);
        byOwner.computeIfAbsent(owner, _ -> new ArrayList<>(1)).add(use);
        count(array, 1);
        return use;
    }

    private void forget(Use use) {
        List<Use> ofArray = Objects.requireNonNull(byArray.get(use.array));
        ofArray.remove(use);
        if (ofArray.isEmpty()) {
            byArray.remove(use.array);
        }
        count(use.array, -1);
    }

    private void count(@Nullable Object array, int change) {
        uses += change;
        if (array != null) {
            synchronized (FILTER) {
                FILTER[System.identityHashCode(array) & FILTER_MASK] += change;
                FILTER[FILTER_MASK + 1] += change;
            }
        }
    }
}
