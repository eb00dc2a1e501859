package io.oriel.embedded;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.oriel.Epoch;
import io.oriel.Window;
import io.oriel.WindowContext;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.junit.MpiTest;
import io.oriel.metrics.OrielMetrics;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Ranks that are threads of one JVM. */
@Timeout(60)
class RankThreadsTest {
    @MpiTest(
            ranks = {1, 5},
            threads = true)
    void theExtensionRunsRanksAsThreads(Job job) {
        Communicator world = job.world();
        assertEquals("rank-" + world.rank(), Thread.currentThread().getName());
        assertContains(EmbeddedPrograms.exercise(job), world.size() + " on its node");
    }

    @Test
    void theFirstFailureIsRethrownAndEndsTheOtherRanksWaits() {
        var failure = new IOException("rank 2 gives up");
        var caught = assertThrows(
                IOException.class,
                () -> Job.run(4, job -> {
                    try (Window window =
                            Window.create(job.world(), Arena.ofAuto().allocate(8, 8), Datatype.LONG)) {
                        switch (job.world().rank()) {
                            case 0 -> window.fence();
                            case 1 -> window.awaitNotifications(0, 1);
                            case 2 -> throw failure;
                            default -> job.world().receive(new int[1], 1, Datatype.INT, Communicator.ANY_SOURCE, 0);
                        }
                    }
                }));
        assertSame(failure, caught);
        assertArrayEquals(new Throwable[0], caught.getSuppressed());
    }

    @Test
    void afterAnAbortEveryCallThrowsButTheMemoryStaysReadable() {
        var error = assertThrows(
                OrielException.class,
                () -> Job.run(2, job -> {
                    Communicator world = job.world();
                    Window window = Window.allocateShared(world, 1, Datatype.LONG);
                    WindowContext context = window.newContext();
                    MemorySegment memory = window.memory();
                    memory.set(ValueLayout.JAVA_LONG, 0, 5 + world.rank());
                    window.lockAll();
                    if (world.rank() == 0) {
                        world.receive(new int[1], 1, Datatype.INT, 1, 0);
                        job.abort(3);
                    } else {
                        world.send(new int[1], 1, Datatype.INT, 0, 0);
                        assertContains(
                                assertThrows(OrielException.class, world::barrier)
                                        .getMessage(),
                                "rank 0 has aborted the job");
                    }
                    for (Runnable call : List.<Runnable>of(
                            () -> window.put(new long[1], 0, 0),
                            () -> context.fetchAndOp(1L, Op.SUM, 1, 0),
                            () -> window.flush(0),
                            window::sync,
                            window::unlockAll,
                            window::free,
                            () -> world.send(new int[1], 1, Datatype.INT, 0, 0),
                            () -> Window.allocate(world, 1, Datatype.LONG))) {
                        assertEquals(
                                ErrorClass.PROC_FAILED,
                                assertThrows(OrielException.class, call::run).errorClass());
                    }
                    if (world.rank() == 1) {
                        // This rank's segment lies in the block of rank 0, which closes the job meanwhile.
                        Thread.sleep(700);
                    }
                    assertEquals(5 + world.rank(), window.memory().get(ValueLayout.JAVA_LONG, 0));
                    job.close();
                    assertFalse(memory.scope().isAlive());
                    assertTrue(job.failure().isPresent());
                }));
        assertTrue(error.getMessage().startsWith("rank 0 has aborted the job"), error::toString);
    }

    @Test
    void aRankThatCannotJoinFailsTheCall() {
        var error = assertThrows(OrielException.class, () -> Job.run(3, Map.of("ORIEL_LINK_TIMEOUT", "soon"), _ -> {}));
        assertContains(error.getMessage(), "ORIEL_LINK_TIMEOUT is 'soon'");
    }

    @Test
    void anInterruptOfTheCallerEndsTheRanks() {
        Thread caller = Thread.currentThread();
        var error = assertThrows(
                OrielException.class,
                () -> Job.run(2, job -> {
                    caller.interrupt();
                    job.world().receive(new int[1], 1, Datatype.INT, Communicator.ANY_SOURCE, 0);
                }));
        assertTrue(Thread.interrupted());
        assertContains(error.getMessage(), "interrupted");
    }

    @Test
    void theRanksOfOneJvmShareARegistry() {
        var registry = new SimpleMeterRegistry();
        for (int puts = 1; puts <= 2; puts++) {
            int count = puts;
            Job.run(2, job -> {
                new OrielMetrics(job).bindTo(registry);
                try (Window window = Window.allocate(job.world(), 1, Datatype.LONG);
                        Epoch _ = window.lockAll()) {
                    IntStream.range(0, count).forEach(_ -> window.put(new long[1], 0, 0));
                }
            });
            for (String rank : List.of("0", "1")) {
                assertEquals(
                        count,
                        registry.get("oriel.operations").tag("rank", rank).functionCounters().stream()
                                .mapToDouble(FunctionCounter::count)
                                .sum());
            }
        }
    }
}
