package io.oriel.am;

import io.oriel.progress.MalformedMessageException;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.MessagingCore;
import io.oriel.progress.WaitScope;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The table of one core's {@link AmEndpoint}s, which are created on first use. It passes each reply to its endpoint. */
public final class AmEndpoints implements MessageHandler {
    /** A batch is put off for at most this many polls for the sake of threads that are about to run. */
    private static final int MAX_POLLS_PUT_OFF = 32;

    private final MessagingCore core;
    private final AtomicReferenceArray<@Nullable AmEndpoint> byWorldRank;
    private final Queue<AmEndpoint> created = new ConcurrentLinkedQueue<>();
    private final AtomicInteger rmaInFlight = new AtomicInteger();
    private final LongAdder networkRetries = new LongAdder();

    /** The endpoints whose waiting threads have left the sending of their batch to a later poll. */
    private final ArrayDeque<AmEndpoint> putOff = new ArrayDeque<>();

    /** The size of that queue, which every poll reads without taking its monitor. */
    private final AtomicInteger putOffCount = new AtomicInteger();

    private int pollsPutOff;

    /** The channels that have notifications to send. Its monitor protects the list. */
    private final List<PendingNotifications> notifying = new ArrayList<>();

    private volatile boolean anyNotifying;

    private final MessageBuffer emptyBatch =
            new MessageBuffer(AmFormat.HEADER_BYTES).putByte(0, WindowMessage.BATCH.tag());

    /** Creates the table, and registers it with the core. */
    public AmEndpoints(MessagingCore core) {
        this.core = core;
        byWorldRank = new AtomicReferenceArray<>(core.endpoints().size());
        core.progress().register(WindowMessage.REPLY.tag(), this);
    }

    public MessagingCore core() {
        return core;
    }

    /** Returns a new channel for one window's operations on a rank. */
    public TargetChannel openChannel(int worldRank, WaitScope window) {
        return new TargetChannel(get(worldRank), window);
    }

    /** Sends a rank a message that does nothing. The thread that handles it then wakes that rank's waiting threads. */
    public void wakeWaiters(int worldRank) {
        core.lock();
        try {
            core.progress().queueTo(worldRank).send(emptyBatch, AmFormat.HEADER_BYTES, true);
        } finally {
            core.unlock();
        }
    }

    private synchronized AmEndpoint get(int worldRank) {
        AmEndpoint endpoint = byWorldRank.get(worldRank);
        if (endpoint == null) {
            endpoint = new AmEndpoint(worldRank, core, this, rmaInFlight);
            byWorldRank.set(worldRank, endpoint);
            created.add(endpoint);
        }
        return endpoint;
    }

    /** Returns roughly how many active messages and RMA operations are not known to be complete. */
    public long pendingOperations() {
        return created.stream()
                        .mapToLong(endpoint -> endpoint.flow.pendingOperations())
                        .sum()
                + rmaInFlight.get();
    }

    public long networkRetries() {
        return networkRetries.sum();
    }

    @Override
    public void receive(int worldRank, MessageBuffer reply) {
        AmEndpoint endpoint = byWorldRank.get(worldRank);
        if (endpoint == null) {
            throw new MalformedMessageException("it answers nothing that was asked");
        }
        endpoint.receive(reply);
    }

    @Override
    public boolean hasRmaInFlight() {
        return created.stream().anyMatch(AmEndpoint::hasRmaInFlight);
    }

    @Override
    public void tick() {
        created.forEach(endpoint -> endpoint.trySendBatch(false));
    }

    @Override
    public boolean defersWork() {
        return true;
    }

    @Override
    public int doPendingWork() {
        if (anyNotifying) {
            synchronized (notifying) {
                notifying.removeIf(PendingNotifications::trySend);
                anyNotifying = !notifying.isEmpty();
            }
        }
        int count = putOffCount.get();
        if (count == 0 || (core.progress().waiters().anyWaking() && ++pollsPutOff < MAX_POLLS_PUT_OFF)) {
            return 0;
        }
        pollsPutOff = 0;
        for (; count > 0; count--) {
            AmEndpoint endpoint;
            synchronized (putOff) {
                endpoint = putOff.remove();
                putOffCount.decrementAndGet();
            }
            if (!endpoint.sendPutOffBatch()) {
                putOff(endpoint);
            }
        }
        return 0;
    }

    /** No progress thread sleeps on a further worker's descriptor, so one has to poll while that worker's RMA is in flight. */
    @Override
    public boolean hasPendingWork() {
        return anyNotifying || (!core.isPrimary() && rmaInFlight.get() > 0);
    }

    void sendLater(PendingNotifications notifications) {
        synchronized (notifying) {
            if (!notifying.contains(notifications)) {
                notifying.add(notifications);
            }
            anyNotifying = true;
        }
        // The completion that they wait for may have come just now.
        core.progress().poll();
    }

    void putOff(AmEndpoint endpoint) {
        synchronized (putOff) {
            putOff.add(endpoint);
            putOffCount.incrementAndGet();
        }
    }

    void countNetworkRetry() {
        networkRetries.increment();
    }
}
