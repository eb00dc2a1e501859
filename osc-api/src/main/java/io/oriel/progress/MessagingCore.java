package io.oriel.progress;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.failure.FailureDetector;
import io.oriel.failure.JobFailure;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import io.oriel.transport.Uninterruptible;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The endpoints, the progress engine and the way of waiting of this process's workers with one index. The core knows
 * nothing of windows. The window protocols and the host's point-to-point engine register their handlers with the
 * <em>primary</em> core, which also owns the progress threads. A further core only sends requests and receives replies.
 */
public final class MessagingCore {
    private final Config config;
    private final EndpointTable endpoints;
    private final FailureDetector detector;
    private final ProgressEngine progress;
    private final WaitForProbes probes;
    private final IdleStrategy idleStrategy;
    private final CompletionWaiter waiter;
    private final MessagingCore primary;
    private final List<Thread> threads = new ArrayList<>();

    /** The engines of the further cores. The list only grows. */
    private final List<ProgressEngine> others = new CopyOnWriteArrayList<>();

    public MessagingCore(Config config, EndpointTable endpoints, FailureDetector detector) {
        this.config = config;
        this.endpoints = endpoints;
        this.detector = detector;
        primary = this;
        progress = new ProgressEngine(endpoints, detector.failure());
        probes = new WaitForProbes(endpoints, progress, detector);
        var stallWarning = new StallWarning(endpoints.selfRank(), config);
        idleStrategy = new IdleStrategy(endpoints, progress, detector.failure(), probes, stallWarning);
        waiter = new CompletionWaiter(progress, idleStrategy);
        progress.register(MessageHandler.PROBE_TAG, probes);
    }

    private MessagingCore(MessagingCore primary, int index) {
        this.primary = primary;
        config = primary.config;
        detector = primary.detector;
        probes = primary.probes;
        endpoints = new EndpointTable(primary.endpoints, index);
        progress = new ProgressEngine(endpoints, detector.failure());
        idleStrategy = new IdleStrategy(endpoints, progress, primary.idleStrategy);
        waiter = new CompletionWaiter(progress, idleStrategy);
    }

    /** Returns a further core. It opens a transport's worker when it first needs one. */
    public synchronized MessagingCore addCore() {
        var core = new MessagingCore(this, others.size() + 1);
        others.add(core.progress);
        if (progress.isStopped()) {
            core.progress.stop();
        }
        return core;
    }

    public Config config() {
        return config;
    }

    public EndpointTable endpoints() {
        return endpoints;
    }

    public FailureDetector detector() {
        return detector;
    }

    public ProgressEngine progress() {
        return progress;
    }

    public WaitForProbes probes() {
        return probes;
    }

    public IdleStrategy idleStrategy() {
        return idleStrategy;
    }

    public CompletionWaiter waiter() {
        return waiter;
    }

    public JobFailure failure() {
        return detector.failure();
    }

    public boolean isPrimary() {
        return equals(primary);
    }

    /** Returns the queue for requests to a rank. It is called once for each rank, and lets that rank reply. */
    public PendingSendQueue connect(int worldRank) {
        if (!isPrimary()) {
            progress.lock().run(() -> progress.sendAddress(worldRank));
        }
        return progress.queueTo(worldRank);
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
            var loop = new ProgressThread(
                    progress, others, failure(), transport.worker(0), !transport.equals(endpoints.smTransport()));
            threads.add(Thread.ofPlatform().daemon().name("oriel-progress").start(loop));
        }
    }

    /**
     * If the job has failed, waits until nothing can touch the application's buffers any more. A call does this before
     * it throws, because the application may then free its buffers. A failed job delivers no more messages, but an RMA
     * read or write that a transport has started ends only when it completes or its peer ends.
     */
    public void awaitRmaIfFailed() {
        if (failure().isSurvived()) {
            failure().awaitRevoked();
        } else if (failure().hasOccurred()) {
            awaitRma(primary.progress);
            primary.others.forEach(MessagingCore::awaitRma);
        }
    }

    /**
     * Does the same for a call that is about to throw. An embedded job fails with the first PROC_FAILED, so that its application can
     * rely on closing it without the other ranks.
     */
    public void beforeThrowing(OrielException error) {
        if (config.isEmbedded() && error.errorClass() == ErrorClass.PROC_FAILED) {
            detector.confirm(error);
        }
        awaitRmaIfFailed();
    }

    /** Releases what the transfers of a failed job still hold, once the network transport is closed. */
    public synchronized void releaseTransfers() {
        progress.releaseTransfers();
        others.forEach(ProgressEngine::releaseTransfers);
    }

    /** Stops the progress of all cores for good, and waits for the progress threads to end. */
    public synchronized void stop() {
        progress.stop();
        others.forEach(ProgressEngine::stop);
        endpoints.signalProgressThreads();
        threads.forEach(Uninterruptible::join);
    }

    private static void awaitRma(ProgressEngine engine) {
        while (engine.hasRmaInFlight()) {
            if (engine.poll() == 0) {
                Uninterruptible.sleep(ProgressThread.BUSY_SLEEP_NANOS);
            }
        }
    }
}
