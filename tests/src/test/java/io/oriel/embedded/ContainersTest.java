package io.oriel.embedded;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.cluster.Cluster;
import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ranks on one host in namespaces of their own. Ranks 0 and 1 are outside, and rank 2 is in the container. */
class ContainersTest {
    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            auto ; --user --map-root-user                                         ; 1
            ucx  ; --user --map-root-user                                         ; 1
            ofi  ; --pid --fork --mount-proc                                      ; 1
            auto ; --pid --fork                                                   ; 1
            ucx  ; --user --map-root-user --pid --fork --mount-proc --ipc --uts   ; 1
            auto ; --mount                                                        ; 3
            """)
    void ranksUseSharedMemoryWhereTheyCanReachIt(String transport, String namespaces, int besideTheLast)
            throws IOException {
        try (Cluster cluster = new Cluster(1)) {
            List<Command> ranks = new ArrayList<>();
            for (int rank = 0; rank < 3; rank++) {
                var words = new ArrayList<String>();
                if (rank == 2) {
                    words.addAll(List.of(("unshare " + namespaces).split(" ", -1)));
                    words.addAll(List.of(
                            "sh",
                            "-c",
                            namespaces.contains("uts") ? "hostname box && exec \"$@\"" : "exec \"$@\"",
                            "rank"));
                }
                words.addAll(RankProcess.java("sum"));
                ranks.add(RankProcess.withVariables(cluster.onHead(words), rank, 3, 29500)
                        .environment("ORIEL_TRANSPORT", transport));
            }
            List<CommandResult> results = RankProcess.runAll(ranks);
            assertEquals(
                    "rank 0 of 3, " + (besideTheLast == 3 ? 3 : 2) + " on its node\n",
                    results.get(0).assertClean().out());
            assertEquals(
                    "rank 2 of 3, " + besideTheLast + " on its node\n",
                    results.get(2).assertClean().out());
        }
    }
}
