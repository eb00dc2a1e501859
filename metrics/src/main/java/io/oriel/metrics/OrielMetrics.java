package io.oriel.metrics;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.metrics.meter.RegistryBinding;
import io.oriel.runtime.monitor.MetricsStartup;
import io.oriel.stats.EngineStats;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Binds the meters of this process's rank to a registry. They count its operations, waits and errors, in total and for
 * each window name. Any thread may call any method.
 *
 * {@snippet :
 * try (Job job = Job.join()) { // or MPI.Init(args)
 *     new OrielMetrics().bindTo(registry);
 * }
 * }
 */
public final class OrielMetrics implements MeterBinder, AutoCloseable {
    private record Bound(OrielMetrics binder, RegistryBinding binding) {}

    /**
     * The registries that any binder has bound. A second binder on a registry would record each wait twice in its
     * timers. The map is its own lock.
     */
    private static final IdentityHashMap<MeterRegistry, Bound> BOUND = new IdentityHashMap<>();

    /** Creates a binder. It counts nothing until it is bound. */
    public OrielMetrics() {}

    /**
     * Starts counting in a registry, also for the windows that exist already. This call is local. It does nothing if
     * the registry already has Oriel's meters.
     *
     * @throws OrielException OTHER if this process has not joined a job; ARG if the registry is null
     */
    @Override
    public void bindTo(@Nullable MeterRegistry registry) {
        if (registry == null) {
            throw new OrielException(ErrorClass.ARG, "OrielMetrics.bindTo: the registry is null");
        }
        EngineStats stats = MetricsStartup.stats();
        if (stats == null) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "OrielMetrics.bindTo: this process has no rank yet; call Job.join() or MPI.Init first");
        }
        synchronized (BOUND) {
            BOUND.computeIfAbsent(registry, _ -> new Bound(this, RegistryBinding.open(stats, registry)));
        }
    }

    /** Removes the meters from every registry that this binder added them to. The binder may be bound again. */
    @Override
    public void close() {
        synchronized (BOUND) {
            for (var all = BOUND.values().iterator(); all.hasNext(); ) {
                Bound bound = all.next();
                if (bound.binder().equals(this)) {
                    all.remove();
                    bound.binding().close();
                }
            }
        }
    }
}
