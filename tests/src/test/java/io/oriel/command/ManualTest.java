package io.oriel.command;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the whole programs that the manual shows, as they stand there. */
class ManualTest {
    @ParameterizedTest
    @CsvSource({"README.md, drew ticket 2", "docs/messages.md, rank 0 heard from 2; the sum is 3"})
    void theFirstProgramOfAPageRuns(String page, String expected, @TempDir Path folder) throws IOException {
        Matcher block = Pattern.compile("(?s)```java\n(.*?)```").matcher(Files.readString(Command.ROOT.resolve(page)));
        assertTrue(block.find(), page + " shows no program");
        Path program = Files.writeString(folder.resolve("Main.java"), block.group(1));
        CommandResult result =
                Command.oriel("run", "-n", "3", program.toString()).run().assertClean();
        assertEquals(3, result.sortedLines().size());
        assertContains(result.out(), expected);
    }
}
