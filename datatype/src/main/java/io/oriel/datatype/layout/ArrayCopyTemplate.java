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

    ArrayCopyTemplate() {
        super(BASES);
    }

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
            elements(Objects.requireNonNull(OUT_OF_ARRAY ? fromBase : toBase), from, to, bytes);
        } else if (OUT_OF_ARRAY) {
            MemorySegment.copy(ARRAY.cast(fromBase), index(from), other(toBase), ELEMENT, to, index(bytes));
        } else {
            MemorySegment.copy(other(fromBase), ELEMENT, from, ARRAY.cast(toBase), index(to), index(bytes));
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
        if (!isWhole((OUT_OF_ARRAY ? from | fromStride : to | toStride) | blockBytes)) {
            splitting().copyStridedBlocks(fromBase, from, fromStride, toBase, to, toStride, blockBytes, blocks);
        } else {
            for (long i = 0; i < blocks; i++) {
                copyBlock(fromBase, from + i * fromStride, toBase, to + i * toStride, blockBytes);
            }
        }
    }

    private static void elements(Object array, long from, long to, long bytes) {
        for (long at = 0; at < bytes; at += WIDTH) {
            if (OUT_OF_ARRAY) {
                put((to + at) & UnsafeMemory.ADDRESS_BITS, ArrayElements.get(ARRAY, array, index(from + at)));
            } else {
                ArrayElements.set(ARRAY, array, index(to + at), get((from + at) & UnsafeMemory.ADDRESS_BITS));
            }
        }
    }

    /** Does not use {@link UnsafeMemory#getBits}, whose profile all widths share, so that the JIT would not inline the rarer ones. */
    private static long get(long address) {
        return switch (WIDTH) {
            case Long.BYTES -> UnsafeMemory.ALL.get(ValueLayout.JAVA_LONG_UNALIGNED, address);
            case Integer.BYTES -> UnsafeMemory.ALL.get(ValueLayout.JAVA_INT_UNALIGNED, address);
            case Short.BYTES -> UnsafeMemory.ALL.get(ValueLayout.JAVA_SHORT_UNALIGNED, address);
            default -> UnsafeMemory.ALL.get(ValueLayout.JAVA_BYTE, address);
        };
    }

    private static void put(long address, long bits) {
        switch (WIDTH) {
            case Long.BYTES -> UnsafeMemory.ALL.set(ValueLayout.JAVA_LONG_UNALIGNED, address, bits);
            case Integer.BYTES -> UnsafeMemory.ALL.set(ValueLayout.JAVA_INT_UNALIGNED, address, (int) bits);
            case Short.BYTES -> UnsafeMemory.ALL.set(ValueLayout.JAVA_SHORT_UNALIGNED, address, (short) bits);
            default -> UnsafeMemory.ALL.set(ValueLayout.JAVA_BYTE, address, (byte) bits);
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
