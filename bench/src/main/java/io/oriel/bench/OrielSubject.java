package io.oriel.bench;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Oriel as one side of a comparison.
 *
 * @param start the command that starts the ranks, without {@code java}'s own arguments
 * @param jar this module's jar, which also has the examples
 */
record OrielSubject(List<String> start, String jar) implements Subject {
    static final String NAME = "Oriel";

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public List<String> micro(List<String> arguments) {
        return command(MicroBenchmarks.class.getName(), arguments);
    }

    @Override
    public List<String> sweep(List<String> arguments) {
        return command(SweepBenchmark.class.getName(), arguments);
    }

    @Override
    public Optional<List<String>> example(Benchmark example, List<String> arguments) {
        String program = switch (example) {
            case HASHTABLE -> "HashTable";
            case BFS -> "BreadthFirstSearch";
            case STENCIL -> "Stencil";
            default -> "MatrixMultiply";
        };
        return Optional.of(command(program, arguments));
    }

    private List<String> command(String program, List<String> arguments) {
        return Stream.of(start, List.of("-cp", jar, program), arguments)
                .flatMap(List::stream)
                .toList();
    }
}
