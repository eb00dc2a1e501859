package io.oriel.bench;

import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.oriel.Window;
import io.oriel.datatype.Datatype;
import io.oriel.metrics.OrielMetrics;
import io.oriel.runtime.Job;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Measures what metrics add to an operation and to a wait. Each fork is a job of one rank, which accesses its own
 * window as it would a neighbour's mapped window.
 */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(3)
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH sets the parameter and calls the set-up.
public class MetricsBenchmark {
    @Param({"off", "on"})
    public String metrics;

    private final MemorySegment word = Arena.global().allocate(Long.BYTES, Long.BYTES);
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private Job job;
    private Window locked;
    private Window fenced;

    @Setup
    public void open() {
        job = Job.join();
        if (metrics.equals("on")) {
            new OrielMetrics().bindTo(registry);
        }
        locked = Window.allocate(job.world(), 1, Datatype.LONG);
        fenced = Window.allocate(job.world(), 1, Datatype.LONG);
        locked.lockAll();
    }

    /** Fails the run if the metrics were not in the state that its parameter names. */
    @TearDown
    public void close() {
        boolean counted = registry.find("oriel.operations").meter() != null
                || registry.find("oriel.wait").tag("in", "fence").meter() != null;
        job.close();
        if (counted != metrics.equals("on")) {
            throw new IllegalStateException(
                    "metrics were " + metrics + ", but the registry has:\n" + registry.scrape());
        }
    }

    @Benchmark
    public void putAndFlush() {
        locked.put(word, 1, Datatype.LONG, 0, 0, 1, Datatype.LONG);
        locked.flush(0);
    }

    @Benchmark
    public void fence() {
        fenced.fence();
    }
}
