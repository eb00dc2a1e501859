package io.oriel.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/** A {@link Command} that has started. Every wait fails the test at its deadline, and closing kills what is left. */
public final class RunningCommand implements AutoCloseable {
    private final List<String> words;
    private final Process process;
    private final long deadline;
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private final List<Thread> readers;

    RunningCommand(ProcessBuilder builder, Duration limit) throws IOException {
        words = builder.command();
        process = builder.start();
        deadline = System.nanoTime() + limit.toNanos();
        readers = List.of(collect(process.getInputStream(), out), collect(process.getErrorStream(), err));
    }

    private static Thread collect(InputStream from, ByteArrayOutputStream to) {
        return Thread.ofPlatform().daemon().start(() -> {
            try (from) {
                from.transferTo(to);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    public ProcessHandle handle() {
        return process.toHandle();
    }

    /** Writes to standard input. */
    public void type(String text) throws IOException {
        process.getOutputStream().write(text.getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    /** Waits until standard output so far meets a condition, and returns it. */
    public String awaitOutput(Predicate<String> condition) {
        awaitThat("the expected output", () -> condition.test(out.toString(UTF_8)));
        return out.toString(UTF_8);
    }

    public void awaitThat(String what, BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                fail("timed out waiting for " + what + " of " + words + "\nout: " + out.toString(UTF_8) + "\nerr: "
                        + err.toString(UTF_8));
            }
            LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
        }
    }

    /** Ends standard input, and waits for the exit and the last output. */
    public CommandResult await() {
        try {
            process.getOutputStream().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        awaitThat("the end", () -> !process.isAlive() && readers.stream().noneMatch(Thread::isAlive));
        return new CommandResult(process.exitValue(), out.toString(UTF_8), err.toString(UTF_8));
    }

    @Override
    public void close() {
        if (process.isAlive()) {
            List<ProcessHandle> descendants = process.descendants().toList();
            handle().destroyForcibly();
            // The pause gives the launcher's helper process time to remove the job's folder.
            LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
            descendants.forEach(ProcessHandle::destroyForcibly);
        }
    }
}
