package io.oriel.tests.metrics;

import static io.oriel.command.CommandResult.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;

import io.oriel.command.Command;
import io.oriel.command.CommandResult;
import io.oriel.tests.metrics.MetricsPrograms.Ring;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests the report at the end of a job. */
class ReportTest {
    @TempDir
    Path folder;

    @Test
    void theSummaryHasWaitsTrafficAndAHint() {
        CommandResult result =
                MetricsPrograms.run(3, Ring.class, "--report").run().assertStatus(0);
        assertEquals("", result.out());
        assertLinesMatch(
                """
                Oriel's report: 3 ranks on 1 node, .*s; 6 operations, 504 B, 0 contended locks, 0 errors

                Time waiting
                rank fence PSCW lock flush operation notification message collective of its time
                0 [0-9.]+ .?s 0 0 .*%
                1 [0-9.]+ .?s 0 0 .*%
                2 [0-9.]+ .?s 0 0 .*%

                Bytes between ranks
                origin on 0 on 1 on 2
                0 8 B 80 B 0
                1 8 B 0 160 B
                2 248 B 0 0

                Windows
                window operations bytes waiting bytes by route
                <i>ring</i> & %s 3 480 B .*s 100% mapped
                \\(unnamed, created\\) 3 24 B .*s 33% mapped, 67% message

                Hint: Window (unnamed, created) moved 16 B within a node by message or cross-memory copy.
                Memory from Window.allocate, Window.allocMem or MPI.newXBuffer is mapped, which is faster.
                """.lines(), result.err().lines().map(line -> line.strip().replaceAll(" +", " ")));
    }

    @Test
    void thePageStandsAloneAndNamesAForcedFabric() throws IOException {
        Path file = Files.writeString(folder.resolve("my report.HTML"), "an older report\n".repeat(10_000));
        CommandResult result = MetricsPrograms.run(2, Ring.class, "--transport", "ofi", "--report", "my report.HTML")
                .in(folder)
                .run();
        assertEquals(
                "oriel: wrote the report to " + file.toRealPath() + "\n",
                result.assertStatus(0).err());
        String page = Files.readString(file);
        assertContains(page, "title=\"rank 0 on rank 1: 80 bytes\"");
        assertContains(page, "title=\"rank 1 on rank 0: 168 bytes\"");
        assertContains(page, "&lt;i&gt;ring&lt;/i&gt; &amp; %s");
        assertContains(page, "248 B went through a fabric between ranks of one node.");
        assertContains(page, "Network of 2 ranks: libfabric ");
        assertContains(page, " on lo; RMA by software");
        for (String absent : new String[] {"an older report", "allocMem", "<script", "src=", "href=", "url("}) {
            assertFalse(page.contains(absent), absent);
        }
    }

    @Test
    void aRankThatThrowsStillEndsTheJobAndLeavesNoPage() {
        Path file = folder.resolve("report.html");
        MetricsPrograms.run(2, Ring.class, "--report=" + file)
                .with("on purpose")
                .run()
                .assertFails(1, "on purpose");
        assertFalse(Files.exists(file));
    }

    @Test
    void aFileThatCannotBeWrittenIsRefusedAtTheStart() {
        Path file = folder.resolve("missing/report.html");
        String reason = "cannot write the report to " + file + ": its folder does not exist";
        MetricsPrograms.run(2, Ring.class, "--report=" + file).run().assertFails(2, reason);
        MetricsPrograms.run(2, Ring.class, "--report=report.pdf").run().assertFails(2, "'report.pdf'", ".html");
        MetricsPrograms.program(Command.oriel("java"), Ring.class)
                .environment("ORIEL_REPORT", file.toString())
                .run()
                .assertFails(1, "joining the job: " + reason);
    }
}
