package io.oriel.tests.check;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.oriel.Team;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;

/** Pairs of operations on the same bytes, or just beside each other. */
final class OperationPrograms extends CorpusPrograms {
    public void putAndPut() {
        inFence(() -> window.put(data, 2, racy ? 3L * rank : 4L * rank));
    }

    public void putAndGet() {
        inFence(() -> {
            on(0, () -> window.put(data, 2, 0));
            on(1, () -> window.get(result, 2, racy ? 3 : 4));
        });
    }

    public void getsDoNotConflict() {
        inFence(() -> {
            on(0, () -> window.get(result, 2, 0));
            on(1, racy ? () -> window.putLong(1, 2, 1) : () -> window.getLong(2, 1));
        });
    }

    public void accumulateAndPut() {
        inFence(() -> {
            on(0, () -> window.accumulate(data, Op.SUM, 2, 0));
            on(1, racy ? () -> window.put(data, 2, 0) : () -> window.accumulate(data, Op.REPLACE, 2, 0));
        });
    }

    public void accumulateAndGet() {
        inFence(() -> {
            on(0, () -> window.accumulate(1L, Op.MAX, 2, 0));
            on(1, racy ? () -> window.get(result, 2, 0) : () -> window.getAccumulate(null, result, Op.NO_OP, 2, 0));
        });
    }

    public void noOpOnlyReads() {
        inFence(() -> {
            on(0, () -> window.getAccumulate(data, result, racy ? Op.SUM : Op.NO_OP, 2, 0));
            on(1, () -> window.get(result, 2, 0));
        });
    }

    public void accumulatesOfTwoTypes() {
        Datatype type = racy && rank == 1 ? Datatype.DOUBLE : Datatype.LONG;
        inFence(() -> window.accumulate(MemorySegment.ofArray(data), 1, type, 2, 0, 1, type, Op.SUM));
    }

    public void accumulatesOfTwoSizes() {
        inFence(() -> {
            on(0, () -> window.accumulate(1L, Op.SUM, 2, 0));
            on(1, () -> window.accumulate(new int[1], 1, Datatype.INT, 2, racy ? 0 : 1, 1, Datatype.INT, Op.SUM));
        });
    }

    public void misalignedAccumulates() {
        try (Window bytes = Window.allocate(world, 64, 1, Map.of())) {
            bytes.fence();
            bytes.accumulate(new int[4], Op.SUM, 0, racy ? rank : 4L * rank);
            bytes.fence();
        }
    }

    public void compareAndSwapAndPut() {
        inFence(() -> {
            on(0, () -> window.compareAndSwap(0L, 1L, 2, 0));
            on(1, racy ? () -> window.putLong(2, 2, 0) : () -> window.fetchAndOp(2L, Op.REPLACE, 2, 0));
        });
    }

    public void compareAndSwapOfBuffers() {
        inFence(() -> {
            on(0, () -> window.compareAndSwap(data, data, result, Datatype.LONG, 2, 0));
            on(1, () -> window.getLong(2, racy ? 0 : 1));
        });
    }

    public void fetchAndOpOfBuffers() {
        inFence(() -> {
            on(0, () -> window.fetchAndOp(data, result, Datatype.LONG, 2, 5, Op.SUM));
            on(1, () -> window.get(result, 2, racy ? 2 : 1));
        });
    }

    public void scaledAccumulate() {
        inFence(() -> {
            on(0, () -> window.accumulateScaled(2L, data, 2, 0));
            on(1, racy ? () -> window.getLong(2, 3) : () -> window.fetchAndOp(0L, Op.NO_OP, 2, 3));
        });
    }

    public void interleavedVectors() {
        Datatype column = Datatype.vector(4, 1, 3, Datatype.LONG);
        inFence(() -> window.put(data, 4, Datatype.LONG, 2, racy ? 3L * rank : rank, 1, column));
    }

    public void oneByte() {
        try (Window bytes = Window.allocate(world, 4096, 1, Map.of())) {
            bytes.fence();
            bytes.put(new byte[racy && rank == 0 ? 1025 : 1024], 0, 1024L * rank);
            bytes.fence();
        }
    }

    public void longerTargetType() {
        inFence(() -> window.put(data, racy ? 3 : 2, Datatype.LONG, 2, 2L * rank, 4, Datatype.LONG));
    }

    public void rangeOfABuffer() {
        inFence(() -> window.put(data, 1, racy ? 3 : 2, 2, 2L * rank));
    }

    public void scatterAndGather() {
        inFence(() -> {
            on(0, () -> window.scatter(data, 2, new int[] {1, 2}, new long[] {0, 8}));
            on(1, () -> window.gather(result, 2, new int[] {racy ? 2 : 1, 2}, new long[] {9, 0}));
        });
    }

    public void scatterToOnePlaceTwice() {
        inFence(() -> on(0, () -> window.scatter(data, 1, new int[] {1, 2, 1}, new long[] {3, 3, racy ? 3 : 4})));
    }

    public void scatterAccumulateAndGather() {
        int[] ranks = {2, 2};
        long[] places = {4, 4};
        inFence(() -> {
            on(0, () -> window.scatterAccumulate(data, 2, Op.SUM, ranks, places));
            on(
                    1,
                    racy
                            ? () -> window.gather(result, 2, ranks, places)
                            : () -> window.scatterGetAccumulate(null, result, 2, Op.NO_OP, ranks, places));
        });
    }

    public void scatterCompareAndSwap() {
        inFence(() -> {
            on(
                    0,
                    () -> window.scatterCompareAndSwap(
                            data, data, result, new int[] {2, Team.PROC_NULL}, new long[] {1, 2}));
            on(1, () -> window.putLong(1, 2, racy ? 1 : 2));
        });
    }

    public void requestsOfTwoRanks() {
        inLockAll(() -> {
            on(0, () -> window.rput(data, 2, 0).await());
            on(
                    1,
                    () -> window.rgetAccumulate(data, result, Op.SUM, 2, racy ? 2 : 4)
                            .await());
        });
    }

    public void dynamicWindow() {
        try (Arena arena = Arena.ofShared();
                Window dynamic = Window.createDynamic(world)) {
            MemorySegment attached = arena.allocate(64, 8);
            long[] addresses = world.allGather(dynamic.attach(attached));
            dynamic.fence();
            on(0, () -> dynamic.put(data, 1, addresses[1]));
            on(1, () -> attached.set(JAVA_LONG, racy ? 24 : 32, 1));
            dynamic.fence();
        }
    }

    public void createdWindow() {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment own = arena.allocate(64, 8);
            try (Window created = Window.create(world, own, Datatype.LONG)) {
                created.fence();
                on(0, () -> created.putLong(1, 1, 2));
                unlessRacy(created::fence);
                use(own.get(JAVA_LONG, 16));
                created.fence();
            }
        }
    }

    public void windowOfAShuffledCommunicator() {
        try (Communicator reversed = world.split(0, -rank);
                Window other = Window.allocate(reversed, 1, Datatype.LONG)) {
            other.fence();
            on(0, () -> other.putLong(1, 0, 0));
            on(racy ? 2 : 0, () -> other.memory().set(JAVA_LONG, 0, 1));
            other.fence();
        }
    }
}
