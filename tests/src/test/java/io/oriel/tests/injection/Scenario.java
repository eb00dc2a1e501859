package io.oriel.tests.injection;

import static io.oriel.datatype.Datatype.DOUBLE;
import static io.oriel.datatype.Datatype.LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Assertion;
import io.oriel.Group;
import io.oriel.LockType;
import io.oriel.Request;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.ops.Op;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Map;
import java.util.function.BiConsumer;

/** The kinds of operation into which faults are injected. Rank 0 is the origin. Each checks its data if nothing threw. */
@SuppressWarnings({"ImmutableEnumChecker", "UnusedVariable"}) // The bodies are constants, and share one signature.
enum Scenario {
    SMALL_GET((t, w) -> get(t, w, t.buffer.asSlice(0, 8))),
    LARGE_GET((t, w) -> get(t, w, t.buffer)),
    LARGE_PUT(Scenario::put),
    REQUESTS(Scenario::requests),
    SCALAR_ATOMIC(Scenario::fetchAndOp),
    BULK_ATOMICS(Map.of("oriel_integer_atomics", "nic"), (t, w) -> getAccumulate(t, w, 4, LONG)),
    EMULATION_AT_THE_ORIGIN(Map.of("oriel_emulation", "origin"), (t, w) -> getAccumulate(t, w, 8, DOUBLE)),
    DYNAMIC_GET((t, w) -> get(t, w, t.buffer)),
    LOCKS(Scenario::locks),
    FENCE(Scenario::fence),
    PSCW(Scenario::pscw),
    MESSAGES(Scenario::messages),
    WINDOW_LIFE(Scenario::windowLife);

    private final Map<String, String> info;
    private final BiConsumer<ScenarioRun, Window> body;

    Scenario(BiConsumer<ScenarioRun, Window> body) {
        this(Map.of(), body);
    }

    Scenario(Map<String, String> info, BiConsumer<ScenarioRun, Window> body) {
        this.info = info;
        this.body = body;
    }

    /** Creates the window before any fault is injected. The call is collective. */
    void prepare(ScenarioRun t) {
        if (this == DYNAMIC_GET) {
            t.window = Window.createDynamic(t.world);
            t.base = t.world.allGather(t.window.attach(t.memory))[1];
        } else {
            t.window = Window.create(t.world, t.memory, Long.BYTES, info);
        }
    }

    void run(ScenarioRun t) {
        body.accept(t, t.window);
    }

    private static void passive(ScenarioRun t, Window w, Runnable operations) {
        if (t.rank == 0) {
            t.call(() -> w.lockAll(Assertion.NO_CHECK));
            operations.run();
            t.call(w::unlockAll);
        }
    }

    private static void get(ScenarioRun t, Window w, MemorySegment result) {
        passive(t, w, () -> {
            if (t.starting(() -> w.get(result.fill((byte) 0), 1, t.base))) {
                t.call(() -> w.flush(0));
                if (t.reporting(() -> w.flush(1))) {
                    assertStored(result);
                }
            }
        });
    }

    private static void put(ScenarioRun t, Window w) {
        passive(t, w, () -> {
            if (t.starting(() -> w.put(t.buffer.copyFrom(t.memory), 1, 0))) {
                t.reporting(w::flushAll);
            }
        });
    }

    private static void requests(ScenarioRun t, Window w) {
        passive(t, w, () -> {
            Request[] requests = new Request[2];
            long[] small = new long[1];
            if (t.starting(() -> requests[0] = w.rget(t.buffer.fill((byte) 0), 1, 0))) {
                t.call(() -> requests[1] = w.rget(small, 1, 0));
                t.call(requests[1]::await);
                assertEquals(ScenarioRun.STORED, small[0]);
                if (t.reporting(requests[0]::await)) {
                    assertStored(t.buffer);
                }
            }
        });
    }

    private static void fetchAndOp(ScenarioRun t, Window w) {
        passive(t, w, () -> t.reporting(() -> assertEquals(ScenarioRun.STORED, w.fetchAndOp(0L, Op.SUM, 1, 0))));
    }

    private static void getAccumulate(ScenarioRun t, Window w, int count, Datatype type) {
        passive(t, w, () -> {
            MemorySegment result = t.buffer.asSlice(0, count * 8L).fill((byte) 0);
            if (t.reporting(
                    () -> w.getAccumulate(t.memory, count, type, result, count, type, 1, 0, count, type, Op.MAX))) {
                t.call(() -> w.flush(1));
                assertStored(result);
            }
        });
    }

    private static void locks(ScenarioRun t, Window w) {
        t.call(() -> w.lock(LockType.EXCLUSIVE, 1 - t.rank));
        boolean started = t.starting(() -> w.get(t.buffer.fill((byte) 0), 1 - t.rank, 0));
        if (t.reporting(() -> w.unlock(1 - t.rank)) && started) {
            assertStored(t.buffer);
        }
        t.call(() -> w.lockAll().close());
    }

    private static void fence(ScenarioRun t, Window w) {
        t.call(w::fence);
        boolean started = t.starting(() -> w.get(t.buffer.fill((byte) 0), 1 - t.rank, 0));
        if (t.reporting(() -> w.fence(Assertion.NO_SUCCEED)) && started) {
            assertStored(t.buffer);
        }
    }

    private static void pscw(ScenarioRun t, Window w) {
        Group other = t.world.group().include(1 - t.rank);
        t.call(() -> w.post(other));
        t.call(() -> w.start(other));
        boolean started = t.starting(() -> w.get(t.buffer.fill((byte) 0), 1 - t.rank, 0));
        if (t.reporting(w::complete) && started) {
            assertStored(t.buffer);
        }
        t.call(w::await);
    }

    private static void messages(ScenarioRun t, Window unused) {
        for (int words : new int[] {1, ScenarioRun.WORDS}) {
            if (t.rank == 1) {
                t.reporting(() -> t.world.send(t.memory, words, LONG, 0, 0));
            } else if (t.reporting(() -> t.world.receive(t.buffer.fill((byte) 0), words, LONG, 1, 0))) {
                assertStored(t.buffer.asSlice(0, words * 8L));
            }
        }
        t.call(t.world::barrier);
    }

    private static void windowLife(ScenarioRun t, Window unused) {
        Window[] created = new Window[1];
        if (t.reporting(() -> created[0] = Window.create(t.world, t.memory, LONG))) {
            t.call(created[0]::fence);
            t.call(created[0]::free);
        }
    }

    private static void assertStored(MemorySegment data) {
        assertTrue(
                Arrays.stream(data.toArray(JAVA_LONG)).allMatch(word -> word == ScenarioRun.STORED),
                "no call threw, but the data is wrong");
    }
}
