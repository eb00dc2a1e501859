package io.oriel.launcher;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * A thread that copies one output stream of one rank to a {@link MergedOutput}, in whole lines and in bounded memory.
 */
final class OutputForwarder {
    /** A longer line is forwarded in parts, while the merged output keeps the other ranks out. */
    private static final int MAX_HELD = 1 << 20;

    private static final int PROMPT_DELAY_MILLIS = 100;
    private static final Duration ABANDONED_AFTER = Duration.ofMillis(500);

    /** No JVM flag suppresses this line. */
    private static final byte[] INCUBATOR_WARNING =
            "WARNING: Using incubator modules: jdk.incubator.vector\n".getBytes(US_ASCII);

    private final InputStream pipe;
    private final MergedOutput output;
    private final byte[] tag;
    private final Thread thread;
    private final boolean prompts;
    private byte[] held = new byte[8192];
    private int length;
    private boolean warningSeen;
    private boolean lineIsOpen;
    private boolean lineWasBroken;

    /** This counter is odd while the thread is in a read. */
    private volatile long readEdges;

    /**
     * Creates a forwarder.
     *
     * @param prompts whether to show an unfinished line once the rank pauses
     * @param onFailure is called if the merged output cannot be written
     */
    OutputForwarder(
            InputStream pipe, MergedOutput output, String tag, boolean prompts, Consumer<IOException> onFailure) {
        this.pipe = pipe;
        this.output = output;
        this.tag = tag.getBytes(US_ASCII);
        this.prompts = prompts;
        thread = Thread.ofPlatform().name("rank-output").daemon().unstarted(() -> {
            try (pipe) {
                forward();
            } catch (IOException e) {
                onFailure.accept(e);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            } finally {
                output.release(this);
            }
        });
    }

    void start() {
        thread.start();
    }

    private void forward() throws IOException, InterruptedException {
        while (fill()) {
            dropWarning();
            int lines = length;
            while (lines > 0 && held[lines - 1] != '\n') {
                lines--;
            }
            pass(lines);
            if (length == MAX_HELD || holdsPrompt()) {
                pass(length);
            }
        }
        pass(length);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only this thread writes the counter.
    private boolean fill() throws IOException {
        if (length == held.length) {
            held = Arrays.copyOf(held, 2 * length);
        }
        readEdges++;
        int count = pipe.read(held, length, held.length - length);
        readEdges++;
        length += Math.max(count, 0);
        return count >= 0;
    }

    private void dropWarning() {
        for (int start = 0; !warningSeen && start + INCUBATOR_WARNING.length <= length; start++) {
            int end = start + INCUBATOR_WARNING.length;
            if ((start == 0 || held[start - 1] == '\n')
                    && Arrays.equals(held, start, end, INCUBATOR_WARNING, 0, INCUBATOR_WARNING.length)) {
                System.arraycopy(held, end, held, start, length - end);
                length -= INCUBATOR_WARNING.length;
                warningSeen = true;
            }
        }
    }

    /**
     * Tells whether an unfinished line should be shown now. A line that was interrupted once is not shown early again,
     * or a row of progress dots would keep stalling the other ranks.
     */
    private boolean holdsPrompt() throws IOException, InterruptedException {
        if (!prompts || length == 0 || lineWasBroken || mayBecomeWarning()) {
            return false;
        }
        for (int waited = 0; waited < PROMPT_DELAY_MILLIS; waited++) {
            if (pipe.available() > 0) {
                return false;
            }
            Thread.sleep(1);
        }
        return true;
    }

    private boolean mayBecomeWarning() {
        return !warningSeen
                && length < INCUBATOR_WARNING.length
                && Arrays.equals(held, 0, length, INCUBATOR_WARNING, 0, length);
    }

    private void pass(int count) throws IOException, InterruptedException {
        if (count > 0) {
            boolean continued = output.write(this, tag, held, count);
            boolean leftOpen = held[count - 1] != '\n';
            lineWasBroken = leftOpen && lineIsOpen && !continued;
            lineIsOpen = leftOpen;
            length -= count;
            System.arraycopy(held, count, held, 0, length);
        }
    }

    /**
     * Waits until the output of a rank that has exited is forwarded, however slow the reader is. It gives up on a pipe
     * that stays silent, because a daemon that the rank started may hold the pipe open for ever.
     */
    void drain() throws InterruptedException {
        long before = readEdges;
        while (!thread.join(ABANDONED_AFTER)) {
            long now = readEdges;
            if (now == before && now % 2 == 1) {
                return;
            }
            before = now;
        }
    }
}
