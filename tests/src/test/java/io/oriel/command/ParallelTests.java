package io.oriel.command;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.junit.jupiter.api.DynamicTest;

/**
 * Runs several tests at the same time, and reports each separately. It suits tests that spend most of their time
 * waiting.
 */
public final class ParallelTests {
    public interface Trial {
        void run() throws Exception;
    }

    private ParallelTests() {}

    /** Runs a test of each of a few cases, all at once. */
    public static <T> List<DynamicTest> each(List<T> cases, Consumer<T> test) {
        Map<String, Trial> trials = new LinkedHashMap<>();
        cases.forEach(one -> trials.put(one.toString(), () -> test.accept(one)));
        return run(cases.size(), trials);
    }

    public static List<DynamicTest> run(int atOnce, Map<String, Trial> trials) {
        ExecutorService threads = Executors.newFixedThreadPool(atOnce);
        List<DynamicTest> tests = new ArrayList<>();
        trials.forEach((name, trial) -> {
            Future<?> outcome = threads.submit(() -> {
                trial.run();
                return name;
            });
            tests.add(DynamicTest.dynamicTest(name, () -> {
                try {
                    outcome.get();
                } catch (ExecutionException e) {
                    throw new AssertionError(name + ": " + e.getCause().getMessage(), e.getCause());
                }
            }));
        });
        threads.shutdown();
        return tests;
    }
}
