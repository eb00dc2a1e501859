package io.oriel.datatype.layout;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An unordered set of bytes that consists of one shape, the <em>core</em>, copied to every point of a grid.
 *
 * @param low the lowest byte of the lowest copy
 * @param width the number of bytes from the core's lowest to its highest
 * @param core a layout of several entries, or null for a contiguous block
 * @param axes the axes of the grid, in ascending order of stride
 */
record StridedSet(long low, long width, @Nullable Layout core, List<Axis> axes) {
    private static final Comparator<Axis> BY_STRIDE = Comparator.comparingLong(Axis::stride);

    /** An axis of the grid. It has two or more points, and its stride is not negative. */
    record Axis(long count, long stride) {
        long reach() {
            return (count - 1) * stride;
        }
    }

    /**
     * Returns the bytes of {@code count} repetitions of a child layout, or of a block of {@code length} if there is no
     * child.
     */
    static StridedSet of(long offset, long count, long stride, long length, @Nullable Layout child) {
        StridedSet one;
        if (child == null) {
            one = new StridedSet(offset, length, null, List.of());
        } else if (child.entries == 1) {
            one = of(offset + child.offset(0), child.count(0), child.stride(0), child.length(0), child.child(0));
        } else {
            one = new StridedSet(offset + child.low, child.high - child.low, child, List.of());
        }
        return one.repeated(count, Math.abs(stride)).moved(Math.min(0, (count - 1) * stride));
    }

    long high() {
        long high = low + width;
        for (Axis axis : axes) {
            high += axis.reach();
        }
        return high;
    }

    long span() {
        return high() - low;
    }

    StridedSet moved(long distance) {
        return new StridedSet(low + distance, width, core, axes);
    }

    StridedSet repeated(long count, long stride) {
        if (count == 1) {
            return this;
        }
        var more = new ArrayList<>(axes);
        more.add(new Axis(count, stride));
        more.sort(BY_STRIDE);
        return new StridedSet(low, width, core, more);
    }

    StridedSet withFirstAxes(int count) {
        return new StridedSet(low, width, core, axes.subList(0, count));
    }

    StridedSet withoutAxis(int index) {
        var fewer = new ArrayList<>(axes);
        fewer.remove(index);
        return new StridedSet(low, width, core, fewer);
    }

    /**
     * Returns this set, copied backwards along the axes of another set. The result intersects the other set's core
     * exactly if this set intersects the whole other set. An axis that only continues a finer one is merged into it. No
     * stride may be 0.
     */
    StridedSet sweptBack(StridedSet other) {
        var all = new ArrayList<>(axes);
        all.addAll(other.axes);
        all.sort(BY_STRIDE);
        var merged = new ArrayList<Axis>();
        for (Axis axis : all) {
            Axis finer = merged.isEmpty() ? null : merged.getLast();
            if (finer != null && axis.stride % finer.stride == 0 && axis.stride / finer.stride <= finer.count) {
                merged.set(merged.size() - 1, new Axis(finer.count + axis.reach() / finer.stride, finer.stride));
            } else {
                merged.add(axis);
            }
        }
        return new StridedSet(low - (other.span() - other.width), width, core, merged);
    }
}
