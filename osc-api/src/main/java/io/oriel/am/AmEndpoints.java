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
    private final LongAdder fabricRetries = new LongAdder();

    // Under the progress guard.
    private final WindowTable<ExposedWindow> windows = new WindowTable<>();

    private boolean hasDropped;

    public AmEndpoints(ProgressEngine progress) {
        this.progress = progress;
        channels = new AtomicReferenceArray<>(progress.links().size());
        progress.register(MessageHandler.Id.BATCH, new AmHandler(this, progress));
        progress.register(MessageHandler.Id.REPLY, new Replies());
        progress.register(MessageHandler.Id.FAULT, this::receiveFault);
    }

    public synchronized AmEndpoint channel(int process) {
        AmEndpoint channel = channels.get(process);
        if (channel == null) {
            channel = new AmEndpoint(process, progress, fabricRetries);
            channels.set(process, channel);
            opened.add(channel);
        }
        return channel;
    }

    public long pendingOperations() {
        return opened.stream().mapToLong(AmEndpoint::pending).sum();
    }

    public long fabricRetries() {
        return fabricRetries.sum();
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
    void dropped(int process, String flaw) {
        Level level = hasDropped ? Level.DEBUG : Level.WARNING;
        hasDropped = true;
        System.getLogger("io.oriel").log(level, "dropped a message from rank " + process + ": " + flaw);
    }

    private void receiveFault(int process, long address, int length) {
        ExposedWindow window = length == FAULT_BYTES ? window(UnsafeMemory.getLong(address + FAULT_WINDOW)) : null;
        ErrorSink errors = window == null ? null : window.errors().apply(process);
        if (errors == null) {
            dropped(process, "it reports a fault in no known window");
        } else {
            errors.record(RangeError.read(address + FAULT_REFUSAL));
        }
    }

    private final class Replies implements MessageHandler {
        private final Stager stager = new Stager();

        @Override
        public void receive(int process, long address, int length) {
            AmEndpoint channel = channels.get(process);
            if (channel == null || !channel.receive(address, length, stager)) {
                dropped(process, "it answers nothing that was asked");
            }
        }

        @Override
        public boolean hasTransfers() {
            return opened.stream().anyMatch(AmEndpoint::hasTransfers);
        }

        @Override
        public void tick() {
            opened.forEach(AmEndpoint::sweep);
        }
    }
}
