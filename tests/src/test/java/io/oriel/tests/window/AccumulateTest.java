package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.assertSameBytes;
import static io.oriel.tests.window.WindowAssertions.filled;
import static io.oriel.tests.window.WindowAssertions.randomBytes;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Tests the results of accumulates and fetching calls that do not race. */
@OnEveryTransport
@InEveryAtomicityMode
class AccumulateTest {
    private static final int BYTES = 16 * 80;

    @MpiTest(timeoutSeconds = 180)
    void everyOperationOnEveryTypeMatchesTheModelOrIsRefused(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, BYTES, fixture -> {
            SplittableRandom random = new SplittableRandom(1);
            for (ElementModel element : ElementModel.values()) {
                MemorySegment model = element.random(random, BYTES / element.extent);
                fixture.memory.copyFrom(model);
                fixture.epoch(() -> {
                    for (Op op : Op.values()) {
                        if (element.takes(op)) {
                            applyInEachForm(fixture, element, op, model, random);
                        } else {
                            assertRefused(
                                    ErrorClass.OP,
                                    () -> fixture.window.accumulate(
                                            model,
                                            1,
                                            element.type,
                                            fixture.next,
                                            fixture.at(fixture.next, 0),
                                            1,
                                            element.type,
                                            op),
                                    op + " is not defined on " + element);
                        }
                    }
                });
                assertSameBytes(model, fixture.memory, element);
            }
        });
    }

    /**
     * All ranks draw the same random values, so the model describes each rank's window. The data starts at the second
     * element, so that a change to a neighbouring element is noticed.
     */
    private static void applyInEachForm(
            WindowFixture fixture, ElementModel element, Op op, MemorySegment model, SplittableRandom random) {
        Datatype type = element.type;
        long at = fixture.at(fixture.next, element.extent);
        MemorySegment there = model.asSlice(element.extent);
        for (int n : WindowFixture.ON_FABRIC ? new int[] {1, 3} : new int[] {1, 3, 70}) {
            TypeShape shape = TypeShape.contiguous(element, n);
            if (op != Op.NO_OP) {
                MemorySegment operands = element.random(random, n);
                fixture.window.accumulate(operands, n, type, fixture.next, at, n, type, op);
                shape.apply(op, operands, shape, there);
            }
            MemorySegment operands = op == Op.NO_OP ? null : element.random(random, n);
            MemorySegment result = randomBytes(n, (long) n * element.extent);
            MemorySegment expected = randomBytes(n, (long) n * element.extent);
            if (n == 1) {
                fixture.window.fetchAndOp(operands, result, type, fixture.next, at, op);
            } else {
                fixture.window.getAccumulate(operands, n, type, result, n, type, fixture.next, at, n, type, op);
            }
            fixture.window.flushLocal(fixture.next);
            shape.apply(Op.REPLACE, there, shape, expected);
            shape.apply(op, operands, shape, there);
            assertSameBytes(expected, result, op + " fetching " + shape);
        }
    }

    @MpiTest(ranks = {1, 2})
    void compareAndSwapOfEveryWidthSwapsExactlyWhenItMatches(Communicator world) {
        WindowFixture.each(world, 32, fixture -> {
            for (ElementModel element : ElementModel.values()) {
                for (int offset : new int[] {8, 9}) {
                    MemorySegment model = randomBytes(offset, 32);
                    MemorySegment held = model.asSlice(offset, element.extent)
                            .fill((byte) (element == ElementModel.BOOLEAN ? 1 : -3));
                    fixture.memory.copyFrom(model);
                    fixture.epoch(() -> compareAndSwap(fixture, element, fixture.at(fixture.next, offset), held));
                    assertSameBytes(model, fixture.memory, element + " at " + offset);
                }
            }
        });
    }

    private static void compareAndSwap(WindowFixture fixture, ElementModel element, long at, MemorySegment held) {
        byte[] old = held.toArray(JAVA_BYTE);
        byte[] zero = new byte[element.extent];
        byte[] missed = new byte[element.extent];
        byte[] matched = new byte[element.extent];
        if (!element.takesCompareAndSwap()) {
            assertRefused(
                    ErrorClass.TYPE,
                    () -> fixture.window.compareAndSwap(zero, old, missed, element.type, fixture.next, at),
                    element.name());
            return;
        }
        byte[] almost = old.clone();
        almost[almost.length - 1] = 0;
        fixture.window.compareAndSwap(zero, almost, missed, element.type, fixture.next, at);
        fixture.window.compareAndSwap(zero, old, matched, element.type, fixture.next, at);
        fixture.window.flushLocal(fixture.next);
        assertArrayEquals(old, missed, element::name);
        assertArrayEquals(old, matched, element::name);
        held.fill((byte) 0);
    }

    @MpiTest
    void noOpIgnoresTheOriginArguments(Communicator world) {
        WindowFixture.each(world, 24, fixture -> {
            long at = fixture.word(fixture.next, 0);
            long[] full = new long[3];
            long[] whole = new long[3];
            fixture.store(0, sequence(1, 3));
            fixture.epoch(() -> {
                fixture.window.getAccumulate("no buffer", -1, null, full, 3, LONG, fixture.next, at, 3, LONG, Op.NO_OP);
                fixture.window.getAccumulate(null, whole, Op.NO_OP, fixture.next, at);
            });
            assertArrayEquals(sequence(1, 3), full);
            assertArrayEquals(sequence(1, 3), whole);
            assertArrayEquals(sequence(1, 3), fixture.load(0, 3));
        });
    }

    @MpiTest(ranks = {1, 2})
    void aScaledAccumulateAddsTheProductForEveryNumericType(Communicator world) {
        int n = WindowFixture.ON_FABRIC ? 140 : 1100;
        WindowFixture.each(WindowKind.ROUTES, world, 16L * TypeShape.SPREAD * n, fixture -> {
            SplittableRandom random = new SplittableRandom(2);
            long at = fixture.at(fixture.next, 0);
            for (ElementModel element : Stream.of(ElementModel.values())
                    .filter(each -> each.takes(Op.SUM))
                    .toList()) {
                TypeShape here = TypeShape.random(random, element, n);
                TypeShape there = TypeShape.random(random, element, n);
                MemorySegment factor = element.random(random, 1);
                MemorySegment products = element.random(random, here.reach());
                MemorySegment origin =
                        Arena.ofAuto().allocate(products.byteSize()).copyFrom(products);
                MemorySegment model = element.random(random, there.reach());
                fixture.memory.copyFrom(model);

                fixture.epoch(() -> fixture.window.accumulateScaled(
                        factor, origin, here.count, here.type, fixture.next, at, there.count, there.type));
                assertSameBytes(products, origin, "the origin, " + here);
                for (long i = 0; i < products.byteSize(); i += element.extent) {
                    element.apply(Op.PROD, factor, 0, products, i);
                }
                here.apply(Op.SUM, products, there, model);
                assertSameBytes(model, fixture.memory.asSlice(0, model.byteSize()), there);
            }
        });
    }

    @MpiTest(ranks = 3)
    @OnEveryTransport
    void aFactorMayBeANumber(Communicator world) {
        WindowFixture.each(world, 48, fixture -> {
            Window window = fixture.window;
            Datatype complex = Datatype.DOUBLE_COMPLEX;
            fixture.epoch(() -> {
                window.accumulateScaled(-2, new long[] {1, 2}, 0, fixture.word(0, 0));
                window.accumulateScaled(0.5, new double[] {1, 2}, 0, fixture.word(0, 2));
                window.accumulateScaled(2, new double[] {1, -1}, 1, complex, 0, fixture.word(0, 4), 1, complex);
                assertRefused(
                        ErrorClass.ARG,
                        () -> window.accumulateScaled(0.5, new long[] {1}, 0, fixture.word(0, 0)),
                        "0.5",
                        "no integer");
                assertRefused(
                        ErrorClass.TYPE,
                        () -> window.accumulateScaled(new int[2], new long[] {1}, 0, fixture.word(0, 0)),
                        "factor holds INT");
                assertRefused(
                        ErrorClass.ARG,
                        () -> window.accumulateScaled(null, new long[] {1}, 0, fixture.word(0, 0)),
                        "factor is null");
                assertRefused(
                        ErrorClass.OP,
                        () -> window.accumulateScaled(1, new boolean[1], 0, fixture.word(0, 0)),
                        "BOOLEAN");
            });
            if (fixture.rank == 0) {
                assertArrayEquals(new long[] {-6, -12}, fixture.load(0, 2));
                assertArrayEquals(
                        new double[] {1.5, 3, 6, -6}, fixture.memory.asSlice(16).toArray(JAVA_DOUBLE_UNALIGNED));
            }
        });
    }

    @MpiTest(ranks = {1, 2})
    void oneOriginsAccumulatesApplyInOrderWhateverTheirSizes(Communicator world) {
        // Either count is more than fits in one message, one bounce buffer or one network atomic.
        int n = WindowFixture.ON_FABRIC ? 4200 : 40_000;
        WindowFixture.each(world, 8L * n, fixture -> {
            Window window = fixture.window;
            long last = fixture.word(fixture.next, n - 1);
            MemorySegment large = Arena.ofAuto().allocateFrom(JAVA_LONG, filled(1, n));
            long[] before = new long[n];
            long[] swapped = {0};
            fixture.epoch(() -> {
                window.accumulate(large, n, LONG, fixture.next, fixture.word(fixture.next, 0), n, LONG, Op.REPLACE);
                window.accumulate(2L, Op.REPLACE, fixture.next, last);
                window.getAccumulate(null, before, Op.NO_OP, fixture.next, fixture.word(fixture.next, 0));
                window.accumulate(5L, Op.PROD, fixture.next, last);
                window.accumulate(large, n, LONG, fixture.next, fixture.word(fixture.next, 0), n, LONG, Op.SUM);
                window.compareAndSwap(new long[] {20}, new long[] {11}, swapped, LONG, fixture.next, last);
            });
            assertArrayEquals(new long[] {1, 2}, Arrays.copyOfRange(before, n - 2, n));
            assertEquals(11, swapped[0]);
            assertArrayEquals(new long[] {2, 20}, fixture.load(n - 2, 2));
        });
    }

    @MpiTest
    void replaceBetweenMaxlocsKeepsItsPlaceAndTiesTakeTheLowerIndex(Communicator world) {
        Datatype pair = Datatype.INT_INT;
        WindowFixture.each(world, 16, fixture -> {
            long at = fixture.at(fixture.next, 0);
            fixture.epoch(() -> {
                fixture.window.accumulate(new int[] {9, 1, 9, 1}, 2, pair, fixture.next, at, 2, pair, Op.MAXLOC);
                fixture.window.accumulate(new int[] {4, 5, 4, 5}, 2, pair, fixture.next, at, 2, pair, Op.REPLACE);
                fixture.window.accumulate(new int[] {4, 3, 4, 7}, 2, pair, fixture.next, at, 2, pair, Op.MAXLOC);
            });
            assertArrayEquals(new int[] {4, 3, 4, 5}, fixture.memory.toArray(JAVA_INT_UNALIGNED));
        });
    }

    @MpiTest
    void stridedPaddedPairsKeepTheirOrderAndTheirPadding(Communicator world) {
        int n = 1500;
        WindowFixture.each(WindowKind.ROUTES, world, 32L * n, fixture -> {
            SplittableRandom random = new SplittableRandom(3);
            for (ElementModel element :
                    List.of(ElementModel.SHORT_INT, ElementModel.LONG_INT, ElementModel.DOUBLE_INT)) {
                Datatype strided = Datatype.vector(n, 1, 2, element.type);
                MemorySegment model = element.random(random, 32L * n / element.extent);
                fixture.memory.copyFrom(model);
                fixture.epoch(() -> {
                    for (Op op : List.of(Op.MAXLOC, Op.REPLACE, Op.MINLOC)) {
                        MemorySegment pairs = element.random(random, n);
                        fixture.window.accumulate(
                                pairs, n, element.type, fixture.next, fixture.at(fixture.next, 0), 1, strided, op);
                        for (long at = 0; at < pairs.byteSize(); at += element.extent) {
                            element.apply(op, pairs, at, model, 2 * at);
                        }
                    }
                });
                assertSameBytes(model, fixture.memory, element);
            }
        });
    }
}
