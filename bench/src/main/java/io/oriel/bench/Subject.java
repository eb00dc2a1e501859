package io.oriel.bench;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One side of a comparison. */
interface Subject {
    String name();

    /** Returns the command that runs micro-benchmarks. */
    List<String> micro(List<String> arguments);

    /** Returns the command that runs an example, if the library has it. */
    Optional<List<String>> example(Benchmark example, List<String> arguments);

    /** Returns the variables to set, where the user has not. */
    default Map<String, String> environment() {
        return Map.of();
    }
}
