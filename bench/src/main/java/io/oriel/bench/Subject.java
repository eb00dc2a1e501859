package io.oriel.bench;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One library in a comparison. */
interface Subject {
    String name();

    /** Returns the command that runs micro-benchmarks. */
    List<String> micro(List<String> arguments);

    /** Returns the command that runs the sweep. */
    List<String> sweep(List<String> arguments);

    /** Returns the command that runs an example, if the library has it. */
    Optional<List<String>> example(Benchmark example, List<String> arguments);

    /** Returns the environment variables to set, unless the user has set them. */
    default Map<String, String> environment() {
        return Map.of();
    }
}
