package io.oriel.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** The connection between JUnit's JVM and one rank. One thread receives, and any thread may send. */
final class RankConnection implements Closeable {
    /** The depth of causes is limited, because they can form a cycle. */
    private static final int MAX_DEPTH = 8;

    enum Kind {
        // JUnit's JVM sends these kinds to a rank.
        RUN,
        SHOW_STACKS,
        QUIT,
        // A rank sends these kinds to JUnit's JVM.
        HELLO,
        DONE,
        SKIPPED,
        FAILED,
        STACKS
    }

    /** A message on the connection. Each exception arrives as a {@link RankFailure}. */
    record Message(Kind kind, List<String> words, List<? extends Throwable> exceptions) {
        Message(Kind kind) {
            this(kind, List.of(), List.of());
        }
    }

    private final SocketChannel channel;
    private final DataInputStream in;
    private final DataOutputStream out;

    RankConnection(SocketChannel channel) {
        this.channel = channel;
        in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(channel)));
        out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(channel)));
    }

    synchronized void send(Message message) throws IOException {
        write(message.kind().name());
        out.writeInt(message.words().size());
        for (String word : message.words()) {
            write(word);
        }
        write(message.exceptions(), 0);
        out.flush();
    }

    Message receive() throws IOException {
        Kind kind = Kind.valueOf(readText());
        var words = new ArrayList<String>();
        for (int left = in.readInt(); left > 0; left--) {
            words.add(readText());
        }
        return new Message(kind, words, readExceptions());
    }

    private void write(List<? extends Throwable> exceptions, int depth) throws IOException {
        List<? extends Throwable> sent = depth < MAX_DEPTH ? exceptions : List.of();
        out.writeInt(sent.size());
        for (Throwable exception : sent) {
            write(exception.toString());
            StackTraceElement[] stack = exception.getStackTrace();
            out.writeInt(stack.length);
            for (StackTraceElement frame : stack) {
                write(frame.getClassName());
                write(frame.getMethodName());
                write(Objects.requireNonNullElse(frame.getFileName(), "Unknown Source"));
                out.writeInt(frame.getLineNumber());
            }
            Throwable cause = exception.getCause();
            write(cause == null ? List.of() : List.of(cause), depth + 1);
            write(Arrays.asList(exception.getSuppressed()), depth + 1);
        }
    }

    private void write(String text) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    private List<RankFailure> readExceptions() throws IOException {
        var exceptions = new ArrayList<RankFailure>();
        for (int left = in.readInt(); left > 0; left--) {
            String description = readText();
            var stack = new StackTraceElement[in.readInt()];
            for (int i = 0; i < stack.length; i++) {
                stack[i] = new StackTraceElement(readText(), readText(), readText(), in.readInt());
            }
            List<RankFailure> cause = readExceptions();
            var exception = new RankFailure(description, stack, cause.isEmpty() ? null : cause.getFirst());
            readExceptions().forEach(exception::addSuppressed);
            exceptions.add(exception);
        }
        return exceptions;
    }

    private String readText() throws IOException {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return new String(bytes, UTF_8);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
