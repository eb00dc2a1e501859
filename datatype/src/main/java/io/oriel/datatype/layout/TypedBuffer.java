package io.oriel.datatype.layout;

import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.Buffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A checked buffer with its count and datatype. Its data, in order and without gaps, is its <em>packed stream</em>, of
 * which any part can be packed to contiguous memory or unpacked from it. It keeps the buffer reachable.
 *
 * <p>An instance can be {@linkplain #set set} anew, so that RMA operations allocate nothing. One thread uses it at a
 * time. If the buffer belongs to a confined arena, another thread may use it only while the owner is inside the call
 * that passed the buffer.
 */
public final class TypedBuffer {
    private static final TypeMap BYTES = TypeMap.of(PredefinedType.BYTE);
    private static final long MAX_BOUNCE_BYTES = (Integer.MAX_VALUE - 8L) * Long.BYTES;

    /** A buffer without data. All threads share it, so it must never be set. */
    public static final TypedBuffer EMPTY = new TypedBuffer();

    /** The application's object, or null for native memory that Oriel owns. */
    private @Nullable Object buffer;

    /** The same object if it is unpinned. If this is null, {@link #start} is an address. */
    private @Nullable Object base;

    private long start;
    private long count;
    private TypeMap type = BYTES;
    private boolean wholeElements;
    private long bytes;

    // Contiguous data needs no cursors, so they are created on first use.
    private @Nullable LayoutCursor typedCursor;
    private @Nullable LayoutCursor packedCursor;

    /** Checks a buffer that will be read. The buffer may be null if there is no data. */
    public static TypedBuffer source(@Nullable Object buffer, long count, @Nullable Datatype type) {
        return of(buffer, 0, count, TypeMap.of(type), false);
    }

    /** Checks a buffer that will be written. The buffer may be null if there is no data. */
    public static TypedBuffer destination(@Nullable Object buffer, long count, @Nullable Datatype type) {
        return of(buffer, 0, count, TypeMap.of(type), true);
    }

    /** Checks {@code count} elements that begin {@code first} extents into a buffer. */
    public static TypedBuffer of(@Nullable Object buffer, long first, long count, TypeMap type, boolean write) {
        if (type.bytes(count) == 0) {
            return EMPTY;
        }
        if (Math.multiplyHigh(first, type.extent()) != (first * type.extent()) >> 63) {
            throw overflow(first, type);
        }
        return atByte(buffer, first * type.extent(), count, type, write);
    }

    /** Checks {@code count} elements that begin some bytes into a buffer. */
    public static TypedBuffer atByte(@Nullable Object buffer, long offset, long count, TypeMap type, boolean write) {
        if (type.bytes(count) == 0) {
            return EMPTY;
        }
        long low;
        long high;
        try {

            low = Math.addExact(offset, type.low(count));
            high = Math.addExact(offset, type.high(count));
        } catch (ArithmeticException _) {
            throw overflow(offset, type);
        }
        TypedBuffer checked = new TypedBuffer().set(buffer, Buffers.address(buffer, low, high, write), count, type);
        if (write) {
            type.checkNoOverlap(count);
        }
        if (low < 0) {
            checked.useWholeArray();
        }
        return checked.skip(offset);
    }

    private static OrielException overflow(long displacement, TypeMap type) {
        return new OrielException(
                ErrorClass.COUNT, "displacement " + displacement + " of " + type + " overflows 64 bits");
    }

    /** Returns a range of Oriel's own native memory, which nobody can close. */
    public static TypedBuffer ofNative(MemorySegment memory, long offset, long bytes) {
        return new TypedBuffer().set(memory, memory.address() + offset, bytes, BYTES);
    }

    /** Allocates a bounce buffer. It is on the heap, where the collector sees how much memory abandoned requests hold. */
    public static TypedBuffer allocateBounceBuffer(long bytes) {
        if (bytes > MAX_BOUNCE_BYTES) {
            throw noBounceBuffer(bytes, "the limit is " + MAX_BOUNCE_BYTES);
        }
        try {
            return new TypedBuffer()
                    .set(new long[(int) Math.ceilDiv(bytes, Long.BYTES)], Buffers.UNPINNED, bytes, BYTES);
        } catch (OutOfMemoryError _) {
            throw noBounceBuffer(bytes, "the heap has no room");
        }
    }

    private static OrielException noBounceBuffer(long bytes, String why) {
        return new OrielException(
                ErrorClass.NO_MEM, "the call needs a temporary copy of " + bytes + " bytes, but " + why);
    }

    /** Points this object at a buffer that the caller has checked. The address is what {@link Buffers#address} returned. */
    public TypedBuffer set(@Nullable Object buffer, long address, long count, TypeMap type) {
        this.buffer = buffer;
        this.count = count;
        this.type = type;
        base = address == Buffers.UNPINNED ? buffer : null;
        start = address;
        wholeElements = false;
        bytes = type.bytes(count);
        if (base != null && type.low(count) < 0) {
            useWholeArray();
        }
        return this;
    }

    /** Lets the data begin before an NIO buffer on the heap, as {@link BufferViews} allows. */
    private void useWholeArray() {
        if (base instanceof Buffer view && Buffers.segmentOf(view).heapBase().isPresent()) {
            MemorySegment segment = Buffers.segmentOf(view);
            base = segment.heapBase().orElseThrow();
            start += segment.address();
        }
    }

    /** Points this object at the same data as another. */
    public TypedBuffer set(TypedBuffer other) {
        buffer = other.buffer;
        base = other.base;
        start = other.start;
        count = other.count;
        type = other.type;
        wholeElements = other.wholeElements;
        bytes = other.bytes;
        return this;
    }

    /** Moves the data's start by a number of bytes, for which the caller has checked the buffer. */
    public TypedBuffer skip(long offset) {
        start += offset;
        return this;
    }

    /** Drops the reference to the buffer, so that a pooled instance does not keep it alive. */
    public void clear() {
        buffer = null;
        base = null;
    }

    /**
     * Switches the packed stream to the form that kernels take, in which each predefined element has its true extent.
     * That differs only for SHORT_INT, which has a hole inside. The type must be built from one predefined type.
     */
    public TypedBuffer useWholeElements() {
        if (type.elementLayout != type.layout) {
            wholeElements = true;
            bytes = type.elements(count)
                    * Objects.requireNonNull(type.elementType()).trueExtent();
        }
        return this;
    }

    /** Returns some of the elements. */
    public TypedBuffer slice(long first, long elements) {
        if (bytes == 0) {
            return this;
        }
        TypedBuffer slice = new TypedBuffer().set(this);
        slice.start += first * type.extent();
        slice.count = elements;
        slice.bytes = type.bytes(elements);
        return slice;
    }

    /** Returns the first bytes of the packed stream. */
    public TypedBuffer prefix(long length) {
        if (length == bytes) {
            return this;
        }
        TypedBuffer prefix = new TypedBuffer().set(this);
        prefix.bytes = length;
        return prefix;
    }

    /** Returns the length of the packed stream. */
    public long bytes() {
        return bytes;
    }

    /** Returns the base that {@link Copy} takes. It is null if the buffer is pinned, and offsets are then addresses. */
    public @Nullable Object base() {
        return base;
    }

    public @Nullable Object buffer() {
        return buffer;
    }

    public long start() {
        return start;
    }

    public boolean isContiguous() {
        return type.isContiguous();
    }

    /** Tells whether the buffer has a stable address, so that a transport or a kernel can use it directly. */
    public boolean isPinned() {
        return base == null;
    }

    /** Returns the address of the data if it is pinned and contiguous, and otherwise 0. */
    public long rmaAddress() {
        return isPinned() && isContiguous() ? start : 0;
    }

    /** Tells whether the buffer belongs to a confined arena. */
    public boolean isConfined() {
        return buffer != null && Buffers.isConfined(buffer);
    }

    /**
     * Tells whether the memory may be freed or reused as soon as the current call returns, with nothing to stop a late
     * access. That is so for a confined arena, and for Oriel's own scratch memory.
     */
    public boolean isCallScoped() {
        return isPinned() && (buffer == null || isConfined());
    }

    /** Tells whether two buffers plainly share data, because they have the same type and begin at the same byte. */
    @SuppressWarnings("ReferenceEquality") // Two buffers with equal contents are still two buffers.
    public boolean coincidesWith(TypedBuffer that) {
        return bytes > 0 && that.bytes > 0 && base == that.base && start == that.start && type == that.type;
    }

    /** Throws BUFFER unless this thread may still write to the buffer. */
    public void checkStillWritable() {
        long _ = Buffers.address(buffer, 0, 0, true);
    }

    /** Returns a copy of the data, which no longer depends on the application's buffer. */
    public TypedBuffer copyToBounceBuffer() {
        TypedBuffer copy = allocateBounceBuffer(bytes);
        copyTo(copy);
        return copy;
    }

    /** Returns this object's cursor, at a position of the packed stream. The next pack or unpack moves the cursor. */
    public Cursor cursorAt(long position) {
        return cursorAt(position, wholeElements);
    }

    /** Copies from a position of the packed stream to an address. */
    public void pack(long position, long to, long length) {
        pack(position, null, to, length);
    }

    /** Copies from an address to a position of the packed stream. Holes in the buffer are left untouched. */
    public void unpack(long position, long from, long length) {
        unpack(position, null, from, length);
    }

    /**
     * Copies blocks from positions of a contiguous buffer to native memory. {@link Copy#indexed} describes the arguments. Without positions, block 0 is at the buffer's start.
     */
    public void packBlocks(
            long @Nullable [] positions, long to, long @Nullable [] toOffsets, int first, int end, long blockBytes) {
        try {
            Copy.indexed(
                    base,
                    start + (positions == null ? first * blockBytes : 0),
                    positions,
                    null,
                    to,
                    toOffsets,
                    first,
                    end,
                    blockBytes);
        } finally {
            Reference.reachabilityFence(buffer);
        }
    }

    /** Copies blocks in the other direction. */
    public void unpackBlocks(
            long @Nullable [] positions,
            long from,
            long @Nullable [] fromOffsets,
            int first,
            int end,
            long blockBytes) {
        try {
            Copy.indexed(
                    null,
                    from,
                    fromOffsets,
                    base,
                    start + (positions == null ? first * blockBytes : 0),
                    positions,
                    first,
                    end,
                    blockBytes);
        } finally {
            Reference.reachabilityFence(buffer);
        }
    }

    /** Copies as much of the data as fits to the beginning of another buffer. */
    public void copyTo(TypedBuffer target) {
        long length = Math.min(bytes, target.bytes);
        try {
            if (length > 0 && target.isContiguous()) {
                pack(0, target.base, target.start, length);
            } else if (length > 0 && isContiguous()) {
                target.unpack(0, base, start, length);
            } else if (length > 0) {
                Copy.layouts(base, cursorAt(0), target.base, target.cursorAt(0), length);
            }
        } finally {
            Reference.reachabilityFence(buffer);
            Reference.reachabilityFence(target.buffer);
        }
    }

    void pack(long position, @Nullable Object toBase, long to, long length) {
        try {
            if (isContiguous()) {
                Copy.bytes(base, start + position, toBase, to, length);
            } else {
                Copy.layouts(base, cursorAt(position), toBase, packedCursor().overContiguous(to, length), length);
            }
        } finally {
            Reference.reachabilityFence(buffer);
        }
    }

    void unpack(long position, @Nullable Object fromBase, long from, long length) {
        try {
            if (isContiguous()) {
                Copy.bytes(fromBase, from, base, start + position, length);
            } else if (wholeElements) {
                TypeMap element = TypeMap.packed(Objects.requireNonNull(type.elementType()));
                long elements = length / element.extent();
                Cursor to = cursorAt(position / element.extent() * element.size(), false);
                Copy.layouts(
                        fromBase, packedCursor().over(element, elements, from), base, to, elements * element.size());
            } else {
                Copy.layouts(fromBase, packedCursor().overContiguous(from, length), base, cursorAt(position), length);
            }
        } finally {
            Reference.reachabilityFence(buffer);
        }
    }

    private Cursor cursorAt(long position, boolean withInnerHoles) {
        if (typedCursor == null) {
            typedCursor = new LayoutCursor();
        }
        LayoutCursor cursor =
                withInnerHoles ? typedCursor.overElements(type, count, start) : typedCursor.over(type, count, start);
        return position == 0 ? cursor : cursor.seek(position);
    }

    private LayoutCursor packedCursor() {
        if (packedCursor == null) {
            packedCursor = new LayoutCursor();
        }
        return packedCursor;
    }

    public TypeMap type() {
        return type;
    }
}
