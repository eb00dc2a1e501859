package io.oriel.bench;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** An installed C MPI, for which the C versions of the benchmarks are compiled. */
record CMpiSubject(String name, Path launcher, int ranks, Path program) implements Subject {
    /** Debian installs each MPI's commands with these suffixes. */
    private static final List<String> ENDINGS = List.of(".openmpi", ".mpich");

    /** Open MPI 5 cannot be restricted to loopback while it sees another interface. */
    private static final List<String> ON_LOOPBACK = List.of(
            "unshare",
            "--map-root-user",
            "--net",
            "sh",
            "-c",
            "PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec \"$@\"",
            "sh");

    /** Returns the MPIs in the given folders, and those on the PATH. */
    static List<CMpiSubject> find(List<Path> prefixes, int ranks, Path scratch)
            throws IOException, InterruptedException {
        Path source = scratch.resolve("benchmarks.c");
        try (InputStream text = Objects.requireNonNull(CMpiSubject.class.getResourceAsStream("benchmarks.c"))) {
            Files.copy(text, source, StandardCopyOption.REPLACE_EXISTING);
        }
        Map<Path, List<String>> compilers = new LinkedHashMap<>();
        for (String ending :
                ENDINGS.stream().anyMatch(each -> onPath("mpicc" + each).isPresent()) ? ENDINGS : List.of("")) {
            onPath("mpicc" + ending)
                    .ifPresent(compiler -> compilers.put(
                            compiler.resolveSibling("mpiexec" + ending),
                            List.of(compiler.toString(), source.toString())));
        }
        for (Path prefix : prefixes) {
            // The MPI's mpicc is not used, because a relocated one names a compiler that may not be there.
            Path lib = prefix.toAbsolutePath().resolve("lib");
            compilers.put(
                    prefix.resolve("bin/mpiexec"),
                    List.of(
                            "cc",
                            source.toString(),
                            "-I" + prefix.resolve("include"),
                            "-L" + lib,
                            "-Wl,-rpath," + lib,
                            "-Wl,--allow-shlib-undefined",
                            "-lmpi"));
        }
        List<CMpiSubject> found = new ArrayList<>();
        for (var entry : compilers.entrySet()) {
            if (!Files.isExecutable(entry.getKey())) {
                throw new IOException(entry.getKey() + " is missing, so that is no installed MPI");
            }
            Path program = scratch.resolve("program" + found.size());
            List<String> compile = new ArrayList<>(entry.getValue());
            compile.addAll(List.of("-O2", "-pthread", "-o", program.toString()));
            Subprocess.run(compile, Map.of(), System.err::println);
            StringBuilder name = new StringBuilder();
            Subprocess.run(List.of(program.toString(), "name"), Map.of(), name::append);
            found.add(new CMpiSubject(name.toString(), entry.getKey(), ranks, program));
        }
        if (found.isEmpty()) {
            throw new IOException("found no mpicc on the PATH: install a C MPI, or name its folder with --mpi");
        }
        return found;
    }

    @Override
    public List<String> micro(List<String> arguments) {
        List<String> job = List.of(launcher.toString(), "-n", Integer.toString(ranks), program.toString());
        return Stream.of(ON_LOOPBACK, job, arguments).flatMap(List::stream).toList();
    }

    @Override
    public Optional<List<String>> example(Benchmark example, List<String> arguments) {
        return example == Benchmark.HASHTABLE
                ? Optional.of(micro(List.of("hashtable", arguments.getFirst())))
                : Optional.empty();
    }

    @Override
    public Map<String, String> environment() {
        return Map.of(
                "OMPI_MCA_rmaps_base_oversubscribe", "1",
                "PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe",
                "OMPI_ALLOW_RUN_AS_ROOT", "1",
                "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
    }

    private static Optional<Path> onPath(String command) {
        return Stream.of(System.getenv().getOrDefault("PATH", "").split(":", -1))
                .map(folder -> Path.of(folder, command))
                .filter(Files::isExecutable)
                .findFirst();
    }
}
