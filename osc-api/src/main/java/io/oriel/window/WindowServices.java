package io.oriel.window;

import io.oriel.am.AmEndpoints;
import io.oriel.am.AmHandler;
import io.oriel.am.ExposedWindow;
import io.oriel.am.WindowMessage;
import io.oriel.am.WindowTable;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.listener.EngineListener;
import io.oriel.lock.TreeLockHandler;
import io.oriel.peer.ConfinedGetHint;
import io.oriel.progress.MessagingCore;
import io.oriel.progress.ProgressEngine;
import io.oriel.progress.WaitScope;
import io.oriel.stats.EngineStats;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** What all windows of one process share: the handlers of the window protocols, the statistics and the open windows. */
public final class WindowServices {
    /** The scope of the barrier at the job's exit. No window has its id. */
    private record ExitScope(long id) implements WaitScope {
        @Override
        public String toString() {
            return "the job's exit";
        }
    }

    final MessagingCore core;
    final AmEndpoints amEndpoints;
    final ConfinedGetHint confinedGetHint;
    final AtomicBoolean hasWarnedOfRegistration = new AtomicBoolean();

    /** The windows that active messages may reach. It is used under the progress lock. */
    final WindowTable<ExposedWindow> exposed = new WindowTable<>();

    final TreeLockHandler treeLocks;
    final WindowFreeProtocol freeProtocol;
    final PeerRecordHandler peerRecords;

    /** The windows that have not been released, oldest first. It is used under the progress lock. */
    final Set<WindowLifecycle> unreleased = new LinkedHashSet<>();

    final AbandonedMemory abandoned;

    private volatile @Nullable EngineListener listener;

    private final ContextWorkers contextWorkers;
    private final EngineStats stats;
    private final AtomicInteger serial = new AtomicInteger();

    /** Registers the handlers with the messaging core. */
    public WindowServices(MessagingCore core) {
        this.core = core;
        abandoned = new AbandonedMemory(core);
        var deadlocks = new CloseDeadlockDetector(core);
        amEndpoints = new AmEndpoints(core);
        contextWorkers = new ContextWorkers(amEndpoints);
        confinedGetHint = new ConfinedGetHint(core.endpoints().selfRank());
        treeLocks = new TreeLockHandler(core);
        peerRecords = new PeerRecordHandler(core);
        freeProtocol = new WindowFreeProtocol(core, deadlocks);
        stats = new EngineStats(
                core.endpoints().selfRank(),
                () -> contextWorkers.sum(AmEndpoints::pendingOperations),
                () -> contextWorkers.sum(AmEndpoints::networkRetries),
                core.idleStrategy().waitClock());
        ProgressEngine progress = core.progress();
        progress.register(WindowMessage.BATCH.tag(), new AmHandler(core, exposed));
        progress.register(WindowMessage.FREE.tag(), freeProtocol);
        progress.register(WindowMessage.GLOBAL_LOCK.tag(), treeLocks);
        progress.register(WindowMessage.DEADLOCK_DETECTION.tag(), deadlocks);
        progress.register(WindowMessage.PEER_RECORD.tag(), peerRecords);
    }

    /** Makes a listener hear of the windows that are created from now on. */
    public void listen(EngineListener engineListener) {
        listener = engineListener;
    }

    public @Nullable EngineListener listener() {
        return listener;
    }

    public ContextWorkers contextWorkers() {
        return contextWorkers;
    }

    public EngineStats stats() {
        return stats;
    }

    /** Creates a barrier of all ranks, which {@link #awaitAllReleased} waits for too. Progress has not started yet. */
    public WindowFreeProtocol.Barrier addJobBarrier(RankGroup world) {
        return freeProtocol.add(new ExitScope(-1), world, () -> {});
    }

    /**
     * Closes the windows that the application has left open. The newest goes first, because a window may expose the
     * memory of an older one. There are two passes, because a dynamic window may expose the memory of a newer one.
     */
    public void closeAll() {
        List<WindowLifecycle> windows = newestFirst();
        windows.forEach(window -> window.closeWithJob(false));
        windows.forEach(window -> window.closeWithJob(true));
        EngineListener known = listener;
        if (known != null) {
            known.windowsClosed();
        }
    }

    /** Makes the calls on all windows throw the job's failure, and waits for those in progress. */
    public void revokeAll() {
        newestFirst().forEach(WindowLifecycle::revoke);
    }

    /** Ends all windows of a job that has been revoked, in the order of {@link #closeAll}. */
    public void abandonAll() {
        for (int pass = 0; pass < 2; pass++) {
            for (WindowLifecycle window : newestFirst()) {
                try {
                    window.abandon();
                } catch (OrielException e) {
                    System.getLogger("io.oriel").log(System.Logger.Level.DEBUG, "a window's memory is still in use", e);
                }
            }
        }
    }

    /** Frees the memory that {@link #abandonAll} could not. The transports are closed. */
    public void releaseAbandoned() {
        abandoned.close();
    }

    private List<WindowLifecycle> newestFirst() {
        return core.progress().lock().call(() -> List.copyOf(unreleased)).reversed();
    }

    /** Returns once all ranks have closed all windows that this rank is part of. */
    public void awaitAllReleased() {
        freeProtocol.awaitAll();
    }

    /** Returns a window id that is not 0, and that no other call returns in any process of the job. */
    long newWindowId() {
        return (core.endpoints().selfRank() + 1L) << Integer.SIZE | Integer.toUnsignedLong(serial.incrementAndGet());
    }
}
