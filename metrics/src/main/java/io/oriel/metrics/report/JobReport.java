package io.oriel.metrics.report;

import io.oriel.metrics.report.RankReport.Pair;
import io.oriel.metrics.report.WindowTotals.Figure;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The totals of a whole job, which a {@link TextReport} or an {@link HtmlReport} shows.
 *
 * @param rankReports the report of each rank
 * @param nodes the name of each rank's node
 */
record JobReport(List<RankReport> rankReports, List<String> nodes) {
    private static final int MAX_WINDOW_HINTS = 5;

    /** Advice about a cheaper data path. It says which traffic took the expensive path, and what to do about it. */
    record Hint(String finding, String advice) {}

    /** The totals of the windows with one label, over all ranks. */
    record Row(String label, WindowTotals totals) {}

    int ranks() {
        return rankReports.size();
    }

    /** Returns the size of the job and its duration, in words. */
    String extent() {
        return Units.count(ranks(), "rank") + " on "
                + Units.count(Set.copyOf(nodes).size(), "node") + ", " + Units.time(nanos());
    }

    /** Returns a sentence for each provider and device that some ranks have used. A job without a network has none. */
    List<String> networks() {
        Map<String, Integer> ranksByNetwork = new LinkedHashMap<>();
        rankReports.forEach(rankReport -> ranksByNetwork.merge(rankReport.network(), 1, Integer::sum));
        ranksByNetwork.remove("");
        return ranksByNetwork.entrySet().stream()
                .map(entry -> "Network of " + Units.count(entry.getValue(), "rank") + ": " + entry.getKey() + ".")
                .toList();
    }

    /** Returns the time of the slowest rank. */
    long nanos() {
        return rankReports.stream().mapToLong(RankReport::nanos).max().orElseThrow();
    }

    WindowTotals total() {
        return WindowTotals.sum(rankReports.stream().map(RankReport::total).toList());
    }

    /** Returns the windows, those with the most bytes first. */
    List<Row> windows() {
        Map<String, WindowTotals> byLabel = new TreeMap<>();
        for (RankReport rankReport : rankReports) {
            rankReport
                    .windows()
                    .forEach((label, totals) -> byLabel.computeIfAbsent(label, _ -> new WindowTotals())
                            .add(totals));
        }
        return byLabel.entrySet().stream()
                .map(entry -> new Row(entry.getKey(), entry.getValue()))
                .sorted(Comparator.comparingLong(row -> -row.totals().bytes()))
                .toList();
    }

    /** Returns the bytes that were moved, indexed by block of origins and then by block of targets. */
    long[][] traffic() {
        int blocks = rankReports.getFirst().byBlock().size();
        long[][] traffic = new long[blocks][blocks];
        for (int rank = 0; rank < ranks(); rank++) {
            for (int target = 0; target < blocks; target++) {
                traffic[rank / RankReport.blockSize(ranks())][target] +=
                        rankReports.get(rank).byBlock().get(target);
            }
        }
        return traffic;
    }

    List<Pair> heaviestPairs() {
        return rankReports.stream()
                .flatMap(rankReport -> rankReport.heaviest().stream())
                .sorted(Pair.HEAVIEST_FIRST)
                .limit(RankReport.MAX_PAIRS)
                .toList();
    }

    List<Hint> hints() {
        var hints = new ArrayList<Hint>();
        long forced = total().get(Figure.FORCED_BYTES);
        if (forced > 0) {
            hints.add(new Hint(
                    Units.bytes(forced) + " went through a fabric between ranks of one node.",
                    "With --transport auto, or without ORIEL_TRANSPORT, they use shared memory."));
        }
        windows().stream()
                .filter(row -> row.totals().get(Figure.UNMAPPED_BYTES) > 0)
                .sorted(Comparator.comparingLong(row -> -row.totals().get(Figure.UNMAPPED_BYTES)))
                .limit(MAX_WINDOW_HINTS)
                .forEach(row -> hints.add(new Hint(
                        "Window " + row.label() + " moved "
                                + Units.bytes(row.totals().get(Figure.UNMAPPED_BYTES))
                                + " within a node by message or cross-memory copy.",
                        "Memory from Window.allocate, Window.allocMem or MPI.newXBuffer is mapped, which is faster.")));
        return hints;
    }
}
