package io.oriel.bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Formats results as tables in the style of the OSU benchmarks, or as CSV. */
final class Tables {
    private static final MathContext DIGITS = new MathContext(3);

    private Tables() {}

    /**
     * Returns one benchmark's table. With several libraries it returns one table for each operation, which also
     * compares Oriel with the fastest other library.
     */
    static String text(List<Measurement> results) {
        Benchmark benchmark = results.getFirst().benchmark();
        String title = "# " + benchmark.title + " (" + benchmark.unit + ")";
        if (distinct(results, Measurement::library).size() == 1) {
            return title + "\n" + table(results, Measurement::column, false);
        }
        StringBuilder text = new StringBuilder();
        for (String column : distinct(results, Measurement::column)) {
            List<Measurement> part = results.stream()
                    .filter(result -> result.column().equals(column))
                    .toList();
            text.append(title).append(": ").append(column).append('\n').append(table(part, Measurement::library, true));
        }
        return text.toString();
    }

    static String csv(List<Measurement> results) {
        StringBuilder csv = new StringBuilder("library,benchmark,case,operation,value,unit\n");
        for (Measurement result : results) {
            String library = result.library().replaceAll("[,\"]", " ");
            Benchmark benchmark = result.benchmark();
            csv.append(String.join(
                            ",",
                            library,
                            benchmark.toString(),
                            result.row(),
                            result.column(),
                            Double.toString(result.value()),
                            benchmark.unit))
                    .append('\n');
        }
        return csv.toString();
    }

    static List<String> distinct(List<Measurement> results, Function<Measurement, String> field) {
        return results.stream().map(field).distinct().toList();
    }

    private static String number(double value) {
        return new BigDecimal(value, DIGITS).toPlainString();
    }

    private static String table(List<Measurement> results, Function<Measurement, String> heading, boolean withLead) {
        List<String> headings = distinct(results, heading);
        int longest =
                results.stream().mapToInt(result -> result.row().length()).max().orElse(0);
        String label = "%-" + Math.max(16, longest) + "s";
        StringBuilder table =
                new StringBuilder(label.formatted("# " + results.getFirst().benchmark().rowHeading));
        headings.forEach(each -> table.append(cell(each)));
        table.append(withLead ? cell("Oriel's lead") : "").append('\n');
        for (String row : distinct(results, Measurement::row)) {
            List<Measurement> line =
                    results.stream().filter(result -> result.row().equals(row)).toList();
            table.append(label.formatted(row));
            for (String each : headings) {
                Optional<Measurement> found = line.stream()
                        .filter(result -> heading.apply(result).equals(each))
                        .findFirst();
                table.append(cell(found.map(result -> number(result.value())).orElse("-")));
            }
            table.append(withLead ? cell(lead(line)) : "").append('\n');
        }
        return table.append('\n').toString();
    }

    /** Says how many times as fast Oriel is as the fastest other library. */
    private static String lead(List<Measurement> line) {
        double ours = 0;
        double best = 0;
        for (Measurement result : line) {
            double speed = result.benchmark().lessIsBetter() ? 1 / result.value() : result.value();
            if (result.library().equals(OrielSubject.NAME)) {
                ours = speed;
            } else {
                best = Math.max(best, speed);
            }
        }
        return ours > 0 && best > 0 ? number(ours / best) + "x" : "-";
    }

    private static String cell(String text) {
        return " %20s".formatted(text);
    }
}
