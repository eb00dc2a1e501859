package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.window.WindowAssertions.assertTickets;
import static io.oriel.tests.window.WindowAssertions.filled;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.oriel.Epoch;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** Tests shared data structures that applications build from windows. */
@OnEveryTransport
class AlgorithmTest {
    private static final long NIL = 0;

    /** A node is a link and a value. A link is an address, with the rank plus one in its top byte. */
    @MpiTest(ranks = {3, 8})
    @AlsoOversubscribed
    void aLinkedListGrowsUnderEachKindOfLock(Communicator world) {
        int each = 5;
        for (SyncMode mode : List.of(SyncMode.EXCLUSIVE_LOCK, SyncMode.SHARED_LOCK, SyncMode.LOCK_ALL)) {
            WindowFixture.each(WindowKind.DYNAMIC, world, 16, fixture -> {
                Window window = fixture.window;
                long head = link(0, fixture.word(0, 0));
                long tail = head;
                for (int i = 0; i < each; i++) {
                    MemorySegment node = fixture.kind.provide(16, Arena.ofAuto());
                    node.setAtIndex(JAVA_LONG, 1, (long) fixture.rank * each + i);
                    long mine = link(fixture.rank, window.attach(node));
                    while (tail != mine) {
                        try (Epoch _ = switch (mode) {
                            case EXCLUSIVE_LOCK -> window.lock(LockType.EXCLUSIVE, rank(tail));
                            case SHARED_LOCK -> window.lock(LockType.SHARED, rank(tail));
                            default -> window.lockAll();
                        }) {
                            long behind = window.compareAndSwap(NIL, mine, rank(tail), address(tail));
                            tail = behind == NIL ? mine : behind;
                        }
                    }
                }
                LongStream.Builder values = LongStream.builder();
                fixture.epoch(() -> {
                    for (long at = window.getLong(0, address(head));
                            at != NIL;
                            at = window.getLong(rank(at), address(at))) {
                        values.add(window.getLong(rank(at), address(at) + 8));
                    }
                });
                assertArrayEquals(
                        sequence(0, each * fixture.size),
                        values.build().sorted().toArray());
            });
        }
    }

    private static long link(int rank, long address) {
        return (rank + 1L) << 56 | address;
    }

    private static int rank(long link) {
        return (int) (link >> 56) - 1;
    }

    private static long address(long link) {
        return link & ((1L << 56) - 1);
    }

    @MpiTest(ranks = {2, 3, 8})
    @AlsoOversubscribed
    void anMcsMutexGuardsACounter(Communicator world) {
        int behind = 0;
        int turn = 1;
        int tail = 2;
        int counter = 3;
        WindowFixture.each(WindowKind.ROUTES, world, 32, fixture -> {
            long self = fixture.rank + 1L;
            long[] tickets = new long[fixture.rounds(80, 80, 24) / fixture.size];
            fixture.epoch(() -> Arrays.setAll(tickets, _ -> {
                long ahead = swap(fixture, self, 0, tail);
                if (ahead != NIL) {
                    swap(fixture, self, (int) ahead - 1, behind);
                    take(fixture, turn);
                }
                long ticket = increment(fixture, 0, counter);
                if (fixture.window.compareAndSwap(self, NIL, 0, fixture.word(0, tail)) != self) {
                    swap(fixture, 1, (int) take(fixture, behind) - 1, turn);
                }
                return ticket;
            }));
            assertTickets(world, tickets);
        });
    }

    private static long swap(WindowFixture fixture, long value, int target, int word) {
        return fixture.window.fetchAndOp(value, Op.REPLACE, target, fixture.word(target, word));
    }

    /** Waits for a word of this rank to be set, and clears it. */
    private static long take(WindowFixture fixture, int word) {
        long value;
        while ((value = swap(fixture, NIL, fixture.rank, word)) == NIL) {
            fixture.window.sync();
        }
        return value;
    }

    private static long increment(WindowFixture fixture, int target, int word) {
        long old = fixture.window.getLong(target, fixture.word(target, word));
        fixture.window.putLong(old + 1, target, fixture.word(target, word));
        fixture.window.flush(target);
        return old;
    }

    /** Each rank adds to its own entry and gets all the others', in one exclusive epoch. */
    @MpiTest(ranks = {3, 8})
    @AlsoOversubscribed
    void anArrayCounterGivesUniqueTickets(Communicator world) {
        int rank = world.rank();
        long[] others =
                LongStream.range(0, world.size()).filter(other -> other != rank).toArray();
        counter(world, new long[] {rank}, others);
    }

    /** Each rank adds along its path in a binary tree, and gets the siblings of that path. */
    @MpiTest(ranks = {3, 8})
    @AlsoOversubscribed
    void aTreeCounterGivesUniqueTickets(Communicator world) {
        long[] path = LongStream.iterate(8L + world.rank(), node -> node > 1, node -> node / 2)
                .toArray();
        counter(world, path, LongStream.of(path).map(node -> node ^ 1).toArray());
    }

    private static void counter(Communicator world, long[] added, long[] read) {
        Datatype adds = Datatype.indexedBlock(1, added, LONG);
        Datatype reads = Datatype.indexedBlock(1, read, LONG);
        WindowFixture.each(WindowKind.ROUTES, world, 8 * 16, fixture -> {
            long[] tickets = new long[fixture.rounds(80, 80, 24) / fixture.size];
            long[] got = new long[read.length];
            for (int i = 0; i < tickets.length; i++) {
                try (Epoch _ = fixture.window.lock(LockType.EXCLUSIVE, 0)) {
                    fixture.window.get(got, got.length, LONG, 0, fixture.word(0, 0), 1, reads);
                    fixture.window.accumulate(
                            filled(1, added.length), added.length, LONG, 0, fixture.word(0, 0), 1, adds, Op.SUM);
                }
                tickets[i] = i + LongStream.of(got).sum();
            }
            assertTickets(world, tickets);
        });
    }
}
