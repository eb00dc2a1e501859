package io.oriel.tests.mpi;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.oriel.junit.MpiTest;
import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import mpi.MPI;
import mpi.MPIException;
import mpi.Win;

/**
 * A collective of package {@code mpi} accepts a receive count that is larger than what is sent, and leaves the rest of
 * the buffer alone.
 */
class LargerReceiveCountTest extends MpiSuite {
    private static final int UNTOUCHED = -1;

    /** Each rank has a different receive count. The long blocks take another algorithm than the short ones. */
    @MpiTest(ranks = {1, 2, 5})
    void eachCollectiveDeliversWhatWasSent() throws MPIException {
        for (int count : new int[] {0, 2, 1000, 5000}) {
            int room = count + 30 * (rank + 1);
            int root = size - 1;
            int[] all = new int[size * count];
            Arrays.setAll(all, i -> i / count);

            int[] one = rank == root ? block(root, count, count) : empty(room);
            world.bcast(one, one.length, MPI.INT, root);
            assertArrayEquals(block(root, count, one.length), one);

            one = empty(room);
            world.scatter(all, count, MPI.INT, one, room, MPI.INT, root);
            assertArrayEquals(block(rank, count, room), one);

            int[] each = empty(size * room);
            world.gather(block(rank, count, count), count, MPI.INT, each, room, MPI.INT, root);
            assertArrayEquals(rank == root ? blocks(r -> block(r, count, room)) : empty(size * room), each);

            each = empty(size * room);
            world.allGather(block(rank, count, count), count, MPI.INT, each, room, MPI.INT);
            assertArrayEquals(blocks(r -> block(r, count, room)), each);

            each = empty(size * room);
            world.allToAll(all, count, MPI.INT, each, room, MPI.INT);
            assertArrayEquals(blocks(_ -> block(rank, count, room)), each);
        }
    }

    /** A long broadcast travels in segments of 1 MiB. */
    @MpiTest(ranks = 5)
    void aLongBroadcastEndsWhereTheRootsDataDoes() throws MPIException {
        for (int count : new int[] {3, 1 << 18, 700_001}) {
            int[] data = rank == 1 ? IntStream.range(0, count).toArray() : empty(count + 200_000 * rank);
            world.bcast(data, data.length, MPI.INT, 1);
            assertArrayEquals(
                    IntStream.range(0, data.length)
                            .map(i -> i < count ? i : UNTOUCHED)
                            .toArray(),
                    data);
        }
    }

    @MpiTest(ranks = {2, 5})
    void shortAndLongBlocksMixInOneCall() throws MPIException {
        int room = 3000;
        IntUnaryOperator count = r -> r % 2 == 0 ? r : 2000 + r;
        int[] each = empty(size * room);
        int mine = count.applyAsInt(rank);
        world.allGatherv(
                block(rank, mine, mine),
                mine,
                MPI.INT,
                each,
                block(room, size, size),
                IntStream.range(0, size).map(r -> r * room).toArray(),
                MPI.INT);
        assertArrayEquals(blocks(r -> block(r, count.applyAsInt(r), room)), each);
    }

    @MpiTest(ranks = 1)
    void anErrorNamesTheCallThatWasMade() throws MPIException {
        int[] two = new int[2];
        int[] zero = {0};
        assertFails(
                MPI.ERR_TRUNCATE,
                ", scatterv: ",
                () -> world.scatterv(two, new int[] {2}, zero, MPI.INT, two, 1, MPI.INT, 0));
        assertFails(MPI.ERR_ROOT, ", bcast: ", () -> world.bcast(two, 1, MPI.INT, 7));
        assertFails(MPI.ERR_COUNT, ", reduceScatterBlock: ", () -> world.reduceScatterBlock(two, -1, MPI.INT, MPI.SUM));
        assertFails(MPI.ERR_RANK, ", iRecv: ", () -> world.iRecv(ints(0), 1, MPI.INT, 7, 0));
        assertFails(MPI.ERR_TYPE, "allGatherv: ", () -> world.allGatherv(two, zero, zero, null));
        Win win = over(ints(0));
        assertFails(MPI.ERR_RMA_SYNC, ", rGet: ", () -> win.rGet(ints(0), 1, MPI.INT, 0, 0, 1, MPI.INT));
        assertFails(MPI.ERR_RMA_SYNC, ", waitFor: ", win::waitFor);
        win.free();
    }

    private int[] blocks(IntFunction<int[]> ofRank) {
        return IntStream.range(0, size)
                .mapToObj(ofRank)
                .flatMapToInt(Arrays::stream)
                .toArray();
    }

    private static int[] block(int value, int count, int room) {
        int[] block = empty(room);
        Arrays.fill(block, 0, count, value);
        return block;
    }

    private static int[] empty(int room) {
        int[] buffer = new int[room];
        Arrays.fill(buffer, UNTOUCHED);
        return buffer;
    }
}
