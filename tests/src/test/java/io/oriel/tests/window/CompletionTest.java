package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.window.WindowAssertions.filled;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Epoch;
import io.oriel.LockType;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Tests what flushes promise at the origin and at the target, and that operations complete without a call by the
 * target.
 */
@OnEveryTransport
class CompletionTest {
    private static final int WORDS = 5000;
    private static final int[] COUNTS = {1, 100, 1100, WORDS};

    @MpiTest(ranks = 3)
    void afterAFlushTheTargetLoadsTheDataAndAThirdRankGetsIt(Communicator world) {
        WindowFixture.each(world, 8L * WORDS, fixture -> {
            Window window = fixture.window;
            MemorySegment buffer = Arena.ofAuto().allocate(JAVA_LONG, WORDS);
            fixture.epoch(() -> {
                for (int round = 0; round < 24; round++) {
                    int count = COUNTS[round % COUNTS.length];
                    long[] data = sequence(round + 1, count);
                    if (fixture.rank == 0) {
                        if (round % 3 == 0) {
                            window.accumulate(data, Op.REPLACE, 1, fixture.word(1, 0));
                        } else {
                            window.put(data, 1, fixture.word(1, 0));
                        }
                        Runnable flush = round < 12 ? () -> window.flush(1) : window::flushAll;
                        flush.run();
                        fixture.sendSignal(2);
                    } else if (fixture.rank == 2) {
                        fixture.hear(0);
                        window.rget(buffer, fixture.previous, fixture.word(1, 0))
                                .await();
                        assertArrayEquals(data, buffer.asSlice(0, 8L * count).toArray(JAVA_LONG));
                        fixture.sendSignal(1);
                    } else {
                        fixture.hear(2);
                        window.sync();
                        assertArrayEquals(data, fixture.load(0, count));
                    }
                    world.barrier();
                }
            });
        });
    }

    /** The signal goes through mapped memory, so it would overtake data that was still in a message. */
    @MpiTest(ranks = 3)
    void flushedDataIsThereBeforeASignalInAnotherWindowAndShowsThroughAnOverlappingOne(Communicator world) {
        WindowFixture.each(world, 8L * WORDS, fixture -> {
            MemorySegment buffer = Arena.ofAuto().allocate(JAVA_LONG, WORDS);
            try (Window signals = Window.allocate(world, 1, LONG);
                    Window overlapping = Window.create(world, fixture.memory, LONG);
                    Epoch _ = signals.lockAll();
                    Epoch _ = overlapping.lockAll();
                    Epoch _ = fixture.window.lockAll()) {
                for (long round = 1; round <= 20; round++) {
                    if (fixture.rank == 0) {
                        fixture.window.putLong(round, 1, fixture.word(1, 7));
                        fixture.window.flush(1);
                        signals.accumulate(round, Op.REPLACE, 2, 0);
                        signals.flush(2);
                        fixture.hear(2);
                    } else if (fixture.rank == 2) {
                        while (signals.fetchAndOp(0L, Op.NO_OP, 2, 0) != round) {
                            signals.sync();
                        }
                        overlapping.rget(buffer, 1, 0).await();
                        assertEquals(round, buffer.getAtIndex(JAVA_LONG, 7));
                        fixture.sendSignal(0);
                    }
                }
            }
        });
    }

    @MpiTest
    void aSourceMayBeOverwrittenAfterLocalCompletion(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8L * WORDS, fixture -> {
            MemorySegment source = Arena.ofAuto().allocate(JAVA_LONG, 2L * WORDS);
            long at = fixture.word(fixture.next, 0);
            for (int round = 0; round < 24; round++) {
                int count = COUNTS[round % COUNTS.length];
                Datatype type = Datatype.vector(count, 1, 1 + round / 12, LONG);
                Runnable put = () -> fixture.window.put(source, 1, type, fixture.next, at, count, LONG);
                Runnable spoil = () -> source.fill((byte) -1);
                source.fill((byte) (round + 1));
                switch (round % 3) {
                    case 0 -> SyncMode.FLUSH_LOCAL.around(fixture, put, spoil);
                    case 1 ->
                        SyncMode.FLUSH_LOCAL_ALL.around(
                                fixture,
                                () -> fixture.window.accumulate(
                                        source, 1, type, fixture.next, at, count, LONG, Op.REPLACE),
                                spoil);
                    default ->
                        fixture.epoch(() -> {
                            fixture.window
                                    .rput(source, 1, type, fixture.next, at, count, LONG)
                                    .await();
                            spoil.run();
                        });
                }
                assertArrayEquals(filled((round + 1) * 0x0101010101010101L, count), fixture.load(0, count));
            }
        });
    }

    /**
     * The target makes no call until it sees the origin's last write, so only its progress thread can have handled the
     * operations.
     */
    @MpiTest
    void operationsCompleteWhileTheTargetSleepsOrComputes(Communicator world) {
        WindowFixture.each(world, 8L * (WORDS + 1), fixture -> {
            Window window = fixture.window;
            for (long round = 1; round <= 2; round++) {
                fixture.syncAll();
                if (fixture.rank == 1) {
                    while ((long) JAVA_LONG.varHandle().getVolatile(fixture.memory, 8L * WORDS) != round) {
                        Threads.sleep(round == 1 ? 5 : 0);
                    }
                    continue;
                }
                Threads.sleep(5);
                long[] got = new long[WORDS];
                long first = fixture.word(1, 0);
                try (Epoch _ = window.lock(LockType.EXCLUSIVE, 1)) {
                    window.put(Arena.ofAuto().allocateFrom(JAVA_LONG, sequence(0, WORDS)), 1, first);
                    window.flush(1);
                    window.accumulate(filled(1, WORDS), Op.SUM, 1, first);
                    assertEquals(1, window.fetchAndOp(5L, Op.SUM, 1, first));
                    assertEquals(6, window.compareAndSwap(6L, 1L, 1, first));
                    window.flush(1);
                    window.get(got, 1, first);
                }
                assertArrayEquals(sequence(1, WORDS), got);
                try (Epoch _ = window.lockAll()) {
                    window.putLong(round, 1, fixture.word(1, WORDS));
                }
            }
        });
    }

    @MpiTest
    void aPollingLoopSeesWhatWasOnlyFlushedLocally(Communicator world) {
        WindowFixture.each(
                world,
                8,
                fixture -> fixture.epoch(() -> {
                    for (long round = 1; round <= 100; round++) {
                        fixture.window.accumulate(round, Op.REPLACE, fixture.next, fixture.word(fixture.next, 0));
                        fixture.window.flushLocal(fixture.next);
                        while (fixture.load(0) < round) {
                            fixture.window.sync();
                        }
                        assertTrue(fixture.load(0) <= round + 1);
                    }
                }));
    }
}
