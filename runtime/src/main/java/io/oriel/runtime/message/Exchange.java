package io.oriel.runtime.message;

import io.oriel.backend.Backend;
import io.oriel.count.Counters;
import io.oriel.count.Wait;
import io.oriel.datatype.layout.Copy;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.Raw;
import io.oriel.progress.Progress;
import io.oriel.progress.Service;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The service that carries all of a process's messages: it takes each frame to its transfer, and resumes delayed work. */
public final class Exchange implements Service {
    /** The contexts below this number are left to the communicators that a job starts with. */
    private static final long FIRST_CONTEXT = 2;

    private static final int CONTEXT_COUNTER_BITS = 40;

    /** How many frame buffers are kept for later. The collector takes the rest. */
    private static final int MOST_SPARE_FRAMES = 32;

    final Progress progress;
    private final Counters counters;
    final Matcher matcher = new Matcher();

    private final @Nullable Peer[] peers;
    private final ArrayDeque<Outbox> backlogs = new ArrayDeque<>();
    private final ArrayDeque<Pull> readyPulls = new ArrayDeque<>();
    private final Set<Pull> pulls = new HashSet<>();
    private final ArrayDeque<MemorySegment> spareFrames = new ArrayDeque<>();
    private final AtomicLong nextContext;

    /** Backlogs and pulls, which end without any program's help. Unmatched requests do not count. Set under the guard. */
    private volatile int chores;

    private volatile boolean closed;

    public Exchange(Progress progress, Counters counters) {
        this.counters = counters;
        this.progress = progress;
        peers = new Peer[progress.links().size()];
        nextContext = new AtomicLong(((long) progress.links().self() << CONTEXT_COUNTER_BITS) + FIRST_CONTEXT);
    }

    /** Returns a number for a context that no call, on any process, returns again. */
    public long newContextId() {
        return nextContext.getAndIncrement();
    }

    /** Refuses new calls. Transfers that have started go on. */
    public void close() {
        closed = true;
    }

    public boolean isClosed() {
        return closed;
    }

    /** Reports the time that this thread has waited since its last report to the metrics. */
    public void countWait(Wait wait) {
        counters.countWait(wait);
    }

    public Progress progress() {
        return progress;
    }

    Peer peer(int process) {
        Peer peer = peers[process];
        if (peer == null) {
            peer = new Peer(this, progress.links(), process);
            peers[process] = peer;
        }
        return peer;
    }

    @Override
    public void receive(int process, long frame, int length) {
        if (!Frame.isWhole(frame, length)) {
            return;
        }
        Peer peer = peer(process);
        long subject = Raw.getLong(frame + Frame.SUBJECT);
        byte kind = Raw.getByte(frame + Frame.KIND);
        switch (kind) {
            case Frame.EAGER -> eager(peer, subject, frame, length - Frame.BODY);
            case Frame.OFFER -> offer(peer, subject, frame, length - Frame.KEY);
            case Frame.ACCEPT, Frame.TAKEN, Frame.RETRACTED -> answer(peer, kind, subject, frame);
            case Frame.DATA, Frame.BROKEN -> data(peer, kind, subject, frame, length - Frame.BODY);
            case Frame.RETRACT -> retract(peer, subject);
            case Frame.CREDIT -> peer.earn(subject);
            default -> {}
        }
    }

    private void eager(Peer peer, long context, long frame, int bytes) {
        int tag = Raw.getInt(frame + Frame.TAG);
        byte label = Raw.getByte(frame + Frame.LABEL);
        Receive receive = matcher.takeReceive(context, peer.process, tag);
        if (receive != null) {
            receive.take(peer, tag, label, frame + Frame.BODY, bytes);
            return;
        }
        Arrival arrival = new Arrival(peer, context, tag, label, bytes);
        if (bytes > 0) {
            arrival.data = Payload.staging(bytes);
            arrival.data.write(0, frame + Frame.BODY, bytes);
        }
        matcher.add(arrival);
    }

    private void offer(Peer peer, long context, long frame, int keyBytes) {
        int tag = Raw.getInt(frame + Frame.TAG);
        long bytes = Math.max(0, Raw.getLong(frame + Frame.SECOND_WORD));
        Arrival arrival = new Arrival(peer, context, tag, Raw.getByte(frame + Frame.LABEL), bytes);
        arrival.id = Raw.getLong(frame + Frame.BODY);
        if (keyBytes > 0) {
            arrival.key = new byte[keyBytes];
            Copy.bytes(null, frame + Frame.KEY, arrival.key, 0, keyBytes);
        }
        Receive receive = matcher.takeReceive(context, peer.process, tag);
        if (receive != null) {
            receive.take(arrival);
        } else {
            peer.unmatched.put(arrival.id, arrival);
            matcher.add(arrival);
        }
    }

    private static void answer(Peer peer, byte kind, long id, long frame) {
        Send send = peer.offered.get(id);
        if (send == null) {
            if (kind == Frame.ACCEPT) {
                peer.outbox.add(new Outbox.Note(Frame.BROKEN, id));
            }
        } else if (kind == Frame.ACCEPT) {
            send.accepted(Raw.getLong(frame + Frame.BODY), Raw.getLong(frame + Frame.SECOND_WORD));
        } else if (kind == Frame.TAKEN) {
            send.end(null);
        } else {
            send.endCancelled();
        }
    }

    /** A receive that has failed is no longer known, and the rest of its data is dropped. */
    private static void data(Peer peer, byte kind, long id, long frame, int bytes) {
        Receive receive = peer.accepted.get(id);
        if (receive != null && kind == Frame.DATA) {
            receive.data(frame + Frame.BODY, bytes);
        } else if (receive != null) {
            receive.broken();
        }
    }

    private void retract(Peer peer, long id) {
        Arrival arrival = peer.unmatched.remove(id);
        if (arrival != null) {
            matcher.remove(arrival);
            peer.outbox.add(new Outbox.Note(Frame.RETRACTED, id));
        }
    }

    @Override
    public int advance() {
        if (chores == 0) {
            return 0;
        }
        int work = 0;
        Pull pull = readyPulls.poll();
        if (pull != null && pull.step()) {
            work++;
        }
        for (int left = backlogs.size(); left > 0; left--) {
            Outbox outbox = backlogs.remove();
            work += outbox.flush();
            if (outbox.unlist()) {
                count(-1);
            } else {
                backlogs.add(outbox);
            }
        }
        return work;
    }

    @Override
    public boolean isBusy() {
        return chores > 0;
    }

    @Override
    public boolean hasTransfers() {
        return pulls.stream().anyMatch(Pull::isReading);
    }

    /** Drops what can no longer be delivered, which would keep this process from exiting. */
    @Override
    public void tick() {
        if (backlogs.isEmpty()) {
            return;
        }
        for (Outbox outbox : backlogs) {
            if (outbox.isGone()) {
                outbox.drop(new OrielException(ErrorClass.PROC_FAILED, "the destination has ended"));
            }
        }
    }

    MemorySegment borrowFrame() {
        MemorySegment spare = spareFrames.poll();
        return spare != null ? spare : Arena.ofAuto().allocate(Backend.MAX_MESSAGE_BYTES, Long.BYTES);
    }

    void returnFrame(MemorySegment frame) {
        if (spareFrames.size() < MOST_SPARE_FRAMES) {
            spareFrames.push(frame);
        }
    }

    void defer(Outbox outbox) {
        backlogs.add(outbox);
        count(1);
    }

    void defer(Pull pull) {
        readyPulls.add(pull);
    }

    void pullStarted(Pull pull) {
        pulls.add(pull);
        count(1);
    }

    void pullEnded(Pull pull) {
        pulls.remove(pull);
        count(-1);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // The guard admits one writer.
    private void count(int change) {
        chores += change;
    }

    void rouse() {
        progress.rouse();
    }
}
