package io.oriel.embedded;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.cluster.Cluster;
import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Ranks that find each other through RANK, WORLD_SIZE and their kin. */
class EnvironmentStartTest {
    private final int port = RankProcess.freePort();

    @Test
    void ranksMayStartInAnyOrder() {
        List<CommandResult> results =
                RankProcess.runAll(List.of(rank(2, 3, "sum"), rank(1, 3, "sum"), rank(0, 3, "sum")));
        for (int i = 0; i < 3; i++) {
            assertEquals(
                    "rank " + (2 - i) + " of 3, 3 on its node\n",
                    results.get(i).assertClean().out());
        }
    }

    @Test
    void mpiInitJoinsAndTheReportIsPrinted() {
        List<CommandResult> results = RankProcess.runAll(List.of(
                rank(0, 2, "init").environment("ORIEL_REPORT", "on").environment("MASTER_ADDR", " localhost "),
                rank(1, 2, "init").environment("ORIEL_REPORT", "on").environment("RANK", " 1 ")));
        assertContains(results.get(0).assertStatus(0).err(), "2 ranks");
        assertEquals("rank 1 of 2\n", results.get(1).assertClean().out());
    }

    @Test
    void aDeathEndsTheOtherRanks() {
        RankProcess.runAll(List.of(rank(0, 2, "die"), rank(1, 2, "die")))
                .getFirst()
                .assertFails(75, "rank 1 of the job ended");
    }

    @ParameterizedTest
    @ValueSource(strings = {"RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT", "ORIEL_TOKEN"})
    void aMissingVariableIsNamed(String name) {
        rank(0, 2, "sum").environment(name, " ").run().assertFails(1, "lacks " + name + ".");
    }

    @Test
    void aRankOutsideTheJobIsRefused() {
        rank(2, 2, "sum").run().assertFails(1, "RANK is '2', not a number from 0 to 1");
    }

    @Test
    void aJobOfOneRankNeedsNoToken() {
        assertContains(
                rank(0, 1, "sum")
                        .environment("ORIEL_TOKEN", "")
                        .run()
                        .assertClean()
                        .out(),
                "rank 0 of 1");
    }

    @Test
    void aLauncherWins() {
        CommandResult result = Command.job(2, EmbeddedPrograms.class, "init")
                .environment("RANK", "5")
                .environment("WORLD_SIZE", "9")
                .run();
        assertEquals(List.of("rank 0 of 2", "rank 1 of 2"), result.assertClean().sortedLines());
    }

    /** An Indexed Job's pods know only their index and the name of pod 0, which does not resolve at first. */
    @Test
    void podsMeetAtANameThatAppearsLater() throws IOException {
        try (Cluster cluster = new Cluster(2)) {
            String script = """
                    export WORLD_SIZE=2 MASTER_ADDR=trainer-0.trainer MASTER_PORT=29500 ORIEL_TOKEN=secret
                    pod() { RANK=$1 /var/spool/on "host$1" unshare --pid --fork --mount-proc "${@:2}"; }
                    pod 1 "$@" & second=$!
                    pod 0 "$@" & first=$!
                    until /var/spool/on host0 ss -Hltn sport = 29500 | grep -q .; do sleep 0.05; done
                    echo "$(getent hosts host0 | cut -d ' ' -f 1) trainer-0.trainer" >> /etc/hosts
                    wait $first && wait $second
                    """;
            var words = new ArrayList<>(List.of("bash", "-c", script, "pods"));
            words.addAll(RankProcess.java("sum"));
            words.add(5, "-Dsun.net.inetaddr.negative.ttl=1");
            CommandResult result = Command.of().with(cluster.onHead(words)).run();
            assertEquals(
                    List.of("rank 0 of 2, 1 on its node", "rank 1 of 2, 1 on its node"),
                    result.assertStatus(0).sortedLines());
        }
    }

    private Command rank(int rank, int size, String program) {
        return RankProcess.withVariables(RankProcess.java(program), rank, size, port);
    }
}
