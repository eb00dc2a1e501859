package io.oriel.check.analysis;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Bounds the memory of all {@link ShadowMemory}s together, by dropping their oldest pages. */
final class ShadowBudget {
    private static final long MAX_INTERVALS = 1 << 24;

    /** An interval keeps about this many bytes reachable, and at worst a vector clock. */
    private static final int INTERVAL_BYTES = 64;

    /** A page takes as much memory as this many further intervals. */
    private static final int PAGE_WEIGHT = 2;

    private final Deque<ShadowPage> pages = new ArrayDeque<>();
    private final List<VectorClock> clocks;
    private final Findings findings;
    private final long limit;
    private long used;

    ShadowBudget(List<VectorClock> clocks, Findings findings) {
        this.clocks = clocks;
        this.findings = findings;
        limit = Math.min(
                MAX_INTERVALS,
                Runtime.getRuntime().maxMemory() / 4 / (INTERVAL_BYTES + (long) Long.BYTES * clocks.size()));
    }

    void add(ShadowPage page) {
        pages.add(page);
        used += PAGE_WEIGHT + page.intervals();
    }

    void count(int intervals) {
        used += intervals;
    }

    void release(Set<ShadowMemory> memories) {
        pages.removeIf(page -> {
            boolean matches = memories.contains(page.memory);
            used -= matches ? PAGE_WEIGHT + page.intervals() : 0;
            return matches;
        });
    }

    void enforce() {
        while (used > limit) {
            ShadowPage page = pages.remove();
            used -= PAGE_WEIGHT + page.intervals();
            page.memory.drop(page);
            if (!findings.hasDroppedHistory() && canRace(page)) {
                findings.noteDroppedHistory();
            }
        }
    }

    private boolean canRace(ShadowPage page) {
        return IntStream.range(0, page.intervals())
                .mapToObj(page::history)
                .flatMap(Arrays::stream)
                .anyMatch(access -> !clocks.stream().allMatch(access::isCompleteFor));
    }
}
