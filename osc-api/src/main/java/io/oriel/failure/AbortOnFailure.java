package io.oriel.failure;

import io.oriel.error.OrielException;
import io.oriel.spi.Host;
import io.oriel.transport.Uninterruptible;
import java.lang.ref.Reference;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;

/**
 * The thread that runs the {@link FailureDetector} and aborts a job that has failed. It does so whatever the
 * application is doing, and whatever the launcher would do. The application first gets a moment to report the exception
 * that its waits throw.
 */
public final class AbortOnFailure {
    private static final Duration GRACE = Duration.ofSeconds(1);
    private static final long GRACE_STEP_NANOS = 10_000_000;
    private static final int FRAMES_SHOWN = 40;

    /**
     * The thread releases this much heap when the job fails, so that it can print the cause even if the heap is full.
     */
    private static final int RESERVE_BYTES = 1 << 20;

    private final Host host;
    private final JobFailure failure;
    private final byte[] outOfMemoryMessage;
    private final FailureDetector detector;
    private final Thread thread =
            Thread.ofPlatform().daemon().name("oriel-failure-detector").unstarted(this::run);
    private volatile boolean stopped;

    public AbortOnFailure(Host host, FailureDetector detector) {
        failure = detector.failure();
        outOfMemoryMessage = ("oriel: rank " + host.rank() + " aborts the job: java.lang.OutOfMemoryError\n")
                .getBytes(StandardCharsets.UTF_8);
        this.host = host;
        this.detector = detector;
    }

    public void start() {
        thread.start();
    }

    /**
     * Stops the thread. If the job is known to have failed, it is aborted first, so that it does not end with status 0.
     *
     * @param finished whether this process has done all that the other ranks need of it
     */
    public void stop(boolean finished) {
        stopped = true;
        detector.signal(thread);
        Uninterruptible.join(thread);
        detector.close(finished);
    }

    private void run() {
        watchUntilFailure();
        if (failure.hasOccurred()) {
            try {
                report();
            } catch (OutOfMemoryError _) {
                System.err.write(outOfMemoryMessage, 0, outOfMemoryMessage.length);
            } finally {
                host.abort(failure.errorClass().code());
            }
        }
    }

    private void watchUntilFailure() {
        byte[] reserve = new byte[stopped ? 0 : RESERVE_BYTES];
        try {
            while (!stopped && !failure.hasOccurred()) {
                try {
                    // An interrupt flag that stayed set would end every sleep at once.
                    boolean _ = Thread.interrupted();
                    detector.poll();
                } catch (OutOfMemoryError _) {
                    // The application may yet recover from the lack of memory, and failures must still be detected
                    // then.
                }
            }
        } catch (RuntimeException | Error e) {
            failure.record(e);
        } finally {
            Reference.reachabilityFence(reserve);
        }
    }

    /**
     * Prints the cause. It uses no logger, because logging is slow to load and is silent once the JVM is shutting down.
     */
    private void report() {
        Throwable cause = failure.cause();
        // An Error has been thrown to the application itself, which has had its chance to report it.
        long end = System.nanoTime() + (cause instanceof Error ? 0 : GRACE.toNanos());
        while (!stopped && end - System.nanoTime() > 0) {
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
