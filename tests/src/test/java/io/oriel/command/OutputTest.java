package io.oriel.command;

import static io.oriel.command.CommandPrograms.LONG_LINE;
import static io.oriel.command.CommandPrograms.javaArguments;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests the standard streams under {@code oriel run}. */
class OutputTest {
    /** Runs a shell command in which {@code "$@"} is a job. */
    private static Command shell(String script, int ranks, String program) {
        return Command.of("bash", "-o", "pipefail", "-c", script, "bash", Command.script(), "run", "-n", "" + ranks)
                .with(javaArguments(program));
    }

    @Test
    void keepsLinesWholeAndTagsThem() {
        CommandResult result = Command.oriel("run", "--tag-output", "-n", "2")
                .with(javaArguments("halves"))
                .run()
                .assertStatus(0);
        assertEquals(List.of("[0] last 0", "[0] rank 0 whole", "[1] last 1", "[1] rank 1 whole"), result.sortedLines());
        assertEquals(
                List.of("[0] error 0 whole", "[1] error 1 whole"),
                result.err().lines().sorted().toList());
    }

    @Test
    void keepsTheOrderOfARanksTwoStreamsInOneFile() {
        assertEquals(
                "rank 0error 0 whole\nlast 0 whole\n",
                shell("\"$@\" 2>&1", 1, "halves").run().assertClean().out());
    }

    @Test
    void leavesBytesUntouched(@TempDir Path folder) throws IOException {
        shell("\"$@\" >bytes", 1, "bytes").in(folder).run().assertClean();
        assertArrayEquals(CommandPrograms.bytes(1, 100_000), Files.readAllBytes(folder.resolve("bytes")));
    }

    @Test
    void keepsLinesWholeThatExceedItsBuffer() {
        List<String> lines = CommandPrograms.run(2, "long").run().assertClean().sortedLines();
        assertTrue(
                lines.equals(List.of("0".repeat(LONG_LINE), "1".repeat(LONG_LINE))),
                () -> "lengths: " + lines.stream().map(String::length).toList());
    }

    @Test
    @Tag("slow")
    void breaksALineRatherThanStallTheJob() {
        String out = CommandPrograms.run(2, "stall").run().assertClean().out();
        assertEquals(LONG_LINE, out.lines().filter("1"::equals).count());
        assertEquals(LONG_LINE, out.chars().filter(c -> c == '0').count());
    }

    @Test
    void showsAPromptAndGivesInputToRankZeroOnly() throws IOException {
        try (RunningCommand job = CommandPrograms.run(2, "ask").start()) {
            job.awaitOutput("name? "::equals);
            job.type("Ada\nGrace\n");
            assertEquals(
                    "name? 0 read Ada\n1 read null\n", job.await().assertClean().out());
        }
    }

    @Test
    void endsTheJobWhenItsReaderHasHadEnough() {
        assertEquals(
                new CommandResult(141, "more\n", ""),
                shell("\"$@\" | head -n 1", 2, "flood").run());
    }

    @Test
    void failsWhenOutputIsLost() {
        shell("\"$@\" >/dev/full", 1, "pid").run().assertFails(1, "cannot write the job's output");
    }
}
