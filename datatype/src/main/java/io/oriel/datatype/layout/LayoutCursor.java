package io.oriel.datatype.layout;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import org.jspecify.annotations.Nullable;

/** A cursor over the elements of a datatype. The caller has checked that their size and bounds do not overflow. */
public final class LayoutCursor extends Cursor {
    /**
     * The state of one loop over a layout. The chain of frames grows to the depth of the deepest layout, and is then
     * reused.
     */
    private static final class Frame {
        final @Nullable Frame outer;

        @Nullable
        Frame inner;

        Layout layout;

        /** The same layout as a list, if it is walked as one. */
        @Nullable
        BlockList list;

        long start;
        long stride;
        long repeatsLeft;
        int entry;

        Frame(@Nullable Frame outer, Layout layout) {
            this.outer = outer;
            this.layout = layout;
        }
    }

    // These fields describe the whole stream as one entry of a layout.
    private long start;
    private long count;
    private long stride;
    private long length;
    private @Nullable Layout child;

    private @Nullable Frame outermost;
    /** The loop that the current segment belongs to. It is null if the stream has a single segment, or has ended. */
    private @Nullable Frame current;

    /** Creates a cursor over an empty stream. */
    public LayoutCursor() {}

    /** Moves to the first byte of {@code count} elements. The cursor adds {@code start} to every offset. */
    public LayoutCursor over(TypeMap type, long count, long start) {
        return type.isContiguous()
                ? overContiguous(start, count * type.size())
                : over(type.layout, count, type.extent(), start);
    }

    /**
     * Works like {@link #over}, but treats each predefined element as {@link PredefinedType#trueExtent()} contiguous
     * bytes, so that no block splits one.
     */
    public LayoutCursor overElements(TypeMap type, long count, long start) {
        return type.isContiguous()
                ? overContiguous(start, count * type.size())
                : over(type.elementLayout, count, type.extent(), start);
    }

    LayoutCursor over(Layout layout, long count, long extent, long start) {
        if (layout.entries == 1 && layout.count(0) == 1) {
            return overEntry(start + layout.offset(0), count, extent, layout.length(0), layout.child(0));
        }
        if (layout.entries == 1 && (count == 1 || layout.count(0) * layout.stride(0) == extent)) {
            return overEntry(
                    start + layout.offset(0),
                    count * layout.count(0),
                    layout.stride(0),
                    layout.length(0),
                    layout.child(0));
        }
        return overEntry(start, count, extent, layout.size, layout);
    }

    /** Moves to the first of {@code bytes} contiguous bytes. */
    public LayoutCursor overContiguous(long start, long bytes) {
        this.start = start;
        this.count = bytes == 0 ? 0 : 1;
        this.stride = bytes;
        this.length = bytes;
        this.child = null;
        current = null;
        setSegment(start, bytes, bytes, count);
        return this;
    }

    private LayoutCursor overEntry(long start, long count, long stride, long length, @Nullable Layout child) {
        if (count == 0 || (child == null && stride == length)) {
            return overContiguous(start, count * length);
        }
        this.start = start;
        this.count = count;
        this.stride = stride;
        this.length = length;
        this.child = child;
        enter(null, start, count, stride, length, child, 0);
        return this;
    }

    /** Moves to a position of the stream, which is counted from its beginning and may be its end. */
    public LayoutCursor seek(long streamPosition) {
        long bytes = count * length;
        if (streamPosition < 0 || streamPosition > bytes) {
            throw new OrielException(
                    ErrorClass.INTERN, "position " + streamPosition + " is outside a stream of " + bytes + " bytes");
        }
        if (streamPosition == bytes) {
            current = null;
            end();
        } else {
            enter(null, start, count, stride, length, child, streamPosition);
        }
        return this;
    }

    @Override
    void nextSegment() {
        Frame frame = current;
        while (frame != null && ++frame.entry == frame.layout.entries) {
            if (--frame.repeatsLeft > 0) {
                frame.start += frame.stride;
                frame.entry = 0;
                break;
            }
            frame = frame.outer;
        }
        if (frame == null) {
            current = null;
            end();
        } else if (frame.list != null) {
            enterList(frame, frame.list, 0);
        } else {
            enterEntry(frame, 0);
        }
    }

    /** Moves to a position in the frame's repetition. The segment takes in all repetitions that the list covers, and the frame moves to the end of the last. */
    private void enterList(Frame frame, BlockList list, long position) {
        int repeats = (int) Math.min(frame.repeatsLeft, list.repeats());
        current = frame;
        setIndexedSegment(frame.start, list.offsets(), list.blockBytes(), repeats * list.perRepeat());
        frame.start += (repeats - 1) * frame.stride;
        frame.repeatsLeft -= repeats - 1;
        frame.entry = frame.layout.entries - 1;
        if (position != 0) {
            advance(position);
        }
    }

    private void enterEntry(Frame frame, long position) {
        Layout layout = frame.layout;
        int i = frame.entry;
        enter(
                frame,
                frame.start + layout.offset(i),
                layout.count(i),
                layout.stride(i),
                layout.length(i),
                layout.child(i),
                position);
    }

    /** Moves to a position in an entry that belongs to the loop {@code outer}. */
    private void enter(
            @Nullable Frame outer,
            long start,
            long count,
            long stride,
            long length,
            @Nullable Layout child,
            long position) {
        if (child == null) {
            if (current != outer) { // Most segments stay in the same loop, and storing a reference costs a GC barrier.
                current = outer;
            }
            setSegment(start, length, stride, count);
            if (position != 0) {
                advance(position);
            }
        } else {
            long repeats = position == 0 ? 0 : position / length;
            long rest = position - repeats * length;
            Frame frame = frameInside(outer, child);
            frame.start = start + repeats * stride;
            frame.stride = stride;
            frame.repeatsLeft = count - repeats;
            frame.list = child.asList(count, stride);
            if (frame.list != null) {
                enterList(frame, frame.list, rest);
            } else {
                frame.entry = rest == 0 ? 0 : child.entryAt(rest);
                enterEntry(frame, rest - child.position(frame.entry));
            }
        }
    }

    private Frame frameInside(@Nullable Frame outer, Layout layout) {
        Frame frame = outer == null ? outermost : outer.inner;
        if (frame == null) {
            frame = new Frame(outer, layout);
            if (outer == null) {
                outermost = frame;
            } else {
                outer.inner = frame;
            }
        }
        frame.layout = layout;
        return frame;
    }
}
