package io.oriel.metrics;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.metrics.meter.RegistryBinding;
import io.oriel.runtime.Job;
import io.oriel.runtime.communicator.JobCommunicator;
import io.oriel.runtime.monitor.MetricsStartup;
import io.oriel.stats.EngineStats;
import java.util.ArrayList;
import java.util.List;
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
    private record Bound(OrielMetrics binder, MeterRegistry registry, EngineStats stats, RegistryBinding binding) {}

    /**
     * The registries that any binder has bound. A second binder on a registry would record each wait twice in its
     * timers. The list is its own lock.
     */
    private static final List<Bound> BOUND = new ArrayList<>();

    private final @Nullable EngineStats ofJob;

    /** Creates a binder for the job of {@link Job#join()} or {@code MPI.Init}. It counts nothing until it is bound. */
    public OrielMetrics() {
        ofJob = null;
    }

    /**
     * Creates a binder for any job, such as an embedded one. Close the binder when the job has ended.
     *
     * @throws OrielException ARG if the job is null; OTHER if it is closed
     */
    public OrielMetrics(@Nullable Job job) {
        if (job == null) {
            throw new OrielException(ErrorClass.ARG, "OrielMetrics: the job is null");
        }
        ofJob = JobCommunicator.of(job.world()).stats();
    }

    /**
     * Starts counting in a registry, also for the windows that exist already. This call is local. It does nothing if
     * the registry already has this rank's meters. It replaces those of the same rank of an earlier job.
     *
     * @throws OrielException OTHER if this process has not joined a job; ARG if the registry is null
     */
    @Override
    public void bindTo(@Nullable MeterRegistry registry) {
        if (registry == null) {
            throw new OrielException(ErrorClass.ARG, "OrielMetrics.bindTo: the registry is null");
        }
        EngineStats stats = ofJob != null ? ofJob : MetricsStartup.stats();
        if (stats == null) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "OrielMetrics.bindTo: this process has no rank yet; call Job.join() or MPI.Init first, or pass an embedded job to the constructor");
        }
        synchronized (BOUND) {
            for (var all = BOUND.iterator(); all.hasNext(); ) {
                Bound bound = all.next();
                if (bound.registry().equals(registry) && bound.stats().worldRank() == stats.worldRank()) {
                    if (bound.stats().equals(stats)) {
                        return;
                    }
                    all.remove();
                    bound.binding().close();
                }
            }
            BOUND.add(new Bound(this, registry, stats, RegistryBinding.open(stats, registry)));
        }
    }

    /** Removes the meters from every registry that this binder added them to. The binder may be bound again. */
    @Override
    public void close() {
        synchronized (BOUND) {
            for (var all = BOUND.iterator(); all.hasNext(); ) {
                Bound bound = all.next();
                if (bound.binder().equals(this)) {
                    all.remove();
                    bound.binding().close();
                }
            }
        }
    }
}
