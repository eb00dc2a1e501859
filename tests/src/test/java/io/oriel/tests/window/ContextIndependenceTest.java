package io.oriel.tests.window;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.WindowContext;
import io.oriel.datatype.Datatype;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.runtime.Communicator;
import java.util.concurrent.CompletableFuture;

/** A context's flush returns while the target of another context's operations is stopped. */
@Setup(name = "ofi", environment = "ORIEL_TRANSPORT=ofi", jvmOptions = OnEveryTransport.QUICK_JIT)
@Setup(
        name = "ofi, one worker for all",
        environment = {"ORIEL_TRANSPORT=ofi", "ORIEL_CONTEXT_WORKERS=0"},
        jvmOptions = OnEveryTransport.QUICK_JIT)
class ContextIndependenceTest {
    @MpiTest(ranks = 2)
    void aFlushWaitsOnlyForItsOwnOperations(Communicator world) throws InterruptedException {
        long pid = world.allGather(ProcessHandle.current().pid())[1];
        try (Window window = Window.allocate(world, 2, Datatype.LONG);
                Epoch _ = window.lockAll();
                WindowContext stuck = window.newContext();
                WindowContext free = window.newContext()) {
            world.barrier();
            if (world.rank() == 0) {
                long _ = stuck.getLong(1, 0) + free.getLong(1, 0);
                CompletableFuture<Void> windowFlush;
                try (var _ = new StoppedRank(pid)) {
                    stuck.putLong(5, 1, 0);
                    window.putLong(6, 1, 1);
                    windowFlush = CompletableFuture.runAsync(window::flushAll);
                    free.putLong(7, 0, 0);
                    free.flush(1);
                    free.flushAll();
                    assertFalse(windowFlush.isDone());
                }
                windowFlush.join();
                assertEquals(5, free.getLong(1, 0));
            }
            world.barrier();
        }
    }
}
