package io.oriel.tests.window;

import static io.oriel.datatype.Datatype.DOUBLE;
import static io.oriel.datatype.Datatype.LONG;
import static io.oriel.tests.window.WindowAssertions.assertTickets;
import static io.oriel.tests.window.WindowAssertions.filled;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.datatype.Datatype;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;

/**
 * Tests accumulates that race. The target takes part. So on the application's own memory, the target's CPU atomics and
 * kernels race with the other ranks' active messages.
 */
@OnEveryTransport
class AtomicityTest {
    /** Returns each rank's share of the rounds. */
    private static int rounds(WindowFixture fixture, int byMessage) {
        return fixture.rounds(20 * byMessage, byMessage, byMessage / 6) / fixture.size / Math.max(1, fixture.size - 3);
    }

    @MpiTest(
            ranks = {1, 2, 3, 8},
            timeoutSeconds = 120)
    @AlsoOversubscribed
    @InEveryAtomicityMode
    void fetchedIncrementsOfOneHotRankNeverRepeat(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 32, fixture -> {
            int rounds = rounds(fixture, 800);
            long[][] tickets = new long[4][rounds];
            fixture.epoch(() -> {
                for (int i = 0; i < rounds; i++) {
                    tickets[0][i] = fixture.window.fetchAndOp(1L, Op.SUM, 0, fixture.at(0, 0));
                    tickets[1][i] = fixture.window.fetchAndOp(1, Op.SUM, 0, fixture.at(0, 8));
                    tickets[2][i] = (long) fixture.window.fetchAndOp(1.0, Op.SUM, 0, fixture.at(0, 24));
                    tickets[3][i] = fixture.window.fetchAndOp(1L, Op.SUM, 0, fixture.at(0, 13));
                }
            });
            for (long[] each : tickets) {
                assertTickets(world, each);
            }
        });
    }

    @MpiTest(ranks = 3)
    void allFetchFromAll(Communicator world) {
        int rounds = 20;
        WindowFixture.each(world, 8, fixture -> {
            long[][] tickets = new long[fixture.size][rounds];
            MemorySegment one = Arena.ofAuto().allocateFrom(JAVA_LONG, 1);
            fixture.epoch(() -> {
                for (int i = 0; i < rounds * fixture.size; i++) {
                    int target = (fixture.rank + i) % fixture.size;
                    MemorySegment result =
                            MemorySegment.ofArray(tickets[target]).asSlice(8L * (i / fixture.size));
                    fixture.window.fetchAndOp(one, result, LONG, target, fixture.word(target, 0), Op.SUM);
                }
            });
            for (long[] each : tickets) {
                assertTickets(world, each);
            }
        });
    }

    @MpiTest(
            ranks = {2, 3, 8},
            timeoutSeconds = 120)
    @AlsoOversubscribed
    @InEveryAtomicityMode
    void atomicsAndBulkAccumulatesOnTheSameIntegersLoseNothing(Communicator world) {
        int n = 48;
        WindowFixture.each(WindowKind.ROUTES, world, 8L * n, fixture -> {
            int rounds = rounds(fixture, 2400);
            MemorySegment ones = Arena.ofAuto().allocateFrom(JAVA_LONG, filled(1, n));
            long[] added = new long[n];
            SplittableRandom random = new SplittableRandom(fixture.rank);
            fixture.epoch(() -> {
                for (int round = 0; round < rounds; round++) {
                    int count = random.nextInt(3) == 0 ? random.nextInt(2, n + 1) : 1;
                    fixture.window.accumulate(ones, count, LONG, 0, fixture.word(0, 0), count, LONG, Op.SUM);
                    for (int i = 0; i < count; i++) {
                        added[i]++;
                    }
                    if (round % 16 == 0) {
                        increment(fixture, fixture.word(0, 0));
                        added[0]++;
                    }
                }
            });
            world.allReduce(added, Op.SUM);
            assertArrayEquals(fixture.rank == 0 ? added : new long[n], fixture.load(0, n));
        });
    }

    /**
     * One rank makes single-element atomics for as long as another rank makes bulk accumulates, so the two are certain
     * to overlap.
     */
    @MpiTest(ranks = {2, 3})
    @Tag("slow")
    void aStreamOfAtomicsLosesNothingToAStreamOfBulkAccumulates(Communicator world) {
        int n = 24;
        WindowFixture.each(WindowKind.ROUTES, world, 4L * n, fixture -> {
            int[] ones = new int[n];
            Arrays.fill(ones, 1);
            for (int runner = 0; runner < 2; runner++) {
                boolean runs = fixture.rank == runner;
                int rounds = fixture.rounds(400_000, 20_000, 600) / fixture.size;
                long[] singles = {0};
                fixture.memory.fill((byte) 0);
                fixture.epoch(() -> {
                    for (int round = 0; runs && round < rounds; round++) {
                        fixture.window.accumulate(ones, Op.SUM, 0, fixture.at(0, 0));
                    }
                    while (!runs && fixture.window.fetchAndOp(0, Op.NO_OP, 0, fixture.at(0, 0)) < rounds) {
                        for (int i = 0; i < 100; i++, singles[0]++) {
                            fixture.window.accumulate(1, Op.SUM, 0, fixture.at(0, 4));
                        }
                    }
                });
                long expected = rounds + world.allReduce(singles[0], Op.SUM);
                assertEquals(fixture.rank == 0 ? (int) expected : 0, fixture.memory.get(JAVA_INT_UNALIGNED, 4));
            }
        });
    }

    private static void increment(WindowFixture fixture, long at) {
        for (long seen = 0, expected = -1; seen != expected; ) {
            expected = seen;
            seen = fixture.window.compareAndSwap(expected, expected + 1, 0, at);
        }
    }

    @MpiTest(ranks = {2, 3, 8})
    @AlsoOversubscribed
    @InEveryAtomicityMode
    void swapsAndCompareAndSwapsOnOneWordLoseNoValue(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8, fixture -> {
            int rounds = rounds(fixture, 800);
            long[] balance = {0};
            fixture.epoch(() -> {
                long guess = 0;
                for (int round = 1; round <= rounds; round++) {
                    long value = (long) round << 35 | fixture.rank;
                    boolean swaps = round % 3 == 0;
                    long old = swaps
                            ? fixture.window.fetchAndOp(value, Op.REPLACE, 0, fixture.word(0, 0))
                            : fixture.window.compareAndSwap(guess, value, 0, fixture.word(0, 0));
                    boolean stored = swaps || old == guess;
                    balance[0] += stored ? value - old : 0;
                    guess = stored ? value : old;
                }
            });
            assertEquals(world.allReduce(fixture.load(0), Op.SUM), world.allReduce(balance[0], Op.SUM));
        });
    }

    @MpiTest(ranks = {3, 8})
    @AlsoOversubscribed
    void doublesSumAlikeThroughAOneElementIndexedType(Communicator world) {
        Datatype indexed = Datatype.indexed(new long[] {1}, new long[] {0}, DOUBLE);
        WindowFixture.each(WindowKind.ROUTES, world, 16, fixture -> {
            int rounds = rounds(fixture, 2000);
            double[] half = {0.5};
            fixture.epoch(() -> {
                for (int round = 0; round < rounds; round++) {
                    Datatype mixed = round % 2 == 0 ? DOUBLE : indexed;
                    fixture.window.accumulate(half, 1, indexed, 0, fixture.word(0, 0), 1, indexed, Op.SUM);
                    fixture.window.accumulate(half, 1, mixed, 0, fixture.word(0, 1), 1, mixed, Op.SUM);
                }
            });
            double sum = fixture.rank == 0 ? 0.5 * rounds * fixture.size : 0;
            assertArrayEquals(new double[] {sum, sum}, fixture.memory.toArray(JAVA_DOUBLE_UNALIGNED));
        });
    }

    /** Each writer stores elements whose bytes are all equal, so a torn element can be recognised. */
    @MpiTest(ranks = 3, timeoutSeconds = 120)
    void noOpReadsNeverSeeATornElement(Communicator world) {
        int n = 9;
        WindowFixture.each(WindowKind.ROUTES, world, 16 * n + 64, fixture -> {
            for (ElementModel element : List.of(
                    ElementModel.LONG, ElementModel.DOUBLE_COMPLEX, ElementModel.LONG_INT, ElementModel.INT_INT)) {
                Datatype type = element.type;
                long at = fixture.at(0, 60);
                byte[] written = new byte[n * element.extent];
                byte[] read = new byte[n * element.extent];
                fixture.memory.fill((byte) 0);
                fixture.epoch(() -> {
                    for (int round = 0; round < rounds(fixture, 300); round++) {
                        int count = round % 2 == 0 ? 1 : n;
                        Arrays.fill(written, (byte) (3 * round + fixture.rank));
                        fixture.window.accumulate(written, count, type, 0, at, count, type, Op.REPLACE);
                        fixture.window.getAccumulate(null, 0, null, read, count, type, 0, at, count, type, Op.NO_OP);
                        fixture.window.flushLocal(0);
                        for (int i = 0; i < count * element.extent; i += element.extent) {
                            assertEquals(read[i], read[i + (int) type.size() - 1], element::name);
                        }
                    }
                });
            }
        });
    }

    @MpiTest(ranks = {2, 3})
    @OnEveryTransport
    @InEveryAtomicityMode
    void racingMaxlocsLeaveTheGreatestPairWhole(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 16, fixture -> {
            int rounds = rounds(fixture, 900);
            fixture.epoch(() -> {
                long[] old = new long[2];
                for (long round = 1; round <= rounds; round++) {
                    long value = round * fixture.size + fixture.rank;
                    fixture.window.fetchAndOp(
                            new long[] {value, value}, old, Datatype.LONG_INT, 0, fixture.at(0, 0), Op.MAXLOC);
                    fixture.window.flushLocal(0);
                    assertEquals(old[0], old[1]);
                }
            });
            assertArrayEquals(filled(fixture.rank == 0 ? (rounds + 1L) * fixture.size - 1 : 0, 2), fixture.load(0, 2));
        });
    }

    /** Rank 0 stores to its byte directly, so no lock can hide a neighbour's update of the whole word. */
    @MpiTest(ranks = 3)
    void narrowAtomicsLeaveTheirNeighboursAlone(Communicator world) {
        WindowFixture.each(WindowKind.ROUTES, world, 8, fixture -> {
            int rounds = rounds(fixture, 3000);
            Datatype type = fixture.rank == 1 ? Datatype.INT8 : Datatype.SHORT;
            byte[] one = {1, 0};
            fixture.epoch(() -> {
                for (int round = 0; round < rounds; round++) {
                    if (fixture.rank == 0) {
                        fixture.memory.set(JAVA_BYTE, 0, (byte) (fixture.memory.get(JAVA_BYTE, 0) + 1));
                        fixture.window.sync();
                    } else {
                        fixture.window.accumulate(one, 1, type, 0, fixture.at(0, fixture.rank), 1, type, Op.SUM);
                    }
                }
            });
            long expected = (rounds & 0xffL) * 0x101 | (rounds & 0xffffL) << 16;
            assertEquals(fixture.rank == 0 ? expected : 0, fixture.load(0));
        });
    }

    /** Floating-point elements have no atomic instructions, and each size and layout takes a different path. */
    @MpiTest(ranks = {2, 3})
    @OnEveryTransport
    @InEveryAtomicityMode
    @Tag("slow")
    void singleBulkAndStridedAccumulatesOfDoublesLoseNothing(Communicator world) {
        int n = 64;
        Datatype strided = Datatype.vector(n / 2, 1, 2, DOUBLE);
        double[] ones = new double[n];
        Arrays.fill(ones, 1);
        WindowFixture.each(WindowKind.ROUTES, world, 8L * n, fixture -> {
            int rounds = rounds(fixture, 600);
            long at = fixture.word(0, 0);
            fixture.epoch(() -> {
                for (int round = 0; round < rounds; round++) {
                    fixture.window.accumulate(1.0, Op.SUM, 0, at);
                    fixture.window.accumulate(ones, Op.SUM, 0, at);
                    fixture.window.accumulate(ones, n / 2, DOUBLE, 0, at, 1, strided, Op.SUM);
                }
            });
            double each = fixture.rank == 0 ? (double) rounds * fixture.size : 0;
            double[] expected = new double[n];
            Arrays.setAll(expected, i -> (i == 0 ? 3 : 2 - i % 2) * each);
            assertArrayEquals(expected, fixture.memory.toArray(JAVA_DOUBLE_UNALIGNED));
        });
    }
}
