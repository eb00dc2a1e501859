package io.oriel.datatype.layout;

import io.oriel.codegen.ClassSpecializer;
import java.lang.invoke.MethodHandles;
import org.jspecify.annotations.Nullable;

/**
 * The loops that copy words of one width from one class of memory to another. A word is a block of 1, 2, 4 or 8 bytes. The methods do what
 * those of {@link CopyKernel} do.
 */
abstract class WordCopyKernel {
    /** The constant of a copy of the template. The two classes are those of the bases, with Void for addresses. */
    record Key(Class<?> from, Class<?> to, int width) {}

    static WordCopyKernel of(Key key) {
        return ClassSpecializer.instantiate(MethodHandles.lookup(), WordCopyTemplate.class, WordCopyKernel.class, key);
    }

    static boolean isWord(long blockBytes) {
        return blockBytes <= Long.BYTES && Long.bitCount(blockBytes) == 1;
    }

    abstract void copyStrided(
            @Nullable Object fromBase,
            long from,
            long fromStride,
            @Nullable Object toBase,
            long to,
            long toStride,
            long words);

    abstract void copyIndexed(
            @Nullable Object fromBase,
            long from,
            long @Nullable [] fromOffsets,
            @Nullable Object toBase,
            long to,
            long @Nullable [] toOffsets,
            int first,
            int end);
}
