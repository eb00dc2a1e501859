package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.Team;
import io.oriel.engine.DefaultEngine;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.IdleStrategy;
import io.oriel.stats.WaitKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The segments through which a program sees a window's memory, and the ways in which the window ends. */
public final class WindowLifecycle {
    private final DefaultEngine core;
    private final WindowComponents parts;
    private final PeerTable targets;

    /** The scope of every segment handed out, so that one touched after the window's end throws. */
    private final Arena arena = Arena.ofShared();

    private final MemorySegment memory;

    public WindowLifecycle(WindowComponents parts, DefaultEngine core) {
        this.core = core;
        this.parts = parts;
        targets = parts.targets();
        MemorySegment own = parts.plan().memory();
        if (own != null) {
            memory = own;
        } else {
            memory = parts.dynamic() == null ? view(parts.base(), parts.plan().size()) : MemorySegment.NULL;
        }
        parts.closing().whenAbandoned(this::abandon);
    }

    public MemorySegment memory() {
        targets.checkLive();
        return memory;
    }

    public MemorySegment sharedMemory(int rank) {
        targets.checkLive();
        if (parts.dynamic() != null) {
            throw new OrielException(ErrorClass.RMA_FLAVOR, "a dynamic window has no segments to query");
        }
        if (rank == Team.PROC_NULL) {
            return sharedMemory(parts.firstRankWithMemory());
        }
        if (rank == targets.group().rank()) {
            return memory;
        }
        WindowPeer target = targets.get(rank);
        return view(target.mapped(), target.mapped() == 0 ? 0 : target.span().end());
    }

    /** Ends the window on this rank, unless it throws, and waits for all ranks to have done so. */
    public void free() {
        end(false);
        parts.closing().await();
        core.counters().countWait(WaitKind.COLLECTIVE);
        targets.raiseErrors();
    }

    /** Ends the window on this rank. It waits only to give the program its own memory back, and never in a deadlock. */
    public void close() {
        end(false);
        awaitOwnMemory();
    }

    private void awaitOwnMemory() {
        // A rank with nothing attached waits too, or its next call would make the others give up waiting.
        if (parts.flavor() == Flavor.CREATE || parts.flavor() == Flavor.DYNAMIC) {
            parts.closing().awaitUnlessNeeded();
        }
        core.counters().countWait(WaitKind.COLLECTIVE);
        targets.raiseErrors();
    }

    /**
     * Ends the window on this rank, and announces that once no thread of the rank can touch its memory any more.
     *
     * @param abandoned whether the job is closing, so that open epochs are given up and not refused
     */
    private synchronized void end(boolean abandoned) {
        targets.checkLive();
        if (abandoned) {
            parts.epochs().abandon();
            refuseCalls();
        } else {
            parts.epochs().whileAllClosed(this::refuseCalls);
        }
        try {
            release(abandoned);
        } catch (RuntimeException e) {
            // The window cannot be ended again, and the other ranks wait for this one's arrival.
            core.progress().failure().record(e);
            throw e;
        }
    }

    private void release(boolean abandoned) {
        parts.epochs().closeActiveTarget();
        IdleStrategy waiting = core.progress().waiting();
        if (abandoned) {
            // A call in progress may get a lock meanwhile. It is given up at once, because another rank may be waiting
            // for it while holding a lock that a further thread of this rank waits for.
            targets.awaitCalls(wait -> {
                parts.epochs().abandon();
                return waiting.pauseBriefly(wait);
            });
            parts.epochs().abandon();
        }
        targets.awaitCalls(waiting::pauseBriefly);
        targets.complete();
        targets.closeRegions();
        if (parts.dynamic() != null) {
            parts.dynamic().closeRegions();
        }
        targets.counters().close();
        parts.closing().arrive();
    }

    private void refuseCalls() {
        targets.complete();
        try {
            arena.close();
        } catch (IllegalStateException e) {
            throw new OrielException(
                    ErrorClass.BASE,
                    "the window's memory is in use: free the other window that exposes it first, or detach it there",
                    e);
        }
        targets.free();
    }

    /** Closes a window that is still open when its program is done. */
    private void abandon() {
        if (!targets.isFreed()) {
            end(true);
            awaitOwnMemory();
        }
    }

    private MemorySegment view(long address, long bytes) {
        try {
            return MemorySegment.ofAddress(address).reinterpret(bytes, arena, null);
        } catch (IllegalStateException _) {
            throw PeerTable.freed();
        }
    }
}
