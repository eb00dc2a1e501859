package io.oriel.growth;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Epoch;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.runtime.Communicator;
import java.util.concurrent.CompletableFuture;

/**
 * Tests the MCS queue of remote waiters. Only windows of five ranks or more use it, and the other suites run none of
 * those on a fabric.
 */
@Setup(name = "two hosts, auto", hosts = 2, environment = "ORIEL_TRANSPORT=auto")
class RemoteWaiterQueueTest {
    private static final long ROUNDS = 8;

    @MpiTest(ranks = 5, timeoutSeconds = 180)
    void localAndRemoteWaitersOfAllKindsExcludeEachOther(Communicator world) {
        int last = world.size() - 1;
        try (Window window = Window.allocate(world, 2, Datatype.LONG)) {
            for (long round = 0; round < ROUNDS; round++) {
                var other = CompletableFuture.runAsync(() -> increment(window, 0));
                increment(window, last);
                other.join();
                try (Epoch _ = round % 2 == 0 ? window.lockAll() : window.lock(LockType.SHARED, 0)) {
                    assertEquals(window.getLong(0, 0), window.getLong(0, 1));
                }
            }
            world.barrier();
            try (Epoch _ = window.lockAll()) {
                assertEquals(ROUNDS * world.size(), window.getLong(0, 0));
                assertEquals(ROUNDS * world.size(), window.getLong(last, 0));
            }
        }
    }

    /** The two words differ only while the lock is held. */
    private static void increment(Window window, int target) {
        try (Epoch _ = window.lock(LockType.EXCLUSIVE, target)) {
            for (int word = 0; word < 2; word++) {
                window.putLong(window.getLong(target, word) + 1, target, word);
                window.flush(target);
            }
        }
    }
}
