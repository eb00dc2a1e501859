package io.oriel.tests.injection;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.config.Config;
import io.oriel.engine.DefaultEngine;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import io.oriel.progress.MessageHandler;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.communicator.JobCommunicator;
import io.oriel.runtime.p2p.PointToPointEngine;
import io.oriel.spi.Host;
import io.oriel.transport.Uninterruptible;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/**
 * A second job among the processes of a test, with its own engine and transports. It can fail without ending the
 * processes. Its abort does nothing, and the test passes the failure on to the other rank through the outer job.
 */
final class InnerJob implements AutoCloseable {
    static final String PEER_ABORTED = "the other rank aborted the job";

    private static final long ABORT_NANOS = 30_000_000_000L;

    final DefaultEngine engine;
    final Communicator world;
    private final PointToPointEngine p2p;

    private record OuterHost(JobCommunicator outer) implements Host {
        @Override
        public int rank() {
            return outer.rank();
        }

        @Override
        public int size() {
            return outer.size();
        }

        @Override
        public byte[][] allGather(byte[] mine) {
            return outer.collectives().allGatherBytes(mine);
        }

        @Override
        public void abort(int status) {}
    }

    /** Starts the job. The call is collective over the outer communicator. */
    InnerJob(Communicator outer, FaultInjector injector) {
        FaultyProvider.wrapNextTransportIn(injector);
        engine = DefaultEngine.open(new OuterHost(JobCommunicator.of(outer)), Config.fromEnvironment(), List.of());
        p2p = new PointToPointEngine(engine.core(), engine.stats());
        engine.core().progress().register(MessageHandler.HOST_TAG, p2p);
        engine.start();
        world = JobCommunicator.world(engine, p2p);
    }

    boolean hasFailed() {
        return engine.core().failure().hasOccurred();
    }

    /** Waits for the other rank's failure to be passed on, and returns false if there is none. */
    boolean awaitFailure() {
        for (long start = System.nanoTime(); !hasFailed() && System.nanoTime() - start < ABORT_NANOS; ) {
            Uninterruptible.sleep(1_000_000);
        }
        return hasFailed();
    }

    /**
     * Tells both ranks alike whether the job has failed on either, and if so fails it on both. A progress thread can meet
     * a fault at any moment, so the ranks must not choose their next collective call from {@link #hasFailed}.
     */
    boolean agreeOnFailure(Communicator outer) {
        return passOnFailure(outer, hasFailed());
    }

    /**
     * Runs a rank's part in a thread, and waits until both ranks' parts have ended. The call is collective over the
     * outer communicator. Once the job has failed on one rank and that rank's part has ended, the job fails on the
     * other rank too, as it would after an abort.
     */
    void run(Communicator outer, Runnable part) {
        FutureTask<Boolean> task = new FutureTask<>(part, true);
        Thread.ofPlatform().daemon().start(task);
        for (long running = 1; running > 0; Uninterruptible.sleep(500_000)) {
            running = outer.allReduce(task.isDone() ? 0 : 1, Op.SUM);
            passOnFailure(outer, hasFailed() && task.isDone());
        }
        if (task.state() == Future.State.FAILED) {
            throw new AssertionError(task.exceptionNow());
        }
    }

    private boolean passOnFailure(Communicator outer, boolean failedHere) {
        boolean failed = outer.allReduce(failedHere ? 1 : 0, Op.SUM) > 0;
        if (failed) {
            engine.core().failure().recordLoss(PEER_ABORTED);
        }
        return failed;
    }

    /** Both ranks close at once. A failed job throws from this call, after it has closed its transports. */
    @Override
    public void close() {
        try {
            p2p.close();
            engine.close();
        } catch (OrielException e) {
            assertTrue(e.reason().contains(FaultInjector.REASON) || e.reason().contains(PEER_ABORTED), e::toString);
        }
    }
}
