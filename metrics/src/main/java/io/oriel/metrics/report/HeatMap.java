package io.oriel.metrics.report;

import java.util.Arrays;
import java.util.LongSummaryStatistics;

/**
 * Draws the traffic as a table with a row for each origin and a column for each target, shaded on a logarithmic scale.
 */
final class HeatMap {
    /** Up to this many columns, a cell has room for its figure. */
    private static final int MAX_FIGURES = 8;

    private static final int MAX_TICKS = 16;

    /** The smallest ratio between the ends of the scale, so that nearly equal cells look nearly equal. */
    private static final int MIN_RANGE = 16;

    private final int ranks;
    private final int blockSize;
    private final long[][] traffic;
    private final long low;
    private final long high;

    HeatMap(JobReport report) {
        ranks = report.ranks();
        blockSize = RankReport.blockSize(ranks);
        traffic = report.traffic();
        LongSummaryStatistics range = Arrays.stream(traffic)
                .flatMapToLong(Arrays::stream)
                .filter(bytes -> bytes > 0)
                .summaryStatistics();
        high = Math.max(MIN_RANGE, range.getMax());
        low = Math.min(range.getMin(), high / MIN_RANGE);
    }

    void write(Html html) {
        html.add("<div class=\"map\"><span class=\"across\">target</span><span class=\"down\">origin</span>\n");
        html.add("<table class=\"%s\"><tr><th></th>", traffic.length <= MAX_FIGURES ? "heat figures" : "heat");
        for (int target = 0; target < traffic.length; target++) {
            html.add("<th scope=\"col\"><span>%s</span></th>", tick(target));
        }
        for (int origin = 0; origin < traffic.length; origin++) {
            html.add("</tr>\n<tr><th scope=\"row\"><span>%s</span></th>", tick(origin));
            for (int target = 0; target < traffic.length; target++) {
                cell(html, origin, target);
            }
        }
        html.add("</tr></table></div>\n");
        html.add(
                "<p class=\"legend\"><span><i class=\"none\"></i>none</span><span>%s<i class=\"ramp\"></i>%s</span>"
                        + "<span>logarithmic</span></p>\n",
                Units.bytes(low), Units.bytes(high));
    }

    private void cell(Html html, int origin, int target) {
        long bytes = traffic[origin][target];
        if (bytes == 0) {
            html.add("<td></td>");
            return;
        }
        double heat = Math.log((double) bytes / low) / Math.log((double) high / low);
        html.add(
                "<td class=\"%s\" style=\"--heat:%.0f%%\" title=\"%s on %s: %s\">%s</td>",
                heat > 0.5 ? "hot" : "warm",
                100 * heat,
                block(origin),
                block(target),
                Units.count(bytes, "byte"),
                traffic.length <= MAX_FIGURES ? Units.bytes(bytes) : "");
    }

    private String tick(int block) {
        return block % Math.ceilDiv(traffic.length, MAX_TICKS) == 0 ? Integer.toString(block * blockSize) : "";
    }

    private String block(int block) {
        int first = block * blockSize;
        int last = Math.min(first + blockSize, ranks) - 1;
        return first == last ? "rank " + first : "ranks " + first + " to " + last;
    }
}
