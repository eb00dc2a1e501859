package io.oriel.channel;

import io.oriel.memory.Raw;
import io.oriel.operand.Stager;
import io.oriel.progress.Progress;
import io.oriel.progress.Service;
import java.lang.System.Logger.Level;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** An engine's channels to other processes, and the windows that it serves for them. */
public final class Switchboard {
    /** A fault reports the refusal of an order that has no status. It is: tag (1), window (8), a {@link Refusal}. */
    static final int FAULT_WINDOW = 1;

    static final int FAULT_REFUSAL = 9;
    static final int FAULT_BYTES = FAULT_REFUSAL + Refusal.BYTES;

    private final Progress progress;
    private final AtomicReferenceArray<@Nullable Channel> channels;
    private final Queue<Channel> opened = new ConcurrentLinkedQueue<>();
    private final LongAdder fabricRetries = new LongAdder();

    // Under the progress guard.
    private final WindowTable<Served> windows = new WindowTable<>();

    private boolean hasDropped;

    public Switchboard(Progress progress) {
        this.progress = progress;
        channels = new AtomicReferenceArray<>(progress.links().size());
        progress.register(Service.Id.BATCH, new Server(this, progress));
        progress.register(Service.Id.REPLY, new Replies());
        progress.register(Service.Id.FAULT, this::receiveFault);
    }

    public synchronized Channel channel(int process) {
        Channel channel = channels.get(process);
        if (channel == null) {
            channel = new Channel(process, progress, fabricRetries);
            channels.set(process, channel);
            opened.add(channel);
        }
        return channel;
    }

    public long pendingOperations() {
        return opened.stream().mapToLong(Channel::pending).sum();
    }

    public long fabricRetries() {
        return fabricRetries.sum();
    }

    /** Starts serving a window. Under the progress guard. */
    public void add(Served window) {
        windows.put(window.id(), window);
    }

    /** Stops serving a window. Under the progress guard. */
    public void remove(long id) {
        windows.remove(id);
    }

    @Nullable
    Served window(long id) {
        return windows.get(id);
    }

    /** Logs a malformed message; only the first as a warning, so that a flood of them cannot fill the log. */
    void dropped(int process, String flaw) {
        Level level = hasDropped ? Level.DEBUG : Level.WARNING;
        hasDropped = true;
        System.getLogger("io.oriel").log(level, "dropped a message from rank " + process + ": " + flaw);
    }

    private void receiveFault(int process, long address, int length) {
        Served window = length == FAULT_BYTES ? window(Raw.getLong(address + FAULT_WINDOW)) : null;
        ErrorSink errors = window == null ? null : window.errors().apply(process);
        if (errors == null) {
            dropped(process, "it reports a fault in no known window");
        } else {
            errors.record(Refusal.read(address + FAULT_REFUSAL));
        }
    }

    private final class Replies implements Service {
        private final Stager stager = new Stager();

        @Override
        public void receive(int process, long address, int length) {
            Channel channel = channels.get(process);
            if (channel == null || !channel.receive(address, length, stager)) {
                dropped(process, "it answers nothing that was asked");
            }
        }

        @Override
        public boolean hasTransfers() {
            return opened.stream().anyMatch(Channel::hasTransfers);
        }

        @Override
        public void tick() {
            opened.forEach(Channel::sweep);
        }
    }
}
