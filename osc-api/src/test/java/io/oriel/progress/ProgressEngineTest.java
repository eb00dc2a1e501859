package io.oriel.progress;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.failure.FailureDetector;
import io.oriel.failure.JobFailure;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import io.oriel.transport.Uninterruptible;
import io.oriel.transport.Worker;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Tests the progress engine over a transport that does only what a test tells it to. */
@Timeout(30)
class ProgressEngineTest {
    private final BlockingQueue<Runnable> polls = new LinkedBlockingQueue<>();
    private final Semaphore sleeps = new Semaphore(0);
    private volatile boolean sleepRunsOutOfMemory;

    private final MessagingCore core = newCore();
    private final ProgressEngine progress = core.progress();

    @Test
    void aTickThatFallsDueWhileAnotherThreadHasTheLockRunsAtTheNextPoll() throws InterruptedException {
        AtomicInteger ticks = new AtomicInteger();
        progress.register(MessageHandler.HOST_TAG, new MessageHandler() {
            @Override
            public void receive(int worldRank, MessageBuffer message) {}

            @Override
            public void tick() {
                ticks.incrementAndGet();
            }
        });
        core.lock();
        core.start();
        // Each sleep lasts longer than a tick, so one has fallen due when the second begins.
        sleeps.acquire(2);
        progress.lock().unlock();
        progress.poll();
        core.stop();
        assertTrue(ticks.get() > 0);
    }

    @Test
    void theProgressThreadOutlivesALackOfMemoryBetweenMessages() throws InterruptedException {
        sleepRunsOutOfMemory = true;
        core.start();
        sleeps.acquire(3);
        core.stop();
        assertFalse(core.failure().hasOccurred());
    }

    @Test
    void anErrorInTheMiddleOfAMessageFailsTheJobWithThatCause() {
        polls.add(() -> {
            throw new StackOverflowError();
        });
        core.start();
        while (!core.failure().hasOccurred()) {
            Uninterruptible.sleep(1_000_000);
        }
        OrielException thrown = assertThrows(OrielException.class, core.idleStrategy()::checkFailure);
        assertEquals(ErrorClass.OTHER, thrown.errorClass());
        assertInstanceOf(StackOverflowError.class, thrown.getCause());
        core.stop();
    }

    private Object answer(String method) {
        if (method.equals("awaitEvents")) {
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

    private MessagingCore newCore() {
        var failure = new JobFailure(0, false);
        Worker worker = CoreFixture.standIn(Worker.class, (method, _) -> answer(method));
        Transport transport =
                CoreFixture.standIn(Transport.class, (method, _) -> method.equals("equals") ? true : worker);
        Endpoint[] local = {CoreFixture.standIn(Endpoint.class, (_, _) -> Endpoint.State.RUNNING)};
        var endpoints = new EndpointTable(
                0, transport, local, _ -> new byte[0], null, _ -> new byte[0], false, 1, failure::record);
        return new MessagingCore(new Config(Map.of()), endpoints, new FailureDetector(endpoints, failure, null));
    }
}
