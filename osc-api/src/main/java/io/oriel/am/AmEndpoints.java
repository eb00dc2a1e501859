package io.oriel.am;

import io.oriel.progress.MalformedMessageException;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.MessagingCore;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The table of this process's {@link AmEndpoint}s, which are created on first use. It passes each reply to its endpoint. */
public final class AmEndpoints implements MessageHandler {
    private final MessagingCore core;
    private final AtomicReferenceArray<@Nullable AmEndpoint> byWorldRank;
    private final Queue<AmEndpoint> created = new ConcurrentLinkedQueue<>();
    private final LongAdder networkRetries = new LongAdder();

    public AmEndpoints(MessagingCore core) {
        this.core = core;
        byWorldRank = new AtomicReferenceArray<>(core.endpoints().size());
    }

    public synchronized AmEndpoint get(int worldRank) {
        AmEndpoint endpoint = byWorldRank.get(worldRank);
        if (endpoint == null) {
            endpoint = new AmEndpoint(worldRank, core, networkRetries);
            byWorldRank.set(worldRank, endpoint);
            created.add(endpoint);
        }
        return endpoint;
    }

    /** Returns roughly how many active messages and RMA operations are not known to be complete. */
    public long pendingOperations() {
        return created.stream()
                .mapToLong(endpoint ->
                        endpoint.flow().pendingOperations() + endpoint.rmaOps().inFlight())
                .sum();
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
        created.forEach(AmEndpoint::sendStaleBatch);
    }
}
