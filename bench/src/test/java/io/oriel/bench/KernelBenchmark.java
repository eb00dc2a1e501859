package io.oriel.bench;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Atomics;
import io.oriel.ops.kernel.Kernels;
import io.oriel.ops.kernel.Scaling;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Measures the kernels, including their look-up, in a JVM that has already run other types and operations through them.
 */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(1)
@State(Scope.Thread)
public class KernelBenchmark {
    private static final int BYTES = 64 * 1024;
    private static final int ROWS = 1024;
    private static final int STRIDE = 32;

    private final long from = allocate();
    private final long to = allocate();

    // The arguments are fields, so that the JIT cannot treat the kernel as a constant. It cannot do so in a window
    // either.
    private PredefinedType word = PredefinedType.LONG;
    private Op sum = Op.SUM;
    private Op max = Op.MAX;

    private static long allocate() {
        return Arena.global().allocate(BYTES + Long.BYTES, 64).address();
    }

    /** Fills the JDK's shared profiles with several types and operations, and then sets all operands to one. */
    @Setup
    public void mixTypesAndOperations() {
        List<PredefinedType> types = List.of(
                PredefinedType.UINT8,
                PredefinedType.SHORT,
                PredefinedType.INT,
                PredefinedType.LONG,
                PredefinedType.FLOAT,
                PredefinedType.DOUBLE);
        List<Op> ops = List.of(Op.SUM, Op.PROD, Op.MAX, Op.REPLACE);
        for (int round = 0; round < 200; round++) {
            for (PredefinedType type : types) {
                for (Op op : ops) {
                    Kernels.of(type, op).apply(from, 0, to, 0, 4096, 1);
                    Kernels.of(type, op).apply(from, type.trueExtent(), to, STRIDE, type.trueExtent(), 64);
                    for (int i = 0; type.isAtomicInteger() && i < 64; i++) {
                        Atomics.fetchAndOp(type, op, to, 0);
                    }
                }
            }
        }
        for (int at = 0; at <= BYTES; at += Double.BYTES) {
            UnsafeMemory.putLong(from + at, Double.doubleToRawLongBits(1));
            UnsafeMemory.putLong(to + at, Double.doubleToRawLongBits(1));
        }
    }

    @Benchmark
    public void contiguousSumOfDoubles() {
        Kernels.of(PredefinedType.DOUBLE, sum).apply(from, 0, to, 0, BYTES, 1);
    }

    @Benchmark
    public void contiguousSumOfDoublesOffVectorBoundary() {
        Kernels.of(PredefinedType.DOUBLE, sum).apply(from, 0, to + Double.BYTES, 0, BYTES, 1);
    }

    @Benchmark
    public void contiguousXorOfLongs() {
        Kernels.of(word, Op.BXOR).apply(from, 0, to, 0, BYTES, 1);
    }

    @Benchmark
    public void contiguousMaxOfUnsignedBytes() {
        Kernels.of(PredefinedType.UINT8, max).apply(from, 0, to, 0, BYTES, 1);
    }

    @Benchmark
    public void contiguousScalingOfDoubles() {
        Scaling.of(PredefinedType.DOUBLE).apply(from, to, BYTES / Double.BYTES);
    }

    @Benchmark
    public void stridedSumOfDoubles() {
        Kernels.of(PredefinedType.DOUBLE, sum).apply(from, Double.BYTES, to, STRIDE, Double.BYTES, ROWS);
    }

    @Benchmark
    public void stridedMaxlocOfPairs() {
        Kernels.of(PredefinedType.DOUBLE_INT, Op.MAXLOC)
                .apply(from, 16, to, 16, PredefinedType.DOUBLE_INT.trueExtent(), ROWS);
    }

    @Benchmark
    public void singleSumOfDoubles() {
        Kernels.of(PredefinedType.DOUBLE, sum).apply(from, 0, to, 0, Double.BYTES, 1);
    }

    @Benchmark
    public long atomicSum() {
        return Atomics.fetchAndOp(word, sum, to, 1);
    }

    @Benchmark
    public long atomicMax() {
        return Atomics.fetchAndOp(word, max, to, 1);
    }

    @Benchmark
    public long atomicCompareAndSwap() {
        long current = UnsafeMemory.getLong(to);
        return Atomics.compareAndSwap(word, to, current, current + 1);
    }
}
