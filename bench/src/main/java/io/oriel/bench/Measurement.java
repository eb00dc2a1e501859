package io.oriel.bench;

import java.util.Locale;
import java.util.Optional;

/** One measured figure, in its benchmark's unit. */
record Measurement(String library, Benchmark benchmark, String row, String column, double value) {
    /**
     * A rank, in Java or in C, reports a figure as a line with this word, the benchmark, the row, the column and the
     * value, separated by tabs.
     */
    private static final String MARK = "result";

    static void print(Benchmark benchmark, Object row, String column, double value) {
        System.out.println(MARK + '\t' + benchmark + '\t' + row + '\t' + column + '\t' + value);
    }

    static Optional<Measurement> parse(String library, String line) {
        String[] fields = line.split("\t", -1);
        if (fields.length != 5 || !fields[0].equals(MARK)) {
            return Optional.empty();
        }
        Benchmark benchmark = Benchmark.valueOf(fields[1].toUpperCase(Locale.ROOT));
        return Optional.of(new Measurement(library, benchmark, fields[2], fields[3], Double.parseDouble(fields[4])));
    }
}
