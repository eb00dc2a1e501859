package io.oriel.failure;

import io.oriel.error.OrielException;
import io.oriel.spi.Host;
import io.oriel.transport.Uninterruptible;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;

/** Aborts a job that has failed. The application first gets a moment to report the exception that its waits throw. */
public final class AbortOnFailure implements FailureWatcher.Action {
    private static final Duration GRACE = Duration.ofSeconds(1);
    private static final long GRACE_STEP_NANOS = 10_000_000;
    private static final int FRAMES_SHOWN = 40;

    private final Host host;
    private final JobFailure failure;
    private final byte[] outOfMemoryMessage;

    public AbortOnFailure(Host host, JobFailure failure) {
        this.host = host;
        this.failure = failure;
        outOfMemoryMessage = ("oriel: rank " + host.rank() + " aborts the job: java.lang.OutOfMemoryError\n")
                .getBytes(StandardCharsets.UTF_8);
    }

    @Override
    public void onFailure(FailureWatcher watcher) {
        try {
            report(watcher);
        } catch (OutOfMemoryError _) {
            System.err.write(outOfMemoryMessage, 0, outOfMemoryMessage.length);
        } finally {
            host.abort(failure.errorClass().code());
        }
    }

    /** Prints the cause. It uses no logger, because logging is slow to load and is silent once the JVM is shutting down. */
    private void report(FailureWatcher watcher) {
        Throwable cause = failure.cause();
        // An Error has been thrown to the application itself, which has had its chance to report it.
        long end = System.nanoTime() + (cause instanceof Error ? 0 : GRACE.toNanos());
        while (!watcher.isStopped() && end - System.nanoTime() > 0) {
            Uninterruptible.sleep(GRACE_STEP_NANOS);
        }
        System.err.println("oriel: rank " + host.rank() + " aborts the job: "
                + failure.toException().reason());
        if (cause != null && !(cause instanceof OrielException)) {
            Arrays.stream(cause.getStackTrace())
                    .limit(FRAMES_SHOWN)
                    .forEach(frame -> System.err.println("\tat " + frame));
        }
    }
}
