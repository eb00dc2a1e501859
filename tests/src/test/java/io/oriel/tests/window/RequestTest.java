package io.oriel.tests.window;

import static io.oriel.tests.window.WindowAssertions.sequence;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.Request;
import io.oriel.junit.MpiTest;
import io.oriel.ops.Op;
import io.oriel.runtime.Communicator;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;

@OnEveryTransport
class RequestTest {
    @MpiTest(ranks = {2, 3})
    void aTokenGoesRoundARing(Communicator world) {
        int laps = 4;
        WindowFixture.each(world, 8, fixture -> {
            fixture.store(0, fixture.rank == 0 ? 1 : 0);
            fixture.epoch(() -> {
                long[] token = {0};
                for (long mine = fixture.rank + 1L; mine <= (long) laps * fixture.size; mine += fixture.size) {
                    while (token[0] != mine) {
                        fixture.window
                                .rgetAccumulate(null, token, Op.NO_OP, fixture.rank, fixture.word(fixture.rank, 0))
                                .await();
                        Thread.yield();
                    }
                    fixture.window
                            .raccumulate(new long[] {mine + 1}, Op.REPLACE, fixture.next, fixture.word(fixture.next, 0))
                            .await();
                    fixture.window.flush(fixture.next);
                }
            });
            assertEquals(fixture.rank + 1L + (fixture.rank == 0 ? laps : laps - 1L) * fixture.size, fixture.load(0));
        });
    }

    @MpiTest
    void aPipelineGetsComputesAndPuts(Communicator world) {
        int blocks = 30;
        int n = 700;
        WindowFixture.each(world, 8L * blocks * n, fixture -> {
            fixture.store(0, sequence(0, blocks * n));
            fixture.epoch(() -> {
                long[][] buffers = new long[4][n];
                Request[] puts = new Request[buffers.length];
                for (int block = 0; block < blocks; block++) {
                    int free = block < puts.length ? block : Request.awaitAny(puts);
                    long[] buffer = buffers[free];
                    long at = fixture.word(fixture.next, (long) block * n);
                    fixture.window.rget(buffer, fixture.next, at).await();
                    Arrays.setAll(buffer, i -> buffer[i] + 5);
                    puts[free] = fixture.window.rput(buffer, fixture.next, at);
                }
                Request.awaitAll(puts);
                assertArrayEquals(new Request[puts.length], puts);
            });
            assertArrayEquals(sequence(5, blocks * n), fixture.load(0, blocks * n));
        });
    }

    @MpiTest(ranks = 3)
    void anySomeAndAllReportEachRequestOnceWithItsData(Communicator world) {
        List<Function<Request[], int[]>> ways = List.of(
                requests -> new int[] {Request.awaitAny(requests)},
                requests -> IntStream.of(Request.testAny(requests))
                        .filter(i -> i >= 0)
                        .toArray(),
                Request::awaitSome,
                Request::testSome,
                requests -> Request.testAll(requests)
                        ? IntStream.range(1, requests.length).toArray()
                        : new int[0]);
        WindowFixture.each(world, 8, fixture -> {
            fixture.store(0, fixture.rank + 1L);
            fixture.epoch(() -> {
                for (Function<Request[], int[]> way : ways) {
                    Request[] requests = new Request[10];
                    long[][] got = new long[requests.length][1];
                    for (int i = 1; i < requests.length; i++) {
                        requests[i] = fixture.window.rget(got[i], i % 3, fixture.word(i % 3, 0));
                    }
                    for (BitSet reported = new BitSet(); reported.cardinality() < requests.length - 1; ) {
                        for (int i : way.apply(requests)) {
                            assertEquals(i % 3 + 1, got[i][0]);
                            assertNull(requests[i]);
                            assertFalse(reported.get(i));
                            reported.set(i);
                        }
                    }
                    assertEquals(-1, Request.awaitAny(requests));
                    assertEquals(0, Request.awaitSome(requests).length);
                    assertTrue(Request.testAll(requests));
                }
            });
        });
    }

    @MpiTest
    void requestsWorkInEveryEpochAndOutliveIt(Communicator world) {
        WindowFixture.each(world, 8, fixture -> {
            long expected = 0;
            for (SyncMode sync : SyncMode.values()) {
                long[] old = {-1};
                Request[] request = new Request[1];
                sync.around(
                        fixture,
                        () -> request[0] = fixture.window.rgetAccumulate(
                                new long[] {1}, old, Op.SUM, fixture.next, fixture.word(fixture.next, 0)));
                assertEquals(expected++, old[0]);
                fixture.epoch(request[0]::await);
                assertTrue(request[0].test());
            }
        });
    }

    @MpiTest
    @Tag("slow")
    void tenThousandRequestsMayBePending(Communicator world) {
        int count = 10_000;
        WindowFixture.each(
                WindowFixture.ON_FABRIC ? WindowKind.ENDS : WindowKind.ROUTES, world, 8L * count, fixture -> {
                    Request[] requests = new Request[count];
                    long[][] got = new long[count][1];
                    fixture.epoch(() -> {
                        Arrays.setAll(
                                requests,
                                i -> fixture.window.rput(new long[] {i}, fixture.next, fixture.word(fixture.next, i)));
                        Request.awaitAll(requests);
                        fixture.window.flush(fixture.next);
                        Arrays.setAll(
                                requests,
                                i -> fixture.window.rget(got[i], fixture.next, fixture.word(fixture.next, i)));
                        Request.awaitAll(requests);
                        assertArrayEquals(
                                sequence(0, count),
                                Stream.of(got).mapToLong(one -> one[0]).toArray());
                    });
                });
    }
}
