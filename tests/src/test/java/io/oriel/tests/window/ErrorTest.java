package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.DOUBLE;
import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.assertZero;
import static io.oriel.tests.window.WindowAssertions.filled;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.Assertion;
import io.oriel.Epoch;
import io.oriel.Flavor;
import io.oriel.Group;
import io.oriel.LockType;
import io.oriel.Team;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.Job;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** Each wrong call throws its class, names its cause, writes nothing and leaves the window usable. */
@OnEveryTransport
class ErrorTest {
    private static final int WORDS = 4;

    /** One of the operations that take a buffer, a count and a type on each side. */
    private interface Transfer {
        void call(Object buffer, long count, Datatype type, int rank, long at, long targetCount, Datatype targetType);
    }

    private static List<Transfer> writes(Window w) {
        return List.of(
                w::put,
                w::rput,
                (b, n, t, rank, at, m, u) -> w.accumulate(b, n, t, rank, at, m, u, Op.REPLACE),
                (b, n, t, rank, at, m, u) -> w.raccumulate(b, n, t, rank, at, m, u, Op.SUM),
                (b, n, t, rank, at, m, u) -> w.accumulateScaled(2, b, n, t, rank, at, m, u),
                (b, n, t, rank, at, m, u) -> w.getAccumulate(b, n, t, new long[8], 8, LONG, rank, at, m, u, Op.SUM));
    }

    private static List<Transfer> reads(Window w) {
        return List.of(
                w::get,
                w::rget,
                (b, n, t, rank, at, m, u) -> w.getAccumulate(new long[] {1}, 1, LONG, b, n, t, rank, at, m, u, Op.SUM),
                (b, n, t, rank, at, m, u) -> w.rgetAccumulate(null, 0, null, b, n, t, rank, at, m, u, Op.NO_OP));
    }

    private static List<Transfer> transfers(Window w) {
        return Stream.concat(writes(w).stream(), reads(w).stream()).toList();
    }

    /** Returns every form of operation on one {@code long}. */
    private static List<Executable> scalarOperations(Window w, int rank, long at) {
        long[] one = {1};
        List<Executable> calls = new ArrayList<>(List.of(
                () -> w.putLong(1, rank, at),
                () -> w.getLong(rank, at),
                () -> w.put(one, rank, at),
                () -> w.accumulate(1L, Op.SUM, rank, at),
                () -> w.fetchAndOp(1L, Op.SUM, rank, at),
                () -> w.fetchAndOp(one, new long[1], LONG, rank, at, Op.SUM),
                () -> w.compareAndSwap(0L, 1L, rank, at),
                () -> w.compareAndSwap(one, new long[1], new long[1], LONG, rank, at)));
        transfers(w).forEach(transfer -> calls.add(() -> transfer.call(one, 1, LONG, rank, at, 1, LONG)));
        return calls;
    }

    /** Makes wrong calls on every kind of window, and then checks that the window is unchanged and still works. */
    private static void harmless(Communicator world, ThrowingConsumer<WindowFixture> mistakes) {
        WindowFixture.each(world, 8 * WORDS, fixture -> {
            mistakes.accept(fixture);
            fixture.syncAll();
            assertZero(fixture.memory);
            for (SyncMode sync : List.of(SyncMode.FENCE, SyncMode.PSCW, SyncMode.EXCLUSIVE_LOCK, SyncMode.LOCK_ALL)) {
                sync.around(
                        fixture,
                        () -> fixture.window.accumulate(1L, Op.SUM, fixture.next, fixture.word(fixture.next, 0)));
            }
            assertEquals(4, fixture.load(0));
        });
    }

    private static void harmlessInAnEpoch(Communicator world, Consumer<WindowFixture> mistakes) {
        harmless(world, fixture -> fixture.epoch(() -> mistakes.accept(fixture)));
    }

    @MpiTest(ranks = {1, 2})
    void ranks(Communicator world) {
        harmless(world, fixture -> {
            Window window = fixture.window;
            for (int rank : new int[] {-1, fixture.size, Integer.MAX_VALUE}) {
                assertRefused(ErrorClass.RANK, () -> window.lock(LockType.SHARED, rank), "rank " + rank);
                fixture.epoch(() -> {
                    List<Executable> calls = scalarOperations(window, rank, 0);
                    calls.add(() -> window.flush(rank));
                    calls.add(() -> window.unlock(rank));
                    calls.add(() -> window.put(new long[0], rank, 0));
                    calls.forEach(
                            call -> assertRefused(ErrorClass.RANK, call, "rank " + rank, "0 to " + (fixture.size - 1)));
                });
            }
        });
    }

    @MpiTest(ranks = {1, 2})
    void displacementsAndRanges(Communicator world) {
        Datatype backwards = Datatype.vector(2, 1, -1, LONG);
        Datatype gappy = Datatype.vector(2, 1, WORDS, LONG);
        harmlessInAnEpoch(world, fixture -> {
            Window window = fixture.window;
            long start = fixture.word(fixture.next, 0);
            List<Executable> outside = new ArrayList<>();
            for (long at : new long[] {start + 8 * WORDS - 7, start + 8 * WORDS, Long.MAX_VALUE - 3}) {
                outside.addAll(scalarOperations(window, fixture.next, at));
            }
            long[] buffer = filled(1, 8);
            for (Transfer transfer : transfers(window)) {
                outside.add(() -> transfer.call(buffer, WORDS + 1, LONG, fixture.next, start, WORDS + 1, LONG));
                outside.add(() -> transfer.call(buffer, 2, LONG, fixture.next, start, 1, backwards));
                outside.add(() -> transfer.call(buffer, 2, LONG, fixture.next, start, 1, gappy));
            }
            for (Executable call : outside) {
                assertRefused(
                        ErrorClass.RMA_RANGE,
                        () -> {
                            call.execute();
                            // In a dynamic window, it may be the target that checks the range.
                            if (fixture.kind.flavor == Flavor.DYNAMIC) {
                                window.flush(fixture.next);
                            }
                        },
                        "rank " + fixture.next);
            }
            assertArrayEquals(filled(1, 8), buffer);
            scalarOperations(window, fixture.next, -1)
                    .forEach(call -> assertRefused(ErrorClass.DISP, call, "-1 is negative"));
        });
    }

    @MpiTest
    void aDisplacementThatOverflowsDoesNotWrapIntoTheWindow(Communicator world) {
        try (Window window = Window.allocate(world, WORDS, LONG);
                Epoch _ = window.lockAll()) {
            for (long at : new long[] {1L << 60, 1L << 61, (1L << 61) + 1}) {
                scalarOperations(window, 0, at)
                        .forEach(call -> assertRefused(ErrorClass.RMA_RANGE, call, "displacement " + at));
            }
            scalarOperations(window, 0, Long.MIN_VALUE)
                    .forEach(call -> assertRefused(ErrorClass.DISP, call, "negative"));
            assertZero(window.memory());
        }
    }

    @MpiTest
    void countsAndTypes(Communicator world) {
        Datatype twice = Datatype.vector(2, 1, 0, LONG);
        harmlessInAnEpoch(world, fixture -> {
            int next = fixture.next;
            long at = fixture.word(next, 0);
            long[] buffer = filled(1, WORDS);
            for (Transfer t : transfers(fixture.window)) {
                assertRefused(ErrorClass.COUNT, () -> t.call(buffer, -1, LONG, next, at, 1, LONG), "-1 is negative");
                assertRefused(ErrorClass.COUNT, () -> t.call(buffer, 0, LONG, next, at, -2, LONG), "-2 is negative");
                assertRefused(
                        ErrorClass.COUNT, () -> t.call(buffer, 1L << 61, LONG, next, at, 1L << 61, LONG), "overflow");
                assertRefused(ErrorClass.TYPE, () -> t.call(buffer, 1, null, next, at, 1, LONG), "null");
                assertRefused(ErrorClass.TYPE, () -> t.call(buffer, 1, LONG, next, at, 1, null), "null");
                assertRefused(ErrorClass.TYPE, () -> t.call(buffer, 1, DOUBLE, next, at, 1, LONG), "DOUBLE", "LONG");
            }
            for (Transfer t : writes(fixture.window)) {
                assertRefused(ErrorClass.TRUNCATE, () -> t.call(buffer, 3, LONG, next, at, 2, LONG), "24 bytes", "16");
                assertRefused(ErrorClass.TYPE, () -> t.call(buffer, 2, LONG, next, at, 1, twice), "overlap");
            }
            for (Transfer t : reads(fixture.window)) {
                assertRefused(ErrorClass.TRUNCATE, () -> t.call(buffer, 2, LONG, next, at, 3, LONG), "24 bytes", "16");
                assertRefused(ErrorClass.TYPE, () -> t.call(buffer, 1, twice, next, at, 2, LONG), "overlap");
            }
            assertArrayEquals(filled(1, WORDS), buffer);
        });
    }

    @MpiTest
    void operationsAndTheTypesOfAccumulates(Communicator world) {
        Datatype mixed = Datatype.struct(new long[] {1, 1}, new long[] {0, 8}, new Datatype[] {LONG, DOUBLE});
        Datatype derived = Datatype.contiguous(1, LONG);
        harmlessInAnEpoch(world, fixture -> {
            Window w = fixture.window;
            int next = fixture.next;
            long at = fixture.word(next, 0);
            long[] ones = {1, 1};
            long[] result = {9, 9};
            assertRefused(ErrorClass.OP, () -> w.accumulate(1L, Op.NO_OP, next, at), "NO_OP", "fetch");
            assertRefused(ErrorClass.OP, () -> w.accumulate(ones, Op.NO_OP, next, at), "NO_OP", "fetch");
            assertRefused(ErrorClass.OP, () -> w.raccumulate(new long[] {1}, Op.NO_OP, next, at), "NO_OP", "fetch");
            assertRefused(ErrorClass.OP, () -> w.accumulate(ones, null, next, at), "null");
            assertRefused(ErrorClass.OP, () -> w.fetchAndOp(1L, null, next, at), "null");
            assertRefused(ErrorClass.OP, () -> w.fetchAndOp(1.0, Op.BXOR, next, at), "BXOR", "DOUBLE");
            assertRefused(ErrorClass.OP, () -> w.getAccumulate(ones, result, Op.MAXLOC, next, at), "MAXLOC", "LONG");
            assertRefused(
                    ErrorClass.TYPE,
                    () -> w.accumulate(ones, 1, mixed, next, at, 1, mixed, Op.REPLACE),
                    "one predefined type");
            assertRefused(
                    ErrorClass.TYPE, () -> w.accumulate(ones, 8, BYTE, next, at, 1, LONG, Op.BOR), "BYTE", "LONG");
            assertRefused(ErrorClass.TYPE, () -> w.fetchAndOp(ones, result, derived, next, at, Op.SUM), "predefined");
            assertRefused(
                    ErrorClass.TYPE,
                    () -> w.compareAndSwap(ones, new long[1], result, derived, next, at),
                    "predefined");
            assertArrayEquals(new long[] {9, 9}, result);
        });
    }

    @MpiTest(ranks = {1, 2})
    void buffers(Communicator world) {
        IdentityHashMap<Object, String> unusable = new IdentityHashMap<>();
        unusable.put(null, "null");
        unusable.put(new Long[] {1L}, "java.lang.Long[]");
        unusable.put(new byte[] {1, 1, 1, 1, 1, 1, 1}, "has 7");
        try (BufferStorage.Arenas arenas = new BufferStorage.Arenas()) {
            unusable.put(arenas.confined().allocate(8), "closed");
            unusable.put(arenas.shared().allocate(8), "closed");
            unusable.put(arenas.shared().allocate(8).asByteBuffer(), "closed");
        }
        Threads.run(1, _ -> unusable.put(Arena.ofConfined().allocate(8), "another thread"));
        List<Object> readOnly = List.of(
                Arena.ofAuto().allocate(8).asReadOnly(),
                MemorySegment.ofArray(new long[1]).asReadOnly(),
                ByteBuffer.allocateDirect(8).asReadOnlyBuffer());

        harmlessInAnEpoch(world, fixture -> {
            Window w = fixture.window;
            int next = fixture.next;
            long at = fixture.word(next, 0);
            long[] one = {1};
            List<Consumer<Object>> results = new ArrayList<>(List.of(
                    bad -> w.fetchAndOp(one, bad, LONG, next, at, Op.SUM),
                    bad -> w.compareAndSwap(one, new long[1], bad, LONG, next, at)));
            reads(w).forEach(read -> results.add(bad -> read.call(bad, 1, LONG, next, at, 1, LONG)));
            List<Consumer<Object>> all = new ArrayList<>(results);
            all.add(bad -> w.fetchAndOp(bad, new long[1], LONG, next, at, Op.SUM));
            all.add(bad -> w.compareAndSwap(bad, new long[1], new long[1], LONG, next, at));
            all.add(bad -> w.compareAndSwap(one, bad, new long[1], LONG, next, at));
            writes(w).forEach(write -> all.add(bad -> write.call(bad, 1, LONG, next, at, 1, LONG)));

            all.forEach(call ->
                    unusable.forEach((bad, cause) -> assertRefused(ErrorClass.BUFFER, () -> call.accept(bad), cause)));
            results.forEach(call ->
                    readOnly.forEach(bad -> assertRefused(ErrorClass.BUFFER, () -> call.accept(bad), "read-only")));
        });
    }

    @MpiTest
    void lockTypesAssertionsAndGroups(Job job) {
        harmless(job.world(), fixture -> {
            Window w = fixture.window;
            Group all = w.group();
            assertRefused(ErrorClass.LOCKTYPE, () -> w.lock(null, 0), "null");
            assertRefused(ErrorClass.ASSERT, () -> w.fence(Assertion.NO_CHECK), "not NO_CHECK");
            assertRefused(ErrorClass.ASSERT, () -> w.fence((Assertion) null), "not null");
            assertRefused(ErrorClass.ASSERT, () -> w.post(all, Assertion.NO_SUCCEED), "not NO_SUCCEED");
            assertRefused(ErrorClass.ASSERT, () -> w.start(all, Assertion.NO_PUT), "not NO_PUT");
            assertRefused(ErrorClass.ASSERT, () -> w.lock(LockType.SHARED, 0, Assertion.NO_STORE), "not NO_STORE");
            assertRefused(ErrorClass.ASSERT, () -> w.lockAll(Assertion.NO_PRECEDE), "not NO_PRECEDE");
            assertRefused(ErrorClass.GROUP, () -> w.post(null), "null");
            assertRefused(ErrorClass.GROUP, () -> w.start(null), "null");
        });
        harmless(job.self(), fixture -> {
            assertRefused(
                    ErrorClass.GROUP, () -> fixture.window.post(job.world().group()), "not one of the window's");
            assertRefused(
                    ErrorClass.GROUP, () -> fixture.window.start(job.world().group()), "not one of the window's");
        });
    }

    private static void assertOutOfTurn(String cause, Executable... calls) {
        for (Executable call : calls) {
            assertRefused(ErrorClass.RMA_SYNC, call, cause);
        }
    }

    private static Executable[] operations(WindowFixture fixture, int target) {
        return scalarOperations(fixture.window, target, fixture.word(target, 0)).toArray(Executable[]::new);
    }

    @MpiTest(ranks = {1, 2})
    void callsOutsideAnEpoch(Communicator world) {
        harmless(world, fixture -> {
            Window w = fixture.window;
            for (int round = 0; round < 2; round++) {
                assertOutOfTurn("no access epoch", operations(fixture, fixture.next));
                assertOutOfTurn(
                        "no access epoch",
                        () -> w.flush(fixture.next),
                        () -> w.flushLocal(fixture.next),
                        w::flushAll,
                        w::flushLocalAll);
                assertOutOfTurn("no lock", () -> w.unlock(fixture.next), w::unlockAll);
                assertOutOfTurn("no start", w::complete);
                assertOutOfTurn("no post", w::await, w::test);
                w.fence(Assertion.NO_SUCCEED);
            }
        });
    }

    @MpiTest
    void callsThatDoNotFitTheOpenEpoch(Communicator world) {
        harmless(world, fixture -> {
            Window w = fixture.window;
            Executable lock = () -> w.lock(LockType.SHARED, fixture.next);
            Executable start = () -> w.start(Group.empty());
            Executable post = () -> w.post(Group.empty());
            SyncMode.SHARED_LOCK.around(fixture, () -> {
                assertOutOfTurn("locked already", lock);
                assertOutOfTurn("a lock is held", start, w::lockAll, w::unlockAll, w::fence, w::complete, w::free);
                assertOutOfTurn("rank " + fixture.rank + " has no lock", () -> w.unlock(fixture.rank));
                assertOutOfTurn("no access epoch", operations(fixture, fixture.rank));
            });
            SyncMode.LOCK_ALL.around(
                    fixture,
                    () -> assertOutOfTurn(
                            "lockAll is held",
                            lock,
                            start,
                            w::lockAll,
                            () -> w.unlock(0),
                            w::fence,
                            w::free,
                            w::close));
            SyncMode.PSCW.around(fixture, () -> {
                assertOutOfTurn("start", lock, start, w::lockAll, w::fence, w::free);
                assertOutOfTurn("post", post);
                assertOutOfTurn("not in the group", operations(fixture, fixture.rank));
            });
            SyncMode.FENCE.around(fixture, () -> {
                w.getLong(fixture.next, fixture.word(fixture.next, 0));
                assertOutOfTurn("fence", lock, start, post, w::lockAll, w::free);
            });
            w.post(Group.empty());
            assertOutOfTurn("post", w::fence, w::free);
            w.await();
        });
    }

    @MpiTest
    void aRefusedOperationOpensNoFenceEpoch(Communicator world) {
        harmless(world, fixture -> {
            fixture.window.fence();
            // Finding that an address is not attached takes an access to the target.
            if (fixture.kind.flavor != Flavor.DYNAMIC) {
                assertRefused(
                        ErrorClass.RMA_RANGE,
                        () -> fixture.window.getLong(fixture.next, fixture.word(fixture.next, WORDS)));
            }
            assertRefused(
                    ErrorClass.BUFFER, () -> fixture.window.put(null, fixture.next, fixture.word(fixture.next, 0)));
            fixture.window.lockAll().close();
        });
    }

    @MpiTest
    void callsOnAFreedWindow(Communicator world) {
        List<Window> freed = new ArrayList<>();
        WindowFixture.each(world, 8, fixture -> {
            fixture.epoch(() -> fixture.window.getLong(0, fixture.word(0, 0)));
            freed.add(fixture.window);
        });
        for (Window w : freed) {
            List<Executable> calls = scalarOperations(w, 0, 0);
            calls.addAll(scalarOperations(w, Team.PROC_NULL, 0));
            calls.addAll(List.of(
                    w::free,
                    w::fence,
                    w::lockAll,
                    w::unlockAll,
                    w::flushAll,
                    w::sync,
                    w::complete,
                    w::await,
                    w::test,
                    w::memory,
                    w::name,
                    w::info,
                    w::group,
                    w::flavor,
                    () -> w.flush(0),
                    () -> w.lock(LockType.SHARED, 0),
                    () -> w.unlock(0),
                    () -> w.post(Group.empty()),
                    () -> w.start(Group.empty()),
                    () -> w.sharedMemory(0),
                    () -> w.attach(MemorySegment.NULL)));
            calls.forEach(call -> assertRefused(ErrorClass.WIN, call, "freed"));
            w.close();
        }
    }
}
