package io.oriel.check.recording;

import io.oriel.check.log.LogEvent;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Checks what a rank does to its own address space. It finds a conflict with a pending buffer itself, and logs an access to a window's memory for the
 * analysis. It is used under the lock of the {@link RankLog}.
 */
final class LocalAccesses {
    final MappedRegions regions = new MappedRegions();
    final PendingBuffers pending;

    private final RankLog log;
    private final List<AccessRun> openRuns = new ArrayList<>();
    private final Set<List<Integer>> reported = new HashSet<>();
    private boolean hasDropped;

    LocalAccesses(RankLog log) {
        this.log = log;
        pending = new PendingBuffers(() -> hasDropped = true);
    }

    /** Tells whether an access to some bytes could be a race. */
    boolean matters(@Nullable Object array, long from, long to, boolean writes) {
        return (array == null && regions.overlaps(from, to)) || pending.conflictsWith(array, from, to, writes);
    }

    @SuppressWarnings("ReferenceEquality") // Two buffers with equal contents are still two buffers.
    void restart(AccessRun run, Object container, long offset, long bytes) {
        check(run);
        if (container != run.container) {
            classify(run, container);
        }
        boolean isValid = offset >= 0 && bytes >= 0 && bytes <= run.size - offset;
        run.low = run.storage == null || !isValid ? 0 : offset;
        run.high = run.storage == null ? run.size : isValid ? offset + bytes : 0;
        run.container = container;
        if (!run.isOpen) {
            run.isOpen = true;
            openRuns.add(run);
        }
    }

    /** Checks the open runs, and ends them if an event is to follow. */
    void checkRuns(boolean ends) {
        for (AccessRun run : openRuns) {
            check(run);
            if (ends) {
                run.container = null;
                run.storage = null;
                run.isOpen = false;
            }
        }
        if (ends) {
            openRuns.clear();
        }
        if (hasDropped) {
            hasDropped = false;
            log.out.add(LogEvent.HISTORY_DROPPED);
        }
    }

    int openRuns() {
        return openRuns.size();
    }

    /** Checks a call's use of the buffer of a message or collective. */
    void checkBuffer(TypedBuffer buffer, boolean writes, IntSupplier site) {
        Storage storage = Storage.of(buffer.base());
        StridedRange.forEachBlock(StridedRange.of(buffer, 0, buffer.bytes()), storage.start(), (from, to) -> {
            if (matters(storage.array(), from, to, writes)) {
                check(site.getAsInt(), storage, from, to, writes);
            }
        });
    }

    /** Reports the conflicts of an access with pending buffers, for the log to take up between two events. */
    void checkPending(int site, Storage storage, long from, long to, boolean writes) {
        pending.findConflicts(storage.array(), from, to, writes, (use, first, end) -> {
            if (reported.add(List.of(use.site, site))) {
                int earlier = log.define(use.site);
                int later = log.define(site);
                log.out
                        .add(LogEvent.BUFFER_RACE)
                        .add(earlier)
                        .add(later)
                        .add(describe(use, site, storage, first, end, writes));
            }
        });
    }

    private void classify(AccessRun run, Object container) {
        try {
            Storage storage = Storage.of(container);
            run.size = Buffers.byteSize(container);
            run.storage =
                    matters(storage.array(), storage.start(), storage.start() + run.size, run.writes) ? storage : null;
        } catch (OrielException _) {
            // No call of Oriel takes such a buffer, or an array of references.
            run.size = Long.MAX_VALUE;
            run.storage = null;
        }
    }

    private void check(AccessRun run) {
        Storage storage = run.storage;
        long high = Math.min(run.high, run.size);
        if (storage != null && run.low < high) {
            check(run.site, storage, storage.start() + run.low, storage.start() + high, run.writes);
        }
    }

    private void check(int site, Storage storage, long from, long to, boolean writes) {
        checkPending(site, storage, from, to, writes);
        if (storage.array() == null) {
            log.define(site);
            regions.forEachOverlap(
                    from,
                    to,
                    (window, rank, offset, length) -> log.out
                            .add(LogEvent.LOCAL_ACCESS)
                            .add(site)
                            .add(writes)
                            .add(window)
                            .add(rank)
                            .add(offset)
                            .add(length));
        }
    }

    private String describe(PendingBuffers.Use use, int site, Storage storage, long from, long to, boolean writes) {
        Object array = storage.array();
        String bytes = array != null && array.getClass().isArray()
                ? "bytes %d to %d of an array of %s"
                        .formatted(from, to - 1, array.getClass().getComponentType())
                : "%d bytes at address 0x%x".formatted(to - from, from);
        PendingBuffers.Owner owner = use.owner;
        return """
            data race on the %s buffer of an operation on %s, in %s
              rank %d: %s, which is not complete
              rank %d: %s, which %s the buffer
              cure: complete the operation first, with %s%s.""".formatted(
                        use.writes ? "result" : "origin",
                        owner.window().title(),
                        bytes,
                        log.rank,
                        SiteNames.text(use.site),
                        log.rank,
                        SiteNames.text(site),
                        writes ? "writes" : "reads",
                        owner.request() != 0 ? "a wait for its request, or with " : "",
                        owner.window().localCompletion(owner.rank()));
    }
}
