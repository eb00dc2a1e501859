package io.oriel.metrics.report;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.metrics.report.RankReport.Pair;
import io.oriel.stats.WaitKind;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Tests the reports of jobs that are too large, or too empty, to be worth starting. */
class JobReportTest {
    @Test
    void aLargeJobLosesNoBytesAndItsSummaryStaysShort() throws IOException {
        int ranks = 1001;
        var report = new JobReport(
                IntStream.range(0, ranks)
                        .mapToObj(rank -> rankReport(rank, ranks))
                        .toList(),
                Collections.nCopies(ranks, "node"));

        long[][] traffic = report.traffic();
        assertEquals(63, traffic.length);
        assertEquals(
                LongStream.range(0, ranks).map(rank -> ranks + rank).sum(),
                Arrays.stream(traffic).flatMapToLong(Arrays::stream).sum());
        assertEquals(
                List.of(new Pair(1000, 0, 1001), new Pair(999, 1000, 1000)),
                report.heaviestPairs().subList(0, 2));

        String summary = TextReport.of(report);
        assertTrue(summary.lines().count() < 60, summary);
        assertTrue(summary.contains("\n  1000  1.00 ms"), summary);
        assertTrue(HtmlReport.of(report).contains("\"ranks 992 to 1000 on ranks 0 to 15: 1,144 bytes\""));
    }

    @Test
    void aJobWithoutWindowsDividesByNothing() throws IOException {
        var report = new JobReport(
                List.of(RankReport.of(0, 0, new WindowTotals(), Map.of(), new long[1], "")), List.of("node"));
        assertTrue(TextReport.of(report).endsWith("The job used no window.\n"));
        assertFalse(HtmlReport.of(report).contains("NaN"));
    }

    @Test
    void everyEntryOfALegendHasAColour() throws IOException {
        String page = HtmlReport.of(new JobReport(
                List.of(RankReport.of(0, 0, new WindowTotals(), Map.of(), new long[1], "")), List.of("node")));
        List<String> classes = Pattern.compile("<i class=\"([\\w-]+)\"")
                .matcher(page)
                .results()
                .map(match -> match.group(1))
                .toList();
        assertTrue(classes.contains("notification"), page);
        classes.forEach(name -> assertTrue(page.contains("." + name + " {"), name));
    }

    @Test
    void figuresRoundWithoutMisleading() {
        assertEquals(
                List.of("0", "1023 B", "1.00 KiB", "10.0 KiB", "1.00 MiB", "8.00 EiB"),
                LongStream.of(0, 1023, 1024, 10_239, (1 << 20) - 1, Long.MAX_VALUE)
                        .mapToObj(Units::bytes)
                        .toList());
        assertEquals("7200 s", Units.time(7_200_000_000_000L));
        assertEquals(
                List.of("0%", "<1%", ">99%", "100%"),
                LongStream.of(0, 1, 999, 1000)
                        .mapToObj(part -> Units.percent(part, 1000))
                        .toList());
    }

    /**
     * Returns a rank's report as rank 0 receives it. The rank has moved one byte to every rank, and more to the next
     * rank.
     */
    private static RankReport rankReport(int rank, int ranks) {
        long[] byTarget = new long[ranks];
        Arrays.fill(byTarget, 1);
        byTarget[(rank + 1) % ranks] += rank;
        var totals = new WindowTotals();
        totals.add(WaitKind.FENCE, 1000L * rank);
        byte[] bytes = RankReport.of(rank, 1_000_000_000, new WindowTotals(), Map.of("w", totals), byTarget, "")
                .encode();
        assertTrue(bytes.length < 200);
        return RankReport.decode(rank, bytes);
    }
}
