package io.oriel.embedded;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import io.oriel.runtime.Job;
import io.oriel.runtime.JobConfig;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Ranks that join from code at a TCP port. They are threads here. */
@Timeout(60)
class RendezvousTest {
    private final int port = RankProcess.freePort();

    @Test
    void thePortServesOneJobAfterAnother() {
        List<CompletableFuture<String>> ranks = IntStream.range(0, 3)
                .mapToObj(rank -> inThread(() -> {
                    long sum = 0;
                    for (int round = 0; round < 20; round++) {
                        try (Job job = Job.join(config((rank + round) % 3, 3))) {
                            sum += job.world().allReduce(round, Op.SUM);
                        }
                    }
                    return "sum " + sum;
                }))
                .toList();
        ranks.forEach(rank -> assertEquals("sum 570", rank.join()));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aDuplicateRankFailsBoth(int rank) {
        var first = join(config(0, 3));
        var others = rank == 0 ? List.of(join(config(0, 3))) : List.of(join(config(1, 3)), join(config(1, 3)));
        assertContains(first.join(), "rank " + rank + " is a duplicate");
        others.forEach(other -> assertContains(other.join(), "rank " + rank + " is a duplicate"));
    }

    @Test
    void aLateDuplicateDoesNotDisturbTheJob() {
        var second = inThread(() -> {
            try (Job job = Job.join(config(1, 2))) {
                return "sum " + job.world().allReduce(1, Op.SUM);
            }
        });
        try (Job job = Job.join(config(0, 2))) {
            assertContains(join(config(1, 2)).join(), "rank 1 is a duplicate");
            assertEquals(2, job.world().allReduce(1, Op.SUM));
        }
        assertEquals("sum 2", second.join());
    }

    @Test
    void sizesThatDifferFailBoth() {
        List.of(join(config(0, 2)), join(config(1, 3)))
                .forEach(rank -> assertContains(rank.join(), "2 for rank 0, but 3 for rank 1"));
    }

    @Test
    void theRanksThatNeverComeAreNamed() {
        var first = join(config(0, 4));
        assertContains(
                join(config(2, 4).with(" oriel_join_timeout ", "1 S")).join(), "ranks 1, 3 have not joined within 1 s");
        assertContains(first.join(), "ranks 1, 3 have not joined");
        assertContains(
                join(config(1, 2).with("ORIEL_JOIN_TIMEOUT", "200ms")).join(), "rank 0 has not answered within 0.2 s");
    }

    @Test
    void callersWithoutTheTokenLearnNothingAndDisturbNobody() throws IOException {
        var first = join(config(0, 2));
        assertContains(join(JobConfig.overTcp(1, 2, "127.0.0.1", port, "wrong")).join(), "refused this rank's token");
        try (Socket silent = new Socket(InetAddress.getLoopbackAddress(), port);
                Socket browser = new Socket(InetAddress.getLoopbackAddress(), port)) {
            browser.getOutputStream().write("GET ".getBytes(StandardCharsets.UTF_8));
            assertEquals(-1, browser.getInputStream().read());
            assertEquals("rank 1 of 2, 2 on its node", join(config(1, 2)).join());
            assertEquals("rank 0 of 2, 2 on its node", first.join());
            assertEquals(-1, silent.getInputStream().read());
        }
    }

    @Test
    void aRankDoesNotGiveItsTokenToAServerThatLacksIt() throws IOException {
        try (var server = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            var rank = join(config(1, 2));
            try (Socket caller = server.accept()) {
                var out = new DataOutputStream(caller.getOutputStream());
                for (int bytes : new int[] {24, 32}) {
                    out.writeInt(bytes);
                    out.write(new byte[bytes]);
                }
                assertContains(rank.join(), "does not have this rank's token");
                assertFalse(new String(caller.getInputStream().readAllBytes(), StandardCharsets.ISO_8859_1)
                        .contains(EmbeddedPrograms.TOKEN));
            }
        }
    }

    @Test
    void anInterruptEndsTheJoin() {
        Thread.currentThread().interrupt();
        OrielException error = assertThrows(OrielException.class, () -> Job.join(config(0, 2)));
        assertTrue(Thread.interrupted());
        assertContains(error.getMessage(), "interrupted");
    }

    @Test
    void badConfigurationsAreRefused() {
        assertContains(assertThrows(OrielException.class, () -> config(2, 2)).getMessage(), "no rank 2");
        assertContains(
                assertThrows(OrielException.class, () -> JobConfig.overTcp(0, 2, "a", 1, " "))
                        .getMessage(),
                "token");
        assertContains(
                assertThrows(OrielException.class, () -> config(0, 2).with("transport", "sm"))
                        .getMessage(),
                "no setting");
        assertFalse(config(0, 2).toString().contains(EmbeddedPrograms.TOKEN));
        assertContains(
                join(JobConfig.overAllGather(0, 2, mine -> new byte[][] {mine})).join(), "1 elements in a job of 2");
        assertContains(
                join(JobConfig.overAllGather(0, 2, mine -> new byte[][] {mine, mine}))
                        .join(),
                "element 1 of its result comes from rank 0");
        assertContains(join(config(0, 1).with("ORIEL_TRANSPORT", "pigeon")).join(), "pigeon");
    }

    private JobConfig config(int rank, int size) {
        return JobConfig.overTcp(rank, size, "127.0.0.1", port, EmbeddedPrograms.TOKEN);
    }

    /** Returns the description of the job, or the message of the error. */
    private static CompletableFuture<String> join(JobConfig config) {
        return inThread(() -> {
            try (Job job = Job.join(config)) {
                return EmbeddedPrograms.exercise(job);
            } catch (OrielException e) {
                return e.getMessage();
            }
        });
    }

    private static CompletableFuture<String> inThread(Supplier<String> work) {
        return CompletableFuture.supplyAsync(work, Thread.ofPlatform().daemon()::start)
                .orTimeout(50, TimeUnit.SECONDS);
    }
}
