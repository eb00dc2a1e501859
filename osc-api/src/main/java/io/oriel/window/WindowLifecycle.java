package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.Team;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.listener.WindowListener;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.MessagingCore;
import io.oriel.stats.EngineStats;
import io.oriel.stats.WaitKind;
import io.oriel.transport.Uninterruptible;
import io.oriel.window.memory.WindowViews;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Ends a window, by {@code free}, by {@code close} or with the job. It also owns the segments through which the
 * application sees the window's memory, because those must be closed first.
 */
public final class WindowLifecycle {
    private static final long REVOKE_POLL_NANOS = 100_000;

    private final WindowServices services;
    private final Runnable release;
    private final MessagingCore core;
    private final EngineStats engineStats;
    private final WindowComponents components;
    private final PeerTable peers;
    private final @Nullable WindowListener listener;

    private final WindowViews views = new WindowViews();

    private volatile @Nullable MemorySegment memory;

    /** Whether the application has ended the window. After a failure it may read its memory until then. */
    private volatile boolean ended;

    private boolean abandoned;

    /** @param release frees what the window holds. It may run more than once */
    WindowLifecycle(WindowComponents components, WindowServices services, Runnable release) {
        this.services = services;
        this.release = release;
        core = services.core;
        engineStats = services.stats();
        this.components = components;
        peers = components.peers();
        listener = peers.listener();
        memory = components.dynamic() == null ? components.spec().memory() : MemorySegment.NULL;
        if (listener != null) {
            for (WindowPeer peer : peers.all()) {
                if (peer.mappedAddress() != 0) {
                    listener.mapped(
                            peer.rank(), 0, peer.mappedAddress(), peer.range().end());
                }
            }
        }
    }

    public WindowComponents components() {
        return components;
    }

    public boolean isEnded() {
        return ended;
    }

    public void checkNotEnded() {
        if (ended) {
            throw PeerTable.freed();
        }
    }

    public MemorySegment memory() {
        checkNotEnded();
        MemorySegment known = memory;
        if (known == null) {
            known = view(components.base(), components.spec().size());
            memory = known;
        }
        return known;
    }

    public MemorySegment sharedMemory(int rank) {
        checkNotEnded();
        if (components.dynamic() != null) {
            throw new OrielException(ErrorClass.RMA_FLAVOR, "a dynamic window has no segments to query");
        }
        if (rank == Team.PROC_NULL) {
            return sharedMemory(components.firstRankWithMemory());
        }
        if (rank == peers.group().rank()) {
            return memory();
        }
        WindowPeer target = peers.get(rank);
        return view(
                target.mappedAddress(),
                target.mappedAddress() == 0 ? 0 : target.range().end());
    }

    /**
     * Ends the window on this rank, and waits until all ranks have ended it. If a check throws, the window stays
     * usable.
     */
    public void free() {
        end(false);
        components.barrier().await();
        if (listener != null) {
            listener.freed(true);
        }

        engineStats.recordWait(WaitKind.COLLECTIVE);
        peers.throwDeferredErrors();
    }

    /**
     * Ends the window on this rank. It waits only if the application gets its own memory back, and never in a deadlock.
     */
    public void close() {
        end(false);
        awaitOwnMemory();
    }

    private void awaitOwnMemory() {
        // A rank with nothing attached waits too. Otherwise its next call could look like a deadlock to the other
        // ranks.
        boolean waits = components.flavor() == Flavor.CREATE || components.flavor() == Flavor.DYNAMIC;
        if (waits) {
            components.barrier().awaitUnlessDeadlocked();
        }
        if (listener != null) {
            listener.freed(waits);
        }

        engineStats.recordWait(WaitKind.COLLECTIVE);
        peers.throwDeferredErrors();
    }

    /**
     * Ends the window on this rank, and arrives at its barrier once no thread of the rank can touch its memory any
     * more.
     *
     * @param withJob whether the job is closing. Open epochs are then ended, where they would otherwise be an error
     */
    private synchronized void end(boolean withJob) {
        peers.checkLive();
        if (withJob) {
            components.epochs().releaseLocks();
            refuseCalls();
        } else {
            components.epochs().whileAllClosed(this::refuseCalls);
        }
        try {
            release(withJob);
        } catch (RuntimeException e) {
            // The window cannot be ended again, and the other ranks wait for this one's arrival.
            core.failure().record(e);
            throw e;
        }
    }

    private void release(boolean withJob) {
        components.epochs().closeActiveTarget();
        IdleStrategy idleStrategy = core.idleStrategy();
        if (withJob) {
            // A call in progress may get a lock meanwhile. That lock is released at once, because another rank may be
            // waiting for it while holding a lock that a further thread of this rank waits for.
            peers.awaitCalls(wait -> {
                components.epochs().releaseLocks();
                return idleStrategy.idleBriefly(wait);
            });
            components.epochs().releaseLocks();
        }
        peers.awaitCalls(idleStrategy::idleBriefly);
        peers.complete();
        peers.closeRemoteMemory();

        if (listener != null) {
            listener.freeing();
        }
        peers.stats().close();
        components.barrier().arrive();
    }

    private void refuseCalls() {
        peers.complete();
        closeSegments();
        peers.free();
    }

    private void closeSegments() {
        try {
            views.close();
        } catch (IllegalStateException e) {
            throw new OrielException(
                    ErrorClass.BASE,
                    "the window's memory is in use: free the other window that exposes it first, or detach it there",
                    e);
        }
        ended = true;
    }

    /** Makes the calls on the window throw the job's failure, and waits for those in progress. The memory stays readable. */
    synchronized void revoke() {
        peers.revoke();
        components.epochs().revoke();
        peers.awaitCalls(wait -> {
            Uninterruptible.sleep(REVOKE_POLL_NANOS);
            return wait;
        });
    }

    /** Ends the window on this rank alone, after the job has failed. */
    public void abandon() {
        core.failure().awaitRevoked();
        synchronized (this) {
            if (abandoned) {
                return;
            }
            revoke();
            if (!ended) {
                closeSegments();
            }
            abandoned = true;
            peers.stats().close();
            services.abandoned.release(components.base(), release);
        }
    }

    /**
     * Closes the window if it is still open when the application is done. No caller is left to take an error, so it is logged.
     *
     * @param lastTry whether all other windows have had their turn, so that memory which is in use now will stay so
     */
    void closeWithJob(boolean lastTry) {
        try {
            if (!peers.isFreed()) {
                end(true);
                awaitOwnMemory();
            }
        } catch (OrielException e) {
            if (core.failure().isSurvived()) {
                return;
            }
            if ((lastTry || e.errorClass() != ErrorClass.BASE)
                    && !core.failure().hasOccurred()) {
                System.getLogger("io.oriel").log(System.Logger.Level.WARNING, "while closing a window left open", e);
            }
            if (lastTry) {
                // The other ranks wait for this one's arrival.
                components.barrier().arriveWithoutRelease();
            }
        }
    }

    private MemorySegment view(long address, long bytes) {
        MemorySegment view = views.of(address, bytes);
        if (view == null) {
            throw PeerTable.freed();
        }
        return view;
    }
}
