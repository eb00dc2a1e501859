package io.oriel.tests.window;

import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Assertion;
import io.oriel.Epoch;
import io.oriel.Group;
import io.oriel.Window;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;

@OnEveryTransport
class PscwTest {
    /** Epoch numbers start just under 2^31, so these loops go beyond that number. */
    private static final int EPOCHS = 24;

    @MpiTest(ranks = {1, 2, 3, 8})
    @AlsoOversubscribed
    void aRingEndsEachEpochByWaitOrByTest(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            Window window = fixture.window;
            for (int epoch = 1; epoch <= EPOCHS; epoch++) {
                window.post(world.group().include(fixture.previous));
                try (Epoch _ = window.start(world.group().include(fixture.next))) {
                    window.putLong(100L * epoch + fixture.rank, fixture.next, fixture.word(fixture.next, 0));
                }
                if (epoch % 2 == 0) {
                    window.await();
                } else {
                    while (!window.test()) {
                        Thread.onSpinWait();
                    }
                }
                assertEquals(100L * epoch + fixture.previous, fixture.load(0));
            }
            assertRefused(ErrorClass.RMA_SYNC, window::test, "no post");
        });
    }

    @MpiTest(ranks = {3, 8})
    @AlsoOversubscribed
    void everyRankIsOriginAndTargetOfEveryOther(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            for (int epoch = 1; epoch <= 5; epoch++) {
                fixture.window.post(world.group());
                try (Epoch _ = fixture.window.start(world.group())) {
                    for (int target = 0; target < fixture.size; target++) {
                        fixture.window.accumulate(1L, Op.SUM, target, fixture.word(target, 0));
                    }
                }
                fixture.window.await();
                assertEquals((long) epoch * fixture.size, fixture.load(0));
            }
        });
    }

    @MpiTest(ranks = {1, 3})
    void emptyGroupsAndEpochsWithoutOperationsSucceed(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            Window window = fixture.window;
            window.start(Group.empty()).close();
            window.post(Group.empty());
            window.await();
            window.post(Group.empty());
            assertTrue(window.test());
            for (int epoch = 0; epoch < EPOCHS; epoch++) {
                window.post(world.group());
                window.start(world.group()).close();
                window.await();
            }
            SyncMode.PSCW.around(fixture, () -> window.putLong(7, fixture.next, fixture.word(fixture.next, 0)));
            assertEquals(7, fixture.load(0));
        });
    }

    @MpiTest(ranks = {2, 8})
    @AlsoOversubscribed
    void halfTheRanksStartBeforeTheyPost(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            Group partner = world.group().include(fixture.rank ^ 1);
            if (fixture.rank % 2 == 0) {
                fixture.window.start(partner);
                fixture.window.post(partner);
            } else {
                fixture.window.post(partner);
                fixture.window.start(partner);
            }
            fixture.window.putLong(fixture.rank + 1L, fixture.rank ^ 1, fixture.word(fixture.rank ^ 1, 0));
            fixture.window.complete();
            fixture.window.await();
            assertEquals((fixture.rank ^ 1) + 1, fixture.load(0));
        });
    }

    @MpiTest
    void noAccessComesBeforeThePost(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            for (int epoch = 1; epoch <= 6; epoch++) {
                if (fixture.rank == 0) {
                    try (Epoch _ = fixture.window.start(world.group().include(1))) {
                        fixture.window.accumulate(1L, Op.SUM, 1, fixture.word(1, 0));
                    }
                } else {
                    Threads.sleep(3);
                    fixture.store(0, 10L * epoch);
                    fixture.window.post(world.group().include(0));
                    fixture.window.await();
                    assertEquals(10L * epoch + 1, fixture.load(0));
                }
            }
        });
    }

    @MpiTest
    void postNeverBlocksAndCompleteNeverWaitsForATargetThatIsInAReceive(Communicator world) {
        int words = 300_000;
        WindowFixture.each(world, 8L * words, fixture -> {
            if (fixture.rank == 0) {
                fixture.hear(1);
                try (Epoch _ = fixture.window.start(world.group().include(1))) {
                    fixture.window.put(sequence(1, words), 1, fixture.word(1, 0));
                }
                fixture.sendSignal(1);
            } else {
                fixture.window.post(world.group().include(0));
                assertFalse(fixture.window.test());
                fixture.sendSignal(0);
                fixture.hear(0);
                fixture.window.await();
                assertArrayEquals(sequence(1, words), fixture.load(0, words));
            }
        });
    }

    @MpiTest(ranks = 3)
    void anEarlyPostFromAnotherRankIsKeptForLater(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            if (fixture.rank == 0) {
                fixture.hear(2);
                for (int target = 1; target <= 2; target++) {
                    try (Epoch _ = fixture.window.start(world.group().include(target))) {
                        fixture.window.accumulate(1L, Op.SUM, target, fixture.word(target, 0));
                    }
                }
                return;
            }
            Threads.sleep(fixture.rank == 1 ? 20 : 0);
            fixture.store(0, 10);
            fixture.window.post(world.group().include(0));
            if (fixture.rank == 2) {
                fixture.sendSignal(0);
            }
            fixture.window.await();
            assertEquals(11, fixture.load(0));
        });
    }

    @MpiTest(ranks = {1, 3})
    void noCheckEpochsRepeatAndMixWithCheckedOnes(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            for (int epoch = 1; epoch <= EPOCHS; epoch++) {
                Assertion[] assertions = epoch % 4 == 0 ? new Assertion[0] : new Assertion[] {Assertion.NO_CHECK};
                fixture.window.post(world.group().include(fixture.previous), assertions);
                world.barrier();
                try (Epoch _ = fixture.window.start(world.group().include(fixture.next), assertions)) {
                    fixture.window.putLong(epoch, fixture.next, fixture.word(fixture.next, 0));
                }
                fixture.window.await();
                assertEquals(epoch, fixture.load(0));
            }
        });
    }

    @MpiTest(ranks = 3)
    void groupsNameProcessesWhateverTheirRanksInTheWindow(Communicator world) {
        try (Communicator reversed = world.split(0, -world.rank())) {
            WindowFixture.each(WindowKind.ROUTES, reversed, 8, fixture -> {
                fixture.window.post(world.group().include(2 - fixture.previous));
                try (Epoch _ = fixture.window.start(world.group().include(2 - fixture.next))) {
                    fixture.window.putLong(fixture.rank + 1L, fixture.next, fixture.word(fixture.next, 0));
                }
                fixture.window.await();
                assertEquals(fixture.previous + 1, fixture.load(0));
            });
        }
    }
}
