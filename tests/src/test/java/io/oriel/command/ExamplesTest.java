package io.oriel.command;

import static io.oriel.command.CommandResult.assertContains;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Runs the examples with the commands in their comments. Each example verifies its own result, and fails the job if the
 * result is wrong.
 */
class ExamplesTest {
    @ParameterizedTest
    @CsvSource({
        "BreadthFirstSearch, 3, 5000, 15000 distances verified",
        "EmbeddingTable, 3, 20, 24576 rows restored and verified",
        "Pipeline, 3, 500, 500 blocks verified after 3 stages",
        "HashTable,      4, 50000, '200000 keys on 4 ranks, all verified'",
        "MatrixMultiply, 3, 2,     128 x 128 product verified",
        "Stencil, 4, 16, Verified 1000 steps",
        "WorkQueue,      3, 1000000, '78498 primes below 1000000, verified'"
    })
    void verifiesItselfWithAndWithoutTheChecker(String example, String ranks, String size, String report) {
        for (List<String> options : List.of(List.<String>of(), List.of("--check"))) {
            CommandResult result = Command.oriel("run", "-n", ranks)
                    .with(options)
                    .with("examples/" + example + ".java", size)
                    .in(Command.ROOT)
                    .run();
            assertContains(result.assertClean().out(), report);
        }
    }
}
