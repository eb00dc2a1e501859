package io.oriel.command;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests that {@code oriel bench} runs and reports. It never checks a speed. */
class BenchTest {
    private static final Duration DEADLINE = Duration.ofMinutes(4);

    @TempDir
    Path folder;

    @Test
    @Tag("slow")
    void everyBenchmarkGivesATableAndRowsOfCsv() throws IOException {
        CommandResult result = Command.oriel("bench", "--quick", "--csv", "all.csv")
                .in(folder)
                .deadline(DEADLINE)
                .run();
        assertContains(result.assertStatus(0).err(), "[17/17] matrix on Oriel");
        assertEquals(
                17,
                result.out()
                        .lines()
                        .filter(line -> line.matches("# [A-Z].* \\([^B]+\\)|.*MB/s\\)"))
                        .count(),
                result.out());
        List<List<String>> rows = rows("all.csv");
        assertEquals(17, rows.stream().map(row -> row.get(1)).distinct().count());
        assertEquals(
                3 * 20,
                rows.stream().filter(row -> row.get(1).equals("latency")).count(),
                "8 B to 4 MiB");
    }

    @Test
    @Tag("slow")
    void theCVersionTakesTheSameCases() throws Exception {
        CommandResult result = Command.oriel(
                        "bench",
                        "--quick",
                        "--against-c",
                        "--csv=c.csv",
                        "--charts=charts",
                        " Epochs",
                        "STRIDED",
                        "sweep")
                .in(folder)
                .deadline(DEADLINE)
                .run();
        assertContains(result.assertStatus(0).out(), "Oriel's lead");
        Map<String, List<List<String>>> cases = rows("c.csv").stream()
                .collect(Collectors.groupingBy(
                        row -> row.get(0).split(" ", -1)[0],
                        Collectors.mapping(row -> row.subList(1, 4), Collectors.toList())));
        assertEquals(cases.get("Oriel"), cases.get("MPICH"));
        var chart = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(folder.resolve("charts/epochs.svg").toFile());
        assertTrue(chart.getElementsByTagName("circle").getLength() >= 2 * 5, "a dot for each epoch and library");
    }

    @Test
    void refusesBadInputBeforeItMeasures() {
        Command.oriel("bench", "-n", "1").run().assertFails(2, "-n is 1");
        Command.oriel("bench", "speed").run().assertFails(2, "speed", "latency");
        Command.oriel("bench", "--csv", "/nonexistent/x.csv").run().assertFails(1, "/nonexistent/x.csv");
    }

    private List<List<String>> rows(String file) throws IOException {
        return Files.readAllLines(folder.resolve(file)).stream()
                .skip(1)
                .map(line -> List.of(line.split(",", -1)))
                .toList();
    }
}
