package io.oriel.runtime.p2p;

import io.oriel.datatype.layout.Copy;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.ProgressEngine;
import io.oriel.stats.EngineStats;
import io.oriel.stats.WaitKind;
import io.oriel.transport.Transport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The service that carries all of a process's messages: it takes each frame to its transfer, and resumes delayed work. */
public final class PointToPointEngine implements MessageHandler {
    /** The contexts below this number are left to the communicators that a job starts with. */
    private static final long FIRST_CONTEXT = 2;

    private static final int CONTEXT_COUNTER_BITS = 40;

    /** How many frame buffers are kept for later. The collector takes the rest. */
    private static final int MOST_SPARE_FRAMES = 32;

    final ProgressEngine progress;
    private final EngineStats counters;
    final Matcher matcher = new Matcher();

    private final @Nullable MessagePeer[] peers;
    private final ArrayDeque<SendQueue> backlogs = new ArrayDeque<>();
    private final ArrayDeque<RendezvousGet> readyPulls = new ArrayDeque<>();
    private final Set<RendezvousGet> pulls = new HashSet<>();
    private final ArrayDeque<MemorySegment> spareFrames = new ArrayDeque<>();
    private final AtomicLong nextContext;

    /** Backlogs and pulls, which end without any program's help. Unmatched requests do not count. Set under the guard. */
    private volatile int chores;

    private volatile boolean closed;

    public PointToPointEngine(ProgressEngine progress, EngineStats counters) {
        this.counters = counters;
        this.progress = progress;
        peers = new MessagePeer[progress.links().size()];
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
    public void countWait(WaitKind wait) {
        counters.countWait(wait);
    }

    public ProgressEngine progress() {
        return progress;
    }

    MessagePeer peer(int process) {
        MessagePeer peer = peers[process];
        if (peer == null) {
            peer = new MessagePeer(this, progress.links(), process);
            peers[process] = peer;
        }
        return peer;
    }

    @Override
    public void receive(int process, long frame, int length) {
        if (!FrameFormat.isWhole(frame, length)) {
            return;
        }
        MessagePeer peer = peer(process);
        long subject = UnsafeMemory.getLong(frame + FrameFormat.SUBJECT);
        byte kind = UnsafeMemory.getByte(frame + FrameFormat.KIND);
        switch (kind) {
            case FrameFormat.EAGER -> eager(peer, subject, frame, length - FrameFormat.BODY);
            case FrameFormat.OFFER -> offer(peer, subject, frame, length - FrameFormat.KEY);
            case FrameFormat.ACCEPT, FrameFormat.TAKEN, FrameFormat.RETRACTED -> answer(peer, kind, subject, frame);
            case FrameFormat.DATA, FrameFormat.BROKEN -> data(peer, kind, subject, frame, length - FrameFormat.BODY);
            case FrameFormat.RETRACT -> retract(peer, subject);
            case FrameFormat.CREDIT -> peer.earn(subject);
            default -> {}
        }
    }

    private void eager(MessagePeer peer, long context, long frame, int bytes) {
        int tag = UnsafeMemory.getInt(frame + FrameFormat.TAG);
        byte label = UnsafeMemory.getByte(frame + FrameFormat.LABEL);
        RecvRequest receive = matcher.takeReceive(context, peer.process, tag);
        if (receive != null) {
            receive.take(peer, tag, label, frame + FrameFormat.BODY, bytes);
            return;
        }
        UnexpectedMessage arrival = new UnexpectedMessage(peer, context, tag, label, bytes);
        if (bytes > 0) {
            arrival.data = TypedBuffer.staging(bytes);
            arrival.data.write(0, frame + FrameFormat.BODY, bytes);
        }
        matcher.add(arrival);
    }

    private void offer(MessagePeer peer, long context, long frame, int keyBytes) {
        int tag = UnsafeMemory.getInt(frame + FrameFormat.TAG);
        long bytes = Math.max(0, UnsafeMemory.getLong(frame + FrameFormat.SECOND_WORD));
        UnexpectedMessage arrival =
                new UnexpectedMessage(peer, context, tag, UnsafeMemory.getByte(frame + FrameFormat.LABEL), bytes);
        arrival.id = UnsafeMemory.getLong(frame + FrameFormat.BODY);
        if (keyBytes > 0) {
            arrival.key = new byte[keyBytes];
            Copy.bytes(null, frame + FrameFormat.KEY, arrival.key, 0, keyBytes);
        }
        RecvRequest receive = matcher.takeReceive(context, peer.process, tag);
        if (receive != null) {
            receive.take(arrival);
        } else {
            peer.unmatched.put(arrival.id, arrival);
            matcher.add(arrival);
        }
    }

    private static void answer(MessagePeer peer, byte kind, long id, long frame) {
        SendRequest send = peer.offered.get(id);
        if (send == null) {
            if (kind == FrameFormat.ACCEPT) {
                peer.outbox.add(new SendQueue.Note(FrameFormat.BROKEN, id));
            }
        } else if (kind == FrameFormat.ACCEPT) {
            send.accepted(
                    UnsafeMemory.getLong(frame + FrameFormat.BODY),
                    UnsafeMemory.getLong(frame + FrameFormat.SECOND_WORD));
        } else if (kind == FrameFormat.TAKEN) {
            send.end(null);
        } else {
            send.endCancelled();
        }
    }

    /** A receive that has failed is no longer known, and the rest of its data is dropped. */
    private static void data(MessagePeer peer, byte kind, long id, long frame, int bytes) {
        RecvRequest receive = peer.accepted.get(id);
        if (receive != null && kind == FrameFormat.DATA) {
            receive.data(frame + FrameFormat.BODY, bytes);
        } else if (receive != null) {
            receive.broken();
        }
    }

    private void retract(MessagePeer peer, long id) {
        UnexpectedMessage arrival = peer.unmatched.remove(id);
        if (arrival != null) {
            matcher.remove(arrival);
            peer.outbox.add(new SendQueue.Note(FrameFormat.RETRACTED, id));
        }
    }

    @Override
    public int advance() {
        if (chores == 0) {
            return 0;
        }
        int work = 0;
        RendezvousGet pull = readyPulls.poll();
        if (pull != null && pull.step()) {
            work++;
        }
        for (int left = backlogs.size(); left > 0; left--) {
            SendQueue outbox = backlogs.remove();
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
        return pulls.stream().anyMatch(RendezvousGet::isReading);
    }

    /** Drops what can no longer be delivered, which would keep this process from exiting. */
    @Override
    public void tick() {
        if (backlogs.isEmpty()) {
            return;
        }
        for (SendQueue outbox : backlogs) {
            if (outbox.isGone()) {
                outbox.drop(new OrielException(ErrorClass.PROC_FAILED, "the destination has ended"));
            }
        }
    }

    MemorySegment borrowFrame() {
        MemorySegment spare = spareFrames.poll();
        return spare != null ? spare : Arena.ofAuto().allocate(Transport.MAX_MESSAGE_BYTES, Long.BYTES);
    }

    void returnFrame(MemorySegment frame) {
        if (spareFrames.size() < MOST_SPARE_FRAMES) {
            spareFrames.push(frame);
        }
    }

    void defer(SendQueue outbox) {
        backlogs.add(outbox);
        count(1);
    }

    void defer(RendezvousGet pull) {
        readyPulls.add(pull);
    }

    void pullStarted(RendezvousGet pull) {
        pulls.add(pull);
        count(1);
    }

    void pullEnded(RendezvousGet pull) {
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
