package io.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.oriel.memory.UnsafeMemory;
import io.oriel.transport.Endpoint;
import io.oriel.transport.Transport;
import io.oriel.transport.Worker;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A transport with a progress thread. The thread sleeps for longer than any test lasts, so a lost wake-up fails the
 * test.
 */
public final class TransportFixture implements AutoCloseable {
    public record Message(int sender, String text) {}

    public final Transport transport;
    public final BlockingQueue<Message> messages = new LinkedBlockingQueue<>();
    public volatile Worker.Receiver receiver = (sender, address, length) -> messages.add(new Message(
            sender, new String(UnsafeMemory.ALL.asSlice(address, length).toArray(JAVA_BYTE), UTF_8)));

    private final Worker.Receiver current = (sender, address, length) -> receiver.receive(sender, address, length);
    private final Thread thread;
    private volatile boolean stopped;
    private volatile Throwable failure;

    public TransportFixture(Transport transport) {
        this.transport = transport;
        thread = Thread.ofPlatform()
                .daemon()
                .uncaughtExceptionHandler((_, e) -> failure = e)
                .start(() -> {
                    while (!stopped) {
                        if (poll() == 0) {
                            transport.worker(0).awaitEvents(TimeUnit.MINUTES.toNanos(5));
                        }
                    }
                });
    }

    public long threadId() {
        return thread.threadId();
    }

    public synchronized int poll() {
        return transport.worker(0).progress(current);
    }

    /** Drives progress between two tries, as the SPI asks. */
    public void pause() {
        if (Thread.currentThread().isInterrupted()) {
            throw new AssertionError("the test's time is up");
        }
        if (poll() == 0) {
            LockSupport.parkNanos(20_000);
        }
    }

    public void send(Endpoint endpoint, String text) {
        try (Arena arena = Arena.ofConfined()) {
            long address = arena.allocateFrom(text).address();
            while (!endpoint.trySend(address, text.length())) {
                pause();
            }
        }
    }

    public Message take() throws InterruptedException {
        Message message = messages.poll(10, TimeUnit.SECONDS);
        assertNotNull(message, () -> "no message came, and the progress thread " + describeThread());
        return message;
    }

    private String describeThread() {
        return failure == null
                ? "is at " + List.of(thread.getStackTrace())
                : "has ended with " + failure + " at " + List.of(failure.getStackTrace());
    }

    @Override
    public void close() {
        if (!stopped) {
            stopped = true;
            transport.worker(0).signal();
            while (thread.isAlive()) {
                LockSupport.parkNanos(100_000);
            }
            transport.announceFinalize();
            transport.close();
            assertNull(failure);
        }
    }
}
