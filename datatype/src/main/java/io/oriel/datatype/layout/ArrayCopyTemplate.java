package io.oriel.datatype.layout;

import io.oriel.codegen.ClassSpecializer;
import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The template of the {@link CopyKernel}s that copy between an array and other memory. It moves whole array elements,
 * for which it needs no segment. A copy that splits an element is left to {@link SegmentCopyTemplate}.
 */
final class ArrayCopyTemplate extends CopyKernel {
    private static final Class<?>[] BASES = ClassSpecializer.constant(MethodHandles.lookup(), Class[].class);
    private static final boolean OUT_OF_ARRAY = BASES[0].isArray();
    private static final Class<?> ARRAY = BASES[OUT_OF_ARRAY ? 0 : 1];
    private static final Class<?> OTHER = BASES[OUT_OF_ARRAY ? 1 : 0];
    private static final ValueLayout ELEMENT = Objects.requireNonNull(ArrayElements.layout(ARRAY));
    private static final int WIDTH = (int) ELEMENT.byteSize();
    private static final int SHIFT = Integer.numberOfTrailingZeros(WIDTH);

    /** Up to this many bytes, a loop is faster than setting up a bulk copy. */
    private static final int FEW_BYTES = 4 * WIDTH;

    /** The kernel for copies that split an element. Threads may race to create it, because a kernel has no state. */
    private @Nullable CopyKernel splitting;

    @Override
    long load(@Nullable Object fromBase, long from, int width) {
        return width == WIDTH && isWhole(from)
                ? ArrayElements.get(ARRAY, Objects.requireNonNull(fromBase), index(from))
                : splitting().load(fromBase, from, width);
    }

    @Override
    void store(@Nullable Object toBase, long to, int width, long bits) {
        if (width == WIDTH && isWhole(to)) {
            ArrayElements.set(ARRAY, Objects.requireNonNull(toBase), index(to), bits);
        } else {
            splitting().store(toBase, to, width, bits);
        }
    }

    @Override
    void copyBlock(@Nullable Object fromBase, long from, @Nullable Object toBase, long to, long bytes) {
        if (!isWhole((OUT_OF_ARRAY ? from : to) | bytes)) {
            splitting().copyBlock(fromBase, from, toBase, to, bytes);
        } else if (bytes <= FEW_BYTES && OTHER == Void.class) {
            elements(fromBase, from, WIDTH, toBase, to, WIDTH, index(bytes));
        } else if (OUT_OF_ARRAY) {
            MemorySegment.copy(ARRAY.cast(fromBase), index(from), other(toBase), ELEMENT, to, index(bytes));
        } else {
            MemorySegment.copy(other(fromBase), ELEMENT, from, ARRAY.cast(toBase), index(to), index(bytes));
        }
    }

    @Override
    void copyStrided(
            @Nullable Object fromBase,
            long from,
            long fromStride,
            @Nullable Object toBase,
            long to,
            long toStride,
            long blockBytes,
            long blocks) {
        if (!isWhole((OUT_OF_ARRAY ? from | fromStride : to | toStride) | blockBytes)) {
            splitting().copyStrided(fromBase, from, fromStride, toBase, to, toStride, blockBytes, blocks);
        } else if (blockBytes == WIDTH) {
            elements(fromBase, from, fromStride, toBase, to, toStride, blocks);
        } else {
            for (long i = 0; i < blocks; i++) {
                copyBlock(fromBase, from + i * fromStride, toBase, to + i * toStride, blockBytes);
            }
        }
    }

    @Override
    void copyIndexed(
            @Nullable Object fromBase,
            long from,
            long @Nullable [] fromOffsets,
            @Nullable Object toBase,
            long to,
            long @Nullable [] toOffsets,
            int first,
            int end,
            long blockBytes) {
        if (blockBytes != WIDTH) {
            for (int i = first; i < end; i++) {
                copyBlock(
                        fromBase,
                        offset(from, fromOffsets, first, i, blockBytes),
                        toBase,
                        offset(to, toOffsets, first, i, blockBytes),
                        blockBytes);
            }
            return;
        }
        Object array = Objects.requireNonNull(OUT_OF_ARRAY ? fromBase : toBase);
        MemorySegment other = other(OUT_OF_ARRAY ? toBase : fromBase);
        for (int i = first; i < end; i++) {
            long f = offset(from, fromOffsets, first, i, WIDTH);
            long t = offset(to, toOffsets, first, i, WIDTH);
            if (!isWhole(OUT_OF_ARRAY ? f : t)) {
                splitting().copyBlock(fromBase, f, toBase, t, WIDTH);
            } else if (OUT_OF_ARRAY) {
                put(other, t, ArrayElements.get(ARRAY, array, index(f)));
            } else {
                ArrayElements.set(ARRAY, array, index(t), get(other, f));
            }
        }
    }

    private static void elements(
            @Nullable Object fromBase,
            long from,
            long fromStride,
            @Nullable Object toBase,
            long to,
            long toStride,
            long count) {
        Object array = Objects.requireNonNull(OUT_OF_ARRAY ? fromBase : toBase);
        MemorySegment other = other(OUT_OF_ARRAY ? toBase : fromBase);
        for (long i = 0, f = from, t = to; i < count; i++, f += fromStride, t += toStride) {
            if (OUT_OF_ARRAY) {
                put(other, t & UnsafeMemory.ADDRESS_BITS, ArrayElements.get(ARRAY, array, index(f)));
            } else {
                ArrayElements.set(ARRAY, array, index(t), get(other, f & UnsafeMemory.ADDRESS_BITS));
            }
        }
    }

    private static long get(MemorySegment segment, long offset) {
        return switch (WIDTH) {
            case Long.BYTES -> segment.get(ValueLayout.JAVA_LONG_UNALIGNED, offset);
            case Integer.BYTES -> segment.get(ValueLayout.JAVA_INT_UNALIGNED, offset);
            case Short.BYTES -> segment.get(ValueLayout.JAVA_SHORT_UNALIGNED, offset);
            default -> segment.get(ValueLayout.JAVA_BYTE, offset);
        };
    }

    private static void put(MemorySegment segment, long offset, long bits) {
        switch (WIDTH) {
            case Long.BYTES -> segment.set(ValueLayout.JAVA_LONG_UNALIGNED, offset, bits);
            case Integer.BYTES -> segment.set(ValueLayout.JAVA_INT_UNALIGNED, offset, (int) bits);
            case Short.BYTES -> segment.set(ValueLayout.JAVA_SHORT_UNALIGNED, offset, (short) bits);
            default -> segment.set(ValueLayout.JAVA_BYTE, offset, (byte) bits);
        }
    }

    private static MemorySegment other(@Nullable Object base) {
        return OTHER == Void.class ? UnsafeMemory.ALL : (MemorySegment) OTHER.cast(Objects.requireNonNull(base));
    }

    private static boolean isWhole(long bytes) {
        return (bytes & (WIDTH - 1)) == 0;
    }

    private static int index(long bytes) {
        return (int) (bytes >> SHIFT);
    }

    private CopyKernel splitting() {
        CopyKernel kernel = splitting;
        if (kernel == null) {
            kernel = bySegments(BASES);
            splitting = kernel;
        }
        return kernel;
    }
}
