package io.oriel.check.analysis;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The histories of the bytes of one rank's part of a window. It finds the races of each new access. */
final class ShadowMemory {
    private static final int TABLE_SHIFT = 12;
    private static final int TABLE_MASK = (1 << TABLE_SHIFT) - 1;

    private final Supplier<String> title;
    private final int rank;
    private final ShadowBudget budget;
    private final Findings findings;
    private final Map<Long, @Nullable ShadowPage[]> tables = new HashMap<>();

    /** Room for a history while it is being extended. */
    private MemoryAccess[] scratch = {};

    private long lastNumber = -1;
    private @Nullable ShadowPage[] lastTable = {};

    /** The latest atomic write of each rank among the pages that have been dropped. Any atomic read may have read it. */
    private final Map<Integer, MemoryAccess> droppedWrites = new HashMap<>();

    ShadowMemory(Supplier<String> title, int rank, ShadowBudget budget, Findings findings) {
        this.title = title;
        this.rank = rank;
        this.budget = budget;
        this.findings = findings;
    }

    /** Reports the races of an access that starts now, and adds it to the history of its bytes. */
    @SuppressWarnings("ReferenceEquality") // An unchanged history is the same array.
    void access(MemoryAccess access, VectorClock clock, long from, long to) {
        for (long at = from; at < to; ) {
            ShadowPage page = pageAt(at);
            int before = page.intervals();
            int offset = (int) (at - page.start);
            int limit = (int) Math.min(to - page.start, ShadowPage.BYTES);
            for (int interval = page.intervalAt(offset); offset < limit; ) {
                int end = Math.min(page.end(interval), limit);
                MemoryAccess[] history = page.history(interval);
                MemoryAccess[] next =
                        history.length == 0 ? access.alone : extend(history, access, clock, page.start + offset, to);
                interval = next == history ? interval : page.replace(interval, offset, end, next);
                interval += page.end(interval) == end ? 1 : 0;

                offset = end;
            }
            at = page.start + limit;
            budget.count(page.intervals() - before);
            budget.enforce();
        }
    }

    /** Orders a rank after the atomic writes that it may just have read. */
    void observe(VectorClock reader, long from, long to) {
        if (!droppedWrites.isEmpty()) {
            droppedWrites.values().forEach(write -> write.observe(reader, 0));
        }
        for (long at = from; at < to; ) {
            ShadowPage page = pageAt(at);
            int limit = (int) Math.min(to - page.start, ShadowPage.BYTES);
            for (int interval = page.intervalAt((int) (at - page.start));
                    interval < page.intervals() && page.begin(interval) < limit;
                    interval++) {
                for (MemoryAccess access : page.history(interval)) {
                    if (access.isAtomicWrite()) {
                        access.observe(reader, to - from);
                    }
                }
            }
            at = page.start + limit;
        }
    }

    void drop(ShadowPage page) {
        tableOf(page.start)[indexOf(page.start)] = null;
        for (int interval = 0; interval < page.intervals(); interval++) {
            for (MemoryAccess access : page.history(interval)) {
                if (access.isAtomicWrite()) {
                    droppedWrites.merge(
                            access.kind.rank(), access, (one, other) -> one.tick > other.tick ? one : other);
                }
            }
        }
    }

    /**
     * Returns a history with a new access. An old one is left out if whatever races with it also races with the new one. That keeps a history no
     * longer than the number of ranks times the number of sites.
     */
    private MemoryAccess[] extend(
            MemoryAccess[] history, MemoryAccess access, VectorClock clock, long offset, long limit) {
        MemoryAccess[] next = scratch.length > history.length ? scratch : new MemoryAccess[2 * history.length];
        scratch = next;
        int length = 0;
        for (MemoryAccess old : history) {
            boolean isOrdered = old.isCompleteFor(clock);
            if (!isOrdered
                    && old.kind.conflictsWith(access.kind)
                    && findings.isNew(old.kind.site(), access.kind.site())) {
                findings.add(RaceReport.of(title.get(), rank, offset, endOf(old, offset, limit), old, access, clock));
            }
            if (!old.kind.isSameAs(access.kind) && !(isOrdered && access.kind.covers(old.kind))) {
                next[length++] = old;
            }
        }
        if (length == history.length - 1 && history[length].equals(access)) {
            return history;
        }
        next[length] = access;
        return length == 0 ? access.alone : Arrays.copyOf(next, length + 1);
    }

    /** Returns where the bytes of an access end, from one of them on. */
    private long endOf(MemoryAccess access, long from, long limit) {
        long at = from;
        while (at < limit) {
            ShadowPage page = pageAt(at);
            int interval = page.intervalAt((int) (at - page.start));
            if (!Arrays.asList(page.history(interval)).contains(access)) {
                break;
            }
            at = page.start + page.end(interval);
        }
        return Math.min(at, limit);
    }

    private ShadowPage pageAt(long offset) {
        @Nullable ShadowPage[] table = tableOf(offset);
        ShadowPage page = table[indexOf(offset)];
        if (page == null) {
            page = new ShadowPage(this, offset & -ShadowPage.BYTES);
            table[indexOf(offset)] = page;
            budget.add(page);
        }
        return page;
    }

    private @Nullable ShadowPage[] tableOf(long offset) {
        long number = offset >> (ShadowPage.SHIFT + TABLE_SHIFT);
        if (number != lastNumber) {
            lastNumber = number;
            lastTable = tables.computeIfAbsent(number, _ -> new ShadowPage[TABLE_MASK + 1]);
        }
        return lastTable;
    }

    private static int indexOf(long offset) {
        return (int) (offset >> ShadowPage.SHIFT) & TABLE_MASK;
    }
}
