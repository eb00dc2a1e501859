package io.oriel.datatype.layout;

import io.oriel.datatype.layout.StridedSet.Axis;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;

/**
 * Decides whether any two blocks of a type overlap. Irregular lists of blocks are sorted. Loops are never
 * unrolled. They become the axes of {@link StridedSet}s, and the check looks only at those copies whose bounds can
 * touch.
 *
 * <p>In general this is the subset-sum problem, so the search has a budget. When the budget is used up, the check sorts
 * the blocks if they are few enough, and otherwise accepts the type.
 */
final class OverlapCheck {
    private static final long MAX_STEPS = 1 << 22;
    private static final long STEPS_FOR_EACH_PART = 256;
    private static final long MAX_SORTED_BLOCKS = 1 << 22;
    /** This limit lets the search add up a few extents without overflow. */
    private static final long MAX_SPAN = 1L << 60;

    private static final class BudgetSpent extends Exception {
        private static final long serialVersionUID = 1;
    }

    /**
     * A layout's entries in ascending order of their low bound, which is relative to the layout's, and the highest
     * bound up to each entry.
     */
    private static final class Parts {
        final List<StridedSet> sorted;
        final long[] highestSoFar;

        Parts(List<StridedSet> parts) {
            sorted = parts.stream()
                    .sorted(Comparator.comparingLong(StridedSet::low))
                    .toList();
            highestSoFar = sorted.stream().mapToLong(StridedSet::high).toArray();
            for (int i = 1; i < highestSoFar.length; i++) {
                highestSoFar[i] = Math.max(highestSoFar[i], highestSoFar[i - 1]);
            }
        }

        /** Returns the last part that starts below {@code bound}, or -1. */
        int lastBelow(long bound) {
            int first = -1;
            int last = sorted.size() - 1;
            while (first < last) {
                int middle = (first + last + 1) >>> 1;
                if (sorted.get(middle).low() < bound) {
                    first = middle;
                } else {
                    last = middle - 1;
                }
            }
            return first;
        }
    }

    private final IdentityHashMap<Layout, Parts> parts = new IdentityHashMap<>();
    private final IdentityHashMap<Layout, Boolean> answers = new IdentityHashMap<>();
    private long steps = MAX_STEPS;

    private OverlapCheck() {}

    /** Tells whether {@code count > 0} elements of a type that is not empty have overlapping blocks. */
    static boolean exists(TypeMap type, long count) {
        long span = type.high(count) - type.low(count);
        if (span > 0 && span < MAX_SPAN) {
            try {
                StridedSet all = StridedSet.of(0, count, type.extent(), type.size(), type.layout);
                return new OverlapCheck().overlapsItself(all.moved(-all.low()));
            } catch (BudgetSpent _) {
                // Sorting may still give an answer.
            }
        }
        return count <= MAX_SORTED_BLOCKS / type.layout.blocks && bySorting(type.layout, count, type.extent());
    }

    /** Sorts starts and ends separately. The blocks are disjoint exactly if no start comes before the previous end. */
    private static boolean bySorting(Layout layout, long count, long extent) {
        long[] starts = new long[Math.toIntExact(count * layout.blocks)];
        long[] ends = new long[starts.length];
        int runs = 0;
        for (Cursor at = new LayoutCursor().over(layout, count, extent, 0); at.length() > 0; at.advance(at.length())) {
            // A cursor may cut one block into several.
            if (runs == 0 || ends[runs - 1] != at.offset()) {
                starts[runs++] = at.offset();
            }
            ends[runs - 1] = at.offset() + at.length();
        }
        Arrays.sort(starts, 0, runs);
        Arrays.sort(ends, 0, runs);
        for (int i = 1; i < runs; i++) {
            if (starts[i] < ends[i - 1]) {
                return true;
            }
        }
        return false;
    }

    private boolean overlapsItself(StridedSet set) throws BudgetSpent {
        Layout core = set.core();
        if (core != null && overlapsItself(core)) {
            return true;
        }
        for (int i = 0; i < set.axes().size(); i++) {
            // Any two copies along an axis lie relative to each other as the first copy and some other copy do.
            Axis axis = set.axes().get(i);
            StridedSet first = set.withFirstAxes(i);
            if (axis.stride() == 0
                    || intersects(
                            first,
                            first.repeated(axis.count() - 1, axis.stride()).moved(axis.stride()))) {
                return true;
            }
        }
        return false;
    }

    private boolean overlapsItself(Layout layout) throws BudgetSpent {
        if (layout.provablyDisjoint) {
            return false;
        }
        Boolean answer = answers.get(layout);
        if (answer == null) {
            // Sorting is worth its memory as long as that is in proportion to the constructor's arguments.
            answer = layout.given != null
                    ? layout.given.hasOverlap(layout.low)
                    : layout.blocks <= 2L * layout.listed ? bySorting(layout, 1, 0) : overlapsItself(partsOf(layout));
            answers.put(layout, answer);
        }
        return answer;
    }

    private boolean overlapsItself(Parts list) throws BudgetSpent {
        for (StridedSet part : list.sorted) {
            if (overlapsItself(part)) {
                return true;
            }
        }
        if (areColumns(list.sorted)) {
            return false;
        }
        for (int i = 0; i < list.sorted.size(); i++) {
            StridedSet part = list.sorted.get(i);
            for (int later = list.lastBelow(part.high()); later > i; later--) {
                if (intersects(part, list.sorted.get(later))) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Tells whether the parts lie in different columns of one matrix, which saves comparing every pair of them. */
    private static boolean areColumns(List<StridedSet> list) {
        long row = 0;
        for (StridedSet part : list) {
            row = Math.max(
                    row, part.axes().isEmpty() ? 0 : part.axes().getLast().stride());
        }
        if (row == 0) {
            return false;
        }
        var columns = new ArrayList<StridedSet>();
        for (StridedSet part : list) {
            int axes = part.axes().size();
            StridedSet top = axes > 0 && part.axes().getLast().stride() == row ? part.withFirstAxes(axes - 1) : part;
            columns.add(top.moved(top.low() % row - top.low()));
        }
        columns.sort(Comparator.comparingLong(StridedSet::low));
        long previousHigh = columns.getLast().high() - row;
        for (StridedSet column : columns) {
            if (column.low() < previousHigh) {
                return false;
            }
            previousHigh = column.high();
        }
        return true;
    }

    /** Tells whether two sets have a byte in common. */
    private boolean intersects(StridedSet a, StridedSet b) throws BudgetSpent {
        if (--steps < 0) {
            throw new BudgetSpent();
        }
        if (a.high() <= b.low() || b.high() <= a.low()) {
            return false;
        }
        if (!a.axes().isEmpty()) {
            return intersects(a.withFirstAxes(0), b.sweptBack(a));
        }
        Layout core = a.core();
        if (core != null) {
            return intersectsList(a, partsOf(core), b);
        }
        return b.core() != null ? intersects(b, a) : intersectsBlocks(a, b);
    }

    /** Works like {@link #intersects}, for the case that {@code a} is one copy of a list. */
    private boolean intersectsList(StridedSet a, Parts list, StridedSet b) throws BudgetSpent {
        int top = b.axes().size() - 1;
        int size = list.sorted.size();
        // If an axis strides over many parts, each of them would be compared with many others.
        if (top >= 0 && b.axes().get(top).stride() > a.width() / size && copiesInReach(a, b, top) <= size) {
            return intersectsAlong(a, b, top);
        }
        StridedSet relative = b.moved(-a.low());
        for (int i = list.lastBelow(relative.high()); i >= 0 && list.highestSoFar[i] > relative.low(); i--) {
            if (intersects(list.sorted.get(i), relative)) {
                return true;
            }
        }
        return false;
    }

    /**
     * Works like {@link #intersects}, for the case that {@code a} is one block, {@code b} consists of blocks, and their
     * bounds overlap.
     */
    private boolean intersectsBlocks(StridedSet a, StridedSet b) throws BudgetSpent {
        if (b.axes().isEmpty()) {
            return true;
        }
        long pitch = 0;
        int narrowest = 0;
        for (int i = 0; i < b.axes().size(); i++) {
            pitch = BlockList.gcd(pitch, b.axes().get(i).stride());
            if (copiesInReach(a, b, i) < copiesInReach(a, b, narrowest)) {
                narrowest = i;
            }
        }
        // Every block of b starts a multiple of the pitch after the first.
        long lastStartBeforeEnd = a.high() - 1 - Math.floorMod(a.high() - 1 - b.low(), pitch);
        return lastStartBeforeEnd + b.width() > a.low() && intersectsAlong(a, b, narrowest);
    }

    /** Tries each copy along one axis of {@code b} whose bounds overlap those of {@code a}. */
    private boolean intersectsAlong(StridedSet a, StridedSet b, int index) throws BudgetSpent {
        Axis axis = b.axes().get(index);
        StridedSet copy = b.withoutAxis(index);
        for (long i = firstInReach(a, b, axis), last = lastInReach(a, b, axis); i <= last; i++) {
            if (intersects(a, copy.moved(i * axis.stride()))) {
                return true;
            }
        }
        return false;
    }

    private static long copiesInReach(StridedSet a, StridedSet b, int index) {
        Axis axis = b.axes().get(index);
        return lastInReach(a, b, axis) - firstInReach(a, b, axis) + 1;
    }

    private static long firstInReach(StridedSet a, StridedSet b, Axis axis) {
        return Math.max(0, Math.ceilDiv(a.low() + 1 - (b.high() - axis.reach()), axis.stride()));
    }

    private static long lastInReach(StridedSet a, StridedSet b, Axis axis) {
        return Math.min(axis.count() - 1, Math.floorDiv(a.high() - 1 - b.low(), axis.stride()));
    }

    private Parts partsOf(Layout layout) {
        return parts.computeIfAbsent(layout, this::split);
    }

    private Parts split(Layout layout) {
        var list = new ArrayList<StridedSet>();
        for (int i = 0; i < layout.entries; i++) {
            long offset = layout.offset(i) - layout.low;
            // Any two equal blocks form an entry, however far apart they are. Taken one by one, they have tighter
            // bounds.
            if (layout.count(i) == 2) {
                list.add(StridedSet.of(offset, 1, 0, layout.length(i), layout.child(i)));
                list.add(list.getLast().moved(layout.stride(i)));
            } else {
                list.add(StridedSet.of(offset, layout.count(i), layout.stride(i), layout.length(i), layout.child(i)));
            }
        }
        steps += STEPS_FOR_EACH_PART * list.size();
        return new Parts(list);
    }
}
