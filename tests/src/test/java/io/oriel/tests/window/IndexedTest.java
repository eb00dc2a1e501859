package io.oriel.tests.window;

import static io.oriel.tests.window.WindowAssertions.assertRefused;
import static io.oriel.tests.window.WindowAssertions.assertSameBytes;
import static io.oriel.tests.window.WindowAssertions.assertTickets;
import static io.oriel.tests.window.WindowAssertions.assertZero;
import static io.oriel.tests.window.WindowAssertions.filled;
import static io.oriel.tests.window.WindowAssertions.randomBytes;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Epoch;
import io.oriel.LockType;
import io.oriel.Team;
import io.oriel.Window;
import io.oriel.WindowContext;
import io.oriel.WindowOperations;
import io.oriel.datatype.Datatype;
import io.oriel.error.ErrorClass;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.SplittableRandom;

/** Gather, scatter and their accumulating forms give what the same blocks would give as single calls, in order. */
@OnEveryTransport
class IndexedTest {
    private static final int WORDS = 12_000;

    /** The indices of one rank's call. Every rank can work out those of the others from the seed. */
    private record Indices(WindowFixture fixture, long seed, int count, int blockLength) {
        /** Each origin has a part of its own in every window, so that the ranks do not race. */
        void forEach(int origin, Visitor visitor) {
            var random = new SplittableRandom(seed * 31 + origin);
            int part = WORDS / fixture.size;
            for (int i = 0; i < count; i++) {
                int rank = random.nextInt(20) == 0 ? Team.PROC_NULL : random.nextInt(fixture.size);
                visitor.visit(i, rank, origin * part + random.nextInt(Math.min(part - blockLength + 1, 500)));
            }
        }

        int[] ranks() {
            int[] ranks = new int[count];
            forEach(fixture.rank, (i, rank, _) -> ranks[i] = rank);
            return ranks;
        }

        long[] displacements() {
            long[] displacements = new long[count];
            forEach(fixture.rank, (i, rank, word) -> displacements[i] = rank < 0 ? -1 : fixture.word(rank, word));
            return displacements;
        }

        long[] data(int origin) {
            return new SplittableRandom(seed + origin)
                    .longs((long) count * blockLength, 0, 3)
                    .toArray();
        }
    }

    private interface Visitor {
        void visit(int index, int rank, int word);
    }

    private enum Call {
        GATHER,
        SCATTER,
        ADD,
        REPLACE,
        FETCH_AND_ADD,
        READ,
        COMPARE_AND_SWAP
    }

    @MpiTest(
            ranks = {1, 2, 3},
            timeoutSeconds = 120)
    void everyCallMatchesTheModelWithDuplicatesAndEveryKindOfBuffer(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8L * WORDS, IndexedTest::runAgainstModel);
    }

    @MpiTest(
            ranks = {2, 3},
            timeoutSeconds = 120)
    @InEveryAtomicityMode
    void everyCallMatchesTheModelInEveryAtomicityMode(Communicator world) {
        WindowFixture.each(
                EnumSet.of(WindowKind.ALLOCATE, WindowKind.CREATE_OVER_ARENA),
                world,
                8L * WORDS,
                IndexedTest::runAgainstModel);
    }

    private static void runAgainstModel(WindowFixture fixture) {
        long[][] model = new long[fixture.size][WORDS];
        BufferStorage[] storages = {
            BufferStorage.LONG_ARRAY, BufferStorage.DIRECT_LONG_BUFFER, BufferStorage.HEAP_LONG_BUFFER
        };
        boolean wordByWord = !fixture.window.info().get("oriel_integer_atomics").equals("message")
                || fixture.window.info().get("oriel_emulation").equals("origin");
        int[][] shapes = wordByWord
                ? new int[][] {{20, 1}, {5, 3}, {3, 130}}
                : new int[][] {{2, 1}, {2500, 1}, {90, 33}, {6, 128}, {4, 3900}};
        int round = 0;
        try (WindowContext context = fixture.window.newContext();
                var arenas = new BufferStorage.Arenas()) {
            for (int[] shape : shapes) {
                for (Call call : Call.values()) {
                    var indices = new Indices(fixture, ++round, shape[0], call == Call.COMPARE_AND_SWAP ? 1 : shape[1]);
                    long[] data = indices.data(fixture.rank);
                    BufferStorage storage = storages[round % storages.length];
                    Object origin =
                            storage.copyOf(MemorySegment.ofArray(data), arenas).object();
                    BufferStorage.Buffer result =
                            storage.copyOf(MemorySegment.ofArray(filled(-1, data.length)), arenas);
                    WindowOperations on = round % 2 == 0 ? context : fixture.window;
                    fixture.epoch(() -> start(on, call, indices, origin, result.object()));
                    long[] expected = applyToModel(model, call, indices);
                    String what = call + " of " + Arrays.toString(shape);
                    assertArrayEquals(expected, result.bytes().toArray(JAVA_LONG_UNALIGNED), what);
                    assertArrayEquals(model[fixture.rank], fixture.load(0, WORDS), what);
                }
            }
        }
    }

    private static void start(WindowOperations on, Call call, Indices indices, Object origin, Object result) {
        int[] ranks = indices.ranks();
        long[] displacements = indices.displacements();
        int length = indices.blockLength();
        switch (call) {
            case GATHER -> on.gather(result, length, ranks, displacements);
            case SCATTER -> on.scatter(origin, length, ranks, displacements);
            case ADD -> on.scatterAccumulate(origin, length, Op.SUM, ranks, displacements);
            case REPLACE -> on.scatterAccumulate(origin, length, Op.REPLACE, ranks, displacements);
            case FETCH_AND_ADD -> on.scatterGetAccumulate(origin, result, length, Op.SUM, ranks, displacements);
            case READ -> on.scatterGetAccumulate(null, result, length, Op.NO_OP, ranks, displacements);
            case COMPARE_AND_SWAP ->
                on.scatterCompareAndSwap(origin, filled(1, ranks.length), result, ranks, displacements);
        }
        Arrays.fill(ranks, 77);
        Arrays.fill(displacements, -5);
    }

    /** Applies all ranks' calls, and returns what this rank's result buffer has to hold. */
    private static long[] applyToModel(long[][] model, Call call, Indices indices) {
        int length = indices.blockLength();
        long[] fetched = filled(-1, indices.count() * length);
        boolean fetches = call != Call.SCATTER && call != Call.ADD && call != Call.REPLACE;
        for (int origin = 0; origin < model.length; origin++) {
            long[] data = indices.data(origin);
            boolean isOwn = origin == indices.fixture().rank;
            indices.forEach(origin, (index, rank, word) -> {
                for (int i = 0; rank >= 0 && i < length; i++) {
                    long old = model[rank][word + i];
                    long operand = data[index * length + i];
                    if (isOwn && fetches) {
                        fetched[index * length + i] = old;
                    }
                    model[rank][word + i] = switch (call) {
                        case GATHER, READ -> old;
                        case SCATTER, REPLACE -> operand;
                        case ADD, FETCH_AND_ADD -> old + operand;
                        case COMPARE_AND_SWAP -> old == 1 ? operand : old;
                    };
                }
            });
        }
        return fetched;
    }

    @MpiTest(ranks = {1, 2, 3})
    void everyKindOfBufferAndEpochCarriesTheBlocks(Communicator world) {
        WindowFixture.each(WindowKind.ENDS, world, 64, fixture -> {
            int[] ranks = {fixture.next, fixture.next, 99};
            long[] displacements = {fixture.at(fixture.next, 40), fixture.at(fixture.next, 0), 0};
            try (var arenas = new BufferStorage.Arenas()) {
                for (BufferStorage storage : BufferStorage.values()) {
                    SyncMode mode = SyncMode.values()[storage.ordinal() % SyncMode.values().length];
                    MemorySegment data = randomBytes(storage.ordinal(), 32);
                    BufferStorage.Buffer result = storage.copyOf(MemorySegment.ofArray(new long[4]), arenas);
                    int length = storage.name().contains("LONG") ? 2 : 16;
                    Object origin = storage.copyOf(data, arenas).object();
                    mode.around(fixture, () -> fixture.window.scatter(origin, length, ranks, displacements, 2));
                    assertSameBytes(data.asSlice(16), fixture.memory.asSlice(0, 16), storage);
                    mode.around(
                            fixture,
                            () -> fixture.window.gather(result.object(), length, ranks, displacements, 2),
                            () -> assertSameBytes(data, result.bytes(), storage));
                }
            }
        });
    }

    @MpiTest(ranks = {2, 3})
    void indexedAndSingleUpdatesOfOneElementExcludeEachOther(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 16, fixture -> {
            int rounds = fixture.rounds(2000, 100, 20);
            int[] ranks = new int[9];
            long[] tickets = new long[10 * rounds];
            fixture.epoch(() -> {
                long[] batch = new long[9];
                for (int round = 0; round < rounds; round++) {
                    fixture.window.scatterGetAccumulate(
                            filled(1, 9), batch, 1, Op.SUM, ranks, filled(fixture.word(0, 0), 9));
                    fixture.window.scatterAccumulate(
                            new double[] {1, 2}, 1, Op.SUM, ranks, filled(fixture.word(0, 1), 9), 2);
                    fixture.window.accumulate(0.5, Op.SUM, 0, fixture.word(0, 1));
                    tickets[10 * round + 9] = fixture.window.fetchAndOp(1L, Op.SUM, 0, fixture.word(0, 0));
                    fixture.window.flushLocalAll();
                    assertTrue(batch[8] < tickets[10 * round + 9], "the accumulates of one thread keep their order");
                    System.arraycopy(batch, 0, tickets, 10 * round, 9);
                }
            });
            assertTickets(world, tickets);
            assertEquals(fixture.rank == 0 ? 3.5 * rounds * fixture.size : 0, Double.longBitsToDouble(fixture.load(1)));
        });
    }

    @MpiTest(ranks = 2)
    void blocksCountElementsOfTheWindowsTypeEvenIfThoseHaveHoles(Communicator world) {
        Datatype everyOther = Datatype.resized(Datatype.INT, 0, 8);
        int other = 1 - world.rank();
        try (Window window = Window.allocate(world, 4, everyOther)) {
            MemorySegment data = Arena.ofAuto().allocateFrom(JAVA_INT, 1, -1, 2, -1, 3, -1, 4, -1);
            window.fence();
            window.scatterAccumulate(data, 2, Op.SUM, new int[] {other, other}, new long[] {2, 1});
            window.fence();
            assertArrayEquals(
                    new int[] {0, 0, 3, 0, 5, 0, 2, 0}, window.memory().toArray(JAVA_INT));
            window.gather(data, 1, new int[] {other, other}, new long[] {3, 2});
            window.fence();
            assertArrayEquals(new int[] {2, -1, 5, -1, 3, -1, 4, -1}, data.toArray(JAVA_INT));
        }
    }

    @MpiTest(ranks = 2)
    void aWrongCallThrowsBeforeAnythingMoves(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 64, fixture -> {
            Window window = fixture.window;
            int next = fixture.next;
            long[] ones = filled(1, 3);
            int[] ranks = {next, fixture.rank, next};
            long first = fixture.word(next, 0);
            long own = fixture.word(fixture.rank, 0);
            long[] places = {first, own, first};
            assertRefused(ErrorClass.RMA_SYNC, () -> window.scatter(ones, 1, ranks, places), "position 0");
            try (Epoch _ = window.lock(LockType.SHARED, next)) {
                assertRefused(ErrorClass.RMA_SYNC, () -> window.scatter(ones, 1, ranks, places), "position 1");
            }
            fixture.epoch(() -> {
                assertRefused(
                        ErrorClass.RMA_RANGE,
                        () -> window.scatter(ones, 1, ranks, new long[] {first, own, first + 57}),
                        "scatter",
                        "position 2");
                assertRefused(
                        ErrorClass.DISP,
                        () -> window.scatterAccumulate(ones, 1, Op.SUM, ranks, new long[] {first, -1, first}),
                        "position 1");
                assertRefused(
                        ErrorClass.RANK,
                        () -> window.scatter(ones, 1, new int[] {next, next, 2}, filled(first, 3)),
                        "position 2",
                        "rank 2");
                assertRefused(
                        ErrorClass.RMA_RANGE,
                        () -> window.scatter(new long[1000], 1000, new int[] {next}, new long[] {Long.MAX_VALUE}));
                assertRefused(ErrorClass.BUFFER, () -> window.scatter(ones, 2, ranks, places));
                assertRefused(
                        ErrorClass.BUFFER,
                        () -> window.scatterGetAccumulate(ones, new long[2], 1, Op.SUM, ranks, places));
                assertRefused(
                        ErrorClass.ARG,
                        () -> window.scatter(ones, 1, ranks, new long[2]),
                        "3 ranks",
                        "2 displacements");
                assertRefused(ErrorClass.ARG, () -> window.scatter(ones, 1, null, places, 1), "ranks is null");
                assertRefused(ErrorClass.COUNT, () -> window.scatter(ones, 1, ranks, places, 4), "count 4");
                assertRefused(ErrorClass.COUNT, () -> window.scatter(ones, -1, ranks, places), "block length -1");
                assertRefused(ErrorClass.OP, () -> window.scatterAccumulate(ones, 1, Op.NO_OP, ranks, places));
                assertRefused(ErrorClass.OP, () -> window.scatterAccumulate(new double[3], 1, Op.BXOR, ranks, places));
                assertRefused(
                        ErrorClass.TYPE,
                        () -> window.scatterGetAccumulate(ones, new double[3], 1, Op.SUM, ranks, places));
                assertRefused(
                        ErrorClass.TYPE,
                        () -> window.scatterCompareAndSwap(new float[3], new float[3], new float[3], ranks, places));
                window.scatter(ones, 1, ranks, places, 0);
            });
            assertZero(fixture.memory);
        });
    }
}
