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
    /** Epoch numbers start just under 2^31, so these loops go beyond that number. */
    private static final int EPOCHS = 24;

    @MpiTest(ranks = {1, 2, 3, 8})
    @AlsoOversubscribed
    void batchesOfEachOperationReachEveryRank(Communicator world) {
        int size = world.size();
        WindowFixture.each(world, 8L * (size + 2), fixture -> {
            Window window = fixture.window;
            long[] got = new long[size];
            window.fence();
            for (int target = 0; target < size; target++) {
                window.put(new long[] {100L * target + fixture.rank}, target, fixture.word(target, 2 + fixture.rank));
                window.accumulate(new long[] {fixture.rank + 1L}, Op.SUM, target, fixture.word(target, 0));
            }
            window.fence();
            assertEquals(size * (size + 1L) / 2, fixture.load(0));
            assertArrayEquals(sequence(100L * fixture.rank, size), fixture.load(2, size));

            long[] ticket = {-1};
            window.get(got, fixture.next, fixture.word(fixture.next, 2));
            window.getAccumulate(new long[] {1}, ticket, Op.SUM, 0, fixture.word(0, 1));
            window.fence();
            assertArrayEquals(sequence(100L * fixture.next, size), got);
            assertTickets(world, ticket);
        });
    }

    @MpiTest(ranks = {2, 3, 8})
    @AlsoOversubscribed
    void noFenceReturnsBeforeALateRanksOperations(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 16, fixture -> {
            fixture.window.fence();
            for (int epoch = 1; epoch <= EPOCHS; epoch++) {
                if (epoch % fixture.size == fixture.rank) {
                    Threads.sleep(2);
                }
                fixture.window.putLong(epoch, fixture.next, fixture.word(fixture.next, epoch % 2));
                fixture.window.fence();
                assertEquals(epoch, fixture.load(epoch % 2));
            }
        });
    }

    @MpiTest(ranks = 3)
    void aStoreAfterTheClosingFenceNeverReachesAnEarlierGet(Communicator world) {
        int words = 5000;
        WindowFixture.each(world, 8L * words, fixture -> {
            MemorySegment got = Arena.ofAuto().allocate(JAVA_LONG, words);
            for (int epoch = 1; epoch <= EPOCHS; epoch++) {
                int count = epoch % 2 == 0 ? words : 3;
                fixture.store(0, filled(epoch, words));
                fixture.window.fence(Assertion.NO_PRECEDE, Assertion.NO_PUT);
                fixture.window.get(got, count, LONG, fixture.next, fixture.word(fixture.next, 0), count, LONG);
                fixture.window.fence(Assertion.NO_STORE, Assertion.NO_SUCCEED);
                fixture.store(0, filled(-1, words));
                assertArrayEquals(
                        filled(epoch, count), got.asSlice(0, 8L * count).toArray(JAVA_LONG));
            }
        });
    }

    @MpiTest
    void afterNoPrecedeAnAccessStillWaitsForTheTargetsFence(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            if (fixture.rank == 1) {
                Threads.sleep(20);
                fixture.store(0, 10);
            }
            fixture.window.fence(Assertion.NO_PRECEDE);
            if (fixture.rank == 0) {
                fixture.window.accumulate(5L, Op.SUM, 1, fixture.word(1, 0));
            }
            fixture.window.fence();
            assertEquals(fixture.rank == 1 ? 15 : 0, fixture.load(0));
        });
    }

    @MpiTest(ranks = {1, 3})
    void aFenceWithNoOperationAfterItMayBeFollowedByALockOrAStart(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            Window window = fixture.window;
            Runnable add = () -> window.accumulate(1L, Op.SUM, fixture.next, fixture.word(fixture.next, 0));
            for (SyncMode other : List.of(SyncMode.EXCLUSIVE_LOCK, SyncMode.PSCW, SyncMode.LOCK_ALL)) {
                window.fence();
                add.run();
                window.fence();
                other.around(fixture, add);
                assertRefused(ErrorClass.RMA_SYNC, add::run, "no access epoch");
            }
            assertEquals(6, fixture.load(0));
        });
    }
}
