package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.Team;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The segments through which a program sees a window's memory, and the ways in which the window ends. */
public final class Lifetime {
    private final Parts parts;
    private final Targets targets;

    /** The scope of every segment handed out, so that one touched after the window's end throws. */
    private final Arena arena = Arena.ofShared();

    private final MemorySegment memory;

    public Lifetime(Parts parts) {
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
            int lowest = 0;
            while (lowest < targets.group().size() - 1 && sharedMemory(lowest).byteSize() == 0) {
                lowest++;
            }
            return sharedMemory(lowest);
        }
        if (rank == targets.group().rank()) {
            return memory;
        }
        Target target = targets.get(rank);
        return view(target.mapped(), target.mapped() == 0 ? 0 : target.span().end());
    }

    /** Ends the window on this rank, unless it throws, and waits for all ranks to have done so. */
    public void free() {
        end();
        parts.closing().await();
        targets.faults().raise();
    }

    /** Ends the window on this rank. It waits only to give the program its own memory back, and never in a deadlock. */
    public void close() {
        end();
        // A rank with nothing attached waits too, or its next call would make the others give up waiting.
        if (parts.flavor() == Flavor.CREATE || parts.flavor() == Flavor.DYNAMIC) {
            parts.closing().awaitUnlessNeeded();
        }
        targets.faults().raise();
    }

    private synchronized void end() {
        targets.checkLive();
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
        parts.closing().arrive();
    }

    /** Closes a window that is still open when its program is done. */
    private void abandon() {
        if (!targets.isFreed()) {
            parts.epochs().abandon();
            close();
        }
    }

    private MemorySegment view(long address, long bytes) {
        return MemorySegment.ofAddress(address).reinterpret(bytes, arena, null);
    }
}
