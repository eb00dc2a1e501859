package io.oriel.channel;

import io.oriel.datatype.layout.Copy;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Raw;
import io.oriel.operand.Stager;
import io.oriel.progress.Codec;
import io.oriel.progress.Progress;
import io.oriel.progress.Service;
import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** An engine's channels to other processes, and the windows that it serves for them. */
public final class Switchboard {
    /** A fault is: tag (1), error class (1), window (8), the reason in UTF-8. */
    private static final int FAULT_CLASS = 1;

    private static final int FAULT_WINDOW = 2;
    private static final int FAULT_REASON = 10;

    /** A window's number as a key that a look-up can reuse, where a {@code Long} would be allocated. */
    private static final class Key {
        long id;

        Key(long id) {
            this.id = id;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key && key.id == id;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(id);
        }
    }

    private final Progress progress;
    private final AtomicReferenceArray<@Nullable Channel> channels;
    private final Queue<Channel> opened = new ConcurrentLinkedQueue<>();
    private final LongAdder fabricRetries = new LongAdder();

    // Under the progress guard.
    private final Map<Key, Served> windows = new HashMap<>();
    private final Key probe = new Key(0);

    /** The window under the probe's number: orders come in runs for one window. */
    private @Nullable Served probed;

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
        windows.put(new Key(window.id()), window);
        probed = windows.get(probe);
    }

    /** Stops serving a window. Under the progress guard. */
    public void remove(long id) {
        windows.remove(new Key(id));
        probed = windows.get(probe);
    }

    @Nullable
    Served window(long id) {
        if (probe.id != id) {
            probe.id = id;
            probed = windows.get(probe);
        }
        return probed;
    }

    void reportFault(int process, long window, ErrorClass errorClass, String reason) {
        byte[] text = reason.getBytes(StandardCharsets.UTF_8);
        try (Arena arena = Arena.ofConfined()) {
            long at = arena.allocate(FAULT_REASON + text.length).address();
            Raw.putByte(at, Service.Id.FAULT.tag());
            Raw.putByte(at + FAULT_CLASS, (byte) errorClass.code());
            Raw.putLong(at + FAULT_WINDOW, window);
            Copy.bytes(text, 0, null, at + FAULT_REASON, text.length);
            progress.postbox().post(process, at, FAULT_REASON + text.length, false);
        }
    }

    /** Logs a malformed message; only the first as a warning, so that a flood of them cannot fill the log. */
    void dropped(int process, String flaw) {
        Level level = hasDropped ? Level.DEBUG : Level.WARNING;
        hasDropped = true;
        System.getLogger("io.oriel").log(level, "dropped a message from rank " + process + ": " + flaw);
    }

    private void receiveFault(int process, long address, int length) {
        Served window = length < FAULT_REASON ? null : window(Raw.getLong(address + FAULT_WINDOW));
        if (window == null) {
            dropped(process, "it reports a fault in no known window");
            return;
        }
        byte[] text = new byte[length - FAULT_REASON];
        Copy.bytes(null, address + FAULT_REASON, text, 0, text.length);
        ErrorClass errorClass = Codec.errorClass(Raw.getByte(address + FAULT_CLASS));
        window.faults().record(new OrielException(errorClass, new String(text, StandardCharsets.UTF_8)));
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
        public void tick() {
            opened.forEach(Channel::sweep);
        }
    }
}
