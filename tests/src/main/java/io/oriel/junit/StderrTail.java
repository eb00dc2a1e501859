package io.oriel.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStream;

/**
 * Forwards the ranks' standard error, and keeps the last part of it, which is all that a dying rank can say about the
 * cause.
 */
final class StderrTail extends OutputStream {
    private static final int KEPT_CHARACTERS = 8192;

    private final StringBuilder tail = new StringBuilder();

    @Override
    public void write(int value) {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public synchronized void write(byte[] bytes, int offset, int length) {
        System.err.write(bytes, offset, length);
        tail.append(new String(bytes, offset, length, UTF_8));
        tail.delete(0, Math.max(0, tail.length() - KEPT_CHARACTERS));
    }

    /** Returns what was kept since the last call. */
    synchronized String take() {
        String text = tail.toString();
        tail.setLength(0);
        return text;
    }
}
