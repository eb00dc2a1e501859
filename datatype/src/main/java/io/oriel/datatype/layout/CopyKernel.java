package io.oriel.datatype.layout;

import io.oriel.codegen.ClassSpecializer;
import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import org.jspecify.annotations.Nullable;

/**
 * The loops that copy from one class of memory to another. Each pair of classes gets its own copy of a template on
 * first use, so the JIT never sees two classes on one side of a loop.
 */
abstract class CopyKernel {
    /**
     * The classes that a base can have, the common ones first. Void stands for addresses, and the last entry for any
     * other segment.
     */
    private static final Class<?>[] BASES = {
        Void.class,
        long[].class,
        double[].class,
        int[].class,
        byte[].class,
        UnsafeMemory.ALL.getClass(),
        float[].class,
        short[].class,
        char[].class,
        boolean[].class,
        MemorySegment.ofArray(new byte[0]).getClass(),
        MemorySegment.ofArray(new long[0]).getClass(),
        MemorySegment.ofArray(new double[0]).getClass(),
        MemorySegment.ofArray(new int[0]).getClass(),
        MemorySegment.ofArray(new float[0]).getClass(),
        MemorySegment.ofArray(new short[0]).getClass(),
        MemorySegment.ofArray(new char[0]).getClass(),
        MemorySegment.class
    };

    /** Kernels have no state, so a race to fill an entry is harmless. */
    private static final @Nullable CopyKernel[] KERNELS = new CopyKernel[BASES.length * BASES.length];

    private final Class<?>[] classes;

    /** The kernels for words, by the logarithm of their width. A race to fill an entry is harmless too. */
    private final @Nullable WordCopyKernel[] words = new WordCopyKernel[4];

    CopyKernel(Class<?>[] classes) {
        this.classes = classes;
    }

    /** Returns the kernel for two bases, each of which is null, a primitive array or a segment. */
    static CopyKernel between(@Nullable Object fromBase, @Nullable Object toBase) {
        return ofClasses(
                fromBase == null ? Void.class : fromBase.getClass(), toBase == null ? Void.class : toBase.getClass());
    }

    static CopyKernel ofClasses(Class<?> from, Class<?> to) {
        int slot = indexOf(from) * BASES.length + indexOf(to);
        CopyKernel kernel = KERNELS[slot];
        return kernel != null ? kernel : create(slot);
    }

    private static int indexOf(Class<?> type) {
        int index = 0;
        while (index < BASES.length - 1 && BASES[index] != type) {
            index++;
        }
        return index;
    }

    private static CopyKernel create(int slot) {
        Class<?>[] pair = {BASES[slot / BASES.length], BASES[slot % BASES.length]};
        boolean oneArray = pair[0].isArray() != pair[1].isArray();
        CopyKernel kernel = oneArray && ArrayElements.layout(pair[pair[0].isArray() ? 0 : 1]) != null
                ? ClassSpecializer.instantiate(MethodHandles.lookup(), ArrayCopyTemplate.class, CopyKernel.class, pair)
                : bySegments(pair);
        KERNELS[slot] = kernel;
        return kernel;
    }

    /** Returns a kernel that takes any pair of classes, at any alignment. */
    static CopyKernel bySegments(Class<?>[] pair) {
        return ClassSpecializer.instantiate(MethodHandles.lookup(), SegmentCopyTemplate.class, CopyKernel.class, pair);
    }

    abstract long load(@Nullable Object fromBase, long from, int width);

    abstract void store(@Nullable Object toBase, long to, int width, long bits);

    /** Copies one contiguous block. The two ranges may overlap. */
    abstract void copyBlock(@Nullable Object fromBase, long from, @Nullable Object toBase, long to, long bytes);

    /** Copies blocks in order, as {@link BlockAction#apply} describes them. */
    final void copyStrided(
            @Nullable Object fromBase,
            long from,
            long fromStride,
            @Nullable Object toBase,
            long to,
            long toStride,
            long blockBytes,
            long blocks) {
        if (WordCopyKernel.isWord(blockBytes)) {
            words(blockBytes).copyStrided(fromBase, from, fromStride, toBase, to, toStride, blocks);
        } else {
            copyStridedBlocks(fromBase, from, fromStride, toBase, to, toStride, blockBytes, blocks);
        }
    }

    /** Does the same for blocks that are not words. */
    abstract void copyStridedBlocks(
            @Nullable Object fromBase,
            long from,
            long fromStride,
            @Nullable Object toBase,
            long to,
            long toStride,
            long blockBytes,
            long blocks);

    /** Copies blocks in order, as {@link Copy#indexed} describes them. */
    final void copyIndexed(
            @Nullable Object fromBase,
            long from,
            long @Nullable [] fromOffsets,
            @Nullable Object toBase,
            long to,
            long @Nullable [] toOffsets,
            int first,
            int end,
            long blockBytes) {
        if (WordCopyKernel.isWord(blockBytes)) {
            words(blockBytes).copyIndexed(fromBase, from, fromOffsets, toBase, to, toOffsets, first, end);
            return;
        }
        for (int i = first; i < end; i++) {
            copyBlock(
                    fromBase,
                    BlockAction.offset(from, fromOffsets, first, i, blockBytes),
                    toBase,
                    BlockAction.offset(to, toOffsets, first, i, blockBytes),
                    blockBytes);
        }
    }

    private WordCopyKernel words(long width) {
        int slot = Long.numberOfTrailingZeros(width);
        WordCopyKernel kernel = words[slot];
        if (kernel == null) {
            kernel = WordCopyKernel.of(new WordCopyKernel.Key(classes[0], classes[1], (int) width));
            words[slot] = kernel;
        }
        return kernel;
    }
}
