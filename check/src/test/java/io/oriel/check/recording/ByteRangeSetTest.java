package io.oriel.check.recording;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.BitSet;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class ByteRangeSetTest {
    @Test
    void agreesWithABitSet() {
        var random = new SplittableRandom(1);
        for (int round = 0; round < 500; round++) {
            var set = new ByteRangeSet();
            var model = new BitSet();
            for (int step = 0; step < 30; step++) {
                int from = random.nextInt(100);
                int to = from + random.nextInt(1, 12);
                int first = model.nextSetBit(from);
                assertArrayEquals(
                        first < 0 || first >= to ? null : new long[] {first, Math.min(to, model.nextClearBit(first))},
                        set.firstOverlap(from, to));
                set.add(from, to);
                model.set(from, to);
                assertEquals(model.stream().filter(bit -> !model.get(bit + 1)).count(), set.ranges());
            }
        }
    }
}
