package io.oriel.window;

import io.oriel.am.AmEndpoints;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToLongFunction;

/**
 * Hands out the workers for the contexts of all windows. A context gets a worker to itself while the limit allows, and
 * otherwise shares the one with the fewest contexts. A worker stays open until the job ends, because peers are connected
 * to it. Any thread may call this class.
 */
public final class ContextWorkers {
    private final AmEndpoints primary;
    private final int limit;
    private final List<AmEndpoints> workers = new CopyOnWriteArrayList<>();
    private final int[] contexts;

    ContextWorkers(AmEndpoints primary) {
        this.primary = primary;
        Transport network = primary.core().endpoints().networkTransport();
        boolean hasWorkers = network == null || network.capabilities().hasFurtherWorkers();
        limit = hasWorkers
                ? TransportProvider.Parameters.contextWorkers(primary.core().config())
                : 0;
        contexts = new int[limit];
    }

    /** Returns the endpoints of the worker for a new context. */
    public synchronized AmEndpoints acquire() {
        if (limit == 0) {
            return primary;
        }
        int best = 0;
        for (int i = 1; i < limit; i++) {
            best = contexts[i] < contexts[best] ? i : best;
        }
        if (best == workers.size()) {
            workers.add(new AmEndpoints(primary.core().addCore()));
        }
        contexts[best]++;
        return workers.get(best);
    }

    public synchronized void release(AmEndpoints worker) {
        if (limit > 0) {
            contexts[workers.indexOf(worker)]--;
        }
    }

    /** Returns the sum of a count over these workers and the primary one. */
    long sum(ToLongFunction<AmEndpoints> count) {
        return count.applyAsLong(primary) + workers.stream().mapToLong(count).sum();
    }
}
