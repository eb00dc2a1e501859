package io.oriel.runtime;

import io.oriel.config.Config;
import io.oriel.engine.DefaultEngine;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.progress.MessageHandler;
import io.oriel.runtime.bootstrap.Bootstrap;
import io.oriel.runtime.communicator.CurrentJob;
import io.oriel.runtime.communicator.JobCommunicator;
import io.oriel.runtime.communicator.NodeName;
import io.oriel.runtime.monitor.MetricsConfig;
import io.oriel.runtime.monitor.MetricsPlugin;
import io.oriel.runtime.monitor.MetricsStartup;
import io.oriel.runtime.p2p.PointToPointEngine;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * This process's part in a parallel job. A process joins once, and must close the job before it exits. An exit without
 * that fails the whole job. Any thread may call any method.
 *
 * {@snippet :
 * try (Job job = Job.join()) {
 *     long ranks = job.world().allReduce(1, Op.SUM);
 * }
 * }
 */
public final class Job implements AutoCloseable {
    private static final int UNCAUGHT_STATUS = 1;
    private static final AtomicBoolean JOINED = new AtomicBoolean();

    private final Bootstrap bootstrap;
    private final DefaultEngine engine;
    private final PointToPointEngine p2p;
    private final Communicator world;
    private final Communicator self;
    private final @Nullable MetricsPlugin metrics;
    private final byte[] outOfMemoryMessage;
    private volatile boolean failing;

    private Job(Bootstrap bootstrap, Config config) {
        this.bootstrap = bootstrap;
        outOfMemoryMessage = ("Exception on rank " + bootstrap.rank() + ": java.lang.OutOfMemoryError\n")
                .getBytes(StandardCharsets.UTF_8);
        engine = DefaultEngine.open(bootstrap, config, MetricsConfig.enabledSettings(config));
        p2p = new PointToPointEngine(engine.core(), engine.stats());
        engine.core().progress().register(MessageHandler.HOST_TAG, p2p);
        engine.start();
        world = JobCommunicator.world(engine, p2p);
        self = JobCommunicator.self(engine, p2p);
        metrics = MetricsStartup.start(engine, bootstrap);
    }

    /**
     * Joins the job. This call is collective over the processes that the launcher started. Without a launcher, the job
     * has one rank.
     *
     * <p>From then on, even after {@link #close}, an exception that no thread catches is printed, is passed to the
     * default handler that was set before, and ends the job with status 1.
     *
     * @throws OrielException if this process has joined before, or if any rank cannot start
     */
    public static Job join() {
        if (!JOINED.compareAndSet(false, true)) {
            throw new OrielException(
                    ErrorClass.OTHER, "this process has called Job.join() before, and can join its job only once");
        }
        Config config = Config.fromEnvironment();
        Job job = new Job(Bootstrap.connect(config), config);
        Thread.UncaughtExceptionHandler earlier = Thread.getDefaultUncaughtExceptionHandler();
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> job.fail(thread, failure, earlier));
        CurrentJob.set(job);
        return job;
    }

    /**
     * Returns the communicator of all ranks.
     *
     * @throws OrielException OTHER once the job is closed
     */
    public Communicator world() {
        checkOpen("world");
        return world;
    }

    /**
     * Returns the communicator of this rank alone.
     *
     * @throws OrielException OTHER once the job is closed
     */
    public Communicator self() {
        checkOpen("self");
        return self;
    }

    /** Returns the host name of this rank's node. */
    public String nodeName() {
        return NodeName.read();
    }

    /**
     * Ends every rank at once with an exit status, without running shutdown hooks. It does not return, and it also
     * works after {@link #close}.
     */
    public void abort(int status) {
        failing = true;
        bootstrap.abort(status);
    }

    /**
     * Closes the open windows and refuses further calls. It waits for other ranks only as {@code Window.close()} does,
     * and may be repeated. The process keeps handling its peers' operations, and its exit waits until they no longer
     * need it.
     */
    @Override
    public synchronized void close() {
        if (p2p.isClosed()) {
            return;
        }
        p2p.close();
        engine.finalizeRank();
        if (metrics != null) {
            metrics.onJobClose();
        }
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(this::finish, "oriel-exit"));
        } catch (IllegalStateException _) {
            // The program closes the job in a shutdown hook of its own.
            finish();
        }
    }

    private void finish() {
        if (!failing) {
            // The metrics plugin may wait for all ranks, so the engine must still be running to notice a death.
            if (metrics != null) {
                metrics.onExit();
            }
            engine.close();
            bootstrap.finish();
        }
    }

    private void fail(Thread thread, Throwable failure, Thread.@Nullable UncaughtExceptionHandler earlier) {
        failing = true;
        try {
            // The text is written in one call, so that the lines of several ranks do not mingle.
            StringWriter text = new StringWriter();
            text.write("Exception on rank " + bootstrap.rank() + " in thread \"" + thread.getName() + "\" ");
            failure.printStackTrace(new PrintWriter(text));
            System.err.print(text);
            if (earlier != null) {
                earlier.uncaughtException(thread, failure);
            }
        } catch (OutOfMemoryError _) {
            System.err.write(outOfMemoryMessage, 0, outOfMemoryMessage.length);
        } finally {
            abort(UNCAUGHT_STATUS);
        }
    }

    private void checkOpen(String call) {
        if (p2p.isClosed()) {
            throw new OrielException(
                    ErrorClass.OTHER, "rank " + bootstrap.rank() + ", " + call + ": the job is closed");
        }
    }
}
