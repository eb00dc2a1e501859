package io.oriel.runtime;

import io.oriel.config.Config;
import io.oriel.engine.DefaultEngine;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.failure.JobFailure;
import io.oriel.progress.MessageHandler;
import io.oriel.runtime.bootstrap.Bootstrap;
import io.oriel.runtime.communicator.CurrentJob;
import io.oriel.runtime.communicator.JobCommunicator;
import io.oriel.runtime.monitor.CheckPlugin;
import io.oriel.runtime.monitor.MetricsConfig;
import io.oriel.runtime.monitor.MetricsPlugin;
import io.oriel.runtime.monitor.MetricsStartup;
import io.oriel.runtime.p2p.PointToPointEngine;
import io.oriel.transport.KernelIdentity;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One rank's part in a parallel job. A process must close its job before it exits, or the whole job fails. Any thread may call any
 * method.
 *
 * <p>A program that is started as a rank calls {@link #join()}, once. A failure of the job then ends the process. A server, a Spark task or a
 * test calls {@link #join(JobConfig)} or {@link #run} instead. Such a job is <em>embedded</em>, and its process outlives it.
 *
 * {@snippet :
 * try (Job job = Job.join()) {
 *     long ranks = job.world().allReduce(1, Op.SUM);
 * }
 * }
 */
public final class Job implements AutoCloseable {
    /**
     * What each rank does in {@link #run}.
     *
     * @param <X> the checked exception that it may throw
     */
    @FunctionalInterface
    public interface Body<X extends Throwable> {
        /** Does one rank's work. It need not close the job. */
        void run(Job job) throws X;
    }

    private static final int MAX_THREADS = 1024;
    private static final int UNCAUGHT_STATUS = 1;
    private static final AtomicBoolean JOINED = new AtomicBoolean();

    private final Bootstrap bootstrap;
    private final DefaultEngine engine;
    private final PointToPointEngine p2p;
    private final Communicator world;
    private final Communicator self;
    private final @Nullable MetricsPlugin metrics;
    private final @Nullable CheckPlugin checker;
    private final byte[] outOfMemoryMessage;
    private final boolean embedded;
    private volatile boolean failing;

    private Job(Bootstrap bootstrap, Config config) {
        this.bootstrap = bootstrap;
        embedded = config.isEmbedded();
        outOfMemoryMessage = ("Exception on rank " + bootstrap.rank() + ": java.lang.OutOfMemoryError\n")
                .getBytes(StandardCharsets.UTF_8);
        List<String> sharedSettings = new ArrayList<>(MetricsConfig.enabledSettings(config));
        checker = config.isOn(CheckPlugin.SETTING) ? CheckPlugin.load() : null;
        if (checker != null) {
            sharedSettings.add(CheckPlugin.SETTING);
        }
        engine = DefaultEngine.open(bootstrap, config, sharedSettings);
        p2p = new PointToPointEngine(engine.core(), engine.stats());
        engine.core().progress().register(MessageHandler.HOST_TAG, p2p);
        engine.start();
        world = JobCommunicator.world(engine, p2p);
        self = JobCommunicator.self(engine, p2p);
        metrics = MetricsStartup.start(engine, bootstrap);
        if (checker != null) {
            checker.start(engine, p2p, world);
        }
    }

    /**
     * Joins the job. This call is collective over the processes that the launcher started. Without a launcher, the
     * variables {@code RANK}, {@code WORLD_SIZE}, {@code MASTER_ADDR}, {@code MASTER_PORT} and {@code ORIEL_TOKEN} describe the job. Without
     * those too, the job has one rank.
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
        MetricsStartup.setStats(job.engine.stats());
        return job;
    }

    /**
     * Joins an embedded job. This call is collective. A process may join any number of such jobs, one after another or at once.
     *
     * <p>The job installs no global handler, and never halts the JVM. When a rank dies or aborts, the calls of the other ranks throw
     * PROC_FAILED. Each can still read {@code Window.memory()}, and then closes the job.
     *
     * @throws OrielException if any rank cannot start. Nothing is left open then
     */
    public static Job join(JobConfig jobConfig) {
        Config config = JobConfig.required(jobConfig, "the configuration").config();
        Bootstrap bootstrap = jobConfig.connect(config);
        try {
            return new Job(bootstrap, config);
        } catch (RuntimeException | Error e) {
            bootstrap.finish();
            throw e;
        }
    }

    /**
     * Runs an embedded job whose ranks are new threads of this process, and returns once all of them have ended.
     *
     * {@snippet :
     * Job.run(4, job -> System.out.println(job.world().allReduce(1, Op.SUM)));
     * }
     *
     * <p>A rank that throws aborts the job, and ranks that are still running 5 seconds later are interrupted. An interrupt of the calling thread aborts
     * the job too, and interrupts the ranks at once. Package {@code mpi} cannot be used in the ranks, because it has one rank for each process.
     *
     * @param ranks from 1 to 1,024
     * @throws X the first exception or error that a rank has thrown. Those of the other ranks are suppressed by it, unless they are PROC_FAILED.
     *     If no rank has thrown but the job has failed, the call throws its {@link #failure}
     */
    public static <X extends Throwable> void run(int ranks, Body<X> body) throws X {
        run(ranks, Map.of(), body);
    }

    /** Does the same as {@link #run(int, Body)}, with settings as {@link JobConfig#with} takes them. */
    @SuppressWarnings("unchecked") // A rank throws X, or something unchecked.
    public static <X extends Throwable> void run(int ranks, Map<String, String> settings, Body<X> body) throws X {
        if (ranks < 1 || ranks > MAX_THREADS) {
            throw new OrielException(ErrorClass.ARG, "Job.run takes 1 to " + MAX_THREADS + " ranks, not " + ranks);
        }
        Throwable failure = new RankThreads(
                        ranks,
                        JobConfig.required(settings, "the map of settings"),
                        JobConfig.required(body, "the body"))
                .run();
        if (failure != null) {
            throw (X) failure;
        }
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

    /**
     * Returns the reason why the job has failed, if it has. Closing a failed embedded job or its windows throws nothing, so a rank that relies on that
     * closing to wait for the others asks this afterwards.
     */
    public Optional<OrielException> failure() {
        JobFailure failure = engine.core().failure();
        return failure.hasOccurred() ? Optional.of(failure.toException()) : Optional.empty();
    }

    /** Returns the host name of this rank's node. */
    public String nodeName() {
        return KernelIdentity.hostName();
    }

    /**
     * Ends every rank at once with an exit status, without running shutdown hooks. It does not return, and it also
     * works after {@link #close}.
     *
     * <p>In an embedded job it ends no process, and returns. The job has then failed on all ranks, each of which still closes it.
     */
    public void abort(int status) {
        failing = true;
        engine.abort(status);
    }

    /**
     * Closes the open windows and refuses further calls. It waits for other ranks only as {@code Window.close()} does,
     * and may be repeated. The process keeps handling its peers' operations, and its exit waits until they no longer
     * need it.
     *
     * <p>In an embedded job it is this call that waits until the peers no longer need the rank, and it then frees everything. If the job has
     * failed, it waits for no rank and does not throw. A rank that cannot finish its work should {@link #abort} first.
     */
    @Override
    public synchronized void close() {
        if (p2p.isClosed()) {
            return;
        }
        String findings = "";
        p2p.close();
        try {
            engine.finalizeRank();
            if (metrics != null) {
                metrics.onJobClose();
            }
            if (checker != null) {
                checker.onJobClose();
                findings = embedded ? checker.finish() : "";
            }
        } finally {
            if (embedded) {
                leave();
            }
        }
        if (!findings.isEmpty()) {
            throw new OrielException(ErrorClass.OTHER, "the checker has found mistakes:\n" + findings);
        }
        if (embedded) {
            return;
        }
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(this::finish, "oriel-exit"));
        } catch (IllegalStateException _) {
            // The program closes the job in a shutdown hook of its own.
            finish();
        }
    }

    private void leave() {
        try {
            engine.close();
        } finally {
            p2p.release();
            try {
                if (metrics != null) {
                    metrics.onExit(!engine.core().failure().hasOccurred());
                }
            } catch (OrielException e) {
                System.getLogger("io.oriel").log(System.Logger.Level.WARNING, "the job ends without its report", e);
            } finally {
                bootstrap.finish();
            }
        }
    }

    private void finish() {
        if (!failing) {
            boolean hasFindings = checker != null && !checker.finish().isEmpty();
            // The metrics plugin may wait for all ranks, so the engine must still be running to notice a death.
            if (metrics != null) {
                metrics.onExit(true);
            }
            engine.close();
            bootstrap.finish();
            if (hasFindings) {
                Runtime.getRuntime().halt(CheckPlugin.STATUS);
            }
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
