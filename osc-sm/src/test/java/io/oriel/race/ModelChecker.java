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
 * Runs scenarios on the real classes under Lincheck's model checker. The checker may switch threads at each access to
 * shared memory, and tries the schedules with the fewest switches first. It fails a scenario whose threads hang, or
 * return results that no sequential order would give. It sets the schedule itself, so a result does not depend on the
 * machine's load. It assumes sequential consistency, so it cannot find a missing memory fence.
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
     * Creates a checker for one class.
     *
     * @param subject the class with the operations, of which each interleaving gets a new instance. Its fields must
     * hold the objects from {@link SharedWindowFixture} from the start, or Lincheck does not instrument their classes
     * @param specification a class with the same methods, written for one thread
     * @param interleavings how many interleavings to try of each scenario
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
        // Lincheck finds a hang by counting steps. A time limit would only fail a first run that is slow to load its
        // classes.
        options.invocationTimeout$lincheck(Duration.ofMinutes(5).toMillis());
    }

    /** Names methods that the operations call, and inside which no thread switch is tried. */
    public ModelChecker uninterrupted(String... methods) {
        options.addGuarantee(
                forClasses(subject.getCanonicalName()).methods(methods).ignore());
        return this;
    }

    /**
     * Adds a scenario, which consists of the calls before the race, the calls of each racing thread, and the calls
     * after the race. For example, {@code "put 1; put 2"} calls {@code put(1)} and then {@code put(2)}.
     */
    public ModelChecker scenario(String before, List<String> threads, String after) {
        List<List<Actor>> racing = threads.stream().map(this::calls).toList();
        options.addCustomScenario(new ExecutionScenario(calls(before), racing, calls(after), null));
        return this;
    }

    /**
     * Spins inside a critical section. Lincheck takes the loop for a wait, and so always lets the other threads try to
     * enter. Do not call it before a race, or Lincheck tries only one interleaving.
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
