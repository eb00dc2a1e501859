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
    private final EngineStats stats;
    final Matcher matcher = new Matcher();

    private final @Nullable MessagePeer[] peers;
    private final ArrayDeque<SendQueue> backlogs = new ArrayDeque<>();
    private final ArrayDeque<RendezvousGet> readyGets = new ArrayDeque<>();
    private final Set<RendezvousGet> gets = new HashSet<>();
    private final ArrayDeque<MemorySegment> spareFrames = new ArrayDeque<>();
    private final AtomicLong nextContext;

    /** Backlogs and pulls, which end without any program's help. Unmatched requests do not count. Set under the guard. */
    private volatile int chores;

    private volatile boolean closed;

    public PointToPointEngine(ProgressEngine progress, EngineStats stats) {
        this.stats = stats;
        this.progress = progress;
        peers = new MessagePeer[progress.endpoints().size()];
        nextContext = new AtomicLong(((long) progress.endpoints().selfRank() << CONTEXT_COUNTER_BITS) + FIRST_CONTEXT);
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
    public void recordWait(WaitKind waitKind) {
        stats.recordWait(waitKind);
    }

    public ProgressEngine progress() {
        return progress;
    }

    MessagePeer peer(int worldRank) {
        MessagePeer peer = peers[worldRank];
        if (peer == null) {
            peer = new MessagePeer(this, progress.endpoints(), worldRank);
            peers[worldRank] = peer;
        }
        return peer;
    }

    @Override
    public void receive(int worldRank, long frame, int length) {
        if (!FrameFormat.isWhole(frame, length)) {
            return;
        }
        MessagePeer peer = peer(worldRank);
        long subject = UnsafeMemory.getLong(frame + FrameFormat.ID);
        byte kind = UnsafeMemory.getByte(frame + FrameFormat.KIND);
        switch (kind) {
            case FrameFormat.EAGER -> handleEager(peer, subject, frame, length - FrameFormat.BODY);
            case FrameFormat.RTS -> handleRts(peer, subject, frame, length - FrameFormat.KEY);
            case FrameFormat.CTS, FrameFormat.FIN, FrameFormat.CANCELLED ->
                handleRendezvousReply(peer, kind, subject, frame);
            case FrameFormat.DATA, FrameFormat.SEND_FAILED ->
                handleData(peer, kind, subject, frame, length - FrameFormat.BODY);
            case FrameFormat.CANCEL -> handleCancel(peer, subject);
            case FrameFormat.CREDIT -> peer.addCredit(subject);
            default -> {}
        }
    }

    private void handleEager(MessagePeer peer, long context, long frame, int bytes) {
        int tag = UnsafeMemory.getInt(frame + FrameFormat.TAG);
        byte collectiveId = UnsafeMemory.getByte(frame + FrameFormat.COLLECTIVE_ID);
        RecvRequest receive = matcher.takeReceive(context, peer.worldRank, tag);
        if (receive != null) {
            receive.receiveMatched(peer, tag, collectiveId, frame + FrameFormat.BODY, bytes);
            return;
        }
        UnexpectedMessage message = new UnexpectedMessage(peer, context, tag, collectiveId, bytes);
        if (bytes > 0) {
            message.data = TypedBuffer.allocateBounceBuffer(bytes);
            message.data.unpack(0, frame + FrameFormat.BODY, bytes);
        }
        matcher.add(message);
    }

    private void handleRts(MessagePeer peer, long context, long frame, int keyBytes) {
        int tag = UnsafeMemory.getInt(frame + FrameFormat.TAG);
        long bytes = Math.max(0, UnsafeMemory.getLong(frame + FrameFormat.SECOND_WORD));
        UnexpectedMessage message = new UnexpectedMessage(
                peer, context, tag, UnsafeMemory.getByte(frame + FrameFormat.COLLECTIVE_ID), bytes);
        message.id = UnsafeMemory.getLong(frame + FrameFormat.BODY);
        if (keyBytes > 0) {
            message.key = new byte[keyBytes];
            Copy.bytes(null, frame + FrameFormat.KEY, message.key, 0, keyBytes);
        }
        RecvRequest receive = matcher.takeReceive(context, peer.worldRank, tag);
        if (receive != null) {
            receive.receiveMatched(message);
        } else {
            peer.unmatchedRts.put(message.id, message);
            matcher.add(message);
        }
    }

    private static void handleRendezvousReply(MessagePeer peer, byte kind, long id, long frame) {
        SendRequest send = peer.pendingSends.get(id);
        if (send == null) {
            if (kind == FrameFormat.CTS) {
                peer.outbox.add(new SendQueue.Note(FrameFormat.SEND_FAILED, id));
            }
        } else if (kind == FrameFormat.CTS) {
            send.onCts(
                    UnsafeMemory.getLong(frame + FrameFormat.BODY),
                    UnsafeMemory.getLong(frame + FrameFormat.SECOND_WORD));
        } else if (kind == FrameFormat.FIN) {
            send.end(null);
        } else {
            send.endCancelled();
        }
    }

    /** A receive that has failed is no longer known, and the rest of its data is dropped. */
    private static void handleData(MessagePeer peer, byte kind, long id, long frame, int bytes) {
        RecvRequest receive = peer.pendingReceives.get(id);
        if (receive != null && kind == FrameFormat.DATA) {
            receive.onData(frame + FrameFormat.BODY, bytes);
        } else if (receive != null) {
            receive.onSendFailed();
        }
    }

    private void handleCancel(MessagePeer peer, long id) {
        UnexpectedMessage message = peer.unmatchedRts.remove(id);
        if (message != null) {
            matcher.remove(message);
            peer.outbox.add(new SendQueue.Note(FrameFormat.CANCELLED, id));
        }
    }

    @Override
    public int doPendingWork() {
        if (chores == 0) {
            return 0;
        }
        int work = 0;
        RendezvousGet get = readyGets.poll();
        if (get != null && get.step()) {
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
    public boolean hasPendingWork() {
        return chores > 0;
    }

    @Override
    public boolean hasRmaInFlight() {
        return gets.stream().anyMatch(RendezvousGet::isReading);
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

    void defer(RendezvousGet get) {
        readyGets.add(get);
    }

    void getStarted(RendezvousGet get) {
        gets.add(get);
        count(1);
    }

    void getEnded(RendezvousGet get) {
        gets.remove(get);
        count(-1);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // The guard admits one writer.
    private void count(int change) {
        chores += change;
    }

    void rouse() {
        progress.signal();
    }
}
