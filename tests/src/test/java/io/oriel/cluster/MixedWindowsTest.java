package io.oriel.cluster;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Epoch;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Tag;

/** Tests windows over two hosts with two ranks each. Ranks 0 and 2 are on one host, and ranks 1 and 3 on the other. */
@OnTwoHosts
class MixedWindowsTest {
    private static final int RUN = 3000;
    private static final int REMOTE_ROUNDS = 40;

    @MpiTest(ranks = 4)
    void splitsByNode(Job job, Communicator world) {
        int host = world.rank() % 2;
        assertEquals("host" + host, job.nodeName());
        try (Communicator node = world.splitByNode()) {
            assertArrayEquals(new long[] {host, host + 2}, node.allGather(world.rank()));
        }
    }

    @MpiTest(ranks = 4)
    void sharedWindowsNeedOneNode(Communicator world) {
        OrielException refusal =
                assertThrows(OrielException.class, () -> Window.allocateShared(world, 1, Datatype.LONG));
        assertEquals(ErrorClass.RMA_SHARED, refusal.errorClass());

        try (Communicator node = world.splitByNode();
                Window window = Window.allocateShared(node, 1, Datatype.LONG)) {
            window.sharedMemory(1 - node.rank()).set(JAVA_LONG, 0, 100L + world.rank());
            window.fence();
            assertEquals(100 + (world.rank() + 2) % 4, window.memory().get(JAVA_LONG, 0));
        }
    }

    @MpiTest(ranks = 4)
    @Setup(name = "two hosts, auto", hosts = 2, environment = "ORIEL_TRANSPORT=auto")
    void mapsExactlyTheLocalRanks(Communicator world) {
        try (Window window = Window.allocate(world, 1, Datatype.LONG)) {
            window.memory().set(JAVA_LONG, 0, 100L + world.rank());
            window.fence();
            for (int rank = 0; rank < world.size(); rank++) {
                long[] expected = rank % 2 == world.rank() % 2 ? new long[] {100L + rank} : new long[0];
                assertArrayEquals(expected, window.sharedMemory(rank).toArray(JAVA_LONG));
            }
            window.fence();
        }
    }

    @MpiTest(ranks = 4)
    void racingSumsOfLongsLoseNothing(Communicator world) {
        long[] ones = new long[RUN];
        Arrays.fill(ones, 1);
        try (Window window = Window.allocate(world, RUN, Datatype.LONG)) {
            long rounds = race(world, window, () -> {
                window.accumulate(ones, Op.SUM, 0, 0);
                window.accumulate(1L, Op.SUM, 0, 0);
                return window.fetchAndOp(1L, Op.SUM, 0, RUN - 1);
            });
            long[] expected = new long[RUN];
            Arrays.fill(expected, rounds);
            expected[0] = expected[RUN - 1] = 2 * rounds;
            assertArrayEquals(expected, read(window, new long[RUN]));
        }
    }

    /** Doubles in the application's own memory take other protocols than longs in the shared heap. */
    @MpiTest(ranks = 4)
    @Tag("slow")
    void racingSumsOfDoublesLoseNothing(Communicator world) {
        double[] ones = new double[RUN];
        Arrays.fill(ones, 1);
        MemorySegment memory = Arena.ofAuto().allocate(JAVA_LONG, RUN);
        try (Window window = Window.create(world, memory, Datatype.DOUBLE)) {
            long rounds = race(world, window, () -> {
                window.accumulate(ones, Op.SUM, 0, 0);
                window.accumulate(1.0, Op.SUM, 0, 0);
                return (long) window.fetchAndOp(1.0, Op.SUM, 0, RUN - 1);
            });
            double[] expected = new double[RUN];
            Arrays.fill(expected, (double) rounds);
            expected[0] = expected[RUN - 1] = 2.0 * rounds;
            assertArrayEquals(expected, read(window, new double[RUN]));
        }
    }

    @MpiTest(ranks = 4)
    void racingSwapsAndSumsLoseNothing(Communicator world) {
        long[] ones = new long[RUN];
        Arrays.fill(ones, 1);
        try (Window window = Window.allocate(world, RUN, Datatype.LONG)) {
            long[] swaps = {0};
            long rounds = race(world, window, () -> {
                window.accumulate(ones, Op.SUM, 0, 0);
                long seen = window.fetchAndOp(0L, Op.NO_OP, 0, 0);
                swaps[0] += window.compareAndSwap(seen, seen + 1, 0, 0) == seen ? 1 : 0;
                return seen;
            });
            assertEquals(rounds + world.allReduce(swaps[0], Op.SUM), read(window, new long[1])[0]);
        }
    }

    /**
     * Repeats a round on every rank, and returns the number of rounds. The ranks on rank 0's host are much faster, so
     * they go on until the other host has finished. Each round returns a counter that it fetched and incremented, and
     * that counter must grow.
     */
    private static long race(Communicator world, Window window, LongSupplier round) {
        long rounds = 0;
        try (Window finished = Window.allocate(world, 1, Datatype.LONG);
                Epoch _ = finished.lockAll();
                Epoch _ = window.lockAll()) {
            boolean remote = world.rank() % 2 == 1;
            world.barrier();
            for (long last = -1;
                    remote ? rounds < REMOTE_ROUNDS : finished.fetchAndOp(0L, Op.NO_OP, 0, 0) < 2;
                    rounds++) {
                long fetched = round.getAsLong();
                assertTrue(fetched > last, fetched + " came after " + last);
                last = fetched;
                window.flush(0);
                Thread.yield();
            }
            if (remote) {
                finished.accumulate(1L, Op.SUM, 0, 0);
            }
        }
        return world.allReduce(rounds, Op.SUM);
    }

    private static <T> T read(Window window, T result) {
        try (Epoch _ = window.lock(LockType.SHARED, 0)) {
            window.get(result, 0, 0);
        }
        return result;
    }
}
