package io.oriel.datatype.layout;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.DOUBLE;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.RandomTypes;
import io.oriel.datatype.TypeModel;
import io.oriel.error.OrielException;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class OverlapCheckTest {
    private static final long BILLION = 1_000_000_000;

    private final SplittableRandom random = new SplittableRandom(4);

    private static boolean refused(TypeMap type, long count) {
        try {
            type.checkNoOverlap(count);
            return false;
        } catch (OrielException e) {
            assertTrue(e.getMessage().contains("name a byte twice"), e::getMessage);
            return true;
        }
    }

    /** Checks that {@code most} elements are disjoint, and that one more is not. */
    private static void assertFitsExactly(long most, Datatype type) {
        assertEquals(
                List.of(false, true), List.of(refused(TypeMap.of(type), most), refused(TypeMap.of(type), most + 1)));
    }

    private static Datatype pair(Datatype first, long offset, Datatype second) {
        return Datatype.struct(new long[] {1, 1}, new long[] {0, offset}, new Datatype[] {first, second});
    }

    private long[] shuffled(LongStream values) {
        List<Long> list = values.boxed().collect(Collectors.toList());
        Collections.shuffle(list, random);
        return list.stream().mapToLong(Long::longValue).toArray();
    }

    @Test
    void agreesWithTheTypeMap() {
        int interleaved = 0;
        for (int i = 0; i < 20_000; i++) {
            TypeModel model = new RandomTypes(
                            random,
                            List.of(PredefinedType.BYTE, PredefinedType.BYTE, PredefinedType.SHORT),
                            16 << (i % 6))
                    .next();
            // The counts go down as well as up, to show that the check never reuses the answer for another count.
            for (int count : new int[] {2, 1, random.nextInt(3, 8)}) {
                boolean expected = model.overlaps(count);
                assertEquals(expected, refused(model.map(), count), () -> count + " of " + model);
                boolean plain = model.map().layout.provablyDisjoint
                        && Math.abs(model.extent()) >= model.map().trueExtent();
                interleaved += expected || plain ? 0 : 1;
            }
        }
        assertTrue(interleaved > 5000, "only " + interleaved + " legal cases needed a search");
    }

    @Test
    void regularTypesAreDecidedWithoutUnrolling() {
        assertFitsExactly(BILLION, Datatype.resized(Datatype.vector(BILLION / 10, 1, BILLION, DOUBLE), 0, 8));
        Datatype even = Datatype.vector(BILLION, 1, 2, DOUBLE);
        assertFitsExactly(2, Datatype.resized(even, 0, 24));
        assertFitsExactly(2, Datatype.resized(even, 0, -24));
        assertFitsExactly(1, Datatype.resized(pair(even, 8, even), 0, 8 * BILLION));
        assertFitsExactly(1, Datatype.resized(pair(even, 8, Datatype.vector(BILLION, 1, 6, DOUBLE)), 0, 8));
        assertFitsExactly(0, pair(even, 8, Datatype.vector(BILLION, 1, 7, DOUBLE)));
        assertFitsExactly(10_007, Datatype.resized(Datatype.hvector(BILLION, 1, 10_007, BYTE), 0, 10_009));
    }

    @Test
    void longIrregularListsAreDecided() {
        int n = 50_000;
        Datatype column = Datatype.resized(Datatype.vector(n, 1, 2L * n, DOUBLE), 0, 8);
        long[] places = shuffled(LongStream.range(0, n).map(i -> 2 * i));
        assertFalse(refused(TypeMap.of(Datatype.indexedBlock(1, places, column)), 1));
        long[] rows = shuffled(LongStream.range(0, n).map(i -> (3 * i + i % 2) * 1000));
        assertFitsExactly(2000, Datatype.resized(Datatype.indexedBlock(1, rows, DOUBLE), 0, 8));
        places[n / 2] = places[0];
        assertFitsExactly(0, Datatype.indexedBlock(1, places, DOUBLE));
    }

    /** Any two subsets of these strides have different sums. The check can show that only by trying all subsets. */
    private Datatype subsetSums(int levels) {
        Datatype type = BYTE;
        for (int level = 0; level < levels; level++) {
            type = Datatype.hvector(2, 1, (random.nextLong(1L << 19, 1L << 20) << levels) + (1L << level), type);
        }
        return type;
    }

    @Test
    @Tag("slow")
    void aSearchThatWouldNotEndFallsBackToSortingAndThenAcceptsTheType() {
        assertDoesNotThrow(() -> TypeMap.of(subsetSums(20)).checkNoOverlap(1));
        assertDoesNotThrow(() -> TypeMap.of(subsetSums(32)).checkNoOverlap(1));
    }
}
