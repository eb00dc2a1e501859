package io.oriel.runtime.p2p;

import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.progress.MalformedMessageException;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.MessagingCore;
import io.oriel.stats.EngineStats;
import io.oriel.stats.WaitKind;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The message handler for all of a process's point-to-point traffic. It passes each frame to its request, and resumes
 * delayed work.
 */
public final class PointToPointEngine implements MessageHandler {
    /** The context ids below this number are reserved for the communicators that a job starts with. */
    private static final long FIRST_CONTEXT = 2;

    private static final int CONTEXT_COUNTER_BITS = 40;

    final MessagingCore core;
    private final EngineStats stats;
    final Matcher matcher = new Matcher();

    private final @Nullable MessagePeer[] peers;
    private final ArrayDeque<RendezvousGet> readyGets = new ArrayDeque<>();
    private final Set<RendezvousGet> gets = new HashSet<>();
    private final AtomicLong nextContext;
    private int matchedSends;

    /**
     * Whether any {@link RendezvousGet} is under way, or any staged send that a receive has matched. They end without the help of either application, and the
     * process does not exit before they have.
     */
    private volatile boolean hasTransfers;

    private volatile boolean closed;

    private final ScratchPool scratch = new ScratchPool();

    /** This is set before the application can make a call, or never. */
    private @Nullable MessageListener listener;

    /** The thread that advances non-blocking collectives while the application does not. It starts with the first of them. */
    private @Nullable ExecutorService background;

    /** The capacity of all {@link Staging}s. The progress lock protects it. */
    long stagedBytes;

    public PointToPointEngine(MessagingCore core, EngineStats stats) {
        this.stats = stats;
        this.core = core;
        peers = new MessagePeer[core.endpoints().size()];
        nextContext = new AtomicLong(((long) core.endpoints().selfRank() << CONTEXT_COUNTER_BITS) + FIRST_CONTEXT);
    }

    /** Returns a context id that no call on any process returns again. */
    public long newContextId() {
        return nextContext.getAndIncrement();
    }

    /** Refuses new calls. Transfers that have started continue. */
    public void close() {
        closed = true;
        core.progress().lock().run(() -> {
            for (MessagePeer peer : peers) {
                if (peer != null) {
                    peer.dropKeys();
                }
            }
        });
    }

    /** Frees the scratch memory and ends the background thread, once the engine has stopped. */
    public void release() {
        ExecutorService started;
        synchronized (this) {
            started = background;
        }
        if (started != null) {
            started.close();
        }
        scratch.close();
    }

    /** Makes a listener hear of the application's messages. It hears of its collectives too, if it implements their listener. */
    public void listen(MessageListener messageListener) {
        listener = messageListener;
    }

    public @Nullable MessageListener listener() {
        return listener;
    }

    /** Describes the application's receives that no message has matched, and the messages that no receive has. */
    public List<String> describeUnmatched() {
        return core.progress().lock().call(matcher::describe);
    }

    public ScratchPool scratch() {
        return scratch;
    }

    /** Runs a task in the background thread, outside the progress lock. The task is dropped once the job is closed. */
    public synchronized void runInBackground(Runnable task) {
        if (!closed) {
            if (background == null) {
                background = Executors.newSingleThreadExecutor(
                        Thread.ofPlatform().daemon().name("oriel-collectives").factory());
            }
            background.execute(task);
        }
    }

    public boolean isClosed() {
        return closed;
    }

    /** Adds the time that this thread has waited since its last such call to the metrics. */
    public void recordWait(WaitKind waitKind) {
        stats.recordWait(waitKind);
    }

    public MessagingCore core() {
        return core;
    }

    MessagePeer peer(int worldRank) {
        MessagePeer peer = peers[worldRank];
        if (peer == null) {
            peer = new MessagePeer(core, worldRank);
            peers[worldRank] = peer;
        }
        return peer;
    }

    @Override
    public void receive(int worldRank, MessageBuffer frame) {
        MessagePeer peer = peer(worldRank);
        long id = frame.getLong(FrameFormat.ID);
        byte kind = frame.getByte(FrameFormat.KIND);
        switch (kind) {
            case FrameFormat.EAGER -> handleEager(peer, id, frame, frame.length() - FrameFormat.BODY);
            case FrameFormat.RTS -> handleRts(peer, id, frame, frame.length() - FrameFormat.KEY);
            case FrameFormat.READY -> handleReady(peer, id, frame.getLong(FrameFormat.BODY));
            case FrameFormat.CTS, FrameFormat.FIN, FrameFormat.CANCELLED, FrameFormat.CONSUMED ->
                handleRendezvousReply(peer, kind, id, frame);
            case FrameFormat.DATA, FrameFormat.SEND_FAILED ->
                handleData(peer, kind, id, frame, frame.length() - FrameFormat.BODY);
            case FrameFormat.CANCEL -> handleCancel(peer, id);
            case FrameFormat.STAMP -> peer.stamp = id;
            case FrameFormat.CREDIT -> peer.addCredit(id);
            default -> throw new MalformedMessageException("it is a frame of an unknown kind");
        }
    }

    private void handleEager(MessagePeer peer, long context, MessageBuffer frame, int bytes) {
        int tag = frame.getInt(FrameFormat.TAG);
        byte collectiveId = frame.getByte(FrameFormat.COLLECTIVE_ID);
        RecvRequest receive = matcher.takeReceive(context, peer.worldRank, tag);
        if (receive != null) {
            receive.stamp = peer.stamp;
            receive.receiveMatched(peer, tag, collectiveId, frame.address(FrameFormat.BODY, bytes), bytes);
            return;
        }
        UnexpectedMessage message = new UnexpectedMessage(peer, context, tag, collectiveId, bytes);
        if (bytes > 0) {
            message.data = TypedBuffer.allocateBounceBuffer(bytes);
            message.data.unpack(0, frame.address(FrameFormat.BODY, bytes), bytes);
        }
        matcher.add(message);
    }

    private void handleRts(MessagePeer peer, long context, MessageBuffer frame, int keyBytes) {
        int tag = frame.getInt(FrameFormat.TAG);
        long bytes = Math.max(0, frame.getLong(FrameFormat.SECOND_WORD));
        UnexpectedMessage message =
                new UnexpectedMessage(peer, context, tag, frame.getByte(FrameFormat.COLLECTIVE_ID), bytes);
        message.id = frame.getLong(FrameFormat.BODY);
        if (keyBytes > 0) {
            message.offset = frame.getLong(FrameFormat.OFFSET);
            message.stagingCapacity = Math.max(0, frame.getLong(FrameFormat.CAPACITY));
            message.ready = frame.getLong(FrameFormat.READY_BYTES);
            message.key = frame.getBytes(FrameFormat.KEY, keyBytes);
        }
        RecvRequest receive = matcher.takeReceive(context, peer.worldRank, tag);
        if (receive != null) {
            receive.receiveMatched(message);
        } else {
            peer.unmatchedRts.put(message.id, message);
            matcher.add(message);
        }
    }

    private static void handleRendezvousReply(MessagePeer peer, byte kind, long id, MessageBuffer frame) {
        SendRequest send = peer.pendingSends.get(id);
        if (send == null) {
            if (kind == FrameFormat.CTS || kind == FrameFormat.CONSUMED) {
                peer.queue.add(new ControlFrame(FrameFormat.SEND_FAILED, id));
            }
        } else if (kind == FrameFormat.CTS) {
            send.onCts(frame.getLong(FrameFormat.BODY), frame.getLong(FrameFormat.SECOND_WORD));
        } else if (kind == FrameFormat.CONSUMED) {
            send.onConsumed(frame.getLong(FrameFormat.BODY));
        } else if (kind == FrameFormat.FIN) {
            send.end(null);
        } else {
            send.endCancelled();
        }
    }

    /** Handles a DATA frame. A receive that has failed is no longer known, so the rest of its data is dropped. */
    private static void handleData(MessagePeer peer, byte kind, long id, MessageBuffer frame, int bytes) {
        RecvRequest receive = peer.pendingReceives.get(id);
        if (receive != null && kind == FrameFormat.DATA) {
            receive.onData(frame.address(FrameFormat.BODY, bytes), bytes);
        } else if (receive != null) {
            receive.onSendFailed();
        } else if (kind == FrameFormat.SEND_FAILED && peer.unmatchedRts.containsKey(id)) {
            peer.unmatchedRts.get(id).hasSendFailed = true;
        }
    }

    private static void handleReady(MessagePeer peer, long id, long position) {
        RecvRequest receive = peer.pendingReceives.get(id);
        if (receive != null) {
            receive.onReady(position);
        } else if (peer.unmatchedRts.containsKey(id)) {
            peer.unmatchedRts.get(id).ready = position;
        }
    }

    private void handleCancel(MessagePeer peer, long id) {
        UnexpectedMessage message = peer.unmatchedRts.get(id);
        if (message != null && !message.isClaimed) {
            peer.unmatchedRts.remove(id);
            matcher.remove(message);
            peer.queue.add(new ControlFrame(FrameFormat.CANCELLED, id));
        }
    }

    @Override
    public boolean defersWork() {
        return true;
    }

    @Override
    public int doPendingWork() {
        RendezvousGet get = readyGets.poll();
        return get != null && get.resume() ? 1 : 0;
    }

    @Override
    public boolean hasPendingWork() {
        return hasTransfers;
    }

    @Override
    public boolean hasRmaInFlight() {
        return gets.stream().anyMatch(RendezvousGet::isReading);
    }

    @Override
    public void tick() {
        if (!gets.isEmpty()) {
            List.copyOf(gets).forEach(RendezvousGet::failIfSenderHasEnded);
        }
    }

    void defer(RendezvousGet get) {
        readyGets.add(get);
    }

    /** Notes that a get has started or ended. */
    void setActive(RendezvousGet get, boolean active) {
        boolean _ = active ? gets.add(get) : gets.remove(get);
        hasTransfers = !gets.isEmpty() || matchedSends > 0;
    }

    void countMatchedSends(int change) {
        matchedSends += change;
        hasTransfers = !gets.isEmpty() || matchedSends > 0;
    }
}
