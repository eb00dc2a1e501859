package io.oriel;

import io.oriel.am.AmEndpoints;
import io.oriel.error.OrielException;
import io.oriel.peer.PeerTable;
import io.oriel.window.ContextWorkers;
import io.oriel.window.WindowComponents;

/**
 * A handle with a window's operations, whose flushes wait only for the operations that were made through it. A context
 * has its own queues to the network and to other processes, so threads with a context each do not hold each other up.
 *
 * {@snippet :
 * try (WindowContext context = window.newContext()) {
 *     context.put(row, owner, 0);
 *     context.flush(owner);
 * }
 * }
 *
 * <p>A context uses its window's epochs, locks and error handler. The window's flushes, and the calls that end an epoch,
 * complete the operations of all its contexts. Operations on different contexts are not ordered, not even accumulates.
 * Any thread may use a context, and several may do so at once. Ending the window closes its contexts.
 *
 * <p>The setting {@code ORIEL_CONTEXT_WORKERS} limits how many sets of queues a process opens, and further contexts share
 * them. The default is the number of cores.
 */
public final class WindowContext extends WindowOperations implements AutoCloseable {
    private final Window window;

    private WindowContext(Window window, WindowComponents components, PeerTable peers) {
        super(components, peers);
        this.window = window;
    }

    static WindowContext open(Window window, WindowComponents components, ContextWorkers workers) {
        AmEndpoints worker = workers.acquire();
        try {
            return new WindowContext(
                    window, components, window.peers.openContext(worker, () -> workers.release(worker)));
        } catch (OrielException freed) {
            workers.release(worker);
            throw freed;
        }
    }

    /**
     * Completes the context's operations, both at the origin and at their targets, and closes it. Later calls on it throw
     * WIN. This call has no effect on a context that is closed.
     *
     * @throws OrielException if one of the operations has failed, and no call has reported that yet
     */
    @Override
    public void close() {
        isClosedContext = true;
        try {
            peers.closeContext();
        } catch (OrielException | Error e) {
            throw handleFailure("close", e);
        }
    }

    @Override
    public String toString() {
        return "a context of " + window;
    }

    @Override
    OrielException handleFailure(String call, Throwable cause) {
        return window.handleFailure(call, cause);
    }
}
