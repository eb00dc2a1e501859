package io.oriel.datatype;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.DOUBLE;
import static io.oriel.datatype.Datatype.INT;
import static io.oriel.datatype.DatatypeAssertions.assertRefused;
import static io.oriel.error.ErrorClass.ARG;
import static io.oriel.error.ErrorClass.COUNT;
import static io.oriel.error.ErrorClass.RANK;
import static io.oriel.error.ErrorClass.TYPE;
import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.MemoryLayout.unionLayout;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import java.lang.foreign.MemoryLayout;
import java.lang.module.Configuration;
import java.lang.module.ModuleFinder;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DatatypeTest {
    private static long[] of(long... values) {
        return values;
    }

    private static Datatype pair(Datatype first, long offset, Datatype second) {
        return Datatype.struct(of(1, 1), of(0, offset), new Datatype[] {first, second});
    }

    private static long[] measures(Datatype t) {
        return of(t.size(), t.lowerBound(), t.extent(), t.trueLowerBound(), t.trueExtent());
    }

    @Test
    void randomTypesMeasureLikeTheirTypeMaps() {
        var types = new RandomTypes(new SplittableRandom(1));
        for (int i = 0; i < 5000; i++) {
            TypeModel model = types.next();
            TypeMap map = model.map();
            long[] one = model.offsets(1);
            long low = LongStream.of(one).min().orElse(0);
            long high = LongStream.of(one).max().orElse(-1) + 1;
            assertArrayEquals(
                    of(one.length, model.lower(), model.extent(), low, high - low), measures(map), model::recipe);
            long[] three = model.offsets(3);
            assertArrayEquals(
                    of(
                            three.length,
                            LongStream.of(three).min().orElse(0),
                            LongStream.of(three).max().orElse(-1) + 1,
                            model.elements(3).size()),
                    of(map.bytes(3), map.low(3), map.high(3), map.elements(3)),
                    model::recipe);
            assertEquals(
                    Arrays.equals(three, LongStream.range(0, three.length).toArray()),
                    map.isContiguous(),
                    model::recipe);
            List<PredefinedType> basics = model.elements().stream()
                    .map(TypeModel.Element::elementType)
                    .distinct()
                    .toList();
            if (!basics.isEmpty()) {
                assertEquals(basics.size() == 1 ? basics.getFirst() : null, map.elementType(), model::recipe);
            }
        }
    }

    @Test
    void everyPredefinedTypeHasItsConstant() throws ReflectiveOperationException {
        for (PredefinedType elementType : PredefinedType.values()) {
            TypeMap type = TypeMap.of(elementType);
            assertSame(type, Datatype.class.getField(elementType.name()).get(null));
            assertEquals(elementType.name(), type.toString());
            assertTrue(type.isPredefined());
            assertFalse(TypeMap.of(type.dup()).isPredefined());
            assertArrayEquals(
                    of(type.size(), 0, elementType.trueExtent(), 0, elementType.trueExtent()),
                    measures(TypeMap.packed(elementType)));
        }
        assertArrayEquals(of(6, 0, 8, 0, 8), measures(Datatype.SHORT_INT));
        assertArrayEquals(of(12, 0, 16, 0, 12), measures(Datatype.DOUBLE_INT));
    }

    @Test
    void structsArePaddedUnlessAMemberWasResized() {
        assertArrayEquals(of(9, 0, 16, 0, 9), measures(pair(DOUBLE, 8, BYTE)));
        assertArrayEquals(of(9, 0, 12, 0, 9), measures(pair(Datatype.FLOAT_COMPLEX, 8, BYTE)));
        assertArrayEquals(of(16, 0, 17, 0, 17), measures(Datatype.hvector(2, 1, 9, DOUBLE)));
        assertArrayEquals(of(5, 0, 6, 0, 21), measures(pair(Datatype.resized(INT, 0, 6), 20, BYTE)));
        assertArrayEquals(of(12, -16, 8, -16, 20), measures(Datatype.contiguous(3, Datatype.resized(INT, 0, -8))));
    }

    @Test
    void emptyTypesKeepTheirPredefinedType() {
        Datatype empty = Datatype.contiguous(0, DOUBLE);
        assertArrayEquals(of(0, 0, 0, 0, 0), measures(Datatype.vector(3, 0, 2, DOUBLE)));
        assertArrayEquals(of(1, 0, 16, 0, 1), measures(pair(BYTE, 16, empty)));
        assertArrayEquals(of(0, 0, 0, 0, 0), measures(pair(empty, 16, empty)));
        assertEquals(
                PredefinedType.DOUBLE,
                TypeMap.of(Datatype.indexed(of(), of(), DOUBLE)).elementType());
        assertEquals(PredefinedType.DOUBLE, TypeMap.of(pair(empty, 0, empty)).elementType());
        assertEquals(PredefinedType.INT, TypeMap.of(pair(empty, 0, INT)).elementType());
        assertNull(TypeMap.of(pair(empty, 0, Datatype.contiguous(0, INT))).elementType());
    }

    @Test
    void memoryLayoutsLeaveTheirPaddingOut() {
        MemoryLayout point = structLayout(
                JAVA_BYTE,
                paddingLayout(1),
                JAVA_SHORT,
                paddingLayout(4),
                sequenceLayout(2, JAVA_DOUBLE),
                JAVA_INT,
                paddingLayout(4));
        Datatype type = Datatype.of(point);
        assertArrayEquals(of(23, 0, 32, 0, 28), measures(type));
        Datatype byHand =
                Datatype.struct(of(1, 1, 2, 1), of(0, 2, 8, 24), new Datatype[] {BYTE, Datatype.SHORT, DOUBLE, INT});
        TypeMap.checkSignatures(TypeMap.of(type), 2, TypeMap.of(byHand), 2);
        assertEquals(
                32_000_000_000L,
                Datatype.of(sequenceLayout(1_000_000_000, point)).extent());
        assertEquals(40, pair(type, 32, BYTE).extent());
        assertSame(INT, Datatype.of(JAVA_INT.withName("n")));

        assertRefused(
                TYPE,
                "'u' of 8 bytes is a union",
                () -> Datatype.of(
                        structLayout(unionLayout(JAVA_INT, JAVA_DOUBLE).withName("u"))));
        ByteOrder foreign =
                ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
        assertRefused(TYPE, "native order", () -> Datatype.of(JAVA_INT.withOrder(foreign)));
    }

    @Test
    void reuseAtEveryLevelCostsNothing() {
        Datatype type = Datatype.SHORT_INT;
        MemoryLayout layout = structLayout(JAVA_SHORT, paddingLayout(2), JAVA_INT);
        for (int level = 0; level < 50; level++) {
            type = pair(type, type.extent() + 4L * level, type);
            layout = structLayout(layout, paddingLayout(4), layout);
        }
        assertEquals(6L << 50, type.size());
        TypeMap.of(type).checkNoOverlap(3);
        TypeMap.checkSignatures(TypeMap.of(type), 1, TypeMap.of(Datatype.of(layout)), 1);
        assertEquals("struct of SHORT_INT (size " + type.size() + ", extent " + type.extent() + ")", type.toString());
    }

    @Test
    void nestingIsLimited() {
        Datatype type = INT;
        for (int level = 0; level < 64; level++) {
            type = Datatype.resized(Datatype.contiguous(1, type), 0, 4).dup();
        }
        Datatype deepest = type;
        assertRefused(TYPE, "limit is 64", () -> Datatype.contiguous(1, deepest));
        assertRefused(TYPE, "limit is 64", () -> pair(INT, 4, deepest));
        MemoryLayout layout = JAVA_INT;
        for (int level = 0; level < 100_000; level++) {
            layout = sequenceLayout(1, layout);
        }
        MemoryLayout deepLayout = layout;
        assertRefused(TYPE, "limit is 64", () -> Datatype.of(deepLayout));
    }

    @Test
    void overflowIsRefused() {
        long max = Long.MAX_VALUE;
        assertEquals(max, Datatype.contiguous(max, BYTE).extent());
        assertRefused(TYPE, "overflows", () -> Datatype.contiguous(max / 4, DOUBLE));
        assertRefused(TYPE, "overflows", () -> Datatype.hvector(max / 4, 1, 0, DOUBLE));
        assertRefused(TYPE, "overflows", () -> Datatype.vector(2, 1, max / 4, DOUBLE));
        assertRefused(TYPE, "overflows", () -> Datatype.hindexedBlock(1, of(max - 7), DOUBLE));
        assertRefused(TYPE, "overflows", () -> Datatype.hindexedBlock(1, of(-max / 2 - 9, max / 2), DOUBLE));
        assertRefused(TYPE, "overflows", () -> Datatype.resized(INT, 1, max));
        assertRefused(TYPE, "overflows", () -> pair(DOUBLE, max - 1, BYTE));
        assertRefused(
                TYPE, "overflows", () -> Datatype.subarray(of(1L << 31, 1L << 31), of(1, 1), of(0, 0), Order.C, INT));
        assertRefused(COUNT, "overflow", () -> TypeMap.of(INT).bytes(max / 2));
        assertRefused(
                COUNT,
                "overflow",
                () -> TypeMap.of(Datatype.resized(INT, 0, max / 2)).high(4));
        assertRefused(
                COUNT,
                "overflow",
                () -> TypeMap.of(Datatype.resized(INT, 0, -max / 2)).low(4));
    }

    @Test
    void badArgumentsAreNamed() {
        assertRefused(COUNT, "count -1", () -> Datatype.contiguous(-1, INT));
        assertRefused(COUNT, "count -1", () -> TypeMap.of(INT).bytes(-1));
        assertRefused(COUNT, "block length -2", () -> Datatype.vector(1, -2, 1, INT));
        assertRefused(COUNT, "block 1's length -3", () -> Datatype.indexed(of(1, -3), of(0, 1), INT));
        assertRefused(TYPE, "null", () -> Datatype.contiguous(1, null));
        assertRefused(TYPE, "null", () -> pair(INT, 4, null));
        assertRefused(ARG, "displacements is null", () -> Datatype.hindexed(of(1), null, INT));
        assertRefused(ARG, "displacements has 2 entries", () -> Datatype.indexed(of(1), of(0, 1), INT));
        assertRefused(ARG, "3 elements from index 2", () -> Datatype.subarray(of(4), of(3), of(2), Order.C, INT));
        assertRefused(ARG, "size 0", () -> Datatype.subarray(of(0), of(0), of(0), Order.C, INT));
        assertRefused(ARG, "order is null", () -> Datatype.subarray(of(1), of(1), of(0), null, INT));
        assertRefused(RANK, "rank 2", () -> darray(2, 2, Distribution.BLOCK, 2));
        assertRefused(ARG, "2 ranks, not 3", () -> darray(3, 0, Distribution.BLOCK, 2));
        assertRefused(ARG, "cannot have 0", () -> darray(3, 0, Distribution.BLOCK, 0));
        assertRefused(ARG, "needs 1 rank", () -> darray(2, 0, Distribution.NONE, 2));
        assertRefused(ARG, "do not cover 10", () -> darray(2, 0, Distribution.block(4), 2));
        assertRefused(ARG, "block length is 0", () -> Distribution.cyclic(0));
    }

    private static Datatype darray(int size, int rank, Distribution distribution, long ranks) {
        return Datatype.darray(size, rank, of(10), new Distribution[] {distribution}, of(ranks), Order.C, INT);
    }

    @Test
    void eitherClassMayBeInitialisedFirstOnEitherPath() throws Exception {
        assertFalse(Arrays.stream(Datatype.class.getMethods()).anyMatch(Method::isDefault));
        URL classes = Datatype.class.getProtectionDomain().getCodeSource().getLocation();
        String module = "io.oriel.datatype";
        Configuration resolved = ModuleLayer.boot()
                .configuration()
                .resolve(ModuleFinder.of(Path.of(classes.toURI())), ModuleFinder.of(), Set.of(module));
        for (Class<?> first : List.of(Datatype.class, TypeMap.class)) {
            try (var classPath = new URLClassLoader(new URL[] {classes}, null)) {
                ClassLoader modulePath = ModuleLayer.boot()
                        .defineModulesWithOneLoader(resolved, null)
                        .findLoader(module);
                for (ClassLoader loader : List.of(classPath, modulePath)) {
                    Class.forName(first.getName(), true, loader);
                    assertEquals(
                            "INT",
                            loader.loadClass(Datatype.class.getName())
                                    .getField("INT")
                                    .get(null)
                                    .toString());
                }
            }
        }
    }
}
