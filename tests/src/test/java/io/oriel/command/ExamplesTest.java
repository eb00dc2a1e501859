package io.oriel.command;

import static io.oriel.command.CommandResult.assertContains;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs the examples with the commands in their comments. Each example verifies its own result, and fails the job if the
 * result is wrong.
 */
class ExamplesTest {
    static List<Arguments> examples() {
        return List.of(
                Arguments.of("BreadthFirstSearch", "3", "5000", "15000 distances verified"),
                Arguments.of("EmbeddingTable", "3", "20", "24576 rows restored and verified"),
                Arguments.of("Pipeline", "3", "500", "500 blocks verified after 3 stages"),
                Arguments.of("HashTable", "4", "50000", "200000 keys on 4 ranks, all verified"),
                Arguments.of("MatrixMultiply", "3", "2", "128 x 128 product verified"),
                Arguments.of("Stencil", "4", "16", "Verified 1000 steps"),
                Arguments.of("WorkQueue", "3", "1000000", "78498 primes below 1000000, verified"));
    }

    @ParameterizedTest
    @MethodSource("examples")
    void verifiesItself(String example, String ranks, String size, String report) {
        run(Command.oriel("run", "-n", ranks), example, size, report);
    }

    @ParameterizedTest
    @MethodSource("examples")
    @Tag("slow")
    void drawsNoReportFromTheChecker(String example, String ranks, String size, String report) {
        run(Command.oriel("run", "-n", ranks, "--check"), example, size, report);
    }

    private static void run(Command command, String example, String size, String report) {
        assertContains(
                command.with("examples/" + example + ".java", size)
                        .in(Command.ROOT)
                        .run()
                        .assertClean()
                        .out(),
                report);
    }
}
