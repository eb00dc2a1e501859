package io.oriel.launcher;

import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Starts and ends the processes of one job on this machine. Each rank leads a process group, which is killed when the
 * rank ends, and at the latest when this JVM does. Any thread may call any method.
 */
public final class LocalLauncher implements AutoCloseable {
    /** The time that ranks may run on after a failure. The failure that is reported first need not be the cause. */
    private static final Duration GRACE = Duration.ofMillis(250);

    private static final Duration TIME_FOR_SHUTDOWN_HOOKS = Duration.ofSeconds(1);
    private static final Duration TIME_TO_DIE = Duration.ofSeconds(10);
    private static final int SIGPIPE_STATUS = 141;

    private final int size;
    private final OutputOptions output;
    private final MergedOutput out;
    private final MergedOutput err;
    private final ProcessReaper reaper;
    private final PmiServer server;
    private final CompletableFuture<JobExit> outcome = new CompletableFuture<>();
    private final List<Process> ranks = new CopyOnWriteArrayList<>();
    private final List<OutputForwarder> forwarders = new CopyOnWriteArrayList<>();
    private volatile @Nullable JobExit outputFailure;

    /** Prepares a job of {@code size} ranks, without starting them. */
    public LocalLauncher(int size, OutputOptions output) throws IOException {
        this.size = size;
        this.output = output;
        out = new MergedOutput(output.out());
        err = output.merged() ? out : new MergedOutput(output.err());
        reaper = new ProcessReaper();
        try {
            server = PmiServer.start(reaper.folder().resolve("pmi"), size, outcome::complete);
        } catch (IOException e) {
            reaper.close();
            throw e;
        }
    }

    /** Returns a folder that only this user can enter, and that is removed with the job. */
    public Path folder() {
        return reaper.folder();
    }

    /**
     * Starts the ranks.
     *
     * @param environment variables to add to those of this process
     * @param shareInput whether rank 0 reads this process's standard input. Other ranks read nothing.
     */
    public void start(List<String> command, Map<String, String> environment, boolean shareInput) throws IOException {
        // setsid makes the process the leader of a group and then executes the command, under the same process id.
        var leader = new ArrayList<>(List.of("setsid"));
        leader.addAll(command);
        var builder = new ProcessBuilder(leader).redirectErrorStream(output.merged());
        builder.environment().putAll(environment);
        for (int rank = 0; rank < size; rank++) {
            server.setEnvironment(rank, builder.environment());
            builder.redirectInput(rank == 0 && shareInput ? Redirect.INHERIT : Redirect.from(new File("/dev/null")));
            startRank(rank, builder);
        }
    }

    private synchronized void startRank(int rank, ProcessBuilder builder) throws IOException {
        if (outcome.isDone()) {
            return;
        }
        Process process = builder.start();
        reaper.watch(process);
        ranks.add(process);
        String tag = output.tagged() ? "[" + rank + "] " : "";
        forward(new OutputForwarder(process.getInputStream(), out, tag, rank == 0, this::cannotWrite));
        if (!output.merged()) {
            forward(new OutputForwarder(process.getErrorStream(), err, tag, rank == 0, this::cannotWrite));
        }
        // Process.onExit would wait for the output to be closed, which a child of the rank can prevent.
        Thread.ofPlatform().name("rank-exit").daemon().start(() -> {
            try {
                int status = process.waitFor();
                reaper.end(process);
                server.exited(rank, status);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
    }

    private void forward(OutputForwarder forwarder) {
        forwarders.add(forwarder);
        forwarder.start();
    }

    /**
     * Ends the job when its output is closed. A JVM ignores SIGPIPE, so the job would otherwise run on for ever after
     * {@code | head} has exited.
     */
    private void cannotWrite(IOException e) {
        JobExit failure = String.valueOf(e.getMessage()).contains("Broken pipe")
                ? new JobExit(SIGPIPE_STATUS, "")
                : new JobExit(1, "cannot write the job's output: " + e.getMessage());
        outputFailure = failure;
        outcome.complete(failure);
    }

    /** Returns a future that completes at the first failure, or once every rank has exited successfully. */
    public CompletableFuture<JobExit> outcome() {
        return outcome.copy();
    }

    /** Waits for the outcome, ends all processes, and forwards the rest of their output. */
    public JobExit await() throws InterruptedException {
        JobExit first = outcome.join();
        awaitExits(GRACE);
        terminate();
        drain();
        if (!first.reason().isEmpty()) {
            try {
                err.endLine();
            } catch (IOException e) {
                cannotWrite(e);
            }
        }
        JobExit lostOutput = outputFailure;
        return first.status() == 0 && lostOutput != null ? lostOutput : first;
    }

    /** Ends the job with the given outcome, unless it has one already. {@link #await} then stops the ranks. */
    public void cancel(JobExit reason) {
        outcome.complete(reason);
    }

    private synchronized void terminate() throws InterruptedException {
        // Descendants that have left their rank's process group can be found only while the rank lives.
        List<ProcessHandle> descendants = descendants();
        // Process.destroy would close the pipes, and lose the output in them.
        ranks.forEach(rank -> rank.toHandle().destroy());
        awaitExits(TIME_FOR_SHUTDOWN_HOOKS);
        descendants.forEach(ProcessHandle::destroyForcibly);
        close();
    }

    private List<ProcessHandle> descendants() {
        return ranks.stream()
                .filter(Process::isAlive)
                .flatMap(Process::descendants)
                .toList();
    }

    private void awaitExits(Duration limit) throws InterruptedException {
        long deadline = System.nanoTime() + limit.toNanos();
        for (Process rank : ranks) {
            boolean _ = rank.waitFor(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        }
    }

    /** Waits until all output of the ranks has been forwarded. It is called after {@link #close}. */
    public void drain() throws InterruptedException {
        for (OutputForwarder forwarder : forwarders) {
            forwarder.drain();
        }
    }

    /** Kills the ranks that still run and all processes that they started, and removes the job's folder. */
    @Override
    public synchronized void close() {
        cancel(new JobExit(1, "the job was stopped"));
        List<ProcessHandle> descendants = descendants();
        ranks.forEach(rank -> rank.toHandle().destroyForcibly());
        descendants.forEach(ProcessHandle::destroyForcibly);
        try (reaper;
                server) {
            awaitExits(TIME_TO_DIE);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (IOException _) {
            // The listener is of no further use, and its socket is removed with the folder.
        }
    }
}
