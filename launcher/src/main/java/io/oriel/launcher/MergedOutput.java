package io.oriel.launcher;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A stream that all ranks write to. A rank that has written part of a line keeps the other ranks out until it ends that
 * line. It can do so only for a limited time, because it may be waiting for one of them.
 */
final class MergedOutput {
    private static final Duration LINE_TIMEOUT = Duration.ofSeconds(2);

    private final OutputStream stream;

    /** The source whose unfinished line the stream ends with. */
    private @Nullable OutputForwarder owner;

    private boolean ownerHasEnded;

    MergedOutput(OutputStream stream) {
        this.stream = stream;
    }

    /**
     * Writes lines with a tag in front of each. Only the last line may be unfinished.
     *
     * @return whether the bytes continued a line that the same source had left unfinished
     */
    synchronized boolean write(OutputForwarder source, byte[] tag, byte[] bytes, int length)
            throws IOException, InterruptedException {
        long deadline = System.nanoTime() + LINE_TIMEOUT.toNanos();
        while (owner != null && !source.equals(owner) && !ownerHasEnded && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        boolean continued = source.equals(owner);
        if (!continued) {
            endLine();
        }
        int start = 0;
        for (int end = 1; end <= length; end++) {
            if (end == length || bytes[end - 1] == '\n') {
                if (start > 0 || !continued) {
                    stream.write(tag);
                }
                stream.write(bytes, start, end - start);
                start = end;
            }
        }
        stream.flush();
        owner = bytes[length - 1] == '\n' ? null : source;
        ownerHasEnded = false;
        notifyAll();
        return continued;
    }

    /** Notes that a source will write no more, so that no other source waits for the end of its line. */
    synchronized void release(OutputForwarder source) {
        if (source.equals(owner)) {
            ownerHasEnded = true;
            notifyAll();
        }
    }

    /** Ends the unfinished line, if there is one. */
    synchronized void endLine() throws IOException {
        if (owner != null) {
            owner = null;
            stream.write('\n');
            stream.flush();
        }
    }
}
