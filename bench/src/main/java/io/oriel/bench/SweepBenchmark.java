package io.oriel.bench;

import io.oriel.Assertion;
import io.oriel.Group;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.bench.SweepCase.Variation;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;

/** Runs one {@link SweepCase} on all ranks. {@code sweep.c} does the same in C. */
final class SweepBenchmark {
    private enum Operation {
        PUT,
        GET,
        ACCUMULATE,
        FETCH
    }

    /** A derived type spans at most this many times its size. */
    private static final int SPREAD = 4;

    private final Communicator world;
    private final SweepCase shape;
    private final Datatype element;
    private final long elements;
    private final Datatype originType;
    private final Datatype targetType;
    private final long originCount;
    private final long targetCount;
    private final Object buffer;
    private final Object result;
    private final boolean allRanks;
    private final int target;
    private final Window window;
    private final long displacement;

    private SweepBenchmark(Communicator world, SweepCase shape, Arena arena) {
        this.world = world;
        this.shape = shape;
        element = element(shape);
        elements = shape.bytes() / element.size();
        originType = type(Variation.ORIGIN_VECTOR, Variation.ORIGIN_INDEXED);
        targetType = type(Variation.TARGET_VECTOR, Variation.TARGET_INDEXED);
        originCount = shape.bytes() / originType.size();
        targetCount = shape.bytes() / targetType.size();
        buffer = buffer(span(originType));
        result = buffer(Long.BYTES);
        allRanks = shape.has(Variation.ALL_RANKS) || shape.has(Variation.FENCE) || shape.has(Variation.PSCW);
        target = allRanks ? (world.rank() + 1) % world.size() : world.size() - 1;

        long bytes = span(targetType);
        long[] addresses = new long[world.size()];
        if (shape.has(Variation.DYNAMIC)) {
            window = Window.createDynamic(world);
            world.allGather(new long[] {window.attach(Window.allocMem(bytes, arena))}, addresses, 1, Datatype.LONG);
        } else if (shape.has(Variation.CREATED) || shape.has(Variation.OWN_MEMORY)) {
            window = Window.create(
                    world,
                    shape.has(Variation.CREATED) ? Window.allocMem(bytes, arena) : touched(bytes),
                    Datatype.BYTE);
        } else {
            window = Window.allocate(world, bytes, Datatype.BYTE);
        }
        displacement = addresses[target];
    }

    /** The arguments are the microseconds of a batch, and the labels of the cases. */
    static void main(String[] arguments) {
        List<String> labels = List.of(arguments).subList(1, arguments.length);
        try (Job job = Job.join()) {
            var stopwatch = new Stopwatch(job.world(), 1000 * Long.parseLong(arguments[0]));
            for (SweepCase shape : SweepCase.all()) {
                if (labels.contains(shape.toString())) {
                    try (Arena arena = Arena.ofShared()) {
                        new SweepBenchmark(job.world(), shape, arena).run(stopwatch);
                    }
                }
            }
        }
    }

    private void run(Stopwatch stopwatch) {
        boolean flushes = !shape.has(Variation.LOCK) && !shape.has(Variation.FENCE) && !shape.has(Variation.PSCW);
        if (flushes) {
            window.lockAll();
        } else if (shape.has(Variation.FENCE)) {
            window.fence();
        }
        for (Operation operation : Operation.values()) {
            if (operation != Operation.FETCH || shape.bytes() <= Long.BYTES) {
                double nanos = stopwatch.nanos(allRanks || world.rank() == 0, steps -> {
                    if (flushes) {
                        flushed(operation, steps);
                    } else {
                        inEpochs(operation, steps);
                    }
                });
                if (world.rank() == 0) {
                    Measurement.print(Benchmark.SWEEP, shape, operation.name().toLowerCase(Locale.ROOT), nanos / 1000);
                }
            }
        }
        if (flushes) {
            window.unlockAll();
        } else if (shape.has(Variation.FENCE)) {
            window.fence(Assertion.NO_SUCCEED);
        }
        window.free();
    }

    private void flushed(Operation operation, long steps) {
        for (long step = 0; step < steps; step++) {
            start(operation);
            window.flush(target);
        }
    }

    private void inEpochs(Operation operation, long steps) {
        Group ahead = world.group().include(target);
        Group behind = world.group().include((world.rank() + world.size() - 1) % world.size());
        boolean locks = shape.has(Variation.LOCK);
        boolean fences = shape.has(Variation.FENCE);
        for (long step = 0; step < steps; step++) {
            if (locks) {
                window.lock(LockType.EXCLUSIVE, target);
                start(operation);
                window.unlock(target);
            } else if (fences) {
                start(operation);
                window.fence();
            } else {
                window.post(behind);
                window.start(ahead);
                start(operation);
                window.complete();
                window.await();
            }
        }
    }

    private void start(Operation operation) {
        switch (operation) {
            case PUT -> window.put(buffer, originCount, originType, target, displacement, targetCount, targetType);
            case GET -> window.get(buffer, originCount, originType, target, displacement, targetCount, targetType);
            case ACCUMULATE ->
                window.accumulate(
                        buffer, originCount, originType, target, displacement, targetCount, targetType, Op.SUM);
            case FETCH -> window.fetchAndOp(buffer, result, element, target, displacement, Op.SUM);
        }
    }

    private static Datatype element(SweepCase shape) {
        if (shape.variations().isEmpty()) {
            return Datatype.DOUBLE;
        }
        return switch (shape.variations().getFirst()) {
            case BYTES -> Datatype.INT8;
            case SHORTS -> Datatype.SHORT;
            case INTS -> Datatype.INT;
            case FLOATS -> Datatype.FLOAT;
            case LONGS -> Datatype.LONG;
            default -> Datatype.DOUBLE;
        };
    }

    private Datatype type(Variation vector, Variation indexed) {
        if (shape.has(Variation.STRUCTS)) {
            return Datatype.struct(
                    new long[] {1, 3}, new long[] {0, 2 * element.size()}, new Datatype[] {element, element});
        }
        if (shape.has(indexed)) {
            // The multiplier is Knuth's, and its two highest bits choose one of the four places.
            long[] places = LongStream.range(0, elements)
                    .map(i -> SPREAD * i + (((int) i * 0x9E3779B1) >>> 30))
                    .toArray();
            return Datatype.indexedBlock(1, places, element);
        }
        return shape.has(vector) ? Datatype.vector(elements, 1, 2, element) : element;
    }

    private long span(Datatype type) {
        return Math.max(Long.BYTES, type.equals(element) ? shape.bytes() : (long) SPREAD * shape.bytes());
    }

    private Object buffer(long bytes) {
        return shape.has(Variation.ARRAY) ? new double[(int) (bytes / Double.BYTES)] : touched(bytes);
    }

    /** Untouched pages would all map to one page of zeros. */
    private static MemorySegment touched(long bytes) {
        return Arena.ofAuto().allocate(bytes, 4096).fill((byte) 0);
    }
}
