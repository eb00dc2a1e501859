package io.oriel.progress;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import io.oriel.transport.Uninterruptible;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.Collection;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The progress engine, over a backend that only does what a test tells it to. */
@Timeout(30)
class ProgressEngineTest {
    private final BlockingQueue<Runnable> polls = new LinkedBlockingQueue<>();
    private final Semaphore sleeps = new Semaphore(0);
    private volatile boolean sleepRunsOutOfMemory;
    private volatile boolean linkHasRoom = true;

    private final Endpoint endpoint =
            standIn(Endpoint.class, method -> method.equals("trySend") ? (Object) linkHasRoom : Endpoint.State.RUNNING);
    private final ProgressEngine progress = new ProgressEngine(new EndpointTable(
            0, standIn(Transport.class, this::backend), new Endpoint[] {endpoint}, null, new byte[0][], false, 1));

    @Test
    void aTickThatFallsDueWhileAnotherThreadHasTheGuardRunsAtTheNextPoll() throws InterruptedException {
        AtomicInteger ticks = new AtomicInteger();
        progress.register(MessageHandler.Id.HOST, new MessageHandler() {
            @Override
            public void receive(int worldRank, long address, int length) {}

            @Override
            public void tick() {
                ticks.incrementAndGet();
            }
        });
        progress.lock().lock();
        progress.start();
        // Each sleep lasts longer than a tick, so one has fallen due when the second begins.
        sleeps.acquire(2);
        progress.lock().unlock();
        progress.poll();
        progress.stop();
        assertTrue(ticks.get() > 0);
    }

    @Test
    void theProgressThreadOutlivesALackOfMemoryBetweenMessages() throws InterruptedException {
        sleepRunsOutOfMemory = true;
        progress.start();
        sleeps.acquire(3);
        progress.stop();
        assertFalse(progress.failure().hasOccurred());
    }

    @Test
    void anErrorInTheMiddleOfAMessageFailsTheJobWithThatCause() {
        polls.add(() -> {
            throw new StackOverflowError();
        });
        progress.start();
        while (!progress.failure().hasOccurred()) {
            Uninterruptible.sleep(1_000_000);
        }
        OrielException thrown = assertThrows(OrielException.class, progress.idleStrategy()::checkFailure);
        assertEquals(ErrorClass.OTHER, thrown.errorClass());
        assertInstanceOf(StackOverflowError.class, thrown.getCause());
        progress.stop();
    }

    @Test
    void thePostboxKeepsFewBuffersAfterALongBacklog() throws ReflectiveOperationException {
        MemorySegment message = Arena.ofAuto().allocate(8);
        linkHasRoom = false;
        for (int i = 0; i < 500; i++) {
            progress.postbox().post(0, message.address(), 8, false);
        }
        linkHasRoom = true;
        assertEquals(500, progress.poll());
        Field spare = PendingSendQueue.class.getDeclaredField("spare");
        spare.setAccessible(true);
        assertTrue(((Collection<?>) spare.get(progress.postbox())).size() <= 32);
    }

    private Object backend(String method) {
        if (method.equals("sleep")) {
            sleeps.release();
            Uninterruptible.sleep(110_000_000);
            if (sleepRunsOutOfMemory) {
                throw new OutOfMemoryError();
            }
        }
        Runnable action = method.equals("progress") ? polls.poll() : null;
        if (action != null) {
            action.run();
        }
        return method.equals("equals") ? (Object) true : (Object) 0;
    }

    private static <T> T standIn(Class<T> type, Function<String, Object> answers) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (_, method, _) -> answers.apply(method.getName())));
    }
}
