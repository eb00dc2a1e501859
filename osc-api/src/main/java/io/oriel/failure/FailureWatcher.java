package io.oriel.failure;

import io.oriel.transport.Uninterruptible;
import java.lang.ref.Reference;

/**
 * The thread that runs the {@link FailureDetector}, and acts once the job has failed. It does so whatever the application is doing, and
 * whatever the launcher would do.
 */
public final class FailureWatcher {
    /** The thread releases this much heap when the job fails, so that it can act even if the heap is full. */
    private static final int RESERVE_BYTES = 1 << 20;

    /** What a process does when its job has failed. */
    public interface Action {
        void onFailure(FailureWatcher watcher);
    }

    private final JobFailure failure;
    private final FailureDetector detector;
    private final Action action;
    private final Thread thread =
            Thread.ofPlatform().daemon().name("oriel-failure-detector").unstarted(this::run);
    private volatile boolean stopped;

    public FailureWatcher(FailureDetector detector, Action action) {
        failure = detector.failure();
        this.detector = detector;
        this.action = action;
    }

    public void start() {
        thread.start();
    }

    /** Makes the thread look at once for a failure that has just been recorded. */
    public void signal() {
        detector.signal(thread);
    }

    /** Stops the thread. If the job is known to have failed, the action runs first. */
    public void stop() {
        stopped = true;
        signal();
        Uninterruptible.join(thread);
    }

    boolean isStopped() {
        return stopped;
    }

    private void run() {
        watchUntilFailure();
        if (failure.hasOccurred()) {
            action.onFailure(this);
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
}
