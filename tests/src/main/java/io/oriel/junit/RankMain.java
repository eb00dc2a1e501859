package io.oriel.junit;

import io.oriel.junit.RankConnection.Kind;
import io.oriel.junit.RankConnection.Message;
import io.oriel.runtime.Job;
import io.oriel.runtime.communicator.JobCommunicator;
import io.oriel.runtime.monitor.CheckPlugin;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import mpi.MPI;
import mpi.MPIException;
import org.junit.platform.commons.support.ReflectionSupport;
import org.opentest4j.TestAbortedException;

/**
 * A rank that runs tests on request. The main thread runs the tests. Another thread listens for requests, so that it
 * can show the stack of a test that hangs.
 */
final class RankMain {
    private final RankConnection junit;
    private final Thread main = Thread.currentThread();
    private final BlockingQueue<Message> commands = new LinkedBlockingQueue<>();
    private boolean passing;

    private RankMain(RankConnection junit) {
        this.junit = junit;
    }

    /**
     * Runs the rank. The arguments are the path of JUnit's socket, whether the test is standalone, and the names of the
     * classes to run before joining.
     */
    static void main(String[] arguments) throws IOException, InterruptedException {
        var rank = new RankMain(new RankConnection(SocketChannel.open(UnixDomainSocketAddress.of(arguments[0]))));
        rank.send(new Message(Kind.HELLO, List.of(System.getenv("ORIEL_RANK")), List.of()));
        Thread listener = Thread.ofPlatform().name("oriel-junit").daemon().start(rank::listen);
        try {
            rank.serve(Boolean.parseBoolean(arguments[1]), List.of(arguments).subList(2, arguments.length));
        } catch (Throwable failure) {
            rank.report(failure);
            // JUnit's JVM ends the job once it has read the report. An exit could overtake that.
            listener.join();
            System.exit(1);
        }
        // A test may have left a thread running.
        System.exit(0);
    }

    private void serve(boolean standalone, List<String> beforeJoin)
            throws ClassNotFoundException, InterruptedException, MPIException {
        for (String name : beforeJoin) {
            ReflectionSupport.newInstance(Class.forName(name).asSubclass(Runnable.class))
                    .run();
        }
        Job job = standalone ? null : join();
        send(new Message(Kind.DONE));
        for (Message command = commands.take(); command.kind() == Kind.RUN; command = commands.take()) {
            List<String> words = command.words();
            passing = true;
            new TestCall(words.subList(2, words.size()), words.get(0), words.get(1)).run(job, this::report);
            if (passing && job != null) {
                // A test that closes the job, or leaves a collective unmatched, must fail here and not in the next
                // test.
                job.world().barrier();
                failOnFindings(job);
            }
            send(new Message(Kind.DONE));
        }
        if (job != null) {
            job.close();
        }
    }

    private void failOnFindings(Job job) {
        CheckPlugin checker = JobCommunicator.of(job.world()).checker();
        String findings = checker == null || job.world().rank() != 0 ? "" : checker.takeFindings();
        if (!findings.isEmpty()) {
            report(new AssertionError(findings));
        }
    }

    private static Job join() throws MPIException {
        Job job = Job.join();
        MPI.InitThread(new String[0], MPI.THREAD_MULTIPLE);
        return job;
    }

    private void report(Throwable failure) {
        passing = false;
        send(new Message(
                failure instanceof TestAbortedException ? Kind.SKIPPED : Kind.FAILED, List.of(), List.of(failure)));
    }

    private void send(Message message) {
        // An interrupt that a test left behind would close the channel.
        boolean _ = Thread.interrupted();
        System.out.flush();
        System.err.flush();
        try {
            junit.send(message);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void listen() {
        try {
            Message command;
            do {
                command = junit.receive();
                if (command.kind() == Kind.SHOW_STACKS) {
                    junit.send(new Message(Kind.STACKS, List.of(), stacks()));
                } else {
                    commands.add(command);
                }
            } while (command.kind() != Kind.QUIT);
        } catch (IOException e) {
            // JUnit's JVM has exited, or has abandoned this job.
            Runtime.getRuntime().halt(1);
        }
    }

    /** Returns the main thread's stack, followed by those of the other threads that are not the JVM's own. */
    private List<RankFailure> stacks() {
        var stacks = new ArrayList<RankFailure>();
        Thread.getAllStackTraces().forEach((thread, stack) -> {
            ThreadGroup group = thread.getThreadGroup();
            if (group != null && main.getThreadGroup().parentOf(group) && !thread.equals(Thread.currentThread())) {
                String title = "thread \"" + thread.getName() + "\" is " + thread.getState();
                stacks.add(thread.equals(main) ? 0 : stacks.size(), new RankFailure(title, stack, null));
            }
        });
        return stacks;
    }
}
