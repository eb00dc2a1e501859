package io.oriel.tests.load;

import static io.oriel.tests.window.OnEveryTransport.QUICK_JIT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.command.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the examples, which verify their own results, with 32 ranks on two cores. */
class OversubscriptionTest {
    @Test
    @Tag("slow")
    void theStencilFinishes(@TempDir Path classes) throws IOException {
        finishes("Stencil", "8 50", "Verified 50 steps on 8 x 4 tiles", classes);
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({
        "HashTable,      2000,   '64000 keys on 32 ranks, all verified'",
        "MatrixMultiply, 6,      384 x 384 product verified",
        "WorkQueue,      100000, '9592 primes below 100000, verified'"
    })
    void finishes(String example, String arguments, String report, @TempDir Path classes) throws IOException {
        String source = Command.ROOT.resolve("examples/" + example + ".java").toString();
        String path = System.getProperty("java.class.path");
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        assertEquals(0, javac.run(System.out, System.err, "-cp", path, "-d", classes.toString(), source));
        String output = Command.of("taskset", "--cpu-list", twoCores(), Command.script(), "run", "-n", "32")
                .with(QUICK_JIT, "-cp", classes.toString(), example)
                .with(arguments.split(" "))
                .deadline(Duration.ofMinutes(5))
                .run()
                .assertClean()
                .out();
        assertTrue(output.contains(report), output);
    }

    /** Returns the first two of the cores that this process may use, which Linux lists as in {@code 0,4-7}. */
    private static String twoCores() throws IOException {
        String allowed =
                Files.readString(Path.of("/proc/self/status")).replaceAll("(?s).*Cpus_allowed_list:\\s*(\\S+).*", "$1");
        return Stream.of(allowed.split(","))
                .map(range -> range.split("-"))
                .flatMapToInt(ends ->
                        IntStream.rangeClosed(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1])))
                .limit(2)
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(","));
    }
}
