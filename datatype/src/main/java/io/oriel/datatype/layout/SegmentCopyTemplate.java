package io.oriel.datatype.layout;

import static io.oriel.memory.UnsafeMemory.ADDRESS_BITS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.oriel.codegen.ClassSpecializer;
import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The template of the general {@link CopyKernel}s. The classes of the two bases are constants, so the JIT knows the
 * exact class of each segment. Every method wraps arrays in segments itself and passes no segment on, so that escape
 * analysis can remove them.
 */
final class SegmentCopyTemplate extends CopyKernel {
    private static final Class<?>[] BASES = ClassSpecializer.constant(MethodHandles.lookup(), Class[].class);
    private static final Class<?> FROM = BASES[0];
    private static final Class<?> TO = BASES[1];
    /** No segment can wrap a {@code boolean[]}, so such arrays are copied byte by byte. */
    private static final boolean BOOLEANS = FROM == boolean[].class || TO == boolean[].class;

    private static final boolean LITTLE_ENDIAN = ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN;

    SegmentCopyTemplate() {
        super(BASES);
    }

    private static MemorySegment view(Class<?> type, @Nullable Object base) {
        if (type == Void.class) {
            return UnsafeMemory.ALL;
        }
        Object buffer = Objects.requireNonNull(base);
        if (type == long[].class) {
            return MemorySegment.ofArray((long[]) buffer);
        } else if (type == double[].class) {
            return MemorySegment.ofArray((double[]) buffer);
        } else if (type == int[].class) {
            return MemorySegment.ofArray((int[]) buffer);
        } else if (type == byte[].class) {
            return MemorySegment.ofArray((byte[]) buffer);
        } else if (type == float[].class) {
            return MemorySegment.ofArray((float[]) buffer);
        } else if (type == short[].class) {
            return MemorySegment.ofArray((short[]) buffer);
        } else if (type == char[].class) {
            return MemorySegment.ofArray((char[]) buffer);
        }
        return (MemorySegment) type.cast(buffer);
    }

    @Override
    long load(@Nullable Object fromBase, long from, int width) {
        if (FROM == boolean[].class) {
            long bits = 0;
            for (int i = 0; i < width; i++) {
                bits |= (long) getByte(fromBase, from + i) << shiftOfByte(i, width);
            }
            return bits;
        }
        MemorySegment source = view(FROM, fromBase);
        return switch (width) {
            case Long.BYTES -> source.get(JAVA_LONG_UNALIGNED, from);
            case Integer.BYTES -> source.get(JAVA_INT_UNALIGNED, from);
            case Short.BYTES -> source.get(JAVA_SHORT_UNALIGNED, from);
            default -> source.get(JAVA_BYTE, from);
        };
    }

    @Override
    void store(@Nullable Object toBase, long to, int width, long bits) {
        if (TO == boolean[].class) {
            for (int i = 0; i < width; i++) {
                putByte(toBase, to + i, (byte) (bits >>> shiftOfByte(i, width)));
            }
            return;
        }
        MemorySegment target = view(TO, toBase);
        switch (width) {
            case Long.BYTES -> target.set(JAVA_LONG_UNALIGNED, to, bits);
            case Integer.BYTES -> target.set(JAVA_INT_UNALIGNED, to, (int) bits);
            case Short.BYTES -> target.set(JAVA_SHORT_UNALIGNED, to, (short) bits);
            default -> target.set(JAVA_BYTE, to, (byte) bits);
        }
    }

    private static int shiftOfByte(int index, int width) {
        return Byte.SIZE * (LITTLE_ENDIAN ? index : width - 1 - index);
    }

    private static byte getByte(@Nullable Object base, long offset) {
        if (FROM == boolean[].class && base instanceof boolean[] flags) {
            return (byte) (flags[Math.toIntExact(offset)] ? 1 : 0);
        }
        return view(FROM, base).get(JAVA_BYTE, offset);
    }

    private static void putByte(@Nullable Object base, long offset, byte value) {
        if (TO == boolean[].class && base instanceof boolean[] flags) {
            flags[Math.toIntExact(offset)] = value != 0;
        } else {
            view(TO, base).set(JAVA_BYTE, offset, value);
        }
    }

    @Override
    void copyBlock(@Nullable Object fromBase, long from, @Nullable Object toBase, long to, long bytes) {
        if (BOOLEANS) {
            booleans(fromBase, from, toBase, to, bytes);
        } else if (WordCopyKernel.isWord(bytes)) {
            store(toBase, to, (int) bytes, load(fromBase, from, (int) bytes));
        } else {
            bulk(fromBase, from, toBase, to, bytes);
        }
    }

    private static void bulk(@Nullable Object fromBase, long from, @Nullable Object toBase, long to, long bytes) {
        MemorySegment.copy(view(FROM, fromBase), from, view(TO, toBase), to, bytes);
    }

    private static void booleans(@Nullable Object fromBase, long from, @Nullable Object toBase, long to, long bytes) {
        if (fromBase instanceof boolean[] source && toBase instanceof boolean[] target) {
            System.arraycopy(source, Math.toIntExact(from), target, Math.toIntExact(to), Math.toIntExact(bytes));
            return;
        }
        for (long i = 0; i < bytes; i++) {
            putByte(toBase, to + i, getByte(fromBase, from + i));
        }
    }

    @Override
    void copyStridedBlocks(
            @Nullable Object fromBase,
            long from,
            long fromStride,
            @Nullable Object toBase,
            long to,
            long toStride,
            long blockBytes,
            long blocks) {
        if (BOOLEANS || blockBytes > 4 * Long.BYTES || blockBytes < Long.BYTES) {
            for (long i = 0; i < blocks; i++) {
                copyBlock(fromBase, from + i * fromStride, toBase, to + i * toStride, blockBytes);
            }
        } else if (blockBytes > 2 * Long.BYTES) {
            fourLongs(fromBase, from, fromStride, toBase, to, toStride, blockBytes, blocks);
        } else {
            twoLongs(fromBase, from, fromStride, toBase, to, toStride, blockBytes, blocks);
        }
    }

    /** Copies each block of 9 to 16 bytes as its first eight and its last eight bytes, which may overlap. */
    private static void twoLongs(
            @Nullable Object fromBase,
            long from,
            long fromStride,
            @Nullable Object toBase,
            long to,
            long toStride,
            long blockBytes,
            long blocks) {
        MemorySegment source = view(FROM, fromBase);
        MemorySegment target = view(TO, toBase);
        long last = blockBytes - Long.BYTES;
        for (long i = 0, f = from, t = to; i < blocks; i++, f += fromStride, t += toStride) {
            long tail = source.get(JAVA_LONG_UNALIGNED, f + last);
            target.set(JAVA_LONG_UNALIGNED, t & ADDRESS_BITS, source.get(JAVA_LONG_UNALIGNED, f & ADDRESS_BITS));
            target.set(JAVA_LONG_UNALIGNED, t + last, tail);
        }
    }

    /** Copies each block of 17 to 32 bytes as its first sixteen and its last sixteen bytes, which may overlap. */
    private static void fourLongs(
            @Nullable Object fromBase,
            long from,
            long fromStride,
            @Nullable Object toBase,
            long to,
            long toStride,
            long blockBytes,
            long blocks) {
        MemorySegment source = view(FROM, fromBase);
        MemorySegment target = view(TO, toBase);
        long last = blockBytes - Long.BYTES;
        for (long i = 0, f = from, t = to; i < blocks; i++, f += fromStride, t += toStride) {
            long second = source.get(JAVA_LONG_UNALIGNED, f + Long.BYTES);
            long third = source.get(JAVA_LONG_UNALIGNED, f + last - Long.BYTES);
            long fourth = source.get(JAVA_LONG_UNALIGNED, f + last);
            target.set(JAVA_LONG_UNALIGNED, t & ADDRESS_BITS, source.get(JAVA_LONG_UNALIGNED, f & ADDRESS_BITS));
            target.set(JAVA_LONG_UNALIGNED, t + Long.BYTES, second);
            target.set(JAVA_LONG_UNALIGNED, t + last - Long.BYTES, third);
            target.set(JAVA_LONG_UNALIGNED, t + last, fourth);
        }
    }
}
