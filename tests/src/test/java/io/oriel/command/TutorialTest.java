package io.oriel.command;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.oriel.cluster.Cluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Saves the tutorial's programs, runs its commands, and compares their output with what the page shows. */
class TutorialTest {
    /** A program follows the first mention of its file. */
    private static final Pattern PROGRAM = Pattern.compile("(?s)`(\\w+\\.java)`.*?```java\n(.*?)```");

    private static final Pattern COMMAND = Pattern.compile("(?s)```console\n\\$ ([^\n]*)\n(.*?)```");

    private static final Pattern NOT_SHOWN =
            Pattern.compile("WARNING: Using incubator|oriel: rank \\d exited with status 66");

    @TempDir
    static Path folder;

    @BeforeAll
    static void saveThePrograms() throws IOException {
        for (MatchResult program : matches(PROGRAM)) {
            Files.writeString(folder.resolve(program.group(1)), program.group(2));
        }
    }

    static List<Object[]> commands() throws IOException {
        return matches(COMMAND).stream()
                .map(command -> new Object[] {command.group(1), command.group(2)})
                .toList();
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("commands")
    void aCommandPrintsWhatThePageShows(String line, String shown) throws IOException {
        var words = new ArrayList<>(List.of(line.split(" ", -1)));
        words.replaceAll(word -> word.equals("bin/oriel") ? Command.script() : word);
        CommandResult result = words.contains("-hosts")
                ? runOnTwoHosts(words)
                : Command.of().with(words).in(folder).run();
        result.assertStatus(shown.contains("data race") ? 66 : 0);
        assertEquals(
                shown.lines().sorted().toList(),
                (result.out() + result.err())
                        .lines()
                        .filter(printed -> !NOT_SHOWN.matcher(printed).lookingAt())
                        .sorted()
                        .toList());
    }

    @Test
    void aSinglePairOfHaloCellsRaces() throws IOException {
        String program = Files.readString(folder.resolve("Heat.java")).replace("pair = step % 2 * 2", "pair = 0");
        Path changed = Files.writeString(folder.resolve("SinglePair.java"), program);
        Command.oriel("run", "-n", "3", "--check", changed.toString()).run().assertFails(66, "data race");
    }

    private static CommandResult runOnTwoHosts(List<String> words) throws IOException {
        words.addAll(1, List.of("-launcher", "ssh", "-launcher-exec", Cluster.SSH, "-wdir", folder.toString()));
        try (Cluster cluster = new Cluster(2)) {
            return Command.of().with(cluster.onHead(words)).run();
        }
    }

    private static List<MatchResult> matches(Pattern pattern) throws IOException {
        return pattern.matcher(Files.readString(Command.ROOT.resolve("docs/tutorial.md")))
                .results()
                .toList();
    }
}
