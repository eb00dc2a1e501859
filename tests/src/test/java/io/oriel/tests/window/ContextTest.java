package io.oriel.tests.window;

import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.assertTickets;
import static io.oriel.tests.window.WindowAssertions.filled;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Window;
import io.oriel.WindowContext;
import io.oriel.WindowOperations;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;

/** Contexts have a window's operations, complete them on their own, and are covered by the window's calls. */
@OnEveryTransport
@Setup(
        name = "scalable endpoints",
        environment = {"ORIEL_TRANSPORT=ofi", "FI_PROVIDER=sockets", "ORIEL_CONTEXT_WORKERS=3"},
        jvmOptions = OnEveryTransport.QUICK_JIT,
        onlyRanks = 2)
class ContextTest {
    private static final int LARGE = 40_000;

    @MpiTest(
            ranks = {1, 2, 3},
            timeoutSeconds = 120)
    void moreThreadsThanWorkersMixAllOperations(Communicator world) {
        int threads = 6;
        int rounds = 4;
        WindowFixture.each(WindowKind.ROUTES, world, 8L * LARGE * (threads + 1), fixture -> {
            long[] tickets = new long[threads * rounds];
            fixture.epoch(() -> Threads.run(threads, thread -> {
                long own = fixture.word(fixture.next, LARGE * (thread + 1L));
                try (WindowContext context = fixture.window.newContext()) {
                    for (int round = 0; round < rounds; round++) {
                        tickets[thread * rounds + round] = context.fetchAndOp(1L, Op.SUM, 0, fixture.word(0, 0));
                        context.accumulate(filled(1, 20), Op.SUM, 0, fixture.word(0, 1));
                        long[] data = sequence(1000L * thread + round, round % 2 == 0 ? LARGE : 5);
                        long[] back = new long[data.length];
                        context.put(
                                round == 0 ? data : Arena.ofAuto().allocateFrom(JAVA_LONG, data), fixture.next, own);
                        context.flush(fixture.next);
                        context.rget(back, fixture.next, own).await();
                        assertArrayEquals(data, back);
                    }
                }
            }));
            assertTickets(world, tickets);
            assertArrayEquals(
                    filled(fixture.rank == 0 ? (long) tickets.length * fixture.size : 0, 20), fixture.load(1, 20));
        });
    }

    @MpiTest(
            ranks = {2, 3},
            timeoutSeconds = 120)
    void theWindowsCallsCompleteTheOperationsOfItsContexts(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8L * (LARGE + 2), fixture -> {
            fixture.store(0, 100 + fixture.rank);
            // The context stays open, and so is closed with the window.
            WindowContext context = fixture.window.newContext();
            for (SyncMode mode : SyncMode.values()) {
                long[] data = sequence(1_000_000L * mode.ordinal(), LARGE);
                long[] fetched = new long[1];
                mode.around(
                        fixture,
                        () -> {
                            context.put(data, fixture.next, fixture.word(fixture.next, 2));
                            context.get(fetched, fixture.next, fixture.word(fixture.next, 0));
                            context.putLong(mode.ordinal() + 1, fixture.next, fixture.word(fixture.next, 1));
                        },
                        () -> assertEquals(100 + fixture.next, fetched[0], mode.name()));
                assertEquals(mode.ordinal() + 1, fixture.load(1), mode.name());
                assertArrayEquals(data, fixture.load(2, LARGE), mode.name());
            }
        });
    }

    @MpiTest(ranks = 2)
    void aContextNeedsItsWindowsEpochAndUsesItsErrorHandler(Communicator world) {
        WindowFixture.each(WindowKind.ENDS, world, 8, fixture -> {
            List<Window> handled = new ArrayList<>();
            fixture.window.setErrorHandler((window, _) -> handled.add(window));
            try (WindowContext context = fixture.window.newContext()) {
                assertRefused(
                        ErrorClass.RMA_SYNC,
                        () -> context.putLong(1, fixture.next, fixture.word(fixture.next, 0)),
                        "putLong");
                assertRefused(ErrorClass.RMA_SYNC, () -> context.flush(fixture.next), "flush");
            }
            assertEquals(List.of(fixture.window, fixture.window), handled);
        });
    }

    @MpiTest(ranks = 2)
    void closingCompletesAndLaterCallsThrow(Communicator world) {
        WindowContext[] survivor = new WindowContext[1];
        WindowFixture.each(WindowKind.ENDS, world, 8, fixture -> {
            long at = fixture.word(fixture.next, 0);
            fixture.epoch(() -> {
                WindowContext context = fixture.window.newContext();
                context.putLong(7, fixture.next, at);
                context.close();
                assertEquals(7, fixture.window.getLong(fixture.next, at));
                context.close();
                assertRefused(ErrorClass.WIN, () -> context.putLong(8, fixture.next, at), "context is closed");
                assertRefused(ErrorClass.WIN, () -> context.flush(fixture.next), "context is closed");
                assertRefused(ErrorClass.WIN, context::flushAll, "context is closed");
                survivor[0] = fixture.window.newContext();
                assertEquals(7, survivor[0].getLong(fixture.next, at));
            });
        });
        assertRefused(ErrorClass.WIN, () -> survivor[0].getLong(0, 0), "window is freed");
        survivor[0].close();
    }

    @MpiTest(ranks = 2)
    void aRefusalGoesToTheContextThatCausedItAndToTheWindow(Communicator world) {
        WindowFixture.on(
                WindowKind.DYNAMIC_WITH_ARENA,
                world,
                8,
                fixture -> fixture.epoch(() -> {
                    try (WindowContext wrong = fixture.window.newContext();
                            WindowContext right = fixture.window.newContext()) {
                        for (WindowOperations flushed : List.of(wrong, fixture.window)) {
                            assertRefused(ErrorClass.RMA_RANGE, () -> {
                                wrong.putLong(1, fixture.next, 8);
                                right.putLong(1, fixture.next, fixture.word(fixture.next, 0));
                                assertDoesNotThrow(() -> right.flush(fixture.next));
                                flushed.flush(fixture.next);
                            });
                        }
                    }
                }));
    }
}
