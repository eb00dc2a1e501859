package io.oriel.race;

import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import io.oriel.memory.UnsafeMemory;
import io.oriel.ops.kernel.Atomics;
import io.oriel.ops.kernel.Kernels;
import io.oriel.progress.IdleStrategy;
import io.oriel.stats.WindowStats;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;

/**
 * Has Lincheck's model checker run scenarios on the real classes. It switches threads at each access to shared memory,
 * fewest switches first, and fails if they hang or return what no sequential order would. It sets the schedule itself, so
 * a result does not depend on the machine's load; but it knows only sequential consistency, and so misses a lost fence.
 *
 * <p>{@code -Doriel.races=N} tries N times as many interleavings.
 */
public final class ModelChecker {
    /** A loop that has gone round this often lets another thread run. */
    private static final int SPINS = 5;

    private static final int EFFORT = Integer.getInteger("oriel.races", 1);

    private final Class<?> subject;
    private final ModelCheckingOptions options;

    /**
     * @param subject has the operations; each interleaving gets a new one. What {@link SharedWindowFixture} makes must be in its
     *     fields from the start, or Lincheck does not instrument those classes
     * @param specification has the same methods, written for one thread
     * @param interleavings how many to try of each scenario
     */
    public ModelChecker(Class<?> subject, Class<?> specification, int interleavings) {
        this.subject = subject;
        options = new ModelCheckingOptions()
                .sequentialSpecification(specification)
                .iterations(0)
                .invocationsPerIteration(interleavings * EFFORT)
                .minimizeFailedScenario(false)
                .loopIterationsBeforeThreadSwitch(SPINS)
                .loopBound(200)
                .addGuarantee(forClasses(UnsafeMemory.class.getName(), Atomics.class.getName())
                        .allMethods()
                        .treatAsAtomic())
                .addGuarantee(forClasses(
                                SharedWindowFixture.class.getName(),
                                IdleStrategy.class.getName(),
                                WindowStats.class.getName(),
                                Kernels.class.getName(),
                                Arena.class.getName(),
                                "jdk.internal.foreign.ArenaImpl",
                                "io.oriel.lock.LockOwnerLog")
                        .allMethods()
                        .ignore());
        // A hang is found by counting steps. The clock would only fail a first run that is slow to load its classes.
        options.invocationTimeout$lincheck(Duration.ofMinutes(5).toMillis());
    }

    /** Names methods that the operations call, and inside which no thread switch is tried. */
    public ModelChecker uninterrupted(String... methods) {
        options.addGuarantee(
                forClasses(subject.getCanonicalName()).methods(methods).ignore());
        return this;
    }

    /**
     * Adds a scenario: calls before the race, each racing thread's, and calls after it. For example,
     * {@code "put 1; put 2"} calls {@code put(1)} and then {@code put(2)}.
     */
    public ModelChecker scenario(String before, List<String> threads, String after) {
        List<List<Actor>> racing = threads.stream().map(this::calls).toList();
        options.addCustomScenario(new ExecutionScenario(calls(before), racing, calls(after), null));
        return this;
    }

    /**
     * For a critical section: Lincheck takes the loop for a wait, and so always lets the other threads try to get in.
     * Keep it out of the calls before a race, or Lincheck tries only one interleaving.
     */
    public static void linger(long address) {
        for (int i = 0; i < 2 * SPINS; i++) {
            UnsafeMemory.getLongVolatile(address);
        }
    }

    public void check() {
        options.check(subject);
    }

    private List<Actor> calls(String text) {
        List<Actor> calls = new ArrayList<>();
        for (String call : text.isEmpty() ? new String[0] : text.split("; ", -1)) {
            List<String> words = List.of(call.split(" ", -1));
            List<Integer> arguments =
                    words.stream().skip(1).map(Integer::valueOf).toList();
            calls.add(new Actor(
                    Arrays.stream(subject.getMethods())
                            .filter(method -> method.getName().equals(words.getFirst()))
                            .findFirst()
                            .orElseThrow(),
                    arguments));
        }
        return calls;
    }
}
