package io.oriel.datatype.layout;

import static io.oriel.datatype.DatatypeAssertions.assertRefused;
import static io.oriel.datatype.DatatypeAssertions.drain;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.Order;
import io.oriel.datatype.RandomTypes;
import io.oriel.datatype.TypeModel;
import io.oriel.error.ErrorClass;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class CursorTest {
    private final SplittableRandom random = new SplittableRandom(3);
    private final RandomTypes types = new RandomTypes(random);
    private final LayoutCursor cursor = new LayoutCursor();

    @Test
    void walksAndSeeksLikeTheTypeMap() {
        for (int i = 0; i < 4000; i++) {
            TypeModel model = types.next();
            int count = random.nextInt(i % 8 == 0 ? 300 / (1 + model.elements().size() / 8) : 4);
            long[] expected =
                    LongStream.of(model.offsets(count)).map(o -> o + 1000).toArray();
            assertArrayEquals(expected, drain(cursor.over(model.map(), count, 1000), random), model::recipe);
            int position = random.nextInt(expected.length + 1);
            assertArrayEquals(
                    Arrays.copyOfRange(expected, position, expected.length),
                    drain(cursor.seek(position), random),
                    model::recipe);
        }
    }

    @Test
    void elementsAreNeverSplit() {
        var pairs = new RandomTypes(random, List.of(PredefinedType.SHORT_INT, PredefinedType.DOUBLE_INT), 64);
        for (int i = 0; i < 1500; i++) {
            TypeModel model = pairs.next();
            long[] expected = model.elements(2).stream()
                    .flatMapToLong(e -> LongStream.range(
                            e.offset(), e.offset() + e.elementType().trueExtent()))
                    .toArray();
            assertArrayEquals(expected, drain(cursor.overElements(model.map(), 2, 0), random), model::recipe);
            PredefinedType elementType = model.map().elementType();
            for (cursor.seek(0); elementType != null && cursor.length() > 0; cursor.advance(cursor.length())) {
                assertEquals(0, cursor.length() % elementType.trueExtent(), model::recipe);
            }
        }
    }

    @Test
    void lockstepPairsTheSameBytesOfBothStreams() {
        var other = new LayoutCursor();
        for (int i = 0; i < 2000; i++) {
            TypeModel source = types.next();
            TypeModel target = types.next();
            long[] from = source.offsets(5);
            long[] to = target.offsets(5);
            int bytes = random.nextInt(Math.min(from.length, to.length) + 1);
            LongStream.Builder seenFrom = LongStream.builder();
            LongStream.Builder seenTo = LongStream.builder();
            LayoutZipper.walk(
                    cursor.over(source.map(), 5, 0),
                    other.over(target.map(), 5, 0),
                    bytes,
                    (f, fromStride, t, toStride, length, blocks) -> {
                        for (long b = 0; b < blocks * length; b++) {
                            seenFrom.add(f + b / length * fromStride + b % length);
                            seenTo.add(t + b / length * toStride + b % length);
                        }
                    });
            assertArrayEquals(
                    from,
                    LongStream.concat(seenFrom.build(), LongStream.of(drain(cursor, random)))
                            .toArray(),
                    source::recipe);
            long[] walked = seenTo.build().toArray();
            assertEquals(bytes, walked.length);
            assertArrayEquals(
                    to,
                    LongStream.concat(LongStream.of(walked), LongStream.of(drain(other, random)))
                            .toArray(),
                    target::recipe);
        }
    }

    private List<List<Long>> callsToScatter(Datatype type, long count) {
        List<List<Long>> calls = new ArrayList<>();
        long bytes = count * type.size();
        LayoutZipper.walk(
                new LayoutCursor().overContiguous(0, bytes),
                cursor.over(TypeMap.of(type), count, 0),
                bytes,
                (_, _, to, stride, length, blocks) -> calls.add(List.of(to, blocks > 1 ? stride : 0, length, blocks)));
        return calls;
    }

    @Test
    void regularTypesAreOneSegment() {
        Datatype d = Datatype.DOUBLE;
        long billion = 1_000_000_000;
        assertEquals(List.of(List.of(0L, 32L, 8L, billion)), callsToScatter(Datatype.vector(billion, 1, 4, d), 1));
        assertEquals(List.of(List.of(0L, 16L, 12L, 5L)), callsToScatter(Datatype.DOUBLE_INT, 5));
        assertEquals(
                List.of(List.of(8L, 0L, 48L, 1L)),
                callsToScatter(Datatype.indexed(new long[] {1, 2, 3}, new long[] {1, 2, 4}, d), 1));
        assertEquals(
                List.of(List.of(72L, -24L, 8L, 4L)),
                callsToScatter(Datatype.indexedBlock(1, new long[] {9, 6, 3, 0}, d), 1));
        Datatype slab = Datatype.subarray(new long[] {4, 5, 6}, new long[] {4, 5, 2}, new long[] {0, 0, 1}, Order.C, d);
        assertEquals(List.of(List.of(8L, 48L, 16L, 60L)), callsToScatter(slab, 3));
    }

    @Test
    void irregularTypesTakeFewCalls() {
        long[] places = random.longs(1000, 0, 1 << 20).toArray();
        long[] lengths = random.longs(1000, 1, 4).toArray();
        Datatype record =
                Datatype.struct(new long[] {1, 1}, new long[] {0, 8}, new Datatype[] {Datatype.INT, Datatype.DOUBLE});
        assertEquals(1, indexedCallsToScatter(Datatype.indexedBlock(1, places, Datatype.DOUBLE), 1));
        assertEquals(1, indexedCallsToScatter(Datatype.indexed(lengths, places, Datatype.FLOAT), 1));
        assertEquals(1, indexedCallsToScatter(record, 100));
    }

    private int indexedCallsToScatter(Datatype type, long count) {
        int[] calls = {0};
        long bytes = count * type.size();
        LayoutZipper.walk(
                new LayoutCursor().overContiguous(0, bytes),
                cursor.over(TypeMap.of(type), count, 0),
                bytes,
                new BlockAction() {
                    @Override
                    public void apply(
                            long from, long fromStride, long to, long toStride, long blockBytes, long blocks) {
                        throw new AssertionError("a strided segment of " + type);
                    }

                    @Override
                    public void applyIndexed(
                            long from,
                            long[] fromOffsets,
                            long to,
                            long[] toOffsets,
                            int first,
                            int end,
                            long blockBytes) {
                        calls[0]++;
                    }
                });
        return calls[0];
    }

    @Test
    void walkingPastTheEndFailsRatherThanSpins() {
        assertRefused(
                ErrorClass.INTERN,
                "asked for 1",
                () -> LayoutZipper.walk(
                        cursor.overContiguous(0, 8),
                        new LayoutCursor().overContiguous(0, 9),
                        9,
                        (_, _, _, _, _, _) -> {}));
        assertRefused(
                ErrorClass.INTERN,
                "asked for 9",
                () -> cursor.overContiguous(0, 8).advance(9));
        assertRefused(
                ErrorClass.INTERN,
                "position 9",
                () -> cursor.overContiguous(0, 8).seek(9));
    }
}
