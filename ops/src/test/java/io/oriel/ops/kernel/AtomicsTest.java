package io.oriel.ops.kernel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class AtomicsTest {
    private static final long GUARD = 0x5a5a5a5a5a5a5a5aL;
    private static final int ROUNDS = 200_000;

    @AutoClose
    private final Arena arena = Arena.ofShared();

    private final long word = arena.allocate(32, 8).fill((byte) GUARD).address() + 8;
    private final SplittableRandom random = new SplittableRandom(2);

    static Stream<PredefinedType> words() {
        return Stream.of(PredefinedType.INT, PredefinedType.UINT32, PredefinedType.LONG, PredefinedType.UINT64);
    }

    static Stream<TypeAndOp> wordCells() {
        return OpModel.cells().filter(key -> key.type().isAtomicInteger());
    }

    @ParameterizedTest
    @MethodSource("wordCells")
    void fetchesTheOldValueAndLeavesTheModels(TypeAndOp key) {
        PredefinedType type = key.type();
        for (int i = 0; i < 500; i++) {
            long current = OpModel.randomBits(type, random);
            long operand = OpModel.randomBits(type, random);
            UnsafeMemory.putBits(word, type.trueExtent(), current);
            assertEquals(current, Atomics.fetchAndOp(type, key.op(), word, withNoise(type, operand)));
            assertHolds(type, OpModel.combine(type, key.op(), current, operand));
        }
    }

    @ParameterizedTest
    @MethodSource("words")
    void swapsExactlyWhenItMatches(PredefinedType type) {
        for (int i = 0; i < 500; i++) {
            long current = OpModel.randomBits(type, random);
            long expected = random.nextBoolean() ? current : OpModel.randomBits(type, random);
            long value = OpModel.randomBits(type, random);
            UnsafeMemory.putBits(word, type.trueExtent(), current);
            assertEquals(
                    current, Atomics.compareAndSwap(type, word, withNoise(type, expected), withNoise(type, value)));
            assertHolds(type, expected == current ? value : current);
        }
    }

    @Test
    void refusesPairOperations() {
        OrielException refusal =
                assertThrows(OrielException.class, () -> Atomics.fetchAndOp(PredefinedType.LONG, Op.MINLOC, word, 1));
        assertEquals(ErrorClass.OP, refusal.errorClass());
        assertHolds(PredefinedType.LONG, GUARD);
    }

    /** Each thread reports by how much it changed the word, so a lost update shows in the total. */
    @ParameterizedTest
    @MethodSource("words")
    void racingOperationsLoseNothing(PredefinedType type) throws Exception {
        UnsafeMemory.putBits(word, type.trueExtent(), 0);
        List<Callable<Long>> racers = Stream.of(Op.SUM, Op.REPLACE, Op.BXOR, Op.MAX)
                .<Callable<Long>>map(op -> () -> race(type, op))
                .toList();
        long total = 0;
        try (var threads = Executors.newFixedThreadPool(racers.size())) {
            for (Future<Long> change : threads.invokeAll(racers)) {
                total += change.get();
            }
        }
        assertHolds(type, total);
    }

    private long race(PredefinedType type, Op op) {
        Kernel kernel = Kernels.of(type, op);
        long change = 0;
        for (int i = 0; i < ROUNDS; i++) {
            long operand = i % 1000;
            long old = Atomics.fetchAndOp(type, op, word, operand);
            change += kernel.combine(old, operand) - old;
        }
        return change;
    }

    private long withNoise(PredefinedType type, long bits) {
        return type.trueExtent() == Long.BYTES ? bits : bits ^ (random.nextLong() << Integer.SIZE);
    }

    private void assertHolds(PredefinedType type, long bits) {
        assertEquals(bits, UnsafeMemory.getBits(word, type.trueExtent()));
        assertEquals(GUARD, UnsafeMemory.getLong(word - Long.BYTES));
        assertEquals(GUARD, UnsafeMemory.getLong(word + type.trueExtent()));
    }
}
