package io.oriel.progress;

import io.oriel.config.Config;
import io.oriel.failure.FailureDetector;
import io.oriel.failure.JobFailure;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import io.oriel.transport.Uninterruptible;
import java.util.ArrayList;
import java.util.List;

/**
 * One process's messaging core: its endpoints, its progress engine and threads, and its way of waiting. The core knows
 * nothing of windows. The window protocols and the host's point-to-point engine register their handlers with it.
 */
public record MessagingCore(
        Config config,
        EndpointTable endpoints,
        FailureDetector detector,
        ProgressEngine progress,
        WaitForProbes probes,
        IdleStrategy idleStrategy,
        List<Thread> threads) {
    public MessagingCore(Config config, EndpointTable endpoints, FailureDetector detector) {
        var progress = new ProgressEngine(endpoints, detector.failure());
        var probes = new WaitForProbes(endpoints, progress, detector);
        var stallWarning = new StallWarning(endpoints.selfRank(), config);
        var idleStrategy = new IdleStrategy(endpoints, progress, detector.failure(), probes, stallWarning);
        progress.register(MessageHandler.PROBE_TAG, probes);
        this(config, endpoints, detector, progress, probes, idleStrategy, new ArrayList<>());
    }

    public JobFailure failure() {
        return detector.failure();
    }

    /** Takes the progress lock. If the caller has to wait, and the job has failed, this method throws. */
    public void lock() {
        idleStrategy.acquire(progress.lock());
    }

    public void unlock() {
        progress.lock().unlock();
    }

    /** Starts one progress thread for each transport. */
    public void start() {
        for (Transport transport : endpoints.transports()) {
            var loop = new ProgressThread(progress, failure(), transport, !transport.equals(endpoints.smTransport()));
            threads.add(Thread.ofPlatform().daemon().name("oriel-progress").start(loop));
        }
    }

    /**
     * If the job has failed, waits until nothing can touch the application's buffers any more. A call does this before
     * it throws, because the application may then free its buffers. A failed job delivers no more messages, but an RMA
     * read or write that a transport has started ends only when it completes or its peer ends.
     */
    public void awaitRmaIfFailed() {
        while (failure().hasOccurred() && progress.hasRmaInFlight()) {
            if (progress.poll() == 0) {
                Uninterruptible.sleep(ProgressThread.BUSY_SLEEP_NANOS);
            }
        }
    }

    /** Stops progress for good, and waits for the progress threads to end. */
    public void stop() {
        progress.stop();
        endpoints.signalProgressThreads();
        threads.forEach(Uninterruptible::join);
    }
}
