package io.oriel.runtime.collective;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import io.oriel.runtime.p2p.InMemoryJob;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the algorithms on every job size up to 9, with one thread for each rank. */
@Timeout(120)
class CollectivesTest {
    static IntStream sizes() {
        return IntStream.rangeClosed(1, 9);
    }

    @ParameterizedTest
    @MethodSource("sizes")
    void broadcastAndReduceWorkFromEveryRoot(int size) {
        onEachRank(size, (rank, collectives) -> {
            for (int root = 0; root < size; root++) {
                long[] value = {rank};
                collectives.broadcast(value, 1, Datatype.LONG, root);
                assertEquals(root, value[0]);
                collectives.reduce(new long[] {1L << rank}, value, 1, Datatype.LONG, ReduceOp.of(Op.BXOR), root);
                assertEquals(rank == root ? (1L << size) - 1 : root, value[0]);
            }
        });
    }

    @ParameterizedTest
    @MethodSource("sizes")
    void allReduceIsRightForShortAndForSplitVectors(int size) {
        onEachRank(size, (rank, collectives) -> {
            for (int count : new int[] {1, 9001}) {
                long[] vector = LongStream.range(0, count).map(i -> i << rank).toArray();
                collectives.allReduce(vector, vector, count, Datatype.LONG, ReduceOp.of(Op.SUM));
                assertArrayEquals(
                        LongStream.range(0, count)
                                .map(i -> i * ((1L << size) - 1))
                                .toArray(),
                        vector);
            }
        });
    }

    @ParameterizedTest
    @MethodSource("sizes")
    void anExclusiveScanCoversTheLowerRanks(int size) {
        onEachRank(size, (rank, collectives) -> {
            long[] below = {0};
            collectives.exclusiveScan(new long[] {1L << rank}, below, 1, Datatype.LONG, ReduceOp.of(Op.SUM));
            assertEquals((1L << rank) - 1, below[0]);
        });
    }

    @ParameterizedTest
    @MethodSource("sizes")
    void anAllGatherMixesEmptyShortAndLongBlocks(int size) {
        IntFunction<byte[]> block =
                rank -> "%d".formatted(rank).repeat(rank % 3 * 3000).getBytes(UTF_8);
        onEachRank(
                size,
                (rank, collectives) -> assertArrayEquals(
                        IntStream.range(0, size).mapToObj(block).toArray(),
                        collectives.allGatherBytes(block.apply(rank))));
    }

    @ParameterizedTest
    @MethodSource("sizes")
    void anAllReduceOfBytesCarriesLengthsAroundThatOfItsFirstMessage(int size) {
        onEachRank(size, (rank, collectives) -> {
            for (int length : new int[] {0, 1023, 1024, 1025, 70_000}) {
                IntFunction<byte[]> value =
                        owner -> "%d".formatted(owner).repeat(length).getBytes(UTF_8);
                assertArrayEquals(value.apply(0), collectives.allReduceBytes(value.apply(rank), (lower, _) -> lower));
                assertArrayEquals(
                        value.apply(size - 1), collectives.allReduceBytes(value.apply(rank), (_, higher) -> higher));
            }
        });
    }

    private static void onEachRank(int size, BiConsumer<Integer, Collectives> body) {
        var job = new InMemoryJob(size);
        IntStream.range(0, size)
                .mapToObj(rank -> CompletableFuture.runAsync(
                        () -> body.accept(rank, new Collectives(job.world(rank), Collectives.OWN_TAG)),
                        task -> Thread.ofPlatform().daemon().start(task)))
                .toList()
                .forEach(CompletableFuture::join);
    }
}
