package io.oriel.tests.messages;

import static io.oriel.Team.PROC_NULL;
import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.runtime.Communicator.ANY_SOURCE;
import static io.oriel.runtime.Communicator.ANY_TAG;
import static io.oriel.tests.messages.MessageAssertions.assertFails;
import static io.oriel.tests.messages.MessageAssertions.inThreads;
import static io.oriel.tests.messages.MessageAssertions.ints;
import static io.oriel.tests.messages.MessageAssertions.next;
import static io.oriel.tests.messages.MessageAssertions.previous;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.oriel.Group;
import io.oriel.Request;
import io.oriel.Window;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import io.oriel.runtime.communicator.CartTopology;
import io.oriel.runtime.communicator.DimsCreate;
import io.oriel.runtime.communicator.JobCommunicator;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Tests the calls that make one communicator from another. */
class CommunicatorTest {
    private static void assertMembers(int[] expected, Communicator world, Communicator created) {
        assertEquals(world.group().include(expected), created.group());
        assertArrayEquals(Arrays.stream(expected).asLongStream().toArray(), created.allGather(world.rank()));
    }

    @MpiTest(ranks = {1, 3})
    void theJobStartsWithWorldAndSelf(Job job) {
        assertMembers(new int[] {job.world().rank()}, job.world(), job.self());
        assertMembers(
                ints(job.world().size(), rank -> rank), job.world(), job.world().splitByNode());
        assertFalse(job.nodeName().isBlank());
        assertEquals(job.nodeName().strip(), job.nodeName());
    }

    @MpiTest(ranks = {1, 2, 3, 8})
    void splitOrdersByKeyThenRank(Communicator world) {
        int parity = world.rank() % 2;
        int[] expected = IntStream.range(0, world.size())
                .filter(rank -> rank % 2 == parity)
                .boxed()
                .sorted(Comparator.comparingInt(rank -> -(rank / 4)))
                .mapToInt(rank -> rank)
                .toArray();
        try (Communicator half = world.split(parity * Integer.MAX_VALUE, -(world.rank() / 4));
                Communicator copy = half.dup()) {
            assertMembers(expected, world, half);
            half.close();
            assertMembers(expected, world, copy);
        }
    }

    @MpiTest(ranks = {2, 8})
    void ranksMayStayOut(Communicator world) {
        var full = JobCommunicator.of(world);
        boolean member = world.rank() != 0;
        int[] others = ints(world.size() - 1, i -> world.size() - 1 - i);
        Communicator[] created = {
            full.splitOrUndefined(member ? 1 : Group.UNDEFINED, -world.rank()),
            full.splitByNode(member, -world.rank()),
            full.create(world.group().include(others)),
            member ? full.createGroup(world.group().include(others), 7) : full.createGroup(Group.empty(), 7)
        };
        for (Communicator communicator : created) {
            if (member) {
                assertMembers(others, world, communicator);
            } else {
                assertNull(communicator);
            }
        }
    }

    @MpiTest(ranks = 8)
    void createTakesDisjointGroups(Communicator world) {
        int[] mine = {world.rank() | 1, world.rank() & ~1};
        assertMembers(
                mine, world, JobCommunicator.of(world).create(world.group().include(mine)));
    }

    @MpiTest(ranks = 3)
    void creationFailsOnAllRanksOrNone(Communicator world) {
        var full = JobCommunicator.of(world);
        int rank = world.rank();
        assertFails(ErrorClass.ARG, "color -5 is negative", () -> world.split(rank == 1 ? -5 : 0, 0));
        assertFails(ErrorClass.GROUP, "null", () -> full.create(rank == 2 ? null : world.group()));
        assertFails(ErrorClass.GROUP, "same group", () -> full.create(rank == 2 ? Group.empty() : world.group()));
        assertFails(
                ErrorClass.NOT_SAME,
                "rank 2 passed",
                () -> full.createCart(new int[] {rank == 2 ? 2 : 3}, new boolean[1]));
        assertFails(ErrorClass.DIMS, "[2, 2] need more", () -> full.createCart(new int[] {2, 2}, new boolean[2]));
        assertFails(ErrorClass.TOPOLOGY, "no Cartesian", () -> full.cartSub(new boolean[1]));
        var alone = full.split(rank, 0);
        assertFails(ErrorClass.GROUP, "not in the communicator", () -> alone.create(world.group()));
        assertEquals(3, world.dup().allReduce(1, Op.SUM));
    }

    @MpiTest(ranks = 3)
    void threadsCreateCommunicatorsAtOnce(Communicator world) throws Exception {
        List<Communicator> parents = Stream.generate(world::dup).limit(4).toList();
        inThreads(parents.size(), thread -> {
            for (int i = 0; i < 40; i++) {
                try (Communicator child = i % 2 == 0
                        ? parents.get(thread).split(0, (world.rank() + thread) % 3)
                        : JobCommunicator.of(world).createGroup(world.group(), thread)) {
                    int[] room = new int[1];
                    child.send(new int[] {thread}, next(child), 0);
                    child.receive(room, ANY_SOURCE, ANY_TAG);
                    assertEquals(3L * thread, child.allReduce(room[0], Op.SUM));
                }
            }
        });
    }

    @MpiTest
    void aPendingRequestOutlivesItsCommunicator(Communicator world) {
        int[] room = new int[50_000];
        Request[] requests;
        try (Communicator brief = world.dup()) {
            requests = new Request[] {
                brief.startReceive(room, previous(world), 0), brief.startSend(ints(room.length, i -> i), next(world), 0)
            };
        }
        Request.awaitAll(requests);
        assertArrayEquals(ints(room.length, i -> i), room);
    }

    @MpiTest(ranks = {1, 8})
    void aWindowNeedsItsCommunicatorOnlyWhileItIsCreated(Communicator world) {
        Communicator half = world.split(world.rank() % 2, -world.rank());
        try (Window counter = Window.allocate(half, 1, LONG)) {
            half.close();
            assertFails(ErrorClass.COMM, "the communicator is closed", () -> Window.allocate(half, 1, LONG));
            try (var _ = counter.lockAll()) {
                long ticket = counter.fetchAndOp(1L, Op.SUM, 0, 0);
                assertEquals((1L << half.size()) - 1, world.allReduce(1L << ticket, Op.BOR));
            }
        }
    }

    @MpiTest(ranks = 8)
    void aGridKnowsItsNeighboursAndSubgrids(Communicator world) {
        JobCommunicator torus = JobCommunicator.of(world).createCart(new int[] {2, 3}, new boolean[] {false, true});
        int rank = world.rank();
        if (rank >= 6) {
            assertNull(torus);
            return;
        }
        int row = rank / 3;
        int column = rank % 3;
        CartTopology grid = (CartTopology) torus.dup().topology();
        assertArrayEquals(new int[] {row, column}, grid.coordinates(rank));
        assertEquals(rank, grid.rank(new int[] {row, column - 6}));
        assertEquals(row == 0 ? rank + 3 : PROC_NULL, grid.neighbour(rank, 0, 1));
        assertEquals(3 * row + (column + 2) % 3, grid.neighbour(rank, 1, -1));
        assertFails(ErrorClass.ARG, "coordinate 2", () -> grid.rank(new int[] {2, 0}));
        assertFails(ErrorClass.DIMS, "direction 2", () -> grid.neighbour(rank, 2, 1));
        assertFails(ErrorClass.RANK, "rank 6", () -> grid.coordinates(6));
        assertNull(torus.split(0, 0).topology());

        JobCommunicator across = torus.cartSub(new boolean[] {false, true});
        assertMembers(ints(3, i -> 3 * row + i), world, across);
        assertArrayEquals(new int[] {3}, ((CartTopology) across.topology()).dimensions());
        assertArrayEquals(new boolean[] {true}, ((CartTopology) across.topology()).periodic());
        assertMembers(new int[] {column, column + 3}, world, torus.cartSub(new boolean[] {true, false}));
        assertMembers(new int[] {rank}, world, torus.cartSub(new boolean[2]));
    }

    @Test
    void dimensionsAreBalanced() {
        assertArrayEquals(new int[] {3, 2}, balanced(6, 0, 0));
        assertArrayEquals(new int[] {7, 1}, balanced(7, 0, 0));
        assertArrayEquals(new int[] {2, 3, 1}, balanced(6, 0, 3, 0));
        assertArrayEquals(new int[] {9, 8}, balanced(72, 0, 0));
        assertArrayEquals(new int[] {16, 16, 16}, balanced(4096, 0, 0, 0));
        assertArrayEquals(new int[] {Integer.MAX_VALUE, 1}, balanced(Integer.MAX_VALUE, 0, 0));
        assertFails(ErrorClass.DIMS, "7 ranks", () -> balanced(7, 0, 3, 0));
        assertFails(ErrorClass.DIMS, "[2, 2]", () -> balanced(8, 2, 2));
        assertFails(ErrorClass.DIMS, "[-1, 0]", () -> balanced(4, -1, 0));
        assertFails(ErrorClass.DIMS, "0 ranks", () -> balanced(0, 0));
    }

    private static int[] balanced(int ranks, int... dimensions) {
        DimsCreate.fill(ranks, dimensions);
        return dimensions;
    }
}
