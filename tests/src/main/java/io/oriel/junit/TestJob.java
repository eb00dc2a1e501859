package io.oriel.junit;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.oriel.cluster.Cluster;
import io.oriel.junit.RankConnection.Kind;
import io.oriel.junit.RankConnection.Message;
import io.oriel.launcher.JavaArguments;
import io.oriel.launcher.JobExit;
import io.oriel.launcher.LocalLauncher;
import io.oriel.launcher.OutputOptions;
import io.oriel.launcher.RankCommand;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;
import org.opentest4j.TestAbortedException;

/**
 * A job of {@link RankMain}s, to which JUnit's JVM sends one test at a time. The ranks are started for the first test.
 */
final class TestJob implements Closeable {
    private static final Duration TIME_TO_START = Duration.ofMinutes(2);
    private static final Duration TIME_TO_FINISH = Duration.ofSeconds(30);
    private static final Duration TIME_TO_SHOW_STACKS = Duration.ofSeconds(5);

    /**
     * The time to wait for further failures. The first rank to fail may only be reacting to another rank's failure,
     * which is then worth showing too.
     */
    private static final Duration TIME_FOR_MORE_FAILURES = Duration.ofMillis(250);

    /**
     * The time to wait for further skips. After one rank's failed assumption, the others either skip the test too, or
     * wait for that rank for ever.
     */
    private static final Duration TIME_FOR_MORE_SKIPS = Duration.ofSeconds(2);

    private record Event(int rank, Message message) {
        RankFailure exception(String run) {
            return ((RankFailure) message.exceptions().getFirst()).at("rank " + rank + " of " + run);
        }
    }

    /** This event says that the job's processes have ended, or must be ended. */
    private static final Event END = new Event(-1, new Message(Kind.QUIT));

    private final JobKey configuration;
    private final StderrTail errors = new StderrTail();
    private final LocalLauncher processes;
    private final ServerSocketChannel listener;
    private final Map<Integer, RankConnection> connections = new ConcurrentHashMap<>();
    private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();
    private @Nullable Cluster cluster;
    private boolean reusable;

    TestJob(JobKey configuration) throws IOException {
        this.configuration = configuration;
        listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        processes = new LocalLauncher(configuration.size(), new OutputOptions(System.out, errors, true));
    }

    JobKey configuration() {
        return configuration;
    }

    /** Tells whether the last test left every rank idle and in step with the others. */
    boolean isReusable() {
        return reusable;
    }

    /** Runs a test in every rank, and throws what JUnit should report. */
    void run(TestCall call, RankInvocation run) throws IOException, InterruptedException {
        reusable = false;
        if (connections.isEmpty()) {
            start();
            awaitRanks(run.name() + ", while starting", TIME_TO_START);
        }
        var words = new ArrayList<>(List.of(call.method(), call.parameterTypes()));
        words.addAll(call.classes());
        sendToAll(new Message(Kind.RUN, words, List.of()));
        awaitRanks(run.name(), run.timeout());
        if (configuration.standalone()) {
            awaitExit(run.name());
        } else {
            String _ = errors.take();
            reusable = true;
        }
    }

    private void start() throws IOException {
        Path socket = processes.folder().resolve("junit");
        listener.bind(UnixDomainSocketAddress.of(socket), configuration.size());
        Thread.ofPlatform().name("rank-listener").daemon().start(this::accept);
        var _ = processes.outcome().thenRun(() -> events.add(END));

        var arguments = new ArrayList<>(List.of("-ea", "-cp", classPath()));
        arguments.addAll(configuration.jvmOptions());
        arguments.addAll(List.of(RankMain.class.getName(), socket.toString()));
        arguments.add(Boolean.toString(configuration.standalone()));
        arguments.addAll(configuration.beforeJoin());
        var environment = new HashMap<>(System.getenv());
        environment.putAll(configuration.environment());
        List<String> command = RankCommand.command(JavaArguments.parse(arguments, environment), environment);
        if (configuration.hosts() > 1) {
            cluster = new Cluster(configuration.hosts());
            command = cluster.onHostOfRank(command);
        }
        processes.start(command, configuration.environment(), false);
    }

    private static String classPath() {
        String modules = System.getProperty("jdk.module.path");
        return System.getProperty("java.class.path") + (modules == null ? "" : ":" + modules);
    }

    private void accept() {
        try {
            for (int i = 0; i < configuration.size(); i++) {
                var connection = new RankConnection(listener.accept());
                Thread.ofPlatform().name("rank-link").daemon().start(() -> listen(connection));
            }
        } catch (IOException e) {
            processes.cancel(new JobExit(1, "cannot accept a rank's connection: " + e));
        }
    }

    private void listen(RankConnection connection) {
        try (connection) {
            int rank = Integer.parseInt(connection.receive().words().getFirst());
            connections.put(rank, connection);
            while (true) {
                events.add(new Event(rank, connection.receive()));
            }
        } catch (IOException _) {
            // The rank has exited, and the job's outcome says how.
        }
    }

    private void sendToAll(Message message) {
        for (RankConnection connection : connections.values()) {
            try {
                connection.send(message);
            } catch (IOException _) {
                // The rank has exited, and the job's outcome says how.
            }
        }
    }

    /** Returns once every rank is done, or throws. */
    private void awaitRanks(String run, Duration timeout) throws InterruptedException {
        long deadline = System.nanoTime() + timeout.toNanos();
        Map<Integer, RankFailure> skips = new TreeMap<>();
        int done = 0;
        while (done < configuration.size()) {
            Event event = next(deadline);
            if (event == null && skips.isEmpty()) {
                throw timedOut(run, timeout);
            } else if (event == null) {
                break;
            } else if (event.equals(END)) {
                throw died(run);
            } else if (event.message().kind() == Kind.FAILED) {
                throw withLaterFailures(event.exception(run), run);
            } else if (event.message().kind() == Kind.SKIPPED) {
                skips.put(event.rank(), event.exception(run));
                deadline = System.nanoTime() + TIME_FOR_MORE_SKIPS.toNanos();
            } else {
                done++;
            }
        }
        if (!skips.isEmpty()) {
            reusable = !configuration.standalone() && done == configuration.size() && skips.size() == done;
            throw new TestAbortedException(skips.values().iterator().next().getMessage());
        }
    }

    private @Nullable Event next(long deadline) throws InterruptedException {
        return events.poll(deadline - System.nanoTime(), NANOSECONDS);
    }

    private AssertionError withLaterFailures(AssertionError first, String run) throws InterruptedException {
        long deadline = System.nanoTime() + TIME_FOR_MORE_FAILURES.toNanos();
        for (Event event = next(deadline); event != null; event = next(deadline)) {
            if (event.message().kind() == Kind.FAILED) {
                first.addSuppressed(event.exception(run));
            } else if (event.equals(END)) {
                first.addSuppressed(
                        new AssertionError(processes.outcome().join().reason()));
            }
        }
        return first;
    }

    private AssertionError died(String run) throws InterruptedException {
        String reason = processes.await().reason();
        return withLaterFailures(
                new AssertionError("the job of " + run + " ended: " + reason + "\n" + errors.take()), run);
    }

    private AssertionError timedOut(String run, Duration timeout) throws InterruptedException {
        sendToAll(new Message(Kind.SHOW_STACKS));
        long deadline = System.nanoTime() + TIME_TO_SHOW_STACKS.toNanos();
        Map<Integer, List<? extends Throwable>> stacks = new HashMap<>();
        while (stacks.size() < configuration.size()) {
            Event event = next(deadline);
            if (event == null) {
                break;
            }
            if (event.message().kind() == Kind.STACKS) {
                stacks.put(event.rank(), event.message().exceptions());
            }
        }
        var failure = new AssertionError("the job of " + run + " timed out after " + timeout.toSeconds() + " s");
        var silence = new RankFailure("does not answer", new StackTraceElement[0], null);
        for (int rank = 0; rank < configuration.size(); rank++) {
            for (Throwable thread : stacks.getOrDefault(rank, List.of(silence))) {
                failure.addSuppressed(((RankFailure) thread).at("rank " + rank));
            }
        }
        return failure;
    }

    /** Lets idle ranks close their job and exit, and throws if they cannot. */
    void finish() throws IOException, InterruptedException {
        try {
            awaitExit(configuration.toString());
        } finally {
            close();
        }
    }

    private void awaitExit(String run) throws InterruptedException {
        sendToAll(new Message(Kind.QUIT));
        JobExit outcome = processes
                .outcome()
                .completeOnTimeout(new JobExit(1, "it timed out"), TIME_TO_FINISH.toSeconds(), SECONDS)
                .join();
        if (!outcome.equals(JobExit.SUCCESS)) {
            processes.cancel(outcome);
            throw died(run + ", while closing,");
        }
    }

    /** Kills the ranks. */
    @Override
    public void close() throws IOException {
        try (listener;
                Cluster _ = cluster) {
            processes.close();
            processes.drain();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
