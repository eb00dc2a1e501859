package io.oriel.operand;

import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.LayoutCursor;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.memory.Buffers;
import org.jspecify.annotations.Nullable;

/** A checked buffer of the program's, with its count and type. Mutable, so that operations allocate nothing. */
public final class Operand {
    private static final TypeMap NO_TYPE = TypeMap.of(PredefinedType.BYTE);

    /** Keeps raw memory reachable, and is the way to managed memory. Null for the engine's own scratch. */
    private @Nullable Object buffer;

    private long address;
    private long count;
    private TypeMap type = NO_TYPE;

    /** Sets the operand; the address is what {@link Buffers#address} returned. */
    public void set(@Nullable Object buffer, long address, long count, TypeMap type) {
        this.buffer = buffer;
        this.address = address;
        this.count = count;
        this.type = type;
    }

    public void set(Operand other) {
        set(other.buffer, other.address, other.count, other.type);
    }

    public void clear() {
        set(null, 0, 0, NO_TYPE);
    }

    /** Returns the base for {@link Copy}: null if the offsets are raw addresses. */
    public @Nullable Object base() {
        return isRaw() ? null : buffer;
    }

    public @Nullable Object buffer() {
        return buffer;
    }

    public long start() {
        return address;
    }

    public long count() {
        return count;
    }

    public TypeMap type() {
        return type;
    }

    public boolean isRaw() {
        return address != Buffers.UNPINNED;
    }

    /** Tells whether the memory may be gone once the call returns, with nothing to stop a late access. */
    public boolean isBorrowed() {
        return isBorrowed(buffer, address);
    }

    public static boolean isBorrowed(@Nullable Object buffer, long address) {
        return address != Buffers.UNPINNED && (buffer == null || Buffers.isConfined(buffer));
    }

    public LayoutCursor bytes(LayoutCursor cursor) {
        return cursor.over(type, count, address);
    }

    public LayoutCursor elements(LayoutCursor cursor) {
        return cursor.overElements(type, count, address);
    }
}
