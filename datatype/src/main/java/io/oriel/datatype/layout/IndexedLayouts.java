package io.oriel.datatype.layout;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Compiles the blocks of an indexed type straight into a {@link BlockList}, which is several times as fast as a {@link LayoutBuilder}. */
final class IndexedLayouts {
    private static final int FEWEST_BLOCKS = 16;
    private static final int FEWEST_RUNS = 4;

    /** A list also saves building the layout, so it may cost this many times as much to walk as the layout's segments. */
    private static final int TOLERANCE = 4;

    // Below these limits, no product or sum overflows. The first is for lengths and sizes.
    private static final long SMALL = 1L << 30;

    private static final long SMALL_DISPLACEMENT = 1L << 60;

    private IndexedLayouts() {}

    /**
     * Returns null if the blocks are few, regular or long, and also if any argument is negative or large enough to need a check.
     *
     * @param lengths each block's number of elements, or null if all have {@code length}
     * @param unit the bytes in one step of a displacement, which is 1 or the element's size
     */
    static @Nullable Layout of(
            long @Nullable [] lengths, long length, long[] displacements, long unit, long elementBytes) {
        int blocks = displacements.length;
        if (blocks < FEWEST_BLOCKS) {
            return null;
        }
        boolean isUniform = lengths == null || Arrays.mismatch(lengths, 0, blocks - 1, lengths, 1, blocks) < 0;
        long elements = 0;
        long common = lengths == null ? length : lengths[0];
        long anyLength = common;
        for (int i = 0; lengths != null && !isUniform && i < blocks; i++) {
            elements += lengths[i];
            anyLength |= lengths[i];
            common = common == 1 ? 1 : BlockList.gcd(lengths[i], common);
        }
        if (common <= 0 || anyLength < 0 || (anyLength | elementBytes) >= SMALL) {
            return null;
        }
        long count = isUniform ? blocks : elements / common;
        long blockBytes = common * elementBytes;
        if (BlockList.cost(count, blockBytes) > (long) TOLERANCE * blocks || blockBytes >= SMALL) {
            return null;
        }
        long limit = SMALL_DISPLACEMENT / unit;
        long outside = 0;
        for (int i = 0; i < blocks; i++) {
            outside |= (limit - displacements[i]) | (limit + displacements[i]);
        }
        if (outside < 0) {
            return null;
        }
        long[] offsets = new long[(int) count];
        if (lengths == null || isUniform) {
            for (int i = 0; i < blocks; i++) {
                offsets[i] = displacements[i] * unit;
            }
        } else {
            for (int i = 0, next = 0; i < blocks; i++) {
                for (long inside = 0; inside < lengths[i] * elementBytes; inside += blockBytes) {
                    offsets[next++] = displacements[i] * unit + inside;
                }
            }
        }
        return ifIrregular(offsets, blockBytes);
    }

    /** A run is a series of blocks at a constant distance, which a layout would hold as one entry. */
    private static @Nullable Layout ifIrregular(long[] offsets, long blockBytes) {
        // Each loop is simple enough for the JIT to vectorise.
        long changes = 0;
        for (int i = 2; i < offsets.length; i++) {
            long change = offsets[i] - 2 * offsets[i - 1] + offsets[i - 2];
            changes += (change | -change) >>> (Long.SIZE - 1);
        }
        // The distance changes both before and after the step from one run to the next.
        long runs = 1 + changes / 2;
        if (runs < FEWEST_RUNS || BlockList.cost(offsets.length, blockBytes) > TOLERANCE * runs) {
            return null;
        }
        long low = offsets[0];
        long high = offsets[0];
        for (int i = 1; i < offsets.length; i++) {
            low = Math.min(low, offsets[i]);
            high = Math.max(high, offsets[i]);
        }
        int ascending = 1;
        while (ascending < offsets.length && offsets[ascending] - offsets[ascending - 1] >= blockBytes) {
            ascending++;
        }
        return new Layout(
                new BlockList(offsets, blockBytes, offsets.length, 0),
                low,
                high + blockBytes,
                ascending == offsets.length);
    }
}
