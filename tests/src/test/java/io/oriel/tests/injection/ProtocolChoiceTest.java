package io.oriel.tests.injection;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Assertion;
import io.oriel.Epoch;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.junit.MpiTest;
import io.oriel.junit.Setup;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.tests.window.OnEveryTransport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.logging.Logger;

/** Watches which calls of the transport the window protocols make. */
@Setup(
        name = "watched ofi",
        environment = "ORIEL_TRANSPORT=faulty",
        jvmOptions = {FaultyProvider.OVER + "ofi", OnEveryTransport.QUICK_JIT})
class ProtocolChoiceTest {
    private final FaultInjector watcher = new FaultInjector(Set.of());

    @MpiTest
    void withTheNicsAtomicsEveryKindOfLockUsesThem(Communicator outer) {
        for (String atomics : List.of("nic", "auto")) {
            onWindow(outer, Map.of("oriel_integer_atomics", atomics), window -> {
                List<Supplier<Epoch>> locks = List.of(
                        window::lockAll,
                        () -> window.lock(LockType.SHARED, 1),
                        () -> window.lock(LockType.EXCLUSIVE, 1));
                for (Supplier<Epoch> lock : outer.rank() == 0 ? locks : List.<Supplier<Epoch>>of()) {
                    watcher.called().clear();
                    lock.get().close();
                    assertEquals(atomics.equals("nic"), watcher.called().contains("RemoteMemory.tryAtomic"));
                }
            });
        }
    }

    @MpiTest
    void aRankThatPollsItsOwnWindowServesTheUpdateThatItWaitsFor(Communicator outer) {
        List<ToLongFunction<Window>> polls = List.of(
                window -> window.getLong(1, 0),
                window -> window.fetchAndOp(0L, Op.NO_OP, 1, 0),
                window -> {
                    long[] flag = new long[1];
                    window.fetchAndOp(null, flag, Datatype.LONG, 1, 0, Op.NO_OP);
                    window.flush(1);
                    return flag[0];
                },
                window -> {
                    long[] flag = new long[1];
                    window.rget(flag, 1, 0).await();
                    return flag[0];
                });
        watcher.idleProgressThreads(true);
        onWindow(outer, Map.of(), window -> {
            try (Epoch _ = window.lockAll(Assertion.NO_CHECK)) {
                for (int round = 1; round <= polls.size(); round++) {
                    if (outer.rank() == 0) {
                        // Each flush returns only once rank 1 has served it, and rank 1 answers before it goes on.
                        window.accumulate(1L, Op.SUM, 1, 0);
                        window.flush(1);
                        while (window.getLong(0, 0) < round) {
                            Thread.onSpinWait();
                        }
                    } else {
                        while (polls.get(round - 1).applyAsLong(window) < round) {
                            Thread.onSpinWait();
                        }
                        assertEquals(round, window.getLong(1, 0));
                        window.accumulate(1L, Op.SUM, 0, 0);
                        window.flushLocal(0);
                    }
                }
            }
        });
    }

    @MpiTest
    void getsIntoAConfinedArenaEarnOneHintUnlessEachIsFlushed(Communicator outer) {
        List<String> logged = new CopyOnWriteArrayList<>();
        Logger logger = Logger.getLogger("io.oriel");
        logger.setFilter(entry -> !logged.add(entry.getMessage()));
        onWindow(outer, Map.of(), window -> {
            try (Arena arena = Arena.ofConfined();
                    Epoch _ = window.lockAll()) {
                MemorySegment result = arena.allocate(JAVA_LONG);
                for (int i = 0; outer.rank() == 0 && i < 3500; i++) {
                    window.get(result, 1, 0);
                    if (i < 1100) {
                        window.flush(1);
                        assertEquals(List.of(), logged);
                    }
                }
            }
        });
        logger.setFilter(null);
        assertEquals(
                outer.rank() == 0 ? 1 : 0,
                logged.stream().filter(line -> line.contains("confined arenas")).count());
    }

    @MpiTest
    void aNotifiedPutIsOneMessageAndSoAreAThousandIndexedWords(Communicator outer) {
        onWindow(outer, Map.of(), window -> {
            try (Epoch _ = window.lockAll(Assertion.NO_CHECK)) {
                if (outer.rank() == 1) {
                    window.awaitNotifications(0, 2);
                    return;
                }
                assertEquals(0, window.getLong(1, 0));
                assertEquals(1, watcher.countTransfers(() -> window.putNotify(new long[1], 1, 0, 0)));
                int[] ranks = new int[1000];
                Arrays.fill(ranks, 1);
                assertEquals(1, watcher.countTransfers(() -> {
                    window.scatterAccumulate(new long[1000], 1, Op.SUM, ranks, new long[1000]);
                    window.sendNotification(1, 0);
                }));
            }
        });
    }

    private void onWindow(Communicator outer, Map<String, String> info, Consumer<Window> body) {
        InnerJob job = new InnerJob(outer, watcher);
        job.run(outer, () -> {
            Window window = Window.allocate(job.world, 1, Datatype.LONG, info);
            body.accept(window);
            window.free();
        });
        job.run(outer, job::close);
    }
}
