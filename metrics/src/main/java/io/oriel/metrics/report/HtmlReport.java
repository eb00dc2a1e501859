package io.oriel.metrics.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.oriel.metrics.report.JobReport.Hint;
import io.oriel.metrics.report.JobReport.Row;
import io.oriel.metrics.report.WindowTotals.Figure;
import io.oriel.stats.DataPath;
import io.oriel.stats.WaitKind;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** Formats a report as one web page, which has no script and refers to no other file. */
final class HtmlReport {
    /** Up to this many ranks, the bars have their full height. */
    private static final int MAX_RANKS_WITH_TALL_ROWS = 16;

    private final JobReport report;
    private final Html html = new Html();

    private HtmlReport(JobReport report) {
        this.report = report;
    }

    static String of(JobReport report) throws IOException {
        try (InputStream head = Objects.requireNonNull(HtmlReport.class.getResourceAsStream("head.html"))) {
            return new String(head.readAllBytes(), UTF_8) + new HtmlReport(report).body();
        }
    }

    private String body() {
        html.add("<body>\n<header><h1>Oriel job report</h1><p>%s</p></header>\n", report.extent());
        figures();
        report.networks().forEach(network -> html.add("<p class=\"note\">%s</p>\n", network));
        for (Hint hint : report.hints()) {
            html.add("<p class=\"hint\"><b>%s</b> %s</p>\n", hint.finding(), hint.advice());
        }
        html.add("<div class=\"pair\">\n");
        begin("Bytes between ranks", "What each origin put, got and accumulated on each target.");
        new HeatMap(report).write(html);
        html.add("</section>\n");
        waits();
        html.add("</div>\n");
        windows();
        html.add("</body>\n</html>\n");
        return html.toString();
    }

    private void figures() {
        WindowTotals total = report.total();
        long time = report.rankReports().stream().mapToLong(RankReport::nanos).sum();
        html.add("<dl>");
        figure("Operations", Units.count(total.get(Figure.OPERATIONS)));
        figure("Bytes", Units.bytes(total.bytes()));
        figure("Bytes mapped", Units.percent(total.bytes(DataPath.MAPPED), total.bytes()));
        figure("Time waiting", Units.percent(total.nanos(), time));
        figure("Contended locks", Units.count(total.get(Figure.CONTENTIONS)));
        figure("Errors", Units.count(total.get(Figure.ERRORS)));
        html.add("</dl>\n");
    }

    private void figure(String name, String value) {
        html.add("<div><dt>%s</dt><dd>%s</dd></div>", name, value);
    }

    private void waits() {
        begin("Where each rank waited", "Time that its calls waited, and the share of its run.");
        List<WindowTotals> rankTotals =
                report.rankReports().stream().map(RankReport::total).toList();
        long longest = rankTotals.stream().mapToLong(WindowTotals::nanos).max().orElseThrow();
        html.add(
                "<div class=\"scroll\"><table class=\"%s\">\n",
                report.ranks() <= MAX_RANKS_WITH_TALL_ROWS ? "waits" : "waits dense");
        for (int rank = 0; rank < report.ranks(); rank++) {
            WindowTotals totals = rankTotals.get(rank);
            html.add(
                    "<tr><th title=\"on %s\">%d</th><td class=\"wide\"><div class=\"bar\">",
                    report.nodes().get(rank), rank);
            for (WaitKind waitKind : WaitKind.values()) {
                segment(Units.name(waitKind), totals.nanos(waitKind), longest, Units.time(totals.nanos(waitKind)));
            }
            html.add(
                    "</div></td><td>%s</td><td>%s</td></tr>\n",
                    Units.time(totals.nanos()),
                    Units.percent(totals.nanos(), report.rankReports().get(rank).nanos()));
        }
        html.add("</table></div>\n");
        end(Arrays.stream(WaitKind.values()).map(Units::name).toList());
    }

    private void windows() {
        begin("Windows", "Summed over all ranks, and over the windows that share a name.");
        html.add("<div class=\"scroll\"><table class=\"windows\">\n<tr><th>Name</th><th>Operations</th><th>Bytes</th>"
                + "<th class=\"wide\">Bytes by route</th><th>Native atomics</th><th>Emulated</th><th>Waiting</th>"
                + "<th>Contended</th><th>Errors</th></tr>\n");
        for (Row row : report.windows()) {
            WindowTotals totals = row.totals();
            html.add(
                    "<tr><td><bdi>%s</bdi></td><td>%s</td><td>%s</td><td class=\"wide\"><div class=\"bar\">",
                    row.label(), Units.count(totals.get(Figure.OPERATIONS)), Units.bytes(totals.bytes()));
            for (DataPath path : DataPath.values()) {
                segment(Units.name(path), totals.bytes(path), totals.bytes(), Units.bytes(totals.bytes(path)));
            }
            html.add(
                    "</div></td><td>%s</td><td>%s</td><td>%s</td><td>%s</td><td>%s</td></tr>\n",
                    Units.count(totals.get(Figure.NATIVE_ATOMICS)),
                    Units.count(totals.get(Figure.EMULATED_ATOMICS)),
                    Units.time(totals.nanos()),
                    Units.count(totals.get(Figure.CONTENTIONS)),
                    Units.count(totals.get(Figure.ERRORS)));
        }
        html.add("</table></div>\n");
        end(Arrays.stream(DataPath.values()).map(Units::name).toList());
    }

    /** Adds a part of a bar. The style sheet has a colour for each name. */
    private void segment(String name, long amount, long whole, String figure) {
        if (amount > 0) {
            html.add(
                    "<i class=\"%s\" style=\"width:%.2f%%\" title=\"%s: %s\"></i>",
                    name, 100.0 * amount / whole, name, figure);
        }
    }

    private void begin(String title, String explanation) {
        html.add("<section><h2>%s</h2><p class=\"note\">%s</p>\n", title, explanation);
    }

    private void end(List<String> legend) {
        html.add("<p class=\"legend\">");
        for (String name : legend) {
            html.add("<span><i class=\"%s\"></i>%s</span>", name, name);
        }
        html.add("</p></section>\n");
    }
}
