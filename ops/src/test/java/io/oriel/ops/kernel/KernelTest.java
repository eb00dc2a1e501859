package io.oriel.ops.kernel;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.ops.Op;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class KernelTest {
    private final SplittableRandom random = new SplittableRandom(1);

    static Stream<TypeAndOp> scalarCells() {
        return OpModel.cells().filter(key -> key.type().isScalar());
    }

    @ParameterizedTest
    @MethodSource("io.oriel.ops.kernel.OpModel#cells")
    void followsTheModelOnBlocksOfAwkwardLengths(TypeAndOp key) {
        int span = key.type().trueExtent();
        for (int bytes : new int[] {0, span, 2 * span, 63, 255, 256, 256 + span, 287, 319, 512, 1023, 4099}) {
            RandomBlocks.contiguous(key, bytes / span).check(random);
            RandomBlocks.contiguous(key, bytes / span).check(random);
        }
    }

    @ParameterizedTest
    @MethodSource("io.oriel.ops.kernel.OpModel#cells")
    void followsTheModelOnStridedBlocks(TypeAndOp key) {
        int span = key.type().trueExtent();
        for (int elements : new int[] {1, 3, 300 / span}) {
            int bytes = elements * span;
            int blocks = elements == 1 ? 100 : 4;
            new RandomBlocks(key, bytes, bytes + 24, elements, blocks).check(random);
            new RandomBlocks(key, -bytes - 1, bytes, elements, blocks).check(random);
            new RandomBlocks(key, 0, -bytes - 3, elements, blocks).check(random);
            new RandomBlocks(key, bytes, 0, elements, blocks).check(random);
            new RandomBlocks(key, bytes, bytes, elements, 0).check(random);
        }
    }

    @ParameterizedTest
    @MethodSource("scalarCells")
    void followsTheModelWithOperandsInAnArray(TypeAndOp key) {
        Kernel kernel = Kernels.of(key.type(), key.op());
        int width = key.width();
        assertFalse(kernel.takesArray(new char[1]));
        for (int bytes : new int[] {0, width, 248, 256, 256 + width, 512, 1016, 4104}) {
            int skipped = random.nextInt(3);
            Object array = Array.newInstance(key.numberClass(), skipped + bytes / width);
            assertEquals(key.op() != Op.NO_OP, kernel.takesArray(array));
            if (kernel.takesArray(array)) {
                RandomBlocks.contiguous(key, bytes / width)
                        .check(
                                (from, _, to, _, _, _) -> {
                                    Copy.bytes(null, from, array, (long) skipped * width, bytes);
                                    kernel.applyArray(array, (long) skipped * width, to, bytes);
                                },
                                random);
            }
        }
    }

    @ParameterizedTest
    @MethodSource("scalarCells")
    void combinesBitsAsTheModelDoes(TypeAndOp key) {
        PredefinedType type = key.type();
        Kernel kernel = Kernels.of(type, key.op());
        for (int i = 0; i < 1000; i++) {
            long current = OpModel.randomBits(type, random);
            long operand = OpModel.randomBits(type, random);
            assertEquals(
                    OpModel.combine(type, key.op(), current, operand),
                    OpModel.canonical(type, kernel.combine(current, operand)),
                    () -> current + ", " + operand);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "INT8, SUM, 127, 1, -128",
        "UINT8, MAX, -1, 127, -1",
        "INT8, MAX, -1, 127, 127",
        "UINT64, MIN, -1, 5, 5",
        "SHORT, PROD, 256, 257, 256",
        "INT, LAND, 2, 4, 1",
        "LONG, LOR, 4294967296, 0, 1",
        "BOOLEAN, LXOR, 2, 1, 0",
        "BYTE, BXOR, 6, 3, 5"
    })
    void givesKnownIntegerResults(PredefinedType type, Op op, long current, long operand, long expected) {
        assertEquals(expected, Kernels.of(type, op).combine(current, operand));
    }

    @ParameterizedTest
    @CsvSource({"MIN, 0.0, -0.0, -0.0", "MAX, -0.0, 0.0, 0.0", "MIN, 1, NaN, NaN", "MAX, NaN, Infinity, NaN"})
    void givesKnownFloatingResults(Op op, double current, double operand, double expected) {
        long bits = Kernels.of(PredefinedType.DOUBLE, op)
                .combine(Double.doubleToLongBits(current), Double.doubleToLongBits(operand));
        assertEquals(expected, Double.longBitsToDouble(bits));
    }

    @Test
    void multipliesComplexNumbers() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment from = arena.allocateFrom(JAVA_DOUBLE, 3, 4);
            MemorySegment to = arena.allocateFrom(JAVA_DOUBLE, 1, 2);
            Kernels.of(PredefinedType.DOUBLE_COMPLEX, Op.PROD).apply(from.address(), 0, to.address(), 0, 16, 1);
            assertArrayEquals(new double[] {-5, 10}, to.toArray(JAVA_DOUBLE));
        }
    }

    @Test
    void scalesAsTheModelMultiplies() {
        for (PredefinedType type : OpModel.typesOf(Op.PROD)) {
            for (int bytes : new int[] {0, type.trueExtent(), 255, 256, 300, 1023}) {
                for (int round = 0; round < 8; round++) {
                    new RandomBlocks(new TypeAndOp(type, Op.PROD), 0, type.trueExtent(), 1, bytes / type.trueExtent())
                            .check(
                                    (factor, _, to, _, _, count) ->
                                            Scaling.of(type).apply(factor, to, count),
                                    random);
                }
            }
        }
    }
}
