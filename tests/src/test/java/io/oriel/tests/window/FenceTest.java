package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.assertTickets;
import static io.oriel.tests.window.WindowAssertions.filled;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Assertion;
import io.oriel.Window;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

@OnEveryTransport
class FenceTest {
    /** Epochs are numbered from just under 2^31, so these loops pass it. */
    private static final int EPOCHS = 24;

    @MpiTest(ranks = {1, 2, 3, 8})
    @AlsoOversubscribed
    void batchesOfEachOperationReachEveryRank(Communicator world) {
        int size = world.size();
        WindowFixture.each(world, 8L * (size + 2), rig -> {
            Window window = rig.window;
            long[] got = new long[size];
            window.fence();
            for (int target = 0; target < size; target++) {
                window.put(new long[] {100L * target + rig.rank}, target, rig.word(target, 2 + rig.rank));
                window.accumulate(new long[] {rig.rank + 1L}, Op.SUM, target, rig.word(target, 0));
            }
            window.fence();
            assertEquals(size * (size + 1L) / 2, rig.load(0));
            assertArrayEquals(sequence(100L * rig.rank, size), rig.load(2, size));

            long[] ticket = {-1};
            window.get(got, rig.next, rig.word(rig.next, 2));
            window.getAccumulate(new long[] {1}, ticket, Op.SUM, 0, rig.word(0, 1));
            window.fence();
            assertArrayEquals(sequence(100L * rig.next, size), got);
            assertTickets(world, ticket);
        });
    }

    @MpiTest(ranks = {2, 3, 8})
    @AlsoOversubscribed
    void noFenceReturnsBeforeALateRanksOperations(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 16, rig -> {
            rig.window.fence();
            for (int epoch = 1; epoch <= EPOCHS; epoch++) {
                if (epoch % rig.size == rig.rank) {
                    Threads.sleep(2);
                }
                rig.window.putLong(epoch, rig.next, rig.word(rig.next, epoch % 2));
                rig.window.fence();
                assertEquals(epoch, rig.load(epoch % 2));
            }
        });
    }

    @MpiTest(ranks = 3)
    void aStoreAfterTheClosingFenceNeverReachesAnEarlierGet(Communicator world) {
        int words = 5000;
        WindowFixture.each(world, 8L * words, rig -> {
            MemorySegment got = Arena.ofAuto().allocate(JAVA_LONG, words);
            for (int epoch = 1; epoch <= EPOCHS; epoch++) {
                int count = epoch % 2 == 0 ? words : 3;
                rig.store(0, filled(epoch, words));
                rig.window.fence(Assertion.NO_PRECEDE, Assertion.NO_PUT);
                rig.window.get(got, count, LONG, rig.next, rig.word(rig.next, 0), count, LONG);
                rig.window.fence(Assertion.NO_STORE, Assertion.NO_SUCCEED);
                rig.store(0, filled(-1, words));
                assertArrayEquals(
                        filled(epoch, count), got.asSlice(0, 8L * count).toArray(JAVA_LONG));
            }
        });
    }

    @MpiTest
    void afterNoPrecedeAnAccessStillWaitsForTheTargetsFence(Communicator world) {
        WindowFixture.each(world, 8, rig -> {
            if (rig.rank == 1) {
                Threads.sleep(20);
                rig.store(0, 10);
            }
            rig.window.fence(Assertion.NO_PRECEDE);
            if (rig.rank == 0) {
                rig.window.accumulate(5L, Op.SUM, 1, rig.word(1, 0));
            }
            rig.window.fence();
            assertEquals(rig.rank == 1 ? 15 : 0, rig.load(0));
        });
    }

    @MpiTest(ranks = {1, 3})
    void aFenceWithNoOperationAfterItMayBeFollowedByALockOrAStart(Communicator world) {
        WindowFixture.each(world, 8, rig -> {
            Window window = rig.window;
            Runnable add = () -> window.accumulate(1L, Op.SUM, rig.next, rig.word(rig.next, 0));
            for (SyncMode other : List.of(SyncMode.EXCLUSIVE_LOCK, SyncMode.PSCW, SyncMode.LOCK_ALL)) {
                window.fence();
                add.run();
                window.fence();
                other.around(rig, add);
                assertRefused(ErrorClass.RMA_SYNC, add::run, "no access epoch");
            }
            assertEquals(6, rig.load(0));
        });
    }
}
