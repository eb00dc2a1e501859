package io.oriel.am;

import io.oriel.memory.UnsafeMemory;
import io.oriel.operand.Stager;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.ProgressEngine;
import java.lang.System.Logger.Level;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** An engine's channels to other processes, and the windows that it serves for them. */
public final class AmEndpoints {
    /** A fault reports the refusal of an order that has no status. It is: tag (1), window (8), a {@link RangeError}. */
    static final int FAULT_WINDOW = 1;

    static final int FAULT_REFUSAL = 9;
    static final int FAULT_BYTES = FAULT_REFUSAL + RangeError.BYTES;

    private final ProgressEngine progress;
    private final AtomicReferenceArray<@Nullable AmEndpoint> channels;
    private final Queue<AmEndpoint> opened = new ConcurrentLinkedQueue<>();
    private final LongAdder networkRetries = new LongAdder();

    // Under the progress guard.
    private final WindowTable<ExposedWindow> windows = new WindowTable<>();

    private boolean hasDropped;

    public AmEndpoints(ProgressEngine progress) {
        this.progress = progress;
        channels = new AtomicReferenceArray<>(progress.endpoints().size());
        progress.register(MessageHandler.Id.BATCH, new AmHandler(this, progress));
        progress.register(MessageHandler.Id.REPLY, new Replies());
        progress.register(MessageHandler.Id.FAULT, this::receiveFault);
    }

    public synchronized AmEndpoint get(int worldRank) {
        AmEndpoint endpoint = channels.get(worldRank);
        if (endpoint == null) {
            endpoint = new AmEndpoint(worldRank, progress, networkRetries);
            channels.set(worldRank, endpoint);
            opened.add(endpoint);
        }
        return endpoint;
    }

    public long pendingOperations() {
        return opened.stream().mapToLong(AmEndpoint::pending).sum();
    }

    public long networkRetries() {
        return networkRetries.sum();
    }

    /** Starts serving a window. Under the progress guard. */
    public void add(ExposedWindow window) {
        windows.put(window.id(), window);
    }

    /** Stops serving a window. Under the progress guard. */
    public void remove(long id) {
        windows.remove(id);
    }

    @Nullable
    ExposedWindow window(long id) {
        return windows.get(id);
    }

    /** Logs a malformed message; only the first as a warning, so that a flood of them cannot fill the log. */
    void dropped(int worldRank, String flaw) {
        Level level = hasDropped ? Level.DEBUG : Level.WARNING;
        hasDropped = true;
        System.getLogger("io.oriel").log(level, "dropped a message from rank " + worldRank + ": " + flaw);
    }

    private void receiveFault(int worldRank, long address, int length) {
        ExposedWindow window = length == FAULT_BYTES ? window(UnsafeMemory.getLong(address + FAULT_WINDOW)) : null;
        ErrorSink errors = window == null ? null : window.errors().apply(worldRank);
        if (errors == null) {
            dropped(worldRank, "it reports a fault in no known window");
        } else {
            errors.record(RangeError.read(address + FAULT_REFUSAL));
        }
    }

    private final class Replies implements MessageHandler {
        private final Stager stager = new Stager();

        @Override
        public void receive(int worldRank, long address, int length) {
            AmEndpoint endpoint = channels.get(worldRank);
            if (endpoint == null || !endpoint.receive(address, length, stager)) {
                dropped(worldRank, "it answers nothing that was asked");
            }
        }

        @Override
        public boolean hasRmaInFlight() {
            return opened.stream().anyMatch(AmEndpoint::hasRmaInFlight);
        }

        @Override
        public void tick() {
            opened.forEach(AmEndpoint::sendStaleBatch);
        }
    }
}
