package io.oriel.bench;

import io.oriel.datatype.layout.Basic;
import io.oriel.memory.Raw;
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

/** The operation kernels, look-up included, in a JVM that has already run other types and operations through them. */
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

    // Fields, so that the JIT cannot fold the choice of kernel, as it cannot in a window.
    private Basic word = Basic.LONG;
    private Op sum = Op.SUM;
    private Op max = Op.MAX;

    private static long allocate() {
        return Arena.global().allocate(BYTES + Long.BYTES, 64).address();
    }

    /** Fills the JDK's shared profiles with several types and operations, then the operands with ones. */
    @Setup
    public void mixTypesAndOperations() {
        List<Basic> types = List.of(Basic.UINT8, Basic.SHORT, Basic.INT, Basic.LONG, Basic.FLOAT, Basic.DOUBLE);
        List<Op> ops = List.of(Op.SUM, Op.PROD, Op.MAX, Op.REPLACE);
        for (int round = 0; round < 200; round++) {
            for (Basic type : types) {
                for (Op op : ops) {
                    Kernels.of(type, op).apply(from, 0, to, 0, 4096, 1);
                    Kernels.of(type, op).apply(from, type.span(), to, STRIDE, type.span(), 64);
                    for (int i = 0; type.isWord() && i < 64; i++) {
                        Atomics.fetchAndOp(type, op, to, 0);
                    }
                }
            }
        }
        for (int at = 0; at <= BYTES; at += Double.BYTES) {
            Raw.putLong(from + at, Double.doubleToRawLongBits(1));
            Raw.putLong(to + at, Double.doubleToRawLongBits(1));
        }
    }

    @Benchmark
    public void contiguousSumOfDoubles() {
        Kernels.of(Basic.DOUBLE, sum).apply(from, 0, to, 0, BYTES, 1);
    }

    @Benchmark
    public void contiguousSumOfDoublesOffVectorBoundary() {
        Kernels.of(Basic.DOUBLE, sum).apply(from, 0, to + Double.BYTES, 0, BYTES, 1);
    }

    @Benchmark
    public void contiguousXorOfLongs() {
        Kernels.of(word, Op.BXOR).apply(from, 0, to, 0, BYTES, 1);
    }

    @Benchmark
    public void contiguousMaxOfUnsignedBytes() {
        Kernels.of(Basic.UINT8, max).apply(from, 0, to, 0, BYTES, 1);
    }

    @Benchmark
    public void contiguousScalingOfDoubles() {
        Scaling.of(Basic.DOUBLE).apply(from, to, BYTES / Double.BYTES);
    }

    @Benchmark
    public void stridedSumOfDoubles() {
        Kernels.of(Basic.DOUBLE, sum).apply(from, Double.BYTES, to, STRIDE, Double.BYTES, ROWS);
    }

    @Benchmark
    public void stridedMaxlocOfPairs() {
        Kernels.of(Basic.DOUBLE_INT, Op.MAXLOC).apply(from, 16, to, 16, Basic.DOUBLE_INT.span(), ROWS);
    }

    @Benchmark
    public void singleSumOfDoubles() {
        Kernels.of(Basic.DOUBLE, sum).apply(from, 0, to, 0, Double.BYTES, 1);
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
        long current = Raw.getLong(to);
        return Atomics.compareAndSwap(word, to, current, current + 1);
    }
}
