package io.oriel.bench;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.Order;
import io.oriel.datatype.layout.Copy;
import io.oriel.datatype.layout.LayoutCursor;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.memory.Buffers;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Measures copying and packing into native memory, including the checks, in a JVM that has seen other types and kinds
 * of buffer.
 */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(1)
@State(Scope.Thread)
public class DatatypeBenchmark {
    private static final int BYTES = 64 * 1024;
    private static final int ROWS = 1024;

    @Param({"direct", "segment", "shared", "array", "heapSegment"})
    public String origin = "";

    private final Map<String, Object> buffers = Map.of(
            "direct", ByteBuffer.allocateDirect(BYTES),
            "view", Arena.ofAuto().allocate(BYTES).asByteBuffer().asDoubleBuffer(),
            "segment", Arena.global().allocate(BYTES, 64),
            "shared", Arena.ofShared().allocate(BYTES, 64),
            "array", new double[BYTES / Double.BYTES],
            "bytes", new byte[BYTES],
            "heapSegment", MemorySegment.ofArray(new long[BYTES / Long.BYTES]),
            "heapBuffer", ByteBuffer.allocate(BYTES));
    private final MemorySegment target = Arena.global().allocate(BYTES, 64);
    private final long targetAddress = target.address();
    private final LayoutCursor from = new LayoutCursor();
    private final LayoutCursor to = new LayoutCursor();

    private final TypeMap column = TypeMap.of(Datatype.vector(ROWS, 1, 4, Datatype.DOUBLE));
    private final Datatype patch =
            Datatype.subarray(new long[] {64, 128}, new long[] {32, 32}, new long[] {8, 8}, Order.C, Datatype.DOUBLE);
    private final Datatype irregular = Datatype.indexed(
            LongStream.range(0, ROWS).map(i -> 1 + i % 3).toArray(),
            LongStream.range(0, ROWS).map(i -> 6 * i + i % 2).toArray(),
            Datatype.DOUBLE);

    // The arguments are fields, so that the JIT cannot treat them as constants. It cannot do so in a window either.
    private Object buffer = target;
    private long word = Long.BYTES;

    /** Fills the JIT's profiles with every kind of buffer, and then picks the kind to measure. */
    @Setup
    public void mixTypesAndBuffers() {
        List<Datatype> types =
                List.of(column, patch, irregular, Datatype.SHORT_INT, Datatype.vector(64, 1, 3, Datatype.INT));
        for (int round = 0; round < 200; round++) {
            for (Object other : buffers.values()) {
                buffer = other;
                for (Datatype type : types) {
                    type.pack(other, 1, 0, target);
                    type.unpack(other, 1, 0, target);
                    copyWord();
                }
                copy64KiB();
                scatterColumn();
            }
        }
        buffer = Objects.requireNonNull(buffers.get(origin), origin);
    }

    private @Nullable Object base(long address) {
        return address == Buffers.UNPINNED ? buffer : null;
    }

    private void copy(long bytes) {
        long address = Buffers.address(buffer, 0, bytes, false);
        Copy.bytes(base(address), address, null, targetAddress, bytes);
    }

    @Benchmark
    public long checkBuffer() {
        return Buffers.address(buffer, 0, word, false);
    }

    @Benchmark
    public void copyWord() {
        copy(word);
    }

    @Benchmark
    public void copy64KiB() {
        copy(BYTES);
    }

    @Benchmark
    public void scatterColumn() {
        long bytes = column.size();
        long address = Buffers.address(buffer, 0, bytes, false);
        Copy.layouts(
                base(address), from.overContiguous(address, bytes), null, to.over(column, 1, targetAddress), bytes);
    }

    @Benchmark
    public long packColumn() {
        return column.pack(buffer, 1, 0, target);
    }

    @Benchmark
    public long packPatch() {
        return patch.pack(buffer, 1, 0, target);
    }

    @Benchmark
    public long packIrregular() {
        return irregular.pack(buffer, 1, 0, target);
    }
}
