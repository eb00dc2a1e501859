package io.oriel.bench;

import java.io.Console;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs benchmarks on one library, each in its own job, and shows its progress on standard error. */
final class BenchmarkRunner {
    private static final Pattern RATE = Pattern.compile("([0-9.,]+) (?:million ([a-z-]+)(?:/s| a second)|GFLOP/s)");

    private final String memory;
    private final boolean quick;
    private final int jobs;
    private final boolean onTerminal =
            Optional.ofNullable(System.console()).filter(Console::isTerminal).isPresent();
    private int started;

    BenchmarkRunner(String memory, boolean quick, int jobs) {
        this.memory = memory;
        this.quick = quick;
        this.jobs = jobs;
    }

    List<Measurement> run(Subject library, Benchmark benchmark) throws IOException, InterruptedException {
        String progress = "[%d/%d] %s on %s".formatted(++started, jobs, benchmark, library.name());
        Optional<List<String>> command = command(library, benchmark);
        List<Measurement> results = new ArrayList<>();
        if (command.isEmpty()) {
            return results;
        }
        System.err.print(onTerminal ? progress : progress + "\n");
        try {
            Subprocess.run(command.get(), library.environment(), line -> {
                List<Measurement> found = benchmark.isExample()
                        ? rates(library, benchmark, line)
                        : Measurement.parse(library.name(), line).stream().toList();
                results.addAll(found);
                if (found.isEmpty()) {
                    System.err.println(line);
                } else if (onTerminal) {
                    System.err.print("\r\033[K" + progress + ": "
                            + found.getLast().column() + ", " + found.getLast().row());
                }
            });
        } finally {
            System.err.print(onTerminal ? "\r\033[K" : "");
        }
        return results;
    }

    private Optional<List<String>> command(Subject library, Benchmark benchmark) {
        String batchMicros = quick ? "200" : "10000";
        if (benchmark == Benchmark.SWEEP) {
            return Optional.of(library.sweep(Stream.concat(
                            Stream.of(batchMicros), SweepCase.all().stream().map(SweepCase::toString))
                    .toList()));
        }
        return benchmark.isExample()
                ? library.example(benchmark, exampleArguments(benchmark))
                : Optional.of(library.micro(List.of(memory, batchMicros, benchmark.toString())));
    }

    private List<String> exampleArguments(Benchmark example) {
        return switch (example) {
            case HASHTABLE -> List.of(quick ? "20000" : "4000000");
            case BFS -> quick ? List.of("4096", "2") : List.of("1048576", "16");
            case STENCIL -> quick ? List.of("32", "20") : List.of("256", "10000");
            default -> List.of(quick ? "2" : "16");
        };
    }

    /** Reads the rates from the sentence that an example prints last. */
    private static List<Measurement> rates(Subject library, Benchmark example, String line) {
        List<Measurement> rates = new ArrayList<>();
        for (Matcher rate = RATE.matcher(line); rate.find(); ) {
            String column = Objects.requireNonNullElse(rate.group(2), "multiply");
            rates.add(new Measurement(
                    library.name(),
                    example,
                    "all",
                    column,
                    Double.parseDouble(rate.group(1).replace(',', '.'))));
        }
        return rates;
    }
}
