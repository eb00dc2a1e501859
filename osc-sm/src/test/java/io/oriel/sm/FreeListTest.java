package io.oriel.sm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class FreeListTest {
    private static final long START = 1 << 20;
    private static final int BYTES = 1 << 16;

    @Test
    void blocksAreAlignedNeverOverlapAndMergeBackIntoOne() {
        SplittableRandom random = new SplittableRandom(1);
        FreeList free = new FreeList();
        free.free(START, BYTES);
        BitSet used = new BitSet();
        List<long[]> blocks = new ArrayList<>();
        int taken = 0;
        for (int step = 0; step < 20_000; step++) {
            if (!blocks.isEmpty() && random.nextInt(5) < 2) {
                long[] block = blocks.remove(random.nextInt(blocks.size()));
                free.free(block[0], block[1]);
                used.clear((int) (block[0] - START), (int) (block[0] - START + block[1]));
                continue;
            }
            int bytes = random.nextInt(1, 900);
            long alignment = 1L << random.nextInt(10);
            long start = free.allocate(bytes, alignment);
            if (start != 0) {
                int offset = (int) (start - START);
                assertEquals(0, start % alignment);
                assertTrue(offset >= 0 && offset + bytes <= BYTES);
                assertTrue(used.get(offset, offset + bytes).isEmpty(), "overlap at step " + step);
                used.set(offset, offset + bytes);
                blocks.add(new long[] {start, bytes});
                taken++;
            }
        }
        assertTrue(taken > 5000);
        blocks.forEach(block -> free.free(block[0], block[1]));
        assertEquals(START, free.allocate(BYTES, 1));
        assertEquals(0, free.allocate(1, 1));
    }
}
