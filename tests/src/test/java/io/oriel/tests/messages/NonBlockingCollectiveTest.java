package io.oriel.tests.messages;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.oriel.Request;
import io.oriel.Team;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Collectives that are started, and completed later. */
class NonBlockingCollectiveTest {
    /** Five ranks on two hosts have two levels, and are in order by node only after the split. */
    @MpiTest(ranks = 5)
    @Setup(name = "two hosts, auto", hosts = 2, environment = "ORIEL_TRANSPORT=auto")
    void allFormsWorkAcrossNodes(Communicator world) {
        checkAllForms(world);
        try (Communicator byNode = world.split(0, world.rank() % 2)) {
            checkAllForms(byNode);
        }
    }

    @MpiTest(
            ranks = {1, 2, 3, 4, 6, 9},
            threads = true)
    void allFormsMayBeInFlightTogether(Communicator world) {
        checkAllForms(world);
    }

    @MpiTest(
            ranks = 4,
            threads = true,
            transports = {"sm", "ofi"})
    void aCollectiveAdvancesWhileNoRankCallsOriel(Communicator world) throws InterruptedException {
        long[] data = new long[400_000];
        Arrays.fill(data, 1);
        Request request = world.startAllReduce(data, Op.SUM);
        while ((long) MethodHandles.arrayElementVarHandle(long[].class).getVolatile(data, data.length - 1) != 4) {
            Thread.sleep(1);
        }
        request.await();
        assertEquals(4L * data.length, LongStream.of(data).sum());
    }

    @MpiTest(threads = true)
    void aConfinedBufferIsWrittenOnlyByItsOwner(Communicator world) throws InterruptedException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment data = arena.allocateFrom(JAVA_LONG, world.rank() + 1, 10);
            world.startAllReduce(data, data, 2, Datatype.LONG, Op.SUM).await();
            assertArrayEquals(new long[] {3, 20}, data.toArray(JAVA_LONG));
        }
        Request request;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment data = arena.allocate(8, 8);
            request = world.startAllReduce(data, data, 1, Datatype.LONG, Op.SUM);
        }
        assertEquals(
                ErrorClass.BUFFER,
                assertThrows(OrielException.class, request::await).errorClass());

        Request barrier = world.rank() == 0 ? world.startBarrier() : null;
        assertFalse(barrier != null && barrier.await(Duration.ofMillis(20)));
        world.send(null, 0, Datatype.INT, world.rank() == 0 ? 1 : Team.PROC_NULL, 0);
        world.receive(null, 0, Datatype.INT, world.rank() == 1 ? 0 : Team.PROC_NULL, 0);
        (barrier == null ? world.startBarrier() : barrier).toCompletableFuture().join();
    }

    @MpiTest(threads = true)
    void ranksInDifferentCallsAreTold(Communicator world) {
        Request request = world.rank() == 0 ? world.startBarrier() : world.startAllReduce(new int[1], Op.SUM);
        assertEquals(
                ErrorClass.NOT_SAME,
                assertThrows(OrielException.class, request::await).errorClass());
    }

    private static void checkAllForms(Communicator world) {
        for (int count : new int[] {1, 100, 6000}) {
            for (int root = 0; root < world.size(); root += 2) {
                checkAllForms(world, count, root);
            }
        }
    }

    private static void checkAllForms(Communicator world, int count, int root) {
        int rank = world.rank();
        int size = world.size();
        Datatype type = Datatype.LONG;
        int[] counts = IntStream.range(0, size).map(_ -> count).toArray();
        int[] starts = IntStream.range(0, size).map(other -> other * count).toArray();
        long[] mine = blocks(count, 1, _ -> rank + 1);
        long[] all = blocks(count, size, other -> other + 1);
        long[] personal = blocks(count, size, other -> 100 * rank + other);
        long[] none = {};
        List<Runnable> checks = new ArrayList<>();
        BiConsumer<long[], Function<long[], Request>> expect = (expected, start) -> {
            long[] result = new long[expected.length];
            Request request = start.apply(result);
            checks.add(() -> {
                request.await();
                assertArrayEquals(expected, result);
            });
        };
        expect.accept(none, _ -> world.startBarrier());
        expect.accept(all, result -> {
            System.arraycopy(all, 0, result, 0, rank == root ? all.length : 0);
            return world.startBroadcast(result, root);
        });
        expect.accept(rank == root ? all : none, result -> world.startGather(mine, result, count, type, root));
        expect.accept(
                rank == root ? all : none,
                result -> world.startGatherv(mine, count, result, counts, starts, type, root));
        expect.accept(mine, result -> world.startScatter(all, result, count, type, root));
        expect.accept(mine, result -> world.startScatterv(all, counts, starts, result, count, type, root));
        expect.accept(all, result -> world.startAllGather(mine, result, count, type));
        expect.accept(all, result -> world.startAllGatherv(mine, count, result, counts, starts, type));
        long[] transposed = blocks(count, size, other -> 100 * other + rank);
        expect.accept(transposed, result -> world.startAllToAll(personal, result, count, type));
        expect.accept(
                transposed, result -> world.startAllToAllv(personal, counts, starts, result, counts, starts, type));
        long[] sum = blocks(count, 1, _ -> size * (size + 1) / 2);
        expect.accept(sum, result -> world.startAllReduce(mine, result, count, type, Op.SUM));
        expect.accept(rank == root ? sum : none, result -> world.startReduce(mine, result, count, type, Op.SUM, root));
        expect.accept(
                blocks(count, 1, _ -> (rank + 1) * (rank + 2) / 2),
                result -> world.startScan(mine, result, count, type, Op.SUM));
        expect.accept(
                blocks(count, 1, _ -> rank * (rank + 1) / 2),
                result -> world.startExclusiveScan(mine, result, count, type, Op.SUM));
        world.barrier();
        (rank % 2 == 0 ? checks : checks.reversed()).forEach(Runnable::run);
    }

    private static long[] blocks(int count, int blocks, IntUnaryOperator value) {
        return IntStream.range(0, count * blocks)
                .mapToLong(i -> value.applyAsInt(i / count))
                .toArray();
    }
}
