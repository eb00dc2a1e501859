package io.oriel.junit;

import io.oriel.runtime.Job;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;

/** One run of a test whose ranks are threads of JUnit's JVM. */
final class ThreadJob {
    private static final Duration TIME_TO_END = Duration.ofSeconds(10);

    private final RankInvocation run;
    private final Map<Integer, Thread> threads = new ConcurrentSkipListMap<>();

    ThreadJob(RankInvocation run) {
        this.run = run;
        JobKey key = run.configuration();
        if (key.standalone()
                || key.hosts() > 1
                || !key.jvmOptions().isEmpty()
                || !key.beforeJoin().isEmpty()) {
            throw new ExtensionConfigurationException("the ranks of '" + run.name()
                    + "' are threads, so it can have neither standalone, hosts, jvmOptions nor beforeJoin");
        }
    }

    /** Runs a test in every rank, and throws what JUnit should report. */
    void run(TestCall call) throws Throwable {
        var outcome = new CompletableFuture<Optional<Throwable>>();
        Thread runner = Thread.ofPlatform().name("rank-runner").daemon().start(() -> {
            try {
                Job.run(run.configuration().size(), run.configuration().environment(), job -> runRank(call, job));
                outcome.complete(Optional.empty());
            } catch (Throwable failure) {
                outcome.complete(Optional.of(failure));
            }
        });
        try {
            Optional<Throwable> failure = outcome.get(run.timeout().toNanos(), TimeUnit.NANOSECONDS);
            if (failure.isPresent()) {
                throw failure.get();
            }
        } catch (TimeoutException _) {
            throw timedOut();
        } finally {
            runner.interrupt();
            runner.join(TIME_TO_END);
        }
    }

    private void runRank(TestCall call, Job job) throws Throwable {
        int rank = job.world().rank();
        threads.put(rank, Thread.currentThread());
        List<Throwable> failures = new ArrayList<>();
        call.run(job, failure -> {
            failures.add(failure);
            // The methods that run after the test may wait for other ranks.
            job.abort(1);
        });
        if (!failures.isEmpty()) {
            failures.getFirst()
                    .addSuppressed(new RankFailure("threw this", new StackTraceElement[0], null)
                            .at("rank " + rank + " of " + run.name()));
            throw failures.getFirst();
        }
    }

    private AssertionError timedOut() {
        var failure = new AssertionError(
                "the job of " + run.name() + " timed out after " + run.timeout().toSeconds() + " s");
        threads.forEach((rank, thread) -> failure.addSuppressed(
                new RankFailure("thread " + thread.getName(), thread.getStackTrace(), null).at("rank " + rank)));
        return failure;
    }
}
