package io.oriel.progress;

import io.oriel.failure.JobFailure;
import io.oriel.transport.Uninterruptible;
import io.oriel.transport.Worker;
import java.util.List;

/**
 * The daemon thread that drives progress for one transport while the application does not, so that operations complete
 * at a target that computes or sleeps. Between messages it sleeps in the kernel, on a futex or on the fabric's descriptor.
 */
final class ProgressThread implements Runnable {
    private static final long TICK_NANOS = 100_000_000;

    /** How long the thread keeps polling after its last work. Requests come in bursts, and waking up is slow. */
    private static final long LINGER_NANOS = 200_000;

    /** The sleep between polls while there is pending work, which no event would announce. */
    static final long BUSY_SLEEP_NANOS = 200_000;

    /** About the longest time for which a request goes unhandled after the application has stopped polling. */
    private static final long PARK_NANOS = 1_000_000;

    /** The application polls often if its polls are at most this far apart on average. */
    private static final long OFTEN_NANOS = 50_000;

    private final ProgressEngine progress;
    private final JobFailure failure;
    private final Worker worker;

    /** The engines of the further workers, which this thread polls when nobody else does. */
    private final List<ProgressEngine> others;

    private final boolean forNetwork;
    private int pollsSeen;
    private long pollsSeenAt = System.nanoTime();

    ProgressThread(
            ProgressEngine progress,
            List<ProgressEngine> others,
            JobFailure failure,
            Worker worker,
            boolean forNetwork) {
        this.progress = progress;
        this.failure = failure;
        this.others = others;
        this.worker = worker;
        this.forNetwork = forNetwork;
    }

    @Override
    public void run() {
        try {
            long lastTick = System.nanoTime();
            long lastWork = lastTick - LINGER_NANOS;
            while (!progress.isStopped()) {
                int polls = progress.applicationPolls();
                long now = System.nanoTime();
                if (now - lastTick >= TICK_NANOS) {
                    lastTick = now;
                    progress.requestTick();
                    for (int i = 0; i < others.size(); i++) {
                        others.get(i).requestTick();
                    }
                }
                boolean worked = progress.pollInBackground(forNetwork);
                for (int i = 0; i < others.size(); i++) {
                    worked |= others.get(i).pollInBackgroundIfDue();
                }
                if (worked) {
                    lastWork = now;
                    continue;
                }
                Thread.yield();
                if (polls != progress.applicationPolls() || now - lastWork >= LINGER_NANOS) {
                    sleep();
                }
            }
        } catch (RuntimeException | Error e) {
            failure.record(e);
        }
    }

    private void sleep() {
        try {
            if (!forNetwork || !parkWhileApplicationPolls()) {
                worker.awaitEvents(hasPendingWork() ? BUSY_SLEEP_NANOS : TICK_NANOS);
            }
        } catch (OutOfMemoryError _) {
            // The JDK may allocate for a native call. Missing one sleep does no harm.
        }
    }

    private boolean hasPendingWork() {
        for (int i = 0; i < others.size(); i++) {
            if (others.get(i).hasPendingWork()) {
                return true;
            }
        }
        return progress.hasPendingWork();
    }

    /**
     * Parks for up to one tick while the application polls often, and tells whether it did. On a fabric's descriptor
     * every arrival would wake this thread, which would take the core from the thread that is polling for that message.
     * Shared memory needs none of this, because a sender there wakes the thread only after waiting in vain.
     */
    private boolean parkWhileApplicationPolls() {
        long start = System.nanoTime();
        long now = start;
        while (now - start < TICK_NANOS && applicationPollsOften(now)) {
            Uninterruptible.sleep(PARK_NANOS);
            now = System.nanoTime();
        }
        return now != start;
    }

    private boolean applicationPollsOften(long now) {
        int polls = progress.applicationPolls();
        boolean often = (polls - pollsSeen) * OFTEN_NANOS > now - pollsSeenAt;
        pollsSeen = polls;
        pollsSeenAt = now;
        return often;
    }
}
