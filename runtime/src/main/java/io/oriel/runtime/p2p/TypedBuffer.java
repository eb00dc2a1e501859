package io.oriel.runtime.p2p;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.LayoutCursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Buffers;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Checked elements of a buffer, seen as a stream of packed bytes. It keeps the buffer reachable. One thread uses it at
 * a time; if the buffer is confined, another may do so only while the owner stays in the call that made it.
 */
public final class TypedBuffer {
    private static final TypeMap BYTES = TypeMap.of(PredefinedType.BYTE);
    private static final long MAX_BOUNCE_BYTES = (Integer.MAX_VALUE - 8L) * Long.BYTES;

    public static final TypedBuffer EMPTY = new TypedBuffer(null, null, 0, BYTES, 0, false);

    private final @Nullable Object buffer;

    /** As {@link Copy} takes it: null if {@link #start} is an address. */
    private final @Nullable Object base;

    private final long start;
    private final TypeMap type;
    private final long count;
    private final boolean wholeElements;
    private final long bytes;

    private @Nullable LayoutCursor own;
    private @Nullable LayoutCursor other;

    private TypedBuffer(
            @Nullable Object buffer,
            @Nullable Object base,
            long start,
            TypeMap type,
            long count,
            boolean wholeElements) {
        this(
                buffer,
                base,
                start,
                type,
                count,
                wholeElements,
                wholeElements
                        ? type.elements(count)
                                * Objects.requireNonNull(type.elementType()).trueExtent()
                        : type.bytes(count));
    }

    private TypedBuffer(
            @Nullable Object buffer,
            @Nullable Object base,
            long start,
            TypeMap type,
            long count,
            boolean wholeElements,
            long bytes) {
        this.buffer = buffer;
        this.base = base;
        this.start = start;
        this.type = type;
        this.count = count;
        this.wholeElements = wholeElements;
        this.bytes = bytes;
    }

    /** Checks data to be read. The buffer may be null if there is none. */
    public static TypedBuffer source(@Nullable Object buffer, long count, @Nullable Datatype type) {
        return of(buffer, 0, count, TypeMap.of(type), false);
    }

    /** Checks room to be written. The buffer may be null if there is none. */
    public static TypedBuffer destination(@Nullable Object buffer, long count, @Nullable Datatype type) {
        return of(buffer, 0, count, TypeMap.of(type), true);
    }

    /** Checks {@code count} elements that begin {@code first} extents into a buffer. */
    public static TypedBuffer of(@Nullable Object buffer, long first, long count, TypeMap type, boolean write) {
        if (type.bytes(count) == 0) {
            return EMPTY;
        }
        long offset;
        long low;
        long high;
        try {
            offset = Math.multiplyExact(first, type.extent());
            low = Math.addExact(offset, type.low(count));
            high = Math.addExact(offset, type.high(count));
        } catch (ArithmeticException _) {
            throw new OrielException(ErrorClass.COUNT, "displacement " + first + " of " + type + " overflows 64 bits");
        }
        long address = Buffers.address(buffer, low, high, write);
        if (write) {
            type.checkNoOverlap(count);
        }
        return new TypedBuffer(
                buffer, address == Buffers.UNPINNED ? buffer : null, address + offset, type, count, false);
    }

    /** Returns a range of Oriel's own native memory, which cannot be closed. */
    public static TypedBuffer ofNative(MemorySegment memory, long offset, long bytes) {
        return new TypedBuffer(memory, null, memory.address() + offset, BYTES, bytes, false);
    }

    /** Returns room on the heap, where the collector sees how much abandoned operations hold. */
    static TypedBuffer allocateBounceBuffer(long bytes) {
        if (bytes > MAX_BOUNCE_BYTES) {
            throw noBounceBuffer(bytes, "the limit is " + MAX_BOUNCE_BYTES);
        }
        try {
            long[] words = new long[(int) Math.ceilDiv(bytes, Long.BYTES)];
            return new TypedBuffer(words, words, 0, BYTES, bytes, false);
        } catch (OutOfMemoryError _) {
            throw noBounceBuffer(bytes, "the heap has no room");
        }
    }

    private static OrielException noBounceBuffer(long bytes, String why) {
        return new OrielException(
                ErrorClass.NO_MEM, "the call needs a temporary copy of " + bytes + " bytes, but " + why);
    }

    /** Returns some of these elements. */
    public TypedBuffer slice(long first, long elements) {
        return bytes == 0 ? this : new TypedBuffer(buffer, base, start + first * type.extent(), type, elements, false);
    }

    /** Returns the first bytes of the stream. */
    public TypedBuffer prefix(long length) {
        return length == bytes ? this : new TypedBuffer(buffer, base, start, type, count, wholeElements, length);
    }

    /** Returns the same data as a kernel takes it, with the holes inside predefined elements left in. */
    public TypedBuffer asWholeElements() {
        return type.isContiguous() ? this : new TypedBuffer(buffer, base, start, type, count, true);
    }

    public long bytes() {
        return bytes;
    }

    /** Tells whether two payloads plainly share data: they have one type, and begin at one place. */
    @SuppressWarnings("ReferenceEquality") // Equal contents are not one buffer.
    public boolean coincidesWith(TypedBuffer that) {
        return bytes > 0 && that.bytes > 0 && base == that.base && start == that.start && type == that.type;
    }

    /** Returns the address of the data if that is one run which a backend may access, and otherwise 0. */
    long rmaAddress() {
        return base == null && type.isContiguous() ? start : 0;
    }

    boolean isConfined() {
        return buffer != null && Buffers.isConfined(buffer);
    }

    /** Throws BUFFER unless this thread may still write to the buffer. */
    void checkStillWritable() {
        long _ = Buffers.address(buffer, 0, 0, true);
    }

    /** Returns a copy of the data, which no longer depends on the buffer. */
    TypedBuffer copyToBounceBuffer() {
        TypedBuffer copy = allocateBounceBuffer(bytes);
        copyTo(copy);
        return copy;
    }

    /** Copies from a position of the stream to an address. */
    public void pack(long position, long address, long length) {
        try {
            if (type.isContiguous()) {
                Copy.bytes(base, start + position, null, address, length);
            } else {
                Copy.layouts(base, at(position), null, over(address, length), length);
            }
        } finally {
            Reference.reachabilityFence(buffer);
        }
    }

    /** Copies from an address to a position of the stream. */
    public void unpack(long position, long address, long length) {
        try {
            if (type.isContiguous()) {
                Copy.bytes(null, address, base, start + position, length);
            } else {
                Copy.layouts(null, over(address, length), base, at(position), length);
            }
        } finally {
            Reference.reachabilityFence(buffer);
        }
    }

    /** Copies as much as fits to the beginning of another payload. */
    public void copyTo(TypedBuffer target) {
        long length = Math.min(bytes, target.bytes);
        if (length == 0) {
            return;
        }
        try {
            if (type.isContiguous() && target.type.isContiguous()) {
                Copy.bytes(base, start, target.base, target.start, length);
            } else {
                Copy.layouts(base, at(0), target.base, target.at(0), length);
            }
        } finally {
            Reference.reachabilityFence(buffer);
            Reference.reachabilityFence(target.buffer);
        }
    }

    private LayoutCursor at(long position) {
        if (own == null) {
            own = new LayoutCursor();
        }
        return (wholeElements ? own.overElements(type, count, start) : own.over(type, count, start)).seek(position);
    }

    private LayoutCursor over(long address, long length) {
        if (other == null) {
            other = new LayoutCursor();
        }
        return other.overContiguous(address, length);
    }
}
