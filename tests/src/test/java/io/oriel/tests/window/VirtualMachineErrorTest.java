package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Window;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import io.oriel.tests.window.WholeJob.Ending;
import java.lang.foreign.Arena;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A program catches an {@code OutOfMemoryError} or a {@code StackOverflowError} while it uses a window. */
@Tag("slow")
class VirtualMachineErrorTest {
    /** The program that the ranks run; its arguments name the scenario. */
    static final class Program {
        private static final long[] ONE = {1};

        @SuppressWarnings("JdkObsolete") // An array list would fail to grow long before the heap is full.
        private static List<long[]> hog = new LinkedList<>();

        static void main(String[] arguments) throws InterruptedException {
            try (Job job = WholeJob.join()) {
                Communicator world = job.world();
                Window window = arguments[1].equals("allocated")
                        ? Window.allocate(world, 1, LONG)
                        : Window.create(world, Arena.global().allocate(8, 8), LONG);
                window.lockAll();
                if (arguments[0].equals("heap")) {
                    fillHeap(world, window);
                } else {
                    overflow(world, window, arguments[2]);
                }
                window.unlockAll();
                window.free();
                System.out.println("went on correctly");
            }
        }

        /** Rank 0's heap is full while rank 1 counts in its window, and while it counts in rank 1's. */
        private static void fillHeap(Communicator world, Window window) {
            int other = 1 - world.rank();
            long count = 0;
            for (; count < 500; count++) {
                window.fetchAndOp(1L, Op.SUM, other, 0);
            }
            world.barrier();
            long end = System.nanoTime() + 1_500_000_000L;
            for (int words = 1 << 16; world.rank() == 0 && words > 0; words /= 4) {
                try {
                    while (true) {
                        hog.add(new long[words]);
                    }
                } catch (OutOfMemoryError _) {
                    // Shorter arrays fill what is left.
                }
            }
            // For half the time rank 0 makes no call, so its progress thread has to handle the operations.
            for (long left; (left = end - System.nanoTime()) > 0; ) {
                if (other == 0 || left < 700_000_000) {
                    window.fetchAndOp(1L, Op.SUM, other, 0);
                    count++;
                }
            }
            hog = null;
            assertEquals(count, window.fetchAndOp(0L, Op.NO_OP, other, 0));
        }

        private static void overflow(Communicator world, Window window, String kind) throws InterruptedException {
            Runnable call = switch (kind) {
                case "accumulate" -> () -> window.accumulate(ONE, Op.MAX, 1, 0);
                case "fetch" -> () -> window.fetchAndOp(1L, Op.MAX, 1, 0);
                case "request" -> () -> window.rget(new long[1], 1, 0).await();
                default -> () -> world.startSend(ONE, 1, LONG, 0, 0).await();
            };
            if (world.rank() == 0) {
                call.run();
                Thread walker = Thread.ofPlatform().stackSize(200_000).start(() -> {
                    try {
                        recurse(call);
                    } catch (StackOverflowError _) {
                        // The program goes on as if nothing had happened.
                    }
                });
                walker.join();
            }
            world.barrier();
            window.fetchAndOp(1L, Op.MAX, 1, 0);
            assertEquals(1, window.fetchAndOp(0L, Op.NO_OP, 1, 0));
        }

        @SuppressWarnings("InfiniteRecursion")
        private static void recurse(Runnable call) {
            call.run();
            recurse(call);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sm", "ofi", "ucx"})
    void theJobGoesOnAfterAFullHeap(String route) throws Exception {
        Ending ending =
                new WholeJob(route, 2, Map.of("JAVA_TOOL_OPTIONS", "-Xmx24m")).run(Program.class, "heap", "created");
        assertEquals(0, ending.status(), ending.output());
    }

    @ParameterizedTest
    @CsvSource({
        "sm, allocated, accumulate",
        "sm, created, fetch",
        "sm, created, message",
        "ofi, allocated, fetch",
        "ucx, allocated, request"
    })
    void theJobGoesOnOrEndsNamingAStackOverflow(String route, String flavor, String call) throws Exception {
        Ending ending = new WholeJob(route, 2, Map.of()).run(Program.class, "stack", flavor, call);
        assertFalse(ending.output().contains("timed out") || ending.output().contains("Assertion"), ending.output());
        assertTrue(
                ending.output()
                        .contains(
                                ending.status() == 0
                                        ? "went on correctly"
                                        : "java.lang.StackOverflowError inside Oriel"),
                ending.output());
    }
}
