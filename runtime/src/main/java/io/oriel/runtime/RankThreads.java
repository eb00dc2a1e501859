package io.oriel.runtime;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.failure.FailureDetector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Phaser;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs the ranks of a job as threads of this process. */
final class RankThreads {
    /** After a failure, a rank has this long to end by itself. It is then interrupted, because it may be waiting outside Oriel. */
    private static final Duration GRACE = Duration.ofSeconds(5);

    private static final Duration JOIN_STEP = Duration.ofMillis(50);
    private static final int FAILURE_STATUS = 1;
    private static final int DEEPEST_CAUSE = 16;

    private final Job.Body<?> body;
    private final List<Thread> threads = new ArrayList<>();
    private final Set<Job> running = ConcurrentHashMap.newKeySet();
    private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();

    /** The first rank to leave terminates it, so that no other waits for that rank's part of an all-gather. */
    private final Phaser phaser;

    /** The parts of the even and of the odd all-gathers. A rank cannot be more than one ahead of another. */
    private final byte[][][] parts;

    RankThreads(int size, Map<String, String> settings, Job.Body<?> body) {
        this.body = body;
        phaser = new Phaser(size);
        parts = new byte[2][size][];
        for (int rank = 0; rank < size; rank++) {
            int own = rank;
            JobConfig config = JobConfig.overAllGather(rank, size, mine -> allGather(own, mine));
            for (Map.Entry<String, String> setting : settings.entrySet()) {
                config = config.with(setting.getKey(), setting.getValue());
            }
            JobConfig complete = config;
            threads.add(Thread.ofPlatform().name("rank-" + rank).unstarted(() -> runRank(complete)));
        }
    }

    /** Returns once all ranks have ended, with the first failure or null. Later failures that do not follow from it are suppressed by it. */
    @Nullable
    Throwable run() {
        try {
            threads.forEach(Thread::start);
        } catch (OutOfMemoryError e) {
            failures.add(e);
            phaser.forceTermination();
        }
        awaitThreads();
        List<Throwable> causes = failures.stream()
                .filter(failure -> !isConsequence(failure))
                .distinct()
                .toList();
        if (causes.isEmpty()) {
            List<Throwable> losses = Stream.<Throwable>concat(
                            failures.stream(), running.stream().flatMap(job -> job.failure().stream()))
                    .toList();
            // Only the rank that has aborted knows why, and another may have thrown before it.
            return losses.stream()
                    .filter(loss -> !(loss instanceof OrielException error && FailureDetector.isAbortByPeer(error)))
                    .findFirst()
                    .orElse(losses.isEmpty() ? null : losses.getFirst());
        }
        causes.stream().skip(1).forEach(causes.getFirst()::addSuppressed);
        return causes.getFirst();
    }

    private void awaitThreads() {
        boolean interrupted = false;
        long healthyAt = System.nanoTime();
        for (Thread thread : threads) {
            while (thread.isAlive()) {
                try {
                    thread.join(JOIN_STEP);
                } catch (InterruptedException e) {
                    interrupted = true;
                    failures.add(new OrielException(ErrorClass.OTHER, "the thread in Job.run was interrupted", e));
                    running.forEach(job -> job.abort(FAILURE_STATUS));
                    threads.forEach(Thread::interrupt);
                }
                if (failures.isEmpty()) {
                    healthyAt = System.nanoTime();
                } else if (System.nanoTime() - healthyAt > GRACE.toNanos()) {
                    threads.forEach(Thread::interrupt);
                }
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void runRank(JobConfig config) {
        try (Job job = Job.join(config)) {
            running.add(job);
            try {
                if (failures.isEmpty()) {
                    body.run(job);
                    return;
                }
            } catch (Throwable failure) {
                failures.add(failure);
            }
            job.abort(FAILURE_STATUS);
        } catch (RuntimeException | Error failure) {
            failures.add(failure);
        } finally {
            phaser.forceTermination();
        }
    }

    private byte[][] allGather(int rank, byte[] mine) {
        int phase = phaser.getPhase();
        byte[][] round = parts[phase & 1];
        round[rank] = mine;
        // A terminated phaser returns its last phase with the sign bit set, and may have completed this one before.
        int next = phaser.arriveAndAwaitAdvance() & Integer.MAX_VALUE;
        if (phase < 0 || next == phase) {
            throw new IllegalStateException("another rank has ended");
        }
        return round.clone();
    }

    private static boolean isConsequence(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(DEEPEST_CAUSE)
                .anyMatch(
                        cause -> cause instanceof OrielException error && error.errorClass() == ErrorClass.PROC_FAILED);
    }
}
