package io.oriel.datatype.layout;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The blocks of an irregular layout, cut to one length, as a list of offsets. One loop can process such a list, where each segment of the
 * layout would cost a call. The list of a small layout covers several repetitions of it.
 *
 * @param offsets the offsets of the blocks in the order of the packed stream, one repetition after another
 * @param perRepeat the number of blocks in one repetition
 * @param stride the distance between two repetitions
 */
@SuppressWarnings("ArrayRecordComponent") // Nobody changes the array, and these records are never compared.
record BlockList(long[] offsets, long blockBytes, int perRepeat, long stride) {
    /** A list repeats its layout until it has about this many blocks. */
    private static final int WANTED_BLOCKS = 512;

    private static final int MAX_BLOCKS = 1 << 22;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    /** A segment costs about as much as this many blocks of a word in a list. */
    private static final int WORDS_PER_SEGMENT = 16;

    /** A block of any other length is a call of its own, and costs about as much as this many words. */
    private static final int WORDS_PER_OTHER_BLOCK = 6;

    /** Returns what a list of blocks costs, in segments. */
    static long cost(long blocks, long blockBytes) {
        boolean isWord = blockBytes == Long.BYTES || blockBytes == Integer.BYTES;
        return blocks > MAX_BLOCKS ? Long.MAX_VALUE : blocks * (isWord ? 1 : WORDS_PER_OTHER_BLOCK) / WORDS_PER_SEGMENT;
    }

    /** Returns null if the layout has children, or if its segments are long enough to be processed one by one. */
    static @Nullable BlockList of(Layout layout, long stride) {
        long blockBytes = 0;
        for (int i = 0; i < layout.entries; i++) {
            if (layout.child(i) != null) {
                return null;
            }
            blockBytes = gcd(layout.length(i), blockBytes);
        }
        if (cost(layout.size / blockBytes, blockBytes) >= layout.entries) {
            return null;
        }
        int perRepeat = (int) (layout.size / blockBytes);
        long[] offsets = new long[Math.max(1, WANTED_BLOCKS / perRepeat) * perRepeat];
        int next = 0;
        for (int i = 0; i < layout.entries; i++) {
            for (long block = 0; block < layout.count(i); block++) {
                for (long inside = 0; inside < layout.length(i); inside += blockBytes) {
                    offsets[next++] = layout.offset(i) + block * layout.stride(i) + inside;
                }
            }
        }
        for (; next < offsets.length; next++) {
            offsets[next] = offsets[next - perRepeat] + stride;
        }
        return new BlockList(offsets, blockBytes, perRepeat, stride);
    }

    static long gcd(long a, long b) {
        return a == b || b == 0 ? a : gcd(b, a % b);
    }

    int repeats() {
        return offsets.length / perRepeat;
    }

    /** Tells whether any two blocks of one repetition overlap. The lowest of them is at {@code low}. */
    boolean hasOverlap(long low) {
        long misaligned = Long.bitCount(blockBytes) - 1L;
        for (int i = 0; i < perRepeat; i++) {
            misaligned |= (offsets[i] - low) & (blockBytes - 1);
        }
        if (misaligned == 0) {
            return hasDuplicate(low);
        }
        long[] sorted = Arrays.copyOf(offsets, perRepeat);
        Arrays.sort(sorted);
        for (int i = 1; i < sorted.length; i++) {
            if (sorted[i] - sorted[i - 1] < blockBytes) {
                return true;
            }
        }
        return false;
    }

    /** Blocks on one grid overlap only if they coincide, and a hash table finds that several times as fast as sorting. */
    private boolean hasDuplicate(long low) {
        int[] seen = new int[4 * Integer.highestOneBit(perRepeat)];
        int shift = Long.numberOfLeadingZeros(seen.length - 1L);
        for (int i = 0; i < perRepeat; i++) {
            long mixed = (offsets[i] - low) * GOLDEN_RATIO;
            int slot = (int) (((mixed ^ (mixed >>> Integer.SIZE)) * GOLDEN_RATIO) >>> shift);
            for (; seen[slot] != 0; slot = (slot + 1) & (seen.length - 1)) {
                if (offsets[seen[slot] - 1] == offsets[i]) {
                    return true;
                }
            }
            seen[slot] = i + 1;
        }
        return false;
    }
}
