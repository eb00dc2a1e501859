package io.oriel.growth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Checks bounds on what the protocols cost as the number of ranks grows, with the counts of the {@link Simulation}. The
 * simulation runs in a separate JVM, so that its heap can be measured.
 */
@Tag("slow")
class GrowthTest {
    private static final List<Integer> SIZES = List.of(16, 50, 256, 1024);
    private static final int KIB = 1024;

    /** The most children of a rank in the global lock's tree. */
    private static final int ARITY = 8;

    /** A window of up to this many ranks gathers all their records. */
    private static final int PREFETCH_RANKS = 32;

    private static List<List<String>> table = List.of();

    @BeforeAll
    static void simulate(@TempDir Path folder) throws IOException, InterruptedException {
        Path output = folder.resolve("output");
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:MarkSweepAlwaysCompactCount=1",
                "-Djdk.virtualThreadScheduler.parallelism=1",
                "-cp",
                System.getProperty("java.class.path"),
                Simulation.class.getName()));
        SIZES.forEach(size -> command.add(size.toString()));
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
        // The warning about a long wait would ask who holds a lock, and those messages would be counted.
        builder.environment().put("ORIEL_WAIT_WARNING", "off");
        Process process = builder.start();
        try {
            assertTrue(process.waitFor(5, TimeUnit.MINUTES), "the simulation timed out");
        } finally {
            process.destroyForcibly();
        }
        assertEquals(0, process.exitValue(), Files.readString(output));
        table = Files.readAllLines(output).stream()
                .filter(line -> line.startsWith("| "))
                .map(line -> Arrays.stream(line.substring(1).split("\\|"))
                        .map(String::strip)
                        .toList())
                .toList();
    }

    @Test
    void aFenceTakesLogRounds() {
        for (int size : SIZES) {
            assertEquals(log(size), count(size, Step.FENCE, "Rounds"));
            assertEquals(log(size), count(size, Step.FENCE, "Messages"));
        }
        // The previous rank is no partner in the fence, so the put to it first fetches its record.
        atMost(Step.PUT_FENCE, "Rounds", size -> log(size) + 4);
        atMost(Step.PUT_FENCE, "Busiest", size -> log(size) + 6);
    }

    @Test
    void pscwTouchesOnlyNeighbours() {
        atMost(Step.PSCW, "Rounds", _ -> 2);
        atMost(Step.PSCW, "Busiest", _ -> 4);
        atMost(Step.PSCW, "Peers", _ -> 2);
    }

    @Test
    void aLockTouchesOnlyItsTarget() {
        for (Step step : List.of(Step.SHARED, Step.EXCLUSIVE)) {
            atMost(step, "Rounds", _ -> 6);
            atMost(step, "Busiest", _ -> 6);
            atMost(step, "Peers", _ -> 2);
        }
    }

    @Test
    void aLoneRequestForTheGlobalLockTakesLogRoundsWhateverCameBefore() {
        for (Step step : List.of(Step.LONE_LOCK_ALL, Step.LONE_EXCLUSIVE)) {
            atMost(step, "Rounds", size -> 4 * depth(size) + 4);
            atMost(step, "Busiest", _ -> ARITY + 4);
        }
    }

    @Test
    void noRankHearsFromManyWhenAllTakeTheGlobalLock() {
        for (Step step : List.of(Step.LOCK_ALL, Step.FIRST_EXCLUSIVE, Step.EXCLUSIVE_AGAIN, Step.LOCK_ALL_AGAIN)) {
            atMost(step, "Rounds", size -> 4 * depth(size) + 4);

            atMost(step, "Busiest", _ -> 2 * ARITY + 8);
            atMost(step, "Peers", _ -> ARITY + 3);
        }
    }

    @Test
    void aContendedLockPassesOnAtConstantCost() {
        atMost(Step.CONTENDED, "Rounds", size -> 16 * size);
        // The lock's owner is the busiest rank, and hears from every other.
        atMost(Step.CONTENDED, "Busiest", size -> 16 * size);
        atMost(Step.CONTENDED, "Messages", _ -> 40);
        atMost(Step.MIXED, "Messages", _ -> 128);
    }

    @Test
    void creatingAndFreeingTakeLogRounds() {
        // Unless the size is a power of two, some ranks hand their part to a neighbour first.
        atMost(Step.CREATE, "Rounds", size -> 3 * (log(size) + 1));
        atMost(Step.CREATE, "Busiest", size -> 3 * log(size));
        atMost(Step.CREATE, "Bytes", size -> 512 * log(size) + (size <= PREFETCH_RANKS ? 256 * size : 0));
        // A rank fetches the record of each partner in its first fence.
        atMost(Step.FIRST_FENCE, "Rounds", size -> 3 * log(size));
        atMost(Step.FIRST_FENCE, "Busiest", size -> 3 * log(size));
        atMost(Step.FREE, "Rounds", size -> 2 * log(size));
        atMost(Step.FREE, "Busiest", _ -> 3);
    }

    @Test
    void connectionsOpenOnFirstUse() {
        atMost(Step.SHARED, "Connections", size -> 3 * log(size));
    }

    @Test
    void aWindowCostsTheSameAtAnySize() {
        atMost(Step.CREATE, "Heap", _ -> 10 * KIB);
        atMost(Step.CREATE, "Shared", _ -> 5 * KIB);
    }

    @Test
    void aPeerInACollectiveKeepsNoBuffer() {
        atMost(Step.FIRST_CREATE, "Buffers", _ -> 96 * KIB);
    }

    private static void atMost(Step step, String column, IntUnaryOperator bound) {
        for (int size : SIZES) {
            double count = count(size, step, column);
            int most = bound.applyAsInt(size);
            assertTrue(count <= most, "%s of %s on %d ranks: %s, over %d".formatted(column, step, size, count, most));
        }
    }

    private static double count(int size, Step step, String column) {
        List<String> row = table.stream()
                .filter(cells -> cells.subList(0, 2).equals(List.of(Integer.toString(size), step.name())))
                .findFirst()
                .orElseThrow();
        return Double.parseDouble(row.get(table.getFirst().indexOf(column)));
    }

    /** Returns the depth of the global lock's tree, or one more. */
    private static int depth(int size) {
        return Math.ceilDiv(log(size), log(ARITY));
    }

    /** Returns the binary logarithm, rounded up. */
    private static int log(int size) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(size - 1);
    }
}
