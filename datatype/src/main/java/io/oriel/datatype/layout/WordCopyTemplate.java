package io.oriel.datatype.layout;

import static io.oriel.memory.UnsafeMemory.ADDRESS_BITS;
import static io.oriel.memory.UnsafeMemory.ALL;
import static io.oriel.memory.UnsafeMemory.STRIDE_BITS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.oriel.codegen.ClassSpecializer;
import java.lang.invoke.MethodHandles;
import org.jspecify.annotations.Nullable;

/**
 * The template of every {@link WordCopyKernel}. The main loops copy four words in each step, so that one mask proves to the JIT that four
 * addresses are in bounds. If the JIT unrolls a simple loop itself, it masks every address and runs out of registers, and the loop takes twice as long.
 */
final class WordCopyTemplate extends WordCopyKernel {
    private static final Key KEY = ClassSpecializer.constant(MethodHandles.lookup(), Key.class);
    private static final int WIDTH = KEY.width();
    private static final boolean FROM_ADDRESS = KEY.from() == Void.class;
    private static final boolean TO_ADDRESS = KEY.to() == Void.class;
    private static final CopyKernel SOURCE = CopyKernel.ofClasses(KEY.from(), Void.class);
    private static final CopyKernel TARGET = CopyKernel.ofClasses(Void.class, KEY.to());

    @Override
    void copyStrided(
            @Nullable Object fromBase,
            long from,
            long fromStride,
            @Nullable Object toBase,
            long to,
            long toStride,
            long words) {
        long f = fromStride & STRIDE_BITS;
        long t = toStride & STRIDE_BITS;
        long left = words;
        if (f == fromStride && t == toStride) {
            // The mask in the condition keeps the JIT from treating this as a counted loop, which it would unroll
            // further.
            for (; (left & ADDRESS_BITS) >= 4; left -= 4, from += 4 * f, to += 4 * t) {
                from &= ADDRESS_BITS;
                to &= ADDRESS_BITS;
                put(toBase, to, get(fromBase, from));
                put(toBase, to + t, get(fromBase, from + f));
                put(toBase, to + 2 * t, get(fromBase, from + 2 * f));
                put(toBase, to + 3 * t, get(fromBase, from + 3 * f));
            }
        }
        for (; left > 0; left--, from += fromStride, to += toStride) {
            copy(fromBase, from, toBase, to);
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
            int end) {
        int rest = first;
        if (fromOffsets != null && toOffsets == null) {
            rest = gather(fromBase, from, fromOffsets, toBase, to, first, end);
        } else if (fromOffsets == null && toOffsets != null) {
            rest = scatter(fromBase, from, toBase, to, toOffsets, first, end);
        }
        for (int i = rest; i < end; i++) {
            copy(
                    fromBase,
                    BlockAction.offset(from, fromOffsets, first, i, WIDTH),
                    toBase,
                    BlockAction.offset(to, toOffsets, first, i, WIDTH));
        }
    }

    /** Copies all but up to three words, and returns the number of the first word that is left. */
    private static int gather(
            @Nullable Object fromBase,
            long from,
            long[] offsets,
            @Nullable Object toBase,
            long to,
            int first,
            int end) {
        int i = first;
        for (; i < end - 3; i += 4, to += 4L * WIDTH) {
            to &= ADDRESS_BITS;
            put(toBase, to, get(fromBase, (from + offsets[i]) & ADDRESS_BITS));
            put(toBase, to + WIDTH, get(fromBase, (from + offsets[i + 1]) & ADDRESS_BITS));
            put(toBase, to + 2L * WIDTH, get(fromBase, (from + offsets[i + 2]) & ADDRESS_BITS));
            put(toBase, to + 3L * WIDTH, get(fromBase, (from + offsets[i + 3]) & ADDRESS_BITS));
        }
        return i;
    }

    /** Does the same as {@link #gather}, with the offsets on the other side. */
    private static int scatter(
            @Nullable Object fromBase,
            long from,
            @Nullable Object toBase,
            long to,
            long[] offsets,
            int first,
            int end) {
        int i = first;
        for (; i < end - 3; i += 4, from += 4L * WIDTH) {
            from &= ADDRESS_BITS;
            // If loads and stores alternate, the loop takes twice as long for some positions of the buffers.
            long to0 = (to + offsets[i]) & ADDRESS_BITS;
            long to1 = (to + offsets[i + 1]) & ADDRESS_BITS;
            long to2 = (to + offsets[i + 2]) & ADDRESS_BITS;
            long to3 = (to + offsets[i + 3]) & ADDRESS_BITS;
            long word0 = get(fromBase, from);
            long word1 = get(fromBase, from + WIDTH);
            long word2 = get(fromBase, from + 2L * WIDTH);
            long word3 = get(fromBase, from + 3L * WIDTH);
            put(toBase, to0, word0);
            put(toBase, to1, word1);
            put(toBase, to2, word2);
            put(toBase, to3, word3);
        }
        return i;
    }

    private static void copy(@Nullable Object fromBase, long from, @Nullable Object toBase, long to) {
        put(toBase, to & ADDRESS_BITS, get(fromBase, from & ADDRESS_BITS));
    }

    private static long get(@Nullable Object base, long offset) {
        if (!FROM_ADDRESS) {
            return SOURCE.load(base, offset, WIDTH);
        }
        return switch (WIDTH) {
            case Long.BYTES -> ALL.get(JAVA_LONG_UNALIGNED, offset);
            case Integer.BYTES -> ALL.get(JAVA_INT_UNALIGNED, offset);
            case Short.BYTES -> ALL.get(JAVA_SHORT_UNALIGNED, offset);
            default -> ALL.get(JAVA_BYTE, offset);
        };
    }

    private static void put(@Nullable Object base, long offset, long bits) {
        if (!TO_ADDRESS) {
            TARGET.store(base, offset, WIDTH, bits);
            return;
        }
        switch (WIDTH) {
            case Long.BYTES -> ALL.set(JAVA_LONG_UNALIGNED, offset, bits);
            case Integer.BYTES -> ALL.set(JAVA_INT_UNALIGNED, offset, (int) bits);
            case Short.BYTES -> ALL.set(JAVA_SHORT_UNALIGNED, offset, (short) bits);
            default -> ALL.set(JAVA_BYTE, offset, (byte) bits);
        }
    }
}
