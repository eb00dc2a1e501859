package io.oriel.peer;

import io.oriel.Request;
import io.oriel.Team;
import io.oriel.am.AmEndpoint;
import io.oriel.am.AmEndpoints;
import io.oriel.am.DeferredErrors;
import io.oriel.am.RmaRequest;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.progress.CompletedRequest;
import io.oriel.stats.WindowStats;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The {@link WindowPeer}s of one window, by rank. Each is created on first use, so that a remote rank costs no
 * connection until then. Any thread may call it.
 */
public final class PeerTable {
    private final WindowStats stats;
    private final RankGroup group;
    private final IntFunction<WindowPeer.Access> connector;
    private final AmEndpoints amEndpoints;
    private final ActiveCalls calls = new ActiveCalls();

    /**
     * The peers that have been created. Threads read it without a lock, because a peer's fields are final or start at
     * their defaults.
     */
    private final @Nullable WindowPeer[] opened;

    private volatile @Nullable RemotePeer newest;
    private volatile boolean freed;

    /** Takes the place of {@link #opened} once the window is freed, for the calls that are still in progress. */
    private @Nullable WindowPeer[] retired = {};

    /** A node in the list of the peers that have an {@link AmEndpoint}, newest first. */
    private record RemotePeer(
            AmEndpoint endpoint,
            WindowPeer target,
            @Nullable RemotePeer older) {}

    public PeerTable(WindowStats stats, IntFunction<WindowPeer.Access> connector, AmEndpoints amEndpoints) {
        this.stats = stats;

        this.group = stats.group();
        this.connector = connector;
        this.amEndpoints = amEndpoints;
        opened = new WindowPeer[group.size()];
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

    /** Returns the calls in progress. A call that touches any rank's memory enters them before it checks its epoch. */
    public ActiveCalls calls() {
        return calls;
    }

    /** Throws the deferred errors of all peers. A call does this after it has completed all operations. */
    public void throwDeferredErrors() {
        OrielException failure = null;
        for (RemotePeer remote = newest; remote != null; remote = remote.older()) {
            failure = remote.target().errors().take(failure);
        }
        if (failure != null) {
            throw failure;
        }
    }

    /** Returns the deferred errors for a world rank, or null if this rank has made no operation on it. */
    public @Nullable DeferredErrors errorsOf(int worldRank) {
        for (RemotePeer remote = newest; remote != null; remote = remote.older()) {
            if (remote.target().worldRank() == worldRank) {
                return remote.target().errors();
            }
        }
        return null;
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

    public static @Nullable WindowPeer peek(@Nullable WindowPeer[] table, int rank) {
        return rank >= 0 && rank < table.length ? table[rank] : null;
    }

    /** Tells whether every peer has been created, and needs nothing but loads, stores and the CPU's atomics. */
    public boolean areAllMapped() {
        return newest == null && Arrays.stream(opened).allMatch(Objects::nonNull);
    }

    public void checkLive() {
        if (freed) {
            throw freed();
        }
    }

    public static OrielException freed() {
        return new OrielException(ErrorClass.WIN, "the window is freed");
    }

    public boolean isFreed() {
        return freed;
    }

    /** Makes all further calls throw WIN. */
    public synchronized void free() {
        freed = true;
        retired = opened.clone();
        Arrays.fill(opened, null);
    }

    /**
     * Ends the access epoch on every peer after {@link #free}, and returns once the calls that began before have ended.
     */
    public void awaitCalls(LongUnaryOperator pause) {
        synchronized (this) {
            Arrays.stream(retired).filter(Objects::nonNull).forEach(target -> target.setInAccessEpoch(false));
        }
        calls.awaitNone(pause);
    }

    /** Releases the unpacked keys of the peers' memory. All operations are complete by then. */
    public void closeRemoteMemory() {
        for (RemotePeer remote = newest; remote != null; remote = remote.older()) {
            remote.target().closeRemoteMemory();
        }
    }

    /** Tells whether any earlier operation may be incomplete, other than those on one endpoint. */
    public boolean hasPendingExcept(@Nullable AmEndpoint exempt) {
        for (RemotePeer remote = newest; remote != null; remote = remote.older()) {
            if (!remote.endpoint().equals(exempt) && !remote.endpoint().isIdle()) {
                return true;
            }
        }
        return false;
    }

    /** Returns once all earlier operations are complete at their targets. */
    public void complete() {
        RemotePeer all = newest;
        for (RemotePeer remote = all; remote != null; remote = remote.older()) {
            remote.endpoint().forWindow(stats).sendBatch();
        }
        for (RemotePeer remote = all; remote != null; remote = remote.older()) {
            remote.endpoint().complete();
        }
    }

    /** Returns once no earlier operation needs its origin or result buffer any more. */
    public void completeLocally() {
        sendBatchesAndWake();
        for (RemotePeer remote = newest; remote != null; remote = remote.older()) {
            remote.endpoint().completeLocally();
        }
    }

    /**
     * Returns the request for an operation that is about to start on a rank. It is null if the operation will be complete
     * when its call returns, and also for a wrong rank, which the operation's own checks report.
     */
    public @Nullable RmaRequest newRequest(int rank) {
        WindowPeer target = rank >= 0 && rank < opened.length ? get(rank) : null;
        if (target == null || !target.hasEndpoint()) {
            return null;
        }
        RmaRequest spare = target.spareRequest().getAndSet(null);
        return spare != null ? spare : new RmaRequest(target.endpoint(), stats, target.errors());
    }

    /** Sends the operation that this thread has just started after {@link #newRequest}, and returns its request. */
    public Request issue(@Nullable RmaRequest request, String call, int rank, boolean fetches) {
        if (request == null) {
            return CompletedRequest.REQUEST;
        }
        WindowPeer target = getEvenIfFreed(rank);
        if (request.issue(call, fetches || (target.isDynamic() && target.stateAddress() == 0))) {
            return request;
        }
        target.spareRequest().setRelease(request);
        return CompletedRequest.REQUEST;
    }

    /** Sends the open batch of each peer, and wakes the peers. */
    public void sendBatchesAndWake() {
        for (RemotePeer remote = newest; remote != null; remote = remote.older()) {
            remote.endpoint().forWindow(stats).sendBatchAndWake();
        }
    }

    private synchronized WindowPeer open(int rank) {
        checkLive();
        if (rank < 0 || rank >= opened.length) {
            throw new OrielException(
                    ErrorClass.RANK, "rank " + rank + " is not among the window's ranks, 0 to " + (opened.length - 1));
        }
        return connect(rank);
    }

    private synchronized WindowPeer connect(int rank) {
        @Nullable WindowPeer[] table = freed ? retired : opened;
        WindowPeer target = table[rank];
        if (target == null) {
            int worldRank = group.worldRank(rank);
            WindowPeer.Access access = connector.apply(rank);
            AmEndpoint endpoint = access.isAllMapped() ? null : amEndpoints.get(worldRank);
            target = new WindowPeer(rank, worldRank, stats, access, endpoint);
            if (endpoint != null) {
                newest = new RemotePeer(endpoint, target, newest);
            }
            table[rank] = target;
        }
        return target;
    }
}
