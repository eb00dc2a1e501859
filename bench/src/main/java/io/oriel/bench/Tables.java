package io.oriel.bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Results as text: tables in the style of the OSU benchmarks, and CSV. */
final class Tables {
    private static final MathContext DIGITS = new MathContext(3);

    private Tables() {}

    /** Returns one benchmark's table; with several libraries, one for each operation, with Oriel's lead over the best. */
    static String text(List<Result> results) {
        Benchmark benchmark = results.getFirst().benchmark();
        String title = "# " + benchmark.title + " (" + benchmark.unit + ")";
        if (distinct(results, Result::library).size() == 1) {
            return title + "\n" + table(results, Result::column, false);
        }
        StringBuilder text = new StringBuilder();
        for (String column : distinct(results, Result::column)) {
            List<Result> part = results.stream()
                    .filter(result -> result.column().equals(column))
                    .toList();
            text.append(title).append(": ").append(column).append('\n').append(table(part, Result::library, true));
        }
        return text.toString();
    }

    static String csv(List<Result> results) {
        StringBuilder csv = new StringBuilder("library,benchmark,case,operation,value,unit\n");
        for (Result result : results) {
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

    static List<String> distinct(List<Result> results, Function<Result, String> field) {
        return results.stream().map(field).distinct().toList();
    }

    static String number(double value) {
        return new BigDecimal(value, DIGITS).toPlainString();
    }

    private static String table(List<Result> results, Function<Result, String> heading, boolean withLead) {
        List<String> headings = distinct(results, heading);
        StringBuilder table =
                new StringBuilder("%-16s".formatted("# " + results.getFirst().benchmark().rowHeading));
        headings.forEach(each -> table.append(cell(each)));
        table.append(withLead ? cell("Oriel's lead") : "").append('\n');
        for (String row : distinct(results, Result::row)) {
            List<Result> line =
                    results.stream().filter(result -> result.row().equals(row)).toList();
            table.append("%-16s".formatted(row));
            for (String each : headings) {
                Optional<Result> found = line.stream()
                        .filter(result -> heading.apply(result).equals(each))
                        .findFirst();
                table.append(cell(found.map(result -> number(result.value())).orElse("-")));
            }
            table.append(withLead ? cell(lead(line)) : "").append('\n');
        }
        return table.append('\n').toString();
    }

    /** Says how many times as fast Oriel is as the fastest other library. */
    private static String lead(List<Result> line) {
        double ours = 0;
        double best = 0;
        for (Result result : line) {
            double speed = result.benchmark().lessIsBetter() ? 1 / result.value() : result.value();
            if (result.library().equals(Oriel.NAME)) {
                ours = speed;
            } else {
                best = Math.max(best, speed);
            }
        }
        return ours > 0 && best > 0 ? number(ours / best) + "x" : "-";
    }

    private static String cell(String text) {
        return "%18s".formatted(text);
    }
}
