package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.ErrorHandler;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.error.ErrorClass;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import io.oriel.tests.window.WholeJob.Ending;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Tests how a job ends when a rank throws, or leaves windows open. */
class WholeJobTest {
    private static final String MESSAGE = "the program's own failure";

    /** The program that the ranks run; its argument names the scenario. */
    static final class Program {
        static void main(String[] arguments) {
            try (Job job = WholeJob.join()) {
                Communicator world = job.world();
                switch (arguments[0]) {
                    case "allocated" -> {
                        try (Window window = Window.allocate(world, 1, LONG)) {
                            failOnRankOne(world, window, arguments[1]);
                        }
                    }
                    case "created" -> {
                        try (Arena arena = Arena.ofShared();
                                Window window = Window.create(world, arena.allocate(8), LONG)) {
                            failOnRankOne(world, window, arguments[1]);
                        }
                    }
                    case "abort" -> {
                        Window window = Window.allocate(world, 1, LONG);
                        window.setErrorHandler(ErrorHandler.ABORT);
                        if (world.rank() == 1) {
                            window.unlockAll();
                        }
                        world.barrier();
                    }
                    default -> leaveWindowsOpen(world);
                }
            }
        }

        private static void failOnRankOne(Communicator world, Window window, String wait) {
            window.fence();
            if (wait.equals("fence")) {
                window.putLong(1, 0, 0);
            }
            if (world.rank() == 1) {
                throw new IllegalStateException(MESSAGE);
            }
            if (wait.equals("fence")) {
                window.fence();
            } else {
                world.barrier();
            }
        }

        /** Rank 0 leaves at once, holding a lock; the others then use its memory. */
        private static void leaveWindowsOpen(Communicator world) {
            Window.createDynamic(world).attach(Arena.ofShared().allocate(8));
            Window allocated = Window.allocate(world, 1, LONG);
            Window created = Window.create(world, Arena.ofShared().allocate(8), LONG);
            if (world.rank() == 0) {
                created.lock(LockType.EXCLUSIVE, 0);
                created.putLong(40, 0, 0);
            }
            world.barrier();
            if (world.rank() == 1) {
                Threads.sleep(200);
                created.lockAll();
                allocated.lockAll();
                allocated.accumulate(2L, Op.SUM, 0, 0);
                System.out.println("sum " + (created.getLong(0, 0) + allocated.fetchAndOp(0L, Op.NO_OP, 0, 0)));
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "sm, allocated, fence",
        "sm, created, barrier",
        "sm-no-copy, created, fence",
        "ofi, allocated, barrier",
        "ucx, created, barrier",
        "two-hosts, created, barrier"
    })
    @Tag("slow")
    void aRankThatThrowsOutOfAWindowEndsTheJobWithItsException(String route, String flavor, String wait)
            throws Exception {
        Ending ending = run(route, flavor, wait);
        assertEquals(1, ending.status(), ending.output());
        assertTrue(
                ending.output().contains("rank 1 in thread \"main\" java.lang.IllegalStateException: " + MESSAGE),
                ending.output());
    }

    @Test
    void theAbortingHandlerEndsTheJobWithTheErrorsCode() throws Exception {
        Ending ending = run("sm", "abort");
        assertEquals(ErrorClass.RMA_SYNC.code(), ending.status(), ending.output());
        assertTrue(ending.output().contains("no lockAll is there to match"), ending.output());
    }

    @ParameterizedTest
    @MethodSource("io.oriel.tests.window.WholeJob#routes")
    @Tag("slow")
    void aJobClosesWithLiveWindows(String route) throws Exception {
        Ending ending = run(route, "open");
        assertEquals(0, ending.status(), ending.output());
        assertEquals(
                List.of("sum 42"),
                ending.output()
                        .lines()
                        .filter(line -> !line.contains("incubator"))
                        .toList());
    }

    private static Ending run(String route, String... scenario) throws Exception {
        return new WholeJob(route, route.equals("sm") || route.equals("two-hosts") ? 3 : 2, Map.of())
                .run(Program.class, scenario);
    }
}
