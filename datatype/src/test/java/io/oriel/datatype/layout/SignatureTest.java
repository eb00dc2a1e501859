package io.oriel.datatype.layout;

import static io.oriel.datatype.DatatypeAssertions.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.RandomTypes;
import io.oriel.datatype.TypeModel;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class SignatureTest {
    private final SplittableRandom random = new SplittableRandom(5);

    private static List<String> scalars(TypeModel model, long count) {
        return model.elements(count).stream()
                .flatMap(e -> TypeModel.scalars(e.elementType()).stream())
                .map(s -> s.type() + s.width())
                .toList();
    }

    private static ErrorClass verdict(TypeMap from, long fromCount, TypeMap to, long toCount) {
        try {
            TypeMap.checkSignatures(from, fromCount, to, toCount);
            return null;
        } catch (OrielException e) {
            return e.errorClass();
        }
    }

    @Test
    void matchesLikeTheListsOfScalars() {
        List<List<PredefinedType>> families = List.of(
                List.of(PredefinedType.values()),
                List.of(
                        PredefinedType.FLOAT,
                        PredefinedType.FLOAT_COMPLEX,
                        PredefinedType.FLOAT_INT,
                        PredefinedType.UINT32),
                List.of(PredefinedType.SHORT_INT, PredefinedType.UINT16, PredefinedType.INT_INT),
                List.of(PredefinedType.BYTE, PredefinedType.INT8));
        int mixedMatches = 0;
        for (int i = 0; i < 12_000; i++) {
            var types = new RandomTypes(random, families.get(i % families.size()), 64);
            TypeModel from = types.next();
            TypeModel to = types.next();
            int fromCount = random.nextInt(1, 3);
            int toCount = random.nextInt(6);
            List<String> source = scalars(from, fromCount);
            List<String> target = scalars(to, toCount);
            boolean untyped =
                    source.stream().allMatch("BYTE1"::equals) || target.stream().allMatch("BYTE1"::equals);
            boolean prefix = source.size() <= target.size() && source.equals(target.subList(0, source.size()));
            boolean fits = fromCount * from.type().size() <= toCount * to.type().size();
            ErrorClass expected = !fits ? ErrorClass.TRUNCATE : (untyped || prefix) ? null : ErrorClass.TYPE;
            assertEquals(expected, verdict(from.map(), fromCount, to.map(), toCount), () -> from + " to " + to);
            mixedMatches += prefix && !untyped && to.map().elementType() == null ? 1 : 0;
        }
        assertTrue(mixedMatches > 50, "only " + mixedMatches + " cases");
    }

    @Test
    void longStreamsMatchHoweverTheyAreGrouped() {
        long n = 1L << 40;
        Datatype intFloat = struct(new long[] {1, 1}, Datatype.INT, Datatype.FLOAT);
        TypeMap shifted = TypeMap.of(struct(new long[] {1, n, 1}, Datatype.FLOAT, intFloat, Datatype.UINT32));
        TypeMap wrongEnd = TypeMap.of(struct(new long[] {1, n, 1}, Datatype.FLOAT, intFloat, Datatype.FLOAT));
        TypeMap pairs = TypeMap.of(PredefinedType.FLOAT_INT);
        TypeMap.checkSignatures(pairs, n + 1, shifted, 1);
        TypeMap.checkSignatures(shifted, 2, pairs, 3 * n);
        TypeMap.checkSignatures(pairs, n, wrongEnd, 1);
        assertRefused(ErrorClass.TYPE, "same sequence", () -> TypeMap.checkSignatures(pairs, n + 1, wrongEnd, 1));
        assertRefused(ErrorClass.TRUNCATE, "holds only 8", () -> TypeMap.checkSignatures(pairs, 2, pairs, 1));
    }

    private static Datatype struct(long[] lengths, Datatype... types) {
        return Datatype.struct(lengths, new long[types.length], types);
    }

    @Test
    void countsTheValuesInAPartialStream() {
        var types = new RandomTypes(random);
        for (int i = 0; i < 1000; i++) {
            TypeModel model = types.next();
            List<Integer> ends = new ArrayList<>(List.of(0));
            for (TypeModel.Element element : model.elements(2)) {
                if (element.elementType().kind() == PredefinedType.Kind.COMPLEX) {
                    ends.add(ends.getLast() + element.elementType().trueExtent());
                } else {
                    TypeModel.scalars(element.elementType()).forEach(s -> ends.add(ends.getLast() + s.width()));
                }
            }
            for (int probe = 0; probe < 30; probe++) {
                int bytes = random.nextInt(ends.getLast() + 1);
                assertEquals(ends.indexOf(bytes), model.map().elementsIn(bytes), () -> bytes + " bytes of " + model);
            }
        }
    }
}
