package io.oriel.peer;

import io.oriel.Team;
import io.oriel.am.AmEndpoints;
import io.oriel.am.TargetChannel;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.group.RankTable;
import io.oriel.listener.WindowListener;
import io.oriel.progress.MessagingCore;
import io.oriel.stats.WindowStats;
import io.oriel.transport.EndpointTable;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The {@link WindowPeer}s of a window or of one of its contexts, by rank. Each is created on first use, so that a remote
 * rank costs no connection until then. The methods of a window's table that complete operations or report their errors
 * cover its contexts too. Any thread may call it.
 */
public final class PeerTable {
    /** Finds out how a worker reaches a rank. */
    public interface Connector {
        WindowPeer.Access connect(int rank, EndpointTable endpoints);

        /** Waits for whatever {@link #connect} needs from the rank, for as long as that is wanted. */
        default void prepare(int rank, BooleanSupplier isWanted) {}
    }

    /** A rank that reads its own window drives progress once in this many reads. Polling a network may be a system call. */
    private static final int OWN_READS_PER_LOCAL_POLL = 2;

    private static final int OWN_READS_PER_NETWORK_POLL = 16;

    /** A window of up to this many ranks keeps its peers in a plain array too. */
    private static final int MAX_ARRAY_RANKS = 512;

    private static final PeerTable[] NO_CONTEXTS = {};

    private final WindowStats stats;
    private final RankGroup group;
    private final Connector connector;
    private final AmEndpoints amEndpoints;
    private final ConfinedGetHint confinedGetHint;
    private final ActiveCalls calls;
    private final @Nullable WindowListener listener;
    private final Runnable onFree;

    /** The table of the window, which may be this one. */
    private final PeerTable window;

    /** This rank if other ranks need its progress to reach its memory, and otherwise -1. */
    private final int servingRank;

    /** The peers that have been created. Calls that are still in progress find them here after the window is freed. */
    private final RankTable<WindowPeer> created;

    /**
     * The same peers for the fast paths, until the window is freed. The array is empty in a large window. Threads read it without a lock,
     * because a peer's fields are final or start at their defaults.
     */
    private final @Nullable WindowPeer[] opened;

    private volatile @Nullable RemotePeer newest;
    private volatile PeerTable[] contexts = NO_CONTEXTS;
    private volatile boolean freed;

    /** Whether it was the job's failure that freed the window. */
    private volatile boolean revoked;

    /** The reads that are left until the next poll. A race on this count only moves that poll. */
    private int readsUntilPoll;

    /** A node in the list of the peers that have a {@link TargetChannel}, newest first. */
    private record RemotePeer(
            TargetChannel channel,
            WindowPeer target,
            @Nullable RemotePeer older) {}

    /** @param servesPeers whether some rank may reach this one's memory by messages */
    public PeerTable(
            WindowStats stats,
            Connector connector,
            AmEndpoints amEndpoints,
            ConfinedGetHint confinedGetHint,
            boolean servesPeers,
            @Nullable WindowListener listener) {
        this.listener = listener;
        this.stats = stats;
        this.group = stats.group();
        this.connector = connector;
        this.amEndpoints = amEndpoints;
        this.confinedGetHint = confinedGetHint;
        calls = new ActiveCalls();
        window = this;
        onFree = () -> {};
        servingRank = servesPeers ? group.rank() : -1;
        created = new RankTable<>(group.size());
        opened = new WindowPeer[group.size() <= MAX_ARRAY_RANKS ? group.size() : 0];
    }

    private PeerTable(PeerTable window, AmEndpoints amEndpoints, Runnable onFree) {
        this.onFree = onFree;
        this.window = window;
        this.amEndpoints = amEndpoints;
        stats = window.stats;
        group = window.group;
        connector = window.connector;
        confinedGetHint = window.confinedGetHint;
        calls = window.calls;
        listener = window.listener == null ? null : window.listener.newContext();
        servingRank = window.servingRank;
        created = new RankTable<>(group.size());
        opened = new WindowPeer[window.opened.length];
    }

    /**
     * Returns the table of a new context, whose operations go through the given endpoints.
     *
     * @param onClose runs once, when the context or the window ends
     */
    public synchronized PeerTable openContext(AmEndpoints contextEndpoints, Runnable onClose) {
        checkLive();
        PeerTable[] more = Arrays.copyOf(contexts, contexts.length + 1);
        more[contexts.length] = new PeerTable(this, contextEndpoints, onClose);
        contexts = more;
        return more[more.length - 1];
    }

    /** Ends this context once its operations are complete, and throws their deferred errors. */
    public void closeContext() {
        if (!refuseCalls()) {
            return;
        }
        for (RemotePeer remote = newest; remote != null; remote = remote.older()) {
            remote.channel().close();
        }
        complete();
        if (listener != null) {
            listener.flushed(WindowListener.ALL, false);
        }
        closeRemoteMemory();
        synchronized (window) {
            window.contexts = Arrays.stream(window.contexts)
                    .filter(context -> !context.equals(this))
                    .toArray(PeerTable[]::new);
        }
        throwDeferredErrors();
    }

    /** Returns null unless the job is being checked. */
    public @Nullable WindowListener listener() {
        return listener;
    }

    /** Returns the window's id, which is the same on all its ranks. */
    public long windowId() {
        return stats.id();
    }

    public RankGroup group() {
        return group;
    }

    public WindowStats stats() {
        return stats;
    }

    public ConfinedGetHint confinedGetHint() {
        return confinedGetHint;
    }

    /** Returns the calls in progress. A call that touches any rank's memory enters them before it checks its epoch. */
    public ActiveCalls calls() {
        return calls;
    }

    /** Throws the deferred errors of all peers. A call does this after it has completed all operations. */
    public void throwDeferredErrors() {
        OrielException failure = takeErrors(null);
        if (failure != null) {
            throw failure;
        }
    }

    /** Throws the deferred errors of one peer. */
    public void throwDeferredErrors(WindowPeer target) {
        OrielException failure = target.errors().take(null);
        for (PeerTable context : contexts) {
            WindowPeer own = context.withChannel(target.rank());
            failure = own == null ? failure : own.errors().take(failure);
        }
        if (failure != null) {
            throw failure;
        }
    }

    /**
     * Returns the peer with a rank, and creates it if necessary.
     *
     * @throws OrielException WIN once the window is freed, or RANK if there is no such rank
     */
    public WindowPeer get(int rank) {
        WindowPeer target = peek(rank);
        return target != null ? target : open(rank);
    }

    /** Returns a peer even if the window is freed. A lock protocol that was under way needs that in order to finish. */
    public WindowPeer getEvenIfFreed(int rank) {
        WindowPeer target = peek(rank);
        if (target == null && created.get(rank) == null) {
            connector.prepare(rank, () -> true);
        }
        return target != null ? target : connect(rank);
    }

    /** Does the same as {@link #get}, but returns null for {@link Team#PROC_NULL}. */
    public @Nullable WindowPeer getUnlessProcNull(int rank) {
        WindowPeer target = peek(rank);
        if (target == null && rank == Team.PROC_NULL) {
            checkLive();
            return null;
        }
        return target != null ? target : open(rank);
    }

    /** Returns a peer if it has been created and the window is not freed, and otherwise null. */
    public @Nullable WindowPeer peek(int rank) {
        return peek(opened, rank);
    }

    /** Returns the array that {@link #peek} reads. A fast path keeps it in a field of its own, which saves one load. */
    public @Nullable WindowPeer[] table() {
        return opened;
    }

    /** Does the same as {@link #peek(int)}, given the {@link #table}. */
    public @Nullable WindowPeer peek(@Nullable WindowPeer[] table, int rank) {
        return rank >= 0 && rank < table.length ? table[rank] : freed ? null : created.get(rank);
    }

    /** Returns the peers that have been created, even if the window is freed. */
    public List<WindowPeer> all() {
        return created.entries();
    }

    /** Tells whether every peer has been created, and no rank needs more than loads, stores and the CPU's atomics. */
    public boolean areAllMapped() {
        return newest == null && servingRank < 0 && created.entries().size() == group.size();
    }

    /**
     * Notes a call that reads or flushes a mapped rank. A rank that does so on its own window may be waiting for another
     * rank's update, which it would otherwise leave to the progress thread.
     */
    public void serveIfOwn(int rank) {
        if (rank == servingRank && rank >= 0 && --readsUntilPoll <= 0) {
            MessagingCore core = window.amEndpoints.core();
            readsUntilPoll =
                    core.endpoints().networkTransport() == null ? OWN_READS_PER_LOCAL_POLL : OWN_READS_PER_NETWORK_POLL;
            core.idleStrategy().poll();
        }
    }

    public void checkLive() {
        if (freed) {
            throw refusal();
        }
    }

    /** Returns the exception for a call that comes after {@link #free}. */
    public OrielException refusal() {
        if (window.revoked) {
            return amEndpoints.core().failure().toException();
        }
        return window.freed ? freed() : new OrielException(ErrorClass.WIN, "the context is closed");
    }

    public static OrielException freed() {
        return new OrielException(ErrorClass.WIN, "the window is freed");
    }

    public boolean isFreed() {
        return freed;
    }

    /** Makes all further calls throw WIN. */
    public void free() {
        boolean _ = refuseCalls();
        // A context takes its own monitor before the window's.
        for (PeerTable context : contexts) {
            context.free();
        }
    }

    /** Makes all further calls throw the job's failure, unless the window is freed already. */
    public void revoke() {
        revoked = revoked || !freed;
        free();
    }

    /** Ends the access epoch on every peer after {@link #free}, and returns once the calls that began before have ended. */
    public void awaitCalls(LongUnaryOperator pause) {
        synchronized (this) {
            created.entries().forEach(target -> target.setInAccessEpoch(false));
        }
        calls.awaitNone(pause);
    }

    /** Releases the unpacked keys of the peers' memory. All operations are complete by then. */
    public void closeRemoteMemory() {
        for (RemotePeer remote = newest; remote != null; remote = remote.older()) {
            remote.target().closeRemoteMemory();
        }
        for (PeerTable context : contexts) {
            context.closeRemoteMemory();
        }
    }

    /** Tells whether any earlier operation may be incomplete, other than those of one channel. */
    public boolean hasPendingExcept(@Nullable TargetChannel exempt) {
        for (RemotePeer remote = newest; remote != null; remote = remote.older()) {
            if (!remote.channel().equals(exempt) && !remote.channel().isIdle()) {
                return true;
            }
        }
        for (PeerTable context : contexts) {
            if (context.hasPendingExcept(exempt)) {
                return true;
            }
        }
        return false;
    }

    /** Returns once all earlier operations are complete at their targets. */
    public void complete() {
        sendBatches(false);
        await(false);
    }

    /** Returns once no earlier operation needs its origin or result buffer any more. */
    public void completeLocally() {
        sendBatches(true);
        await(true);
    }

    /** Completes the earlier operations of the contexts on a rank, at the origin only if {@code local} is true. */
    public void completeContexts(int rank, boolean local) {
        for (PeerTable context : contexts) {
            WindowPeer target = context.withChannel(rank);
            if (target != null) {
                target.channel().flush(local);
            }
        }
    }

    /** Sends the open batch of each peer, and wakes the peers if told to. */
    public void sendBatches(boolean wake) {
        for (RemotePeer remote = newest; remote != null; remote = remote.older()) {
            if (wake) {
                remote.channel().sendBatchAndWake();
            } else {
                remote.channel().sendBatch();
            }
        }
        for (PeerTable context : contexts) {
            context.sendBatches(wake);
        }
    }

    /** Returns false if calls are refused already. */
    private synchronized boolean refuseCalls() {
        if (freed) {
            return false;
        }

        freed = true;
        Arrays.fill(opened, null);
        onFree.run();
        return true;
    }

    private void await(boolean local) {
        for (RemotePeer remote = newest; remote != null; remote = remote.older()) {
            if (local) {
                remote.channel().completeLocally();
            } else {
                remote.channel().complete();
            }
        }
        for (PeerTable context : contexts) {
            context.await(local);
        }
    }

    private @Nullable OrielException takeErrors(@Nullable OrielException earlier) {
        OrielException failure = earlier;
        for (RemotePeer remote = newest; remote != null; remote = remote.older()) {
            failure = remote.target().errors().take(failure);
        }
        for (PeerTable context : contexts) {
            failure = context.takeErrors(failure);
        }
        return failure;
    }

    /** Returns a peer if it has been created and has a channel. A context that is being closed still has its peers. */
    private @Nullable WindowPeer withChannel(int rank) {
        WindowPeer target = created.get(rank);
        return target != null && target.hasChannel() ? target : null;
    }

    private WindowPeer open(int rank) {
        checkLive();
        if (rank < 0 || rank >= group.size()) {
            throw new OrielException(
                    ErrorClass.RANK, "rank " + rank + " is not among the window's ranks, 0 to " + (group.size() - 1));
        }
        // This wait is outside the monitor, so that a slow rank does not hold up the first access to another.
        connector.prepare(rank, () -> !freed);
        synchronized (this) {
            checkLive();
            return connect(rank);
        }
    }

    /** Returns a channel for messages that need neither the rank's keys nor a reply. */
    public TargetChannel newChannel(int rank) {
        return amEndpoints.openChannel(group.worldRank(rank), stats);
    }

    private synchronized WindowPeer connect(int rank) {
        WindowPeer target = created.get(rank);
        if (target == null) {
            WindowPeer windowPeer = equals(window) ? null : window.getEvenIfFreed(rank);
            target = windowPeer != null && !windowPeer.hasChannel() ? windowPeer : create(rank, windowPeer);
            created.putIfAbsent(rank, target);
            if (!freed && opened.length > 0) {
                opened[rank] = target;
            }
        }
        return target;
    }

    private WindowPeer create(int rank, @Nullable WindowPeer windowPeer) {
        int worldRank = group.worldRank(rank);
        WindowPeer.Access access = connector.connect(rank, amEndpoints.core().endpoints());
        TargetChannel channel = access.isAllMapped() ? null : amEndpoints.openChannel(worldRank, stats);
        var target = new WindowPeer(rank, worldRank, access, channel, windowPeer);
        if (channel != null) {
            newest = new RemotePeer(channel, target, newest);
        }
        return target;
    }
}
