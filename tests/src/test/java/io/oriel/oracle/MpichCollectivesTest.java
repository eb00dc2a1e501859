package io.oriel.oracle;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.cluster.Cluster;
import io.oriel.command.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compares the results of all collectives with those of real MPICH, with derived types, in place, and with an operation that does not commute. */
class MpichCollectivesTest {
    @TempDir
    private Path folder;

    @Test
    void shortAndLongBlocksAgreeOnUpToThreeRanks() throws IOException {
        compare(3, "3", "9000");
    }

    @Test
    @Tag("slow")
    void shortAndLongBlocksAgreeOnUpToSevenRanks() throws IOException {
        compare(7, "3", "700", "9000");
    }

    private void compare(int mostRanks, String... counts) throws IOException {
        String program = folder.resolve("collectives").toString();
        Command.of("mpicc.mpich", "-O", "-o", program, Command.TEST_CLASSES + "/io/oriel/oracle/collectives.c")
                .run()
                .assertStatus(0);
        List<String> expected = new ArrayList<>();
        try (Cluster cluster = new Cluster(1)) {
            for (int size = 1; size <= mostRanks; size++) {
                Command.of()
                        .with(cluster.onHead(List.of(
                                "mpiexec.mpich",
                                "-outfile-pattern",
                                folder + "/" + size + "-%r",
                                "-n",
                                Integer.toString(size),
                                program)))
                        .with(counts)
                        .deadline(Duration.ofMinutes(3))
                        .run()
                        .assertStatus(0);
                for (int rank = 0; rank < size; rank++) {
                    expected.addAll(Files.readAllLines(folder.resolve(size + "-" + rank)));
                }
            }
        }
        List<String> found = Command.job(mostRanks, CollectiveProgram.class, counts)
                .deadline(Duration.ofMinutes(3))
                .run()
                .assertClean()
                .sortedLines();
        Set<String> right = Set.copyOf(expected);
        assertEquals(
                List.of(),
                found.stream().filter(line -> !right.contains(line)).limit(10).toList());
        assertEquals(64 * counts.length * mostRanks * (mostRanks + 1) / 2, found.size());
    }
}
