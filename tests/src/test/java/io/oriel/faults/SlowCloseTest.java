package io.oriel.faults;

import static io.oriel.datatype.Datatype.LONG;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.oriel.Window;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.time.Duration;
import org.junit.jupiter.api.Tag;

/**
 * The close of a created window waits for a slow rank, so that the window's arena can be closed. It stops waiting in a
 * deadlock.
 */
@Setup(name = "ofi", environment = "ORIEL_TRANSPORT=ofi")
@Tag("slow")
class SlowCloseTest {
    /** This is twice the time that it takes to find a deadlock. */
    private static final Duration SLOW = Duration.ofMillis(1200);

    @MpiTest(ranks = 3)
    void outwaitsASlowRankWhileAnOutsiderAndAnotherThreadWaitForThisOne(Communicator world)
            throws InterruptedException {
        Thread listener = new Thread(() -> world.receive(new int[1], 0, 0));
        try (Communicator part = world.split(world.rank() / 2, 0);
                Arena arena = Arena.ofShared();
                Window _ = Window.create(part, arena.allocate(8), LONG)) {
            if (world.rank() > 0) {
                listener.start();
            }
            if (world.rank() == 1) {
                Thread.sleep(SLOW);
            }
        }
        for (int rank = 1; world.rank() == 0 && rank < world.size(); rank++) {
            world.send(new int[1], rank, 0);
        }
        listener.join();
    }

    @MpiTest(ranks = 3)
    void givesWayToARankThatWaitsForItThroughAnother(Communicator world) {
        try (Communicator part = world.split(world.rank() / 2, 0)) {
            closeOutOfStep(part, world, 2);
        }
    }

    @MpiTest(ranks = 3)
    void givesWayToARankThatWaitsForAnyoneOnceNobodyRuns(Communicator world) {
        closeOutOfStep(world, world, Communicator.ANY_SOURCE);
    }

    @MpiTest(ranks = 3)
    void givesWayToRanksThatFreeAnotherWindowFirst(Communicator world) {
        try (Arena arena = Arena.ofShared()) {
            Window created = Window.create(world, arena.allocate(8), LONG);
            Window other = Window.allocate(world, 1, LONG);
            if (world.rank() == 2) {
                created.close();
                assertThrows(IllegalStateException.class, arena::close);
            }
            other.free();
            created.close();
            // The release of this window reaches rank 2 after the release of the first window.
            Window.allocate(world, 1, LONG).free();
        }
    }

    /** Rank 0 closes the window before it sends to rank 2, which sends to rank 1; those two close it afterwards. */
    private static void closeOutOfStep(Communicator team, Communicator world, int source) {
        try (Arena arena = Arena.ofShared()) {
            Window window = Window.create(team, arena.allocate(8), LONG);
            switch (world.rank()) {
                case 0 -> {
                    window.close();
                    assertThrows(IllegalStateException.class, arena::close);
                    world.send(new int[1], 2, 0);
                }
                case 2 -> {
                    world.receive(new int[1], source == 2 ? 0 : source, 0);
                    world.send(new int[1], 1, 0);
                }
                default -> world.receive(new int[1], source, 0);
            }
            window.close();
            // Rank 0 has released the window by the time that any other rank's close returns.
            world.barrier();
        }
    }
}
