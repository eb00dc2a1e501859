package io.oriel.progress;

import io.oriel.failure.JobFailure;
import io.oriel.memory.UnsafeMemory;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import io.oriel.transport.Uninterruptible;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes messages from the backends to their services. Waiting threads drive it; when none does, one daemon thread for
 * each backend, which otherwise sleeps in the kernel.
 */
public final class ProgressEngine {
    private static final long TICK_NANOS = 100_000_000;

    /** How long a progress thread polls after its last message, since requests come in bursts and waking is slow. */
    private static final long LINGER_NANOS = 200_000;

    private static final long BUSY_SLEEP_NANOS = 200_000;

    private final JobFailure failure;
    private final EndpointTable endpoints;
    private final Transport[] transports;
    private final IdleStrategy idleStrategy;
    private final SpinLock lock;
    private final PendingSendQueue postbox;
    private final List<Thread> threads = new ArrayList<>();
    private final MessageHandler[] services = new MessageHandler[MessageHandler.Id.values().length];
    private final Transport.Receiver receiver = this::dispatch;

    /** Counts the polls by the program's threads. Racy: it only tells a progress thread that it is not needed. */
    private int programPolls;

    /** Counts the polls that found work, under the guard. Read without it, as a hint. */
    private int workDone;

    // Hints too: the messages so far, and how often a fabric's progress thread has found work that was none.
    private int messages;
    private int unseenWork;

    /** Set by a progress thread, and cleared by whichever thread next has the guard and runs the tick. */
    private volatile boolean tickDue;

    private volatile boolean stopped;

    public ProgressEngine(EndpointTable endpoints) {
        failure = endpoints.failure();
        this.endpoints = endpoints;
        transports = endpoints.transports().toArray(new Transport[0]);
        idleStrategy = new IdleStrategy(this, endpoints);
        lock = new SpinLock(idleStrategy);
        postbox = new PendingSendQueue(this, endpoints);
        Arrays.fill(services, (MessageHandler) (_, _, _) -> {});
        register(MessageHandler.Id.NUDGE, idleStrategy.watch());
        register(MessageHandler.Id.CENSUS, idleStrategy.watch().census());
    }

    /** Sets the service for one kind of message, before {@link #start()}. */
    public void register(MessageHandler.Id id, MessageHandler service) {
        services[id.ordinal()] = service;
    }

    public void start() {
        for (Transport transport : transports) {
            threads.add(Thread.ofPlatform().daemon().name("oriel-progress").start(() -> serve(transport)));
        }
    }

    public EndpointTable endpoints() {
        return endpoints;
    }

    public JobFailure failure() {
        return failure;
    }

    public IdleStrategy idleStrategy() {
        return idleStrategy;
    }

    /** Returns the lock under which services run. Another thread takes it to touch their state. */
    public SpinLock lock() {
        return lock;
    }

    public PendingSendQueue postbox() {
        return postbox;
    }

    /** Drives progress once, unless another thread is at it, and returns how much work it did. */
    public int poll() {
        programPolls++;
        return drive();
    }

    /** Tells the progress threads that a service has become busy. */
    public void signal() {
        for (Transport transport : transports) {
            try {
                transport.signal();
            } catch (RuntimeException e) {
                failure.record(e);
            }
        }
    }

    /** Tells whether any service has work put off. */
    public boolean isBusy() {
        for (MessageHandler service : services) {
            if (service.hasPendingWork()) {
                return true;
            }
        }
        return postbox.isBusy();
    }

    /**
     * Returns once nothing can touch the program's buffers any more, if the job has failed. A call runs this before it
     * throws, because the program may then free its buffers. A failed job delivers no more messages, but a read or write
     * that a backend has started ends only by completing, or with its peer.
     */
    public void awaitTransfersIfFailed() {
        while (failure.hasOccurred() && lock.call(this::hasTransfers)) {
            if (drive() == 0) {
                Uninterruptible.sleep(BUSY_SLEEP_NANOS);
            }
        }
    }

    /** Stops for good: once this returns, nothing polls the backends or writes to a buffer. */
    public void stop() {
        lock.run(() -> stopped = true);
        signal();
        for (Thread thread : threads) {
            while (thread.isAlive()) {
                Thread.yield();
            }
        }
    }

    int workDone() {
        return workDone;
    }

    int unseenWork() {
        return unseenWork;
    }

    boolean isStopped() {
        return stopped;
    }

    private boolean hasTransfers() {
        return !stopped && Arrays.stream(services).anyMatch(MessageHandler::hasRmaInFlight);
    }

    /** Whatever is thrown here leaves a message half handled, and belongs to no call in particular. So it fails the job. */
    private int drive() {
        if (!lock.tryLock()) {
            return 0;
        }
        try {
            if (stopped) {
                return 0;
            }
            int work = 0;
            for (Transport transport : transports) {
                work += transport.progress(receiver);
            }
            if (!failure.hasOccurred()) {
                work += advance();
            }
            workDone += work > 0 ? 1 : 0;
            return work;
        } catch (RuntimeException e) {
            failure.record(e);
            return 0;
        } catch (Error e) {
            failure.record(e);
            throw e;
        } finally {
            lock.unlock();
        }
    }

    private int advance() {
        int work = postbox.advance();
        for (MessageHandler service : services) {
            work += service.doPendingWork();
        }
        if (tickDue) {
            tickDue = false;
            tick();
        }
        return work;
    }

    private void tick() {
        try {
            for (MessageHandler service : services) {
                service.tick();
            }
            postbox.tick();
        } catch (OutOfMemoryError _) {
            // The program may yet free memory, and the next tick does the same work.
        }
    }

    private void dispatch(int worldRank, long address, int length) {
        messages++;
        int tag = length > 0 ? UnsafeMemory.getByte(address) : -1;
        if (tag >= 0 && tag < services.length && !failure.hasOccurred()) {
            services[tag].receive(worldRank, address, length);
        }
    }

    private void serve(Transport transport) {
        // On a node nothing wakes the thread until a sender has waited in vain.
        ProgressThreadBackoff standby =
                transport.equals(endpoints.smTransport()) ? null : new ProgressThreadBackoff(() -> programPolls);
        try {
            long lastTick = System.nanoTime();
            long lastWork = lastTick - LINGER_NANOS;
            while (!stopped) {
                int polls = programPolls;
                long now = System.nanoTime();
                if (now - lastTick >= TICK_NANOS) {
                    lastTick = now;
                    tickDue = true;
                }
                int before = messages;
                if (drive() > 0) {
                    unseenWork += standby != null && messages == before ? 1 : 0;
                    lastWork = now;
                    continue;
                }
                Thread.yield();
                boolean unneeded = polls != programPolls || now - lastWork >= LINGER_NANOS;
                if (unneeded) {
                    sleep(transport, standby);
                }
            }
        } catch (RuntimeException | Error e) {
            failure.record(e);
        }
    }

    private void sleep(Transport transport, @Nullable ProgressThreadBackoff standby) {
        try {
            if (standby == null || !standby.parkWhileApplicationPolls(TICK_NANOS)) {
                transport.awaitEvents(isBusy() ? BUSY_SLEEP_NANOS : TICK_NANOS);
            }
        } catch (OutOfMemoryError _) {
            // The JDK may allocate for a native call. Missing one sleep does no harm.
        }
    }
}
