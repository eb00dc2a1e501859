package io.oriel.runtime.pmi;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * A rank's requests and the launcher's replies. A thread of its own does all the reading, so that the rank notices a
 * dead launcher whatever the program is doing. That thread ends with the last reply, because the JVM delays its exit
 * by 300 ms for a thread that is blocked in native code.
 */
final class Conversation implements Runnable {
    private final Wire wire;
    private final Thread reader;
    private final Queue<Message> replies = new ArrayDeque<>();
    private boolean over;
    private volatile boolean exitWithLauncher;

    private Conversation(Wire wire) {
        this.wire = wire;
        this.reader = Thread.ofPlatform().name("oriel-pmi").daemon().unstarted(this);
    }

    static Conversation open(Wire wire) {
        var conversation = new Conversation(wire);
        conversation.reader.start();
        return conversation;
    }

    /** From now on, the process halts if the launcher goes away. */
    void exitWithLauncher() {
        exitWithLauncher = true;
    }

    /** Sends a request, and waits for its successful reply. */
    Message ask(String request, String replyCommand) throws IOException {
        wire.send(request);
        Message reply = next();
        String code = reply.find("rc");
        if (!reply.is(replyCommand) || (code != null && !code.equals("0"))) {
            throw new ProtocolException("it answered '" + reply.line() + "' to '" + request + "'");
        }
        return reply;
    }

    /** Waits for the next reply. An interrupt stays pending: giving up would leave requests and replies out of step. */
    synchronized Message next() throws IOException {
        boolean interrupted = false;
        while (replies.isEmpty() && !over) {
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        Message reply = replies.poll();
        if (reply == null) {
            throw new EOFException("it closed the connection");
        }
        return reply;
    }

    /** Sends a last request, and lets the launcher act on it before it sees this process exit. */
    void sendLast(String request) throws IOException {
        exitWithLauncher = false;
        wire.send(request);
        Exit.awaitBriefly(reader);
    }

    @Override
    public void run() {
        try (wire) {
            for (Message reply = wire.receive(); reply != null; reply = wire.receive()) {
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

    private synchronized void deliver(Message reply) {
        replies.add(reply);
        notifyAll();
    }

    private synchronized void end() {
        over = true;
        notifyAll();
    }

    private void haltIfOrphaned(String reason) {
        if (exitWithLauncher) {
            Exit.orphaned(reason);
        }
    }
}
