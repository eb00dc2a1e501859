package io.oriel.metrics.report;

import static java.util.stream.Collectors.joining;

import io.oriel.metrics.report.JobReport.Hint;
import io.oriel.metrics.report.JobReport.Row;
import io.oriel.metrics.report.RankReport.Pair;
import io.oriel.metrics.report.WindowTotals.Figure;
import io.oriel.stats.DataPath;
import io.oriel.stats.WaitKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Formats a report as plain text, which stays short for a job of any size. */
final class TextReport {
    private static final int MAX_WAITING_RANKS = 32;
    private static final int MAX_MATRIX_RANKS = 12;
    private static final int MAX_WINDOWS = 10;

    private final JobReport report;
    private final StringBuilder text = new StringBuilder();

    private TextReport(JobReport report) {
        this.report = report;
    }

    static String of(JobReport report) {
        return new TextReport(report).write();
    }

    private String write() {
        WindowTotals total = report.total();
        text.append("Oriel's report: %s; %s, %s, %s, %s\n"
                .formatted(
                        report.extent(),
                        Units.count(total.get(Figure.OPERATIONS), "operation"),
                        total.bytes() == 0 ? "no bytes" : Units.bytes(total.bytes()),
                        Units.count(total.get(Figure.CONTENTIONS), "contended lock"),
                        Units.count(total.get(Figure.ERRORS), "error")));
        report.networks().forEach(network -> text.append(network).append('\n'));
        waits();
        if (report.windows().isEmpty()) {
            return text + "\nThe job used no window.\n";
        }
        if (report.ranks() <= MAX_MATRIX_RANKS) {
            matrix();
        } else {
            pairs();
        }
        windows();
        for (Hint hint : report.hints()) {
            text.append("\nHint: %s\n      %s\n".formatted(hint.finding(), hint.advice()));
        }
        return text.toString();
    }

    private void waits() {
        List<WindowTotals> rankTotals =
                report.rankReports().stream().map(RankReport::total).toList();
        List<Integer> ranks = IntStream.range(0, report.ranks())
                .boxed()
                .sorted(Comparator.comparingLong(rank -> -rankTotals.get(rank).nanos()))
                .limit(MAX_WAITING_RANKS)
                .sorted()
                .toList();
        var rows = new ArrayList<List<String>>();
        rows.add(row("rank", Arrays.stream(WaitKind.values()).map(Units::name), "of its time"));
        for (int rank : ranks) {
            WindowTotals totals = rankTotals.get(rank);
            rows.add(row(
                    Integer.toString(rank),
                    Arrays.stream(WaitKind.values()).map(waitKind -> Units.time(totals.nanos(waitKind))),
                    Units.percent(totals.nanos(), report.rankReports().get(rank).nanos())));
        }
        String which = ranks.size() < report.ranks() ? ", of the " + ranks.size() + " ranks that waited most" : "";
        table("Time waiting" + which, rows);
    }

    private void matrix() {
        long[][] traffic = report.traffic();
        var rows = new ArrayList<List<String>>();
        rows.add(row("origin", IntStream.range(0, traffic.length).mapToObj(target -> "on " + target)));
        for (int origin = 0; origin < traffic.length; origin++) {
            rows.add(
                    row(Integer.toString(origin), Arrays.stream(traffic[origin]).mapToObj(Units::bytes)));
        }
        table("Bytes between ranks", rows);
    }

    private void pairs() {
        var rows = new ArrayList<List<String>>();
        rows.add(List.of("origin", "target", "bytes"));
        for (Pair pair : report.heaviestPairs()) {
            rows.add(List.of(
                    Integer.toString(pair.origin()), Integer.toString(pair.target()), Units.bytes(pair.bytes())));
        }
        table("Bytes between ranks: the heaviest pairs (--report=FILE.html maps them all)", rows);
    }

    private void windows() {
        List<Row> all = report.windows();
        var rows = new ArrayList<List<String>>();
        rows.add(List.of("window", "operations", "bytes", "waiting", "bytes by route"));
        for (Row row : all.subList(0, Math.min(all.size(), MAX_WINDOWS))) {
            WindowTotals totals = row.totals();
            rows.add(List.of(
                    row.label(),
                    Units.count(totals.get(Figure.OPERATIONS)),
                    Units.bytes(totals.bytes()),
                    Units.time(totals.nanos()),
                    Arrays.stream(DataPath.values())
                            .filter(path -> totals.bytes(path) > 0)
                            .map(path -> Units.percent(totals.bytes(path), totals.bytes()) + " " + Units.name(path))
                            .collect(joining(", "))));
        }
        table(
                all.size() > MAX_WINDOWS ? "Windows: the " + MAX_WINDOWS + " heaviest of " + all.size() : "Windows",
                rows);
    }

    private static List<String> row(String first, Stream<String> middle, String... last) {
        return Stream.concat(Stream.concat(Stream.of(first), middle), Arrays.stream(last))
                .toList();
    }

    /** Aligns the first column to the left, and the others to the right. */
    private void table(String title, List<List<String>> rows) {
        int[] widths = new int[rows.getFirst().size()];
        for (List<String> row : rows) {
            Arrays.setAll(widths, i -> Math.max(widths[i], row.get(i).length()));
        }
        text.append('\n').append(title).append('\n');
        for (List<String> row : rows) {
            String line = IntStream.range(0, widths.length)
                    .mapToObj(i -> String.format("  %" + (i == 0 ? "-" : "") + widths[i] + "s", row.get(i)))
                    .collect(joining());
            text.append(line.stripTrailing()).append('\n');
        }
    }
}
