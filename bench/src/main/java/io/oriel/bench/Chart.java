package io.oriel.bench;

import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** Draws one benchmark as SVG. Each case is a line, with a dot for each library on a logarithmic axis. */
final class Chart {
    /** Colour-blind readers can tell these colours apart too. The first is Oriel's. */
    private static final List<String> COLOURS =
            List.of("#d55e00", "#0072b2", "#009e73", "#56b4e9", "#cc79a7", "#777777");

    private static final int WIDTH = 760;
    private static final int LEFT = 230;
    private static final int RIGHT = WIDTH - 30;
    private static final int TOP = 70;
    private static final int LINE = 18;

    private final List<Measurement> results;
    private final List<String> libraries;
    private final List<String> cases;
    private final int lowest;
    private final int highest;
    private final StringBuilder svg = new StringBuilder();

    private Chart(List<Measurement> all) {
        List<String> columns = Tables.distinct(all, Measurement::column);
        results = all.stream()
                .filter(result -> result.value() > 0)
                .sorted(Comparator.comparingInt(result -> columns.indexOf(result.column())))
                .toList();
        libraries = Tables.distinct(results, Measurement::library);
        cases = Tables.distinct(results, Chart::label);
        var exponents = results.stream()
                .mapToDouble(result -> Math.log10(result.value()))
                .summaryStatistics();
        lowest = (int) Math.floor(exponents.getMin());
        highest = (int) Math.floor(exponents.getMax()) + 1;
    }

    static String svg(List<Measurement> results) {
        return new Chart(results).draw();
    }

    private String draw() {
        Benchmark benchmark = results.getFirst().benchmark();
        int bottom = TOP + cases.size() * LINE;
        add(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>",
                WIDTH, bottom + 46);
        add("<rect width='100%%' height='100%%' fill='white'/>");
        add("<text x='12' y='22' font-size='14' font-weight='bold'>%s</text>", benchmark.title);
        for (int i = 0; i < libraries.size(); i++) {
            dot(18 + 140 * i, 44, libraries.get(i));
            add(
                    "<text x='%d' y='48'>%s</text>",
                    28 + 140 * i, libraries.get(i).replace("&", "&amp;").replace("<", "&lt;"));
        }
        for (int exponent = lowest; exponent <= highest; exponent++) {
            double x = x(exponent);
            add("<line x1='%.1f' x2='%.1f' y1='%d' y2='%d' stroke='#bbb'/>", x, x, TOP - LINE / 2, bottom);
            add(
                    "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>",
                    x, bottom + 16, BigDecimal.ONE.scaleByPowerOfTen(exponent).toPlainString());
        }
        add(
                "<text x='%d' y='%d' text-anchor='middle'>%s: %s is faster</text>",
                (LEFT + RIGHT) / 2, bottom + 36, benchmark.unit, benchmark.lessIsBetter() ? "left" : "right");
        for (int i = 0; i < cases.size(); i++) {
            int y = TOP + i * LINE;
            add("<line x1='%d' x2='%d' y1='%d' y2='%d' stroke='#eee'/>", LEFT, RIGHT, y, y);
            add("<text x='%d' y='%d' text-anchor='end'>%s</text>", LEFT - 12, y + 4, cases.get(i));
        }
        // Oriel's larger dots are drawn first, so that they hide no other dot.
        for (Measurement result : results) {
            dot(x(Math.log10(result.value())), TOP + cases.indexOf(label(result)) * LINE, result.library());
        }
        return svg.append("</svg>\n").toString();
    }

    private static String label(Measurement result) {
        Benchmark benchmark = result.benchmark();
        if (benchmark.isExample()) {
            return result.column();
        }
        String row = result.row();
        if (benchmark != Benchmark.EPOCHS && benchmark != Benchmark.SWEEP) {
            row = benchmark.rowHeading.endsWith("(B)")
                    ? row + " B"
                    : benchmark.rowHeading.toLowerCase(Locale.ROOT) + ": " + row;
        }
        return result.column() + ", " + row;
    }

    private double x(double exponent) {
        return LEFT + (RIGHT - LEFT) * (exponent - lowest) / (highest - lowest);
    }

    private void dot(double x, int y, String library) {
        String colour = COLOURS.get(libraries.indexOf(library) % COLOURS.size());
        add("<circle cx='%.1f' cy='%d' r='%d' fill='%s'/>", x, y, library.equals(OrielSubject.NAME) ? 6 : 4, colour);
    }

    @SuppressWarnings("AnnotateFormatMethod") // Satisfying this check would take a dependency for one annotation.
    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
