package io.oriel.bench;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** An installed C MPI, for which the C versions of the benchmarks are compiled. */
record CMpiSubject(String name, Path launcher, String version, int ranks, Path program, Map<String, String> settings)
        implements Subject {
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
        for (String name : List.of("benchmarks.c", "sweep.c", "benchmarks.h")) {
            try (InputStream text = Objects.requireNonNull(CMpiSubject.class.getResourceAsStream(name))) {
                Files.copy(text, scratch.resolve(name), StandardCopyOption.REPLACE_EXISTING);
            }
        }
        String benchmarks = scratch.resolve("benchmarks.c").toString();
        String sweep = scratch.resolve("sweep.c").toString();
        Map<Path, List<String>> compilers = new LinkedHashMap<>();
        for (String ending :
                ENDINGS.stream().anyMatch(each -> onPath("mpicc" + each).isPresent()) ? ENDINGS : List.of("")) {
            onPath("mpicc" + ending)
                    .ifPresent(compiler -> compilers.put(
                            compiler.resolveSibling("mpiexec" + ending),
                            List.of(compiler.toString(), benchmarks, sweep)));
        }
        for (Path prefix : prefixes) {
            // The MPI's mpicc is not used, because a relocated one names a compiler that may not be there.
            Path lib = prefix.toAbsolutePath().resolve("lib");
            compilers.put(
                    prefix.resolve("bin/mpiexec"),
                    List.of(
                            "cc",
                            benchmarks,
                            sweep,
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
            List<String> lines = new ArrayList<>();
            Subprocess.run(List.of(program.toString(), "name"), Map.of(), lines::add);
            found.add(new CMpiSubject(
                    lines.getFirst(), entry.getKey(), String.join("\n", lines), ranks, program, Map.of()));
        }
        if (found.isEmpty()) {
            throw new IOException("found no mpicc on the PATH: install a C MPI, or name its folder with --mpi");
        }
        return found;
    }

    /** Returns this MPI once for each way in which its windows can use TCP between the ranks of one node. */
    List<CMpiSubject> overTcp() {
        if (name.startsWith("MPICH")) {
            return Stream.of("ofi", "ucx")
                    .filter(netmod -> version.matches("(?s).*MPICH Device:[^\n]*" + netmod + ".*"))
                    .map(netmod -> with(
                            netmod,
                            Map.of(
                                    "MPIR_CVAR_NOLOCAL",
                                    "1",
                                    "MPIR_CVAR_CH4_NETMOD",
                                    netmod,
                                    "FI_PROVIDER",
                                    "tcp",
                                    "UCX_TLS",
                                    "tcp,self")))
                    .toList();
        }
        // Open MPI 5 has dropped the component that builds windows on messages.
        String osc = name.startsWith("Open MPI 4") ? "pt2pt" : "ucx";
        return List.of(with(
                osc,
                Map.of(
                        "OMPI_MCA_osc",
                        osc,
                        "OMPI_MCA_pml",
                        "ob1",
                        "OMPI_MCA_btl",
                        "self,tcp",
                        "OMPI_MCA_btl_tcp_if_include",
                        "lo",
                        "UCX_TLS",
                        "tcp,self",
                        "OMPI_MCA_opal_common_ucx_tls",
                        "any",
                        "OMPI_MCA_opal_common_ucx_devices",
                        "any")));
    }

    private CMpiSubject with(String variant, Map<String, String> variables) {
        return new CMpiSubject(name + " " + variant, launcher, version, ranks, program, variables);
    }

    @Override
    public List<String> micro(List<String> arguments) {
        List<String> job = List.of(launcher.toString(), "-n", Integer.toString(ranks), program.toString());
        return Stream.of(ON_LOOPBACK, job, arguments).flatMap(List::stream).toList();
    }

    @Override
    public List<String> sweep(List<String> arguments) {
        return micro(Stream.concat(Stream.of(Benchmark.SWEEP.toString()), arguments.stream())
                .toList());
    }

    @Override
    public Optional<List<String>> example(Benchmark example, List<String> arguments) {
        return example == Benchmark.HASHTABLE || example == Benchmark.BFS
                ? Optional.of(micro(Stream.concat(Stream.of(example.toString()), arguments.stream())
                        .toList()))
                : Optional.empty();
    }

    @Override
    public Map<String, String> environment() {
        var all = new HashMap<>(settings);
        all.putAll(Map.of(
                "OMPI_MCA_rmaps_base_oversubscribe",
                "1",
                "PRTE_MCA_rmaps_default_mapping_policy",
                ":oversubscribe",
                "OMPI_ALLOW_RUN_AS_ROOT",
                "1",
                "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
                "1"));
        return all;
    }

    private static Optional<Path> onPath(String command) {
        return Stream.of(System.getenv().getOrDefault("PATH", "").split(":", -1))
                .map(folder -> Path.of(folder, command))
                .filter(Files::isExecutable)
                .findFirst();
    }
}
