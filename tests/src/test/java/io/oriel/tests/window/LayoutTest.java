package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.BYTE;
import static io.oriel.datatype.Datatype.DOUBLE;
import static io.oriel.datatype.Datatype.INT;
import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.window.WindowAssertions.assertSameBytes;
import static io.oriel.tests.window.WindowAssertions.assertZero;
import static io.oriel.tests.window.WindowAssertions.filled;
import static io.oriel.tests.window.WindowAssertions.randomBytes;
import static io.oriel.tests.window.WindowAssertions.sequence;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Epoch;
import io.oriel.LockType;
import io.oriel.Request;
import io.oriel.Team;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.Order;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.SplittableRandom;

@OnEveryTransport
class LayoutTest {
    private static final int N = 40;

    @MpiTest(ranks = {1, 3})
    void aMatrixIsTransposedByEitherSide(Communicator world) {
        Datatype columns = Datatype.resized(Datatype.vector(N, 1, N, LONG), 0, 8);
        long[] matrix = sequence(0, N * N);
        long[] transposed = new long[N * N];
        Arrays.setAll(transposed, i -> matrix[i % N * N + i / N]);
        WindowFixture.each(world, 8L * N * N, fixture -> {
            long at = fixture.word(fixture.next, 0);
            fixture.epoch(() -> fixture.window.put(matrix, N * N, LONG, fixture.next, at, N, columns));
            assertArrayEquals(transposed, fixture.load(0, N * N));

            long[] back = new long[N * N];
            fixture.epoch(() -> fixture.window.get(back, N, columns, fixture.next, at, N * N, LONG));
            assertArrayEquals(matrix, back);

            fixture.epoch(() -> fixture.window.accumulate(matrix, N, columns, fixture.next, at, N * N, LONG, Op.BXOR));
            assertZero(fixture.memory);
        });
    }

    @MpiTest(ranks = {1, 3})
    void sumThroughAPatchChangesOnlyItsEntries(Communicator world) {
        long[] sizes = {N, N};
        Datatype subarray = Datatype.subarray(sizes, new long[] {3, 4}, new long[] {2, 5}, Order.C, LONG);
        Datatype fortran = Datatype.subarray(sizes, new long[] {4, 3}, new long[] {5, 2}, Order.FORTRAN, LONG);
        Datatype indexed = Datatype.indexedBlock(4, new long[] {2 * N + 5, 3 * N + 5, 4 * N + 5}, LONG);
        long[] expected = new long[N * N];
        Arrays.setAll(expected, i -> i / N >= 2 && i / N < 5 && i % N >= 5 && i % N < 9 ? 15 : 10);
        WindowFixture.each(world, 8L * N * N, fixture -> {
            for (Datatype patch : List.of(subarray, fortran, indexed)) {
                fixture.store(0, filled(10, N * N));
                fixture.epoch(() -> fixture.window.accumulate(
                        filled(5, N * N), 1, indexed, fixture.next, fixture.word(fixture.next, 0), 1, patch, Op.SUM));
                assertArrayEquals(expected, fixture.load(0, N * N));
            }
        });
    }

    @MpiTest
    void structsLeaveTheirPaddingAlone(Communicator world) {
        int count = 1500;
        Datatype padded = Datatype.of(MemoryLayout.structLayout(
                JAVA_BYTE, MemoryLayout.paddingLayout(7), JAVA_DOUBLE, JAVA_INT, MemoryLayout.paddingLayout(4)));
        Datatype packed = Datatype.resized(
                Datatype.struct(new long[] {1, 1, 1}, new long[] {0, 1, 9}, new Datatype[] {BYTE, DOUBLE, INT}), 0, 13);
        MemorySegment records = randomBytes(1, 13L * count);
        MemorySegment expected = randomBytes(2, 24L * count);
        for (long i = 0; i < count; i++) {
            MemorySegment.copy(records, 13 * i, expected, 24 * i, 1);
            MemorySegment.copy(records, 13 * i + 1, expected, 24 * i + 8, 12);
        }
        WindowFixture.each(world, 24L * count, fixture -> {
            long at = fixture.at(fixture.next, 0);
            fixture.memory.copyFrom(randomBytes(2, 24L * count));
            fixture.epoch(() -> fixture.window.put(records, count, packed, fixture.next, at, count, padded));
            assertSameBytes(expected, fixture.memory, "the window");

            MemorySegment back = Arena.ofAuto().allocate(13L * count);
            fixture.epoch(() -> fixture.window.get(back, count, packed, fixture.next, at, count, padded));
            assertSameBytes(records, back, "the result");
        });
    }

    @MpiTest
    void trueBoundsDecideTheRange(Communicator world) {
        Datatype backwards = Datatype.vector(4, 1, -1, LONG);
        Datatype roomy = Datatype.resized(LONG, -64, 1 << 20);
        Datatype offset = Datatype.hindexedBlock(1, new long[] {-8}, LONG);
        WindowFixture.each(world, 48, fixture -> {
            fixture.epoch(() -> {
                fixture.window.put(sequence(1, 4), 4, LONG, fixture.next, fixture.word(fixture.next, 3), 1, backwards);
                fixture.window.put(new long[] {5}, 1, LONG, fixture.next, fixture.word(fixture.next, 4), 1, roomy);
                fixture.window.accumulate(
                        new long[] {6}, 1, LONG, fixture.next, fixture.word(fixture.next, 6), 1, offset, Op.SUM);
            });
            assertArrayEquals(new long[] {4, 3, 2, 1, 5, 6}, fixture.load(0, 6));
        });
    }

    @MpiTest
    void blocksMayLieFarApart(Communicator world) {
        long far = (8 << 20) - 2;
        Datatype ends = Datatype.indexedBlock(2, new long[] {far, 1}, LONG);
        WindowFixture.each(
                EnumSet.of(WindowKind.CREATE_OVER_FILE, WindowKind.DYNAMIC_WITH_ALLOC_MEM),
                world,
                8 * (far + 2),
                fixture -> {
                    fixture.epoch(() -> fixture.window.put(
                            sequence(1, 4), 4, LONG, fixture.next, fixture.word(fixture.next, 0), 1, ends));
                    assertArrayEquals(new long[] {0, 3, 4, 0}, fixture.load(0, 4));
                    assertArrayEquals(new long[] {0, 1, 2}, fixture.load(far - 1, 3));
                });
    }

    @MpiTest
    void aDestinationMayBeLongerAndASourceMayOverlapItself(Communicator world) {
        Datatype thrice = Datatype.vector(3, 1, 0, LONG);
        WindowFixture.each(world, 40, fixture -> {
            long at = fixture.word(fixture.next, 0);
            fixture.epoch(() -> fixture.window.put(new long[] {7}, 1, thrice, fixture.next, at, 5, LONG));
            assertArrayEquals(new long[] {7, 7, 7, 0, 0}, fixture.load(0, 5));

            long[] got = filled(-1, 4);
            fixture.epoch(() -> fixture.window.get(got, 4, LONG, fixture.next, at, 1, thrice));
            assertArrayEquals(new long[] {7, 7, 7, -1}, got);
        });
    }

    @MpiTest(timeoutSeconds = 180)
    void generatedLayoutsUnderEveryEpochAndFlush(Communicator world) {
        int most = 262_144;
        SplittableRandom random = new SplittableRandom(7);
        int[] turn = {0};
        WindowFixture.each(WindowKind.ROUTES, world, 4L * TypeShape.SPREAD * most, fixture -> {
            int[] counts = {1, 6, 510, 4096};
            for (SyncMode sync : SyncMode.values()) {
                // On a fabric, each kind of window takes only some of the counts.
                for (int i = 0; i < fixture.rounds(counts.length, counts.length, 1); i++) {
                    roundTrip(fixture, sync, random, counts[(i + sync.ordinal() + turn[0]) % counts.length]);
                }
            }
            turn[0]++;
            if (!WindowFixture.ON_FABRIC || WindowKind.ENDS.contains(fixture.kind)) {
                roundTrip(fixture, SyncMode.values()[random.nextInt(SyncMode.values().length)], random, most);
            }
        });
    }

    /** All ranks draw the same random values, so each knows what the other sent. */
    private static void roundTrip(WindowFixture fixture, SyncMode sync, SplittableRandom random, int n) {
        TypeShape here = TypeShape.random(random, ElementModel.INT, n);
        TypeShape there = TypeShape.random(random, ElementModel.INT, n);
        String what = sync + " from " + here + " to " + there;
        long at = fixture.at(fixture.next, 0);
        MemorySegment data = Arena.ofAuto().allocate(4 * here.reach()).copyFrom(randomBytes(n, 4 * here.reach()));
        MemorySegment model = MemorySegment.ofArray(
                fixture.memory.asSlice(0, 4 * there.reach()).toArray(JAVA_BYTE));

        sync.around(
                fixture,
                () -> fixture.window.put(data, here.count, here.type, fixture.next, at, there.count, there.type));
        here.apply(Op.REPLACE, data, there, model);
        sync.around(
                fixture,
                () -> fixture.window.accumulate(
                        data, here.count, here.type, fixture.next, at, there.count, there.type, Op.SUM));
        here.apply(Op.SUM, data, there, model);
        assertSameBytes(model, fixture.memory.asSlice(0, model.byteSize()), what);

        MemorySegment expected = MemorySegment.ofArray(data.toArray(JAVA_BYTE));
        there.apply(Op.REPLACE, model, here, expected);
        sync.around(
                fixture,
                () -> fixture.window.get(data, here.count, here.type, fixture.next, at, there.count, there.type),
                () -> assertSameBytes(expected, data, what));
    }

    @MpiTest(ranks = {1, 2})
    void emptyTransfersNeedNoBufferAndNoRoom(Communicator world) {
        Datatype nothing = Datatype.contiguous(0, LONG);
        WindowFixture.each(world, 8, fixture -> {
            Window window = fixture.window;
            long end = fixture.word(fixture.next, 1);
            for (SyncMode sync : List.of(SyncMode.FENCE, SyncMode.PSCW, SyncMode.EXCLUSIVE_LOCK)) {
                sync.around(fixture, () -> {
                    window.putLong(1, Team.PROC_NULL, 0);
                    window.put(new long[0], fixture.next, end);
                    window.put(null, 0, LONG, fixture.next, end, 0, LONG);
                    window.put(null, 0, LONG, fixture.next, end - 8, 1, LONG);
                    window.get(null, 5, nothing, fixture.next, end, 3, nothing);
                    window.accumulate(null, 0, LONG, fixture.next, end, 0, LONG, Op.SUM);
                    window.accumulate(null, 1, nothing, fixture.next, end, 1, nothing, Op.REPLACE);
                    window.getAccumulate(null, 0, LONG, null, 0, LONG, fixture.next, end, 0, LONG, Op.SUM);
                    window.rget(null, 0, LONG, fixture.next, end, 0, LONG).await();
                });
            }
            assertZero(fixture.memory);
        });
    }

    @MpiTest(ranks = {1, 2})
    void procNullTakesEveryCallAndChangesNothing(Communicator world) {
        int none = Team.PROC_NULL;
        WindowFixture.each(world, 8, fixture -> {
            Window window = fixture.window;
            long[] one = {1};
            long[] result = {9};
            try (Epoch _ = window.lock(LockType.EXCLUSIVE, none)) {
                window.put(one, none, 0);
                window.putLong(1, none, 0);
                window.get(result, none, 0);
                window.accumulate(one, Op.SUM, none, 0);
                window.accumulateScaled(2, one, none, 0);
                window.getAccumulate(one, result, Op.SUM, none, 0);
                window.fetchAndOp(one, result, LONG, none, 0, Op.SUM);
                window.compareAndSwap(one, new long[1], result, LONG, none, 0);
                assertEquals(0, window.fetchAndOp(1L, Op.SUM, none, 0));
                assertEquals(0, window.compareAndSwap(0L, 1L, none, 0));
                assertTrue(Request.testAll(
                        window.rput(one, none, 0),
                        window.rget(result, none, 0),
                        window.raccumulate(one, Op.SUM, none, 0),
                        window.rgetAccumulate(one, result, Op.SUM, none, 0)));
                window.flush(none);
                window.flushLocal(none);
            }
            window.lock(LockType.SHARED, none);
            window.unlock(none);
            fixture.syncAll();
            assertEquals(9, result[0]);
            assertZero(fixture.memory);
        });
    }

    @MpiTest(ranks = 3)
    void conflictingPutsAreNoError(Communicator world) {
        WindowFixture.each(world, 1, fixture -> {
            fixture.epoch(() -> fixture.window.put(new byte[] {(byte) (fixture.rank + 1)}, 0, fixture.at(0, 0)));
            assertEquals(fixture.rank == 0, fixture.memory.get(JAVA_BYTE, 0) != 0);
        });
    }
}
