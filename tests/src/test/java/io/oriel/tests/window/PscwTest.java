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
    /** Epochs are numbered from just under 2^31, so these loops pass it. */
    private static final int EPOCHS = 24;

    @MpiTest(ranks = {1, 2, 3, 8})
    @AlsoOversubscribed
    void aRingEndsEachEpochByWaitOrByTest(Communicator world) {
        WindowFixture.each(world, 8, rig -> {
            Window window = rig.window;
            for (int epoch = 1; epoch <= EPOCHS; epoch++) {
                window.post(world.group().include(rig.previous));
                try (Epoch _ = window.start(world.group().include(rig.next))) {
                    window.putLong(100L * epoch + rig.rank, rig.next, rig.word(rig.next, 0));
                }
                if (epoch % 2 == 0) {
                    window.await();
                } else {
                    while (!window.test()) {
                        Thread.onSpinWait();
                    }
                }
                assertEquals(100L * epoch + rig.previous, rig.load(0));
            }
            assertRefused(ErrorClass.RMA_SYNC, window::test, "no post");
        });
    }

    @MpiTest(ranks = {3, 8})
    @AlsoOversubscribed
    void everyRankIsOriginAndTargetOfEveryOther(Communicator world) {
        WindowFixture.each(world, 8, rig -> {
            for (int epoch = 1; epoch <= 5; epoch++) {
                rig.window.post(world.group());
                try (Epoch _ = rig.window.start(world.group())) {
                    for (int target = 0; target < rig.size; target++) {
                        rig.window.accumulate(1L, Op.SUM, target, rig.word(target, 0));
                    }
                }
                rig.window.await();
                assertEquals((long) epoch * rig.size, rig.load(0));
            }
        });
    }

    @MpiTest(ranks = {1, 3})
    void emptyGroupsAndEpochsWithoutOperationsSucceed(Communicator world) {
        WindowFixture.each(world, 8, rig -> {
            Window window = rig.window;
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
            SyncMode.PSCW.around(rig, () -> window.putLong(7, rig.next, rig.word(rig.next, 0)));
            assertEquals(7, rig.load(0));
        });
    }

    @MpiTest(ranks = {2, 8})
    @AlsoOversubscribed
    void halfTheRanksStartBeforeTheyPost(Communicator world) {
        WindowFixture.each(world, 8, rig -> {
            Group partner = world.group().include(rig.rank ^ 1);
            if (rig.rank % 2 == 0) {
                rig.window.start(partner);
                rig.window.post(partner);
            } else {
                rig.window.post(partner);
                rig.window.start(partner);
            }
            rig.window.putLong(rig.rank + 1L, rig.rank ^ 1, rig.word(rig.rank ^ 1, 0));
            rig.window.complete();
            rig.window.await();
            assertEquals((rig.rank ^ 1) + 1, rig.load(0));
        });
    }

    @MpiTest
    void noAccessComesBeforeThePost(Communicator world) {
        WindowFixture.each(world, 8, rig -> {
            for (int epoch = 1; epoch <= 6; epoch++) {
                if (rig.rank == 0) {
                    try (Epoch _ = rig.window.start(world.group().include(1))) {
                        rig.window.accumulate(1L, Op.SUM, 1, rig.word(1, 0));
                    }
                } else {
                    Threads.sleep(3);
                    rig.store(0, 10L * epoch);
                    rig.window.post(world.group().include(0));
                    rig.window.await();
                    assertEquals(10L * epoch + 1, rig.load(0));
                }
            }
        });
    }

    @MpiTest
    void postNeverBlocksAndCompleteNeverWaitsForATargetThatIsInAReceive(Communicator world) {
        int words = 300_000;
        WindowFixture.each(world, 8L * words, rig -> {
            if (rig.rank == 0) {
                rig.hear(1);
                try (Epoch _ = rig.window.start(world.group().include(1))) {
                    rig.window.put(sequence(1, words), 1, rig.word(1, 0));
                }
                rig.tell(1);
            } else {
                rig.window.post(world.group().include(0));
                assertFalse(rig.window.test());
                rig.tell(0);
                rig.hear(0);
                rig.window.await();
                assertArrayEquals(sequence(1, words), rig.load(0, words));
            }
        });
    }

    @MpiTest(ranks = 3)
    void anEarlyPostFromAnotherRankIsKeptForLater(Communicator world) {
        WindowFixture.each(world, 8, rig -> {
            if (rig.rank == 0) {
                rig.hear(2);
                for (int target = 1; target <= 2; target++) {
                    try (Epoch _ = rig.window.start(world.group().include(target))) {
                        rig.window.accumulate(1L, Op.SUM, target, rig.word(target, 0));
                    }
                }
                return;
            }
            Threads.sleep(rig.rank == 1 ? 20 : 0);
            rig.store(0, 10);
            rig.window.post(world.group().include(0));
            if (rig.rank == 2) {
                rig.tell(0);
            }
            rig.window.await();
            assertEquals(11, rig.load(0));
        });
    }

    @MpiTest(ranks = {1, 3})
    void noCheckEpochsRepeatAndMixWithCheckedOnes(Communicator world) {
        WindowFixture.each(world, 8, rig -> {
            for (int epoch = 1; epoch <= EPOCHS; epoch++) {
                Assertion[] assertions = epoch % 4 == 0 ? new Assertion[0] : new Assertion[] {Assertion.NO_CHECK};
                rig.window.post(world.group().include(rig.previous), assertions);
                world.barrier();
                try (Epoch _ = rig.window.start(world.group().include(rig.next), assertions)) {
                    rig.window.putLong(epoch, rig.next, rig.word(rig.next, 0));
                }
                rig.window.await();
                assertEquals(epoch, rig.load(0));
            }
        });
    }

    @MpiTest(ranks = 3)
    void groupsNameProcessesWhateverTheirRanksInTheWindow(Communicator world) {
        try (Communicator reversed = world.split(0, -world.rank())) {
            WindowFixture.each(WindowKind.ROUTES, reversed, 8, rig -> {
                rig.window.post(world.group().include(2 - rig.previous));
                try (Epoch _ = rig.window.start(world.group().include(2 - rig.next))) {
                    rig.window.putLong(rig.rank + 1L, rig.next, rig.word(rig.next, 0));
                }
                rig.window.await();
                assertEquals(rig.previous + 1, rig.load(0));
            });
        }
    }
}
