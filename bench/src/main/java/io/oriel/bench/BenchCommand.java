package io.oriel.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The command {@code oriel bench}. */
@Command(
        name = "oriel bench",
        sortOptions = false,
        description = "Measures Oriel, and on request the installed C MPIs. Rank 0 works on the last rank.")
final class BenchCommand implements Callable<Integer> {
    enum Transport {
        AUTO,
        SM,
        OFI,
        UCX
    }

    enum Memory {
        ALLOCATED,
        OWN
    }

    @Parameters(paramLabel = "BENCHMARK", description = "Any of ${COMPLETION-CANDIDATES}. The default is all.")
    List<Benchmark> benchmarks = new ArrayList<>();

    @Option(names = "-n", paramLabel = "N", description = "The number of ranks, at least 2. The default is 2.")
    int ranks = 2;

    @Option(names = "--transport", paramLabel = "NAME", description = "auto, sm, ofi or ucx, as for oriel run.")
    @Nullable
    Transport transport;

    @Option(
            names = "--memory",
            paramLabel = "KIND",
            description = "The micro-benchmarks' window: allocated (the default), or created over the program's own.")
    Memory memory = Memory.ALLOCATED;

    @Option(
            names = "--launcher",
            paramLabel = "COMMAND",
            description = "Start the ranks with this in place of oriel run, such as 'srun -N 2 -n 2'.")
    String launcher = "";

    @Option(
            names = "--against-c",
            description =
                    "Also run the C versions, on this machine, with each MPI on the PATH. With ofi or ucx, they use TCP.")
    boolean againstC;

    @Option(
            names = "--mpi",
            paramLabel = "FOLDER",
            description = "One more C MPI, with bin, include and lib in that folder.")
    List<Path> prefixes = new ArrayList<>();

    @Option(names = "--csv", paramLabel = "FILE", description = "Write all figures to this file.")
    @Nullable
    Path csv;

    @Option(names = "--charts", paramLabel = "FOLDER", description = "Draw each benchmark there, as SVG.")
    @Nullable
    Path charts;

    @Option(names = "--quick", description = "Only see that everything runs; the figures mean little.")
    boolean quick;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help message and exit.")
    boolean help;

    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets this field.
    CommandSpec command;

    static void main(String[] arguments) {
        String[] stripped = Stream.of(arguments).map(String::strip).toArray(String[]::new);
        System.exit(new CommandLine(new BenchCommand())
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((e, _, _) -> {
                    System.err.println("oriel: " + (e.getClass() == IOException.class ? e.getMessage() : e));
                    return ExitCode.SOFTWARE;
                })
                .execute(stripped));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        againstC |= !prefixes.isEmpty();
        if (ranks < 2) {
            throw new ParameterException(
                    command.commandLine(), "-n is " + ranks + ", but the benchmarks need 2 ranks or more");
        }
        if (againstC && !launcher.isEmpty()) {
            throw new ParameterException(
                    command.commandLine(), "the C versions run on this machine, so not with --launcher");
        }
        // A bad file is reported now, and not after minutes of measuring.
        if (charts != null) {
            Files.createDirectories(charts);
        }
        if (csv != null) {
            Files.write(csv, new byte[0], StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        }
        Path scratch = Files.createTempDirectory("oriel-bench");
        try {
            List<Subject> libraries = new ArrayList<>(List.of(oriel()));
            if (againstC) {
                boolean overTcp = transport == Transport.OFI || transport == Transport.UCX;
                for (CMpiSubject found : CMpiSubject.find(prefixes, ranks, scratch)) {
                    libraries.addAll(overTcp ? found.overTcp() : List.of(found));
                }
            }
            measure(libraries, benchmarks.isEmpty() ? List.of(Benchmark.values()) : benchmarks);
            return ExitCode.OK;
        } finally {
            try (Stream<Path> files = Files.list(scratch)) {
                for (Path file : files.toList()) {
                    Files.delete(file);
                }
            }
            Files.delete(scratch);
        }
    }

    private void measure(List<Subject> libraries, List<Benchmark> chosen) throws IOException, InterruptedException {
        BenchmarkRunner runner = new BenchmarkRunner(
                memory.name().toLowerCase(Locale.ROOT),
                quick,
                chosen.stream()
                        .mapToInt(each -> each.isJavaOnly() ? 1 : libraries.size())
                        .sum());
        List<Measurement> all = new ArrayList<>();
        for (Benchmark benchmark : chosen) {
            List<Measurement> results = new ArrayList<>(runner.run(libraries.getFirst(), benchmark));
            for (Subject other : libraries.subList(1, benchmark.isJavaOnly() ? 1 : libraries.size())) {
                try {
                    results.addAll(runner.run(other, benchmark));
                } catch (IOException e) {
                    System.err.println("oriel: " + other.name() + " is left out of this table: " + e.getMessage());
                }
            }
            System.out.print(Tables.text(results));
            all.addAll(results);
            if (csv != null) {
                Files.writeString(csv, Tables.csv(all));
            }
            if (charts != null) {
                Files.writeString(charts.resolve(benchmark + ".svg"), Chart.svg(results));
            }
        }
    }

    private OrielSubject oriel() {
        String oriel = Objects.requireNonNull(System.getProperty("oriel.command"), "start this through bin/oriel");
        List<String> start = new ArrayList<>();
        if (launcher.isEmpty()) {
            start.addAll(List.of(oriel, "run", "-n", Integer.toString(ranks)));
        } else {
            start.addAll(List.of("sh", "-c", launcher + " \"$@\"", "sh", oriel, "java"));
        }
        if (transport != null) {
            start.addAll(0, List.of("env", "ORIEL_TRANSPORT=" + transport.name().toLowerCase(Locale.ROOT)));
        }
        return new OrielSubject(start, Objects.requireNonNull(System.getProperty("oriel.bench")));
    }
}
