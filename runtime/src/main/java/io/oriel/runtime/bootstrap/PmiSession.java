package io.oriel.runtime.bootstrap;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Matches a rank's requests with the launcher's replies. A separate thread does all the reading, so that the rank
 * notices a dead launcher whatever the application is doing. That thread ends after the last reply, because the JVM
 * delays its exit by 300 ms for a thread that is blocked in native code.
 */
final class PmiSession implements Runnable {
    private final PmiLineChannel channel;
    private final Thread reader;
    private final Queue<PmiCommand> replies = new ArrayDeque<>();
    private boolean ended;
    private volatile boolean exitWithLauncher;

    private PmiSession(PmiLineChannel channel) {
        this.channel = channel;
        this.reader = Thread.ofPlatform().name("oriel-pmi").daemon().unstarted(this);
    }

    static PmiSession open(PmiLineChannel channel) {
        var session = new PmiSession(channel);
        session.reader.start();
        return session;
    }

    /** Makes the process halt from now on if the launcher exits. */
    void exitWithLauncher() {
        exitWithLauncher = true;
    }

    /** Sends a request, and waits for its successful reply. */
    PmiCommand request(String request, String replyCommand) throws IOException {
        channel.send(request);
        PmiCommand reply = next();
        String code = reply.find("rc");
        if (!reply.is(replyCommand) || (code != null && !code.equals("0"))) {
            throw new ProtocolException("it answered '" + reply.line() + "' to '" + request + "'");
        }
        return reply;
    }

    /**
     * Waits for the next reply. An interrupt stays pending, because giving up would leave requests and replies out of
     * step.
     */
    synchronized PmiCommand next() throws IOException {
        boolean interrupted = false;
        while (replies.isEmpty() && !ended) {
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        PmiCommand reply = replies.poll();
        if (reply == null) {
            throw new EOFException("it closed the connection");
        }
        return reply;
    }

    /** Sends a last request, and lets the launcher act on it before the launcher sees this process exit. */
    void sendLast(String request) throws IOException {
        exitWithLauncher = false;
        channel.send(request);
        Abort.awaitBriefly(reader);
    }

    @Override
    public void run() {
        try (channel) {
            for (PmiCommand reply = channel.receive(); reply != null; reply = channel.receive()) {
                if (reply.is("finalize_ack")) {
                    exitWithLauncher = false;
                    deliver(reply);
                    return;
                }
                deliver(reply);
            }
            haltIfOrphaned("it closed the connection");
        } catch (IOException e) {
            haltIfOrphaned(e.toString());
        } finally {
            end();
        }
    }

    private synchronized void deliver(PmiCommand reply) {
        replies.add(reply);
        notifyAll();
    }

    private synchronized void end() {
        ended = true;
        notifyAll();
    }

    private void haltIfOrphaned(String reason) {
        if (exitWithLauncher) {
            Abort.haltOrphan(reason);
        }
    }
}
