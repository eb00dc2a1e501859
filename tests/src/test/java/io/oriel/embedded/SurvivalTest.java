package io.oriel.embedded;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.cluster.Cluster;
import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The process of an embedded job outlives the job's failure. */
class SurvivalTest {
    @ParameterizedTest
    @ValueSource(strings = {"sm", "ofi", "ucx"})
    void survivorsReadTheirWindowsAndJoinAgain(String transport) {
        String port = Integer.toString(RankProcess.freePort());
        check(
                RankProcess.runAll(IntStream.range(0, 3)
                        .mapToObj(rank -> on(transport, RankProcess.java("survive", Integer.toString(rank), port)))
                        .toList()),
                2);
    }

    @Test
    void survivorsOnOtherHostsDoSoToo() throws IOException {
        try (Cluster cluster = new Cluster(3)) {
            List<Command> ranks = new ArrayList<>();
            for (int rank = 0; rank < 3; rank++) {
                List<String> java = RankProcess.java("survive", Integer.toString(rank), "29500");
                java.add(1, "-Dhost=host0");
                ranks.add(on("auto", cluster.onHostOfRank(java)).environment("ORIEL_RANK", Integer.toString(rank)));
            }
            check(RankProcess.runAll(ranks), 1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sm", "ofi", "ucx"})
    void jobsLeaveNothingBehind(String transport) {
        List<String> lines = on(transport, RankProcess.java("cycle"))
                .run()
                .assertStatus(0)
                .out()
                .lines()
                .filter(line -> line.contains("descriptors"))
                .toList();
        assertContains(lines.getFirst(), " 0 MiB shared");
        assertEquals(List.of(lines.getFirst(), lines.getFirst()), lines);
    }

    @Test
    void aFailureDuringALongGetLeavesTheProcessAlive() {
        on("ofi", RankProcess.java("abortDuringGets")).run().assertStatus(0);
    }

    private static Command on(String transport, List<String> words) {
        return Command.of()
                .with(words)
                .environment("ORIEL_TRANSPORT", transport)
                .environment("UCX_TLS", "tcp,self");
    }

    private static void check(List<CommandResult> results, int onNode) {
        for (int rank = 0; rank < 2; rank++) {
            assertContains(
                    results.get(rank).assertStatus(0).out(), "rank " + rank + " of 2, " + onNode + " on its node");
        }
        results.get(2).assertStatus(9);
    }
}
