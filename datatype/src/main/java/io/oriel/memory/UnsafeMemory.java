package io.oriel.memory;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * Accesses native memory by address, without checks. The caller has checked that the memory is in bounds, alive and
 * writable, and keeps its owner reachable. Plain accessors take any address. Ordered and atomic accessors need an
 * aligned one.
 */
public final class UnsafeMemory {
    /**
     * A segment over the whole address space. Because it is a constant, the JIT drops the type and scope checks of each
     * access.
     */
    public static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    /**
     * This mask changes no address, but proves to the JIT that the address lies within {@link #ALL}, so that it drops
     * the bounds check too.
     */
    public static final long ADDRESS_BITS = (1L << 62) - 1;

    /**
     * Three times a stride with only these bits fits in an int. The JIT then adds it to a masked address within the load or store, and needs no
     * further mask.
     */
    public static final long STRIDE_BITS = (1L << 29) - 1;

    /**
     * With AVX-512, the JVM writes a copy of 2.5 MiB or more past the caches. That is slower as long as the data fits in the last-level
     * cache, so a copy of up to {@link #CACHED_BYTES} is made in pieces of this length.
     */
    private static final long PIECE_BYTES = 2 << 20;

    private static final long CACHED_BYTES = 8 << 20;

    private static final VarHandle INT = JAVA_INT.varHandle();
    private static final VarHandle LONG = JAVA_LONG.varHandle();

    private UnsafeMemory() {}

    public static byte getByte(long address) {
        return ALL.get(JAVA_BYTE, address & ADDRESS_BITS);
    }

    public static void putByte(long address, byte value) {
        ALL.set(JAVA_BYTE, address & ADDRESS_BITS, value);
    }

    public static short getShort(long address) {
        return ALL.get(JAVA_SHORT_UNALIGNED, address & ADDRESS_BITS);
    }

    public static void putShort(long address, short value) {
        ALL.set(JAVA_SHORT_UNALIGNED, address & ADDRESS_BITS, value);
    }

    public static int getInt(long address) {
        return ALL.get(JAVA_INT_UNALIGNED, address & ADDRESS_BITS);
    }

    public static void putInt(long address, int value) {
        ALL.set(JAVA_INT_UNALIGNED, address & ADDRESS_BITS, value);
    }

    public static long getLong(long address) {
        return ALL.get(JAVA_LONG_UNALIGNED, address & ADDRESS_BITS);
    }

    public static void putLong(long address, long value) {
        ALL.set(JAVA_LONG_UNALIGNED, address & ADDRESS_BITS, value);
    }

    /** Reads a value of 1, 2, 4 or 8 bytes, sign-extended. */
    public static long getBits(long address, int width) {
        if (width == Long.BYTES) {
            return getLong(address);
        }
        return width == Integer.BYTES ? getInt(address) : width == Short.BYTES ? getShort(address) : getByte(address);
    }

    /** Writes the low 1, 2, 4 or 8 bytes of a value. */
    public static void putBits(long address, int width, long bits) {
        if (width == Long.BYTES) {
            putLong(address, bits);
        } else if (width == Integer.BYTES) {
            putInt(address, (int) bits);
        } else if (width == Short.BYTES) {
            putShort(address, (short) bits);
        } else {
            putByte(address, (byte) bits);
        }
    }

    public static int getIntVolatile(long address) {
        return (int) INT.getVolatile(ALL, address & ADDRESS_BITS);
    }

    public static void putIntVolatile(long address, int value) {
        INT.setVolatile(ALL, address & ADDRESS_BITS, value);
    }

    public static boolean compareAndSetInt(long address, int expected, int value) {
        return INT.compareAndSet(ALL, address & ADDRESS_BITS, expected, value);
    }

    public static long getLongVolatile(long address) {
        return (long) LONG.getVolatile(ALL, address & ADDRESS_BITS);
    }

    public static void putLongRelease(long address, long value) {
        LONG.setRelease(ALL, address & ADDRESS_BITS, value);
    }

    public static long compareAndExchangeLong(long address, long expected, long value) {
        return (long) LONG.compareAndExchange(ALL, address & ADDRESS_BITS, expected, value);
    }

    public static long getAndSetLong(long address, long value) {
        return (long) LONG.getAndSet(ALL, address & ADDRESS_BITS, value);
    }

    public static void orLong(long address, long bits) {
        long _ = (long) LONG.getAndBitwiseOr(ALL, address & ADDRESS_BITS, bits);
    }

    public static long getAndAddLong(long address, long delta) {
        return (long) LONG.getAndAdd(ALL, address & ADDRESS_BITS, delta);
    }

    /** Copies bytes. The two ranges may overlap. */
    public static void copy(long from, long to, long bytes) {
        if (bytes > PIECE_BYTES && bytes <= CACHED_BYTES && Math.abs(to - from) >= bytes) {
            copyInPieces(from, to, bytes);
        } else {
            MemorySegment.copy(ALL, from, ALL, to, bytes);
        }
    }

    private static void copyInPieces(long from, long to, long bytes) {
        for (long at = 0; at < bytes; at += PIECE_BYTES) {
            MemorySegment.copy(ALL, from + at, ALL, to + at, Math.min(PIECE_BYTES, bytes - at));
        }
    }

    public static void zero(long address, long bytes) {
        ALL.asSlice(address, bytes).fill((byte) 0);
    }
}
