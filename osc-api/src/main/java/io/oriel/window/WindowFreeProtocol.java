package io.oriel.window;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.memory.UnsafeMemory;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.ProgressEngine;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Finds out when every rank has closed a window, so that its memory can go. It runs on messages, up a binary tree of
 * the window's ranks and down again, so a rank that has closed a window need not wait for the rest.
 *
 * <p>A message is: tag (1), whether it releases (1), window (8).
 */
public final class WindowFreeProtocol implements MessageHandler {
    private static final int RELEASES = 1;
    private static final int WINDOW = 2;
    private static final int MESSAGE_BYTES = 10;

    /** The job's number, which no window has. */
    private static final long JOB = -1;

    /** A close that is shorter asks nobody. */
    private static final long PATIENCE_NANOS = 100_000_000;

    private final ProgressEngine progress;
    private final CloseDeadlockDetector census;
    private final MemorySegment message = Arena.ofAuto().allocate(MESSAGE_BYTES);
    private final AtomicInteger serial = new AtomicInteger();

    /** The windows not yet released, oldest first. Under the progress guard. */
    private final Map<Long, Barrier> live = new LinkedHashMap<>();

    /** One window's way from open to released. */
    public final class Barrier {
        private final long window;
        private final RankGroup group;
        private volatile Runnable release;
        private volatile Runnable abandon = () -> {};

        /** This rank and its children in the tree, until each has arrived. */
        private int missing;

        /** The process of the child that arrived last. */
        private int lastChild = -1;

        private volatile boolean arrived;
        private volatile boolean released;

        private Barrier(long window, RankGroup group, Runnable release) {
            this.window = window;
            this.group = group;
            this.release = release;
            missing = 1 + Math.clamp(group.size() - firstChild(), 0, 2);
        }

        /** Says how to close the window if the program leaves it open. */
        public void whenAbandoned(Runnable abandon) {
            this.abandon = abandon;
        }

        /** Announces that this rank will not touch the window again. */
        public void arrive() {
            arrived = true;
            census.closed(window);
            progress.lock().run(this::countArrival);
        }

        /** Returns once all ranks have arrived and the window is released. */
        public void await() {
            for (long wait = 0; !released; ) {
                wait = progress.idleStrategy().pauseInWindow(wait, window);
            }
        }

        /** Like {@link #await}, but returns early when a rank that has yet to arrive cannot until this one goes on. */
        public void awaitUnlessNeeded() {
            long since = System.nanoTime() + PATIENCE_NANOS;
            try (CloseDeadlockDetector.Inquiry inquiry = census.inquire(window)) {
                for (long wait = 0; !released; wait = progress.idleStrategy().pauseInWindow(wait, window)) {
                    if (System.nanoTime() - since > 0 && inquiry.findsDeadlock()) {
                        return;
                    }
                }
            }
        }

        private long firstChild() {
            return 2L * group.rank() + 1;
        }

        /** Returns a child that has yet to arrive, or else the parent. */
        private int awaited() {
            if (missing == 0 || firstChild() >= group.size()) {
                return group.worldRank(Math.max(0, group.rank() - 1) / 2);
            }
            int first = group.worldRank((int) firstChild());
            return first == lastChild && firstChild() + 1 < group.size()
                    ? group.worldRank((int) firstChild() + 1)
                    : first;
        }

        private void countArrival() {
            if (--missing > 0) {
                return;
            }
            if (group.rank() == 0) {
                release();
            } else {
                send((group.rank() - 1) / 2, false);
            }
        }

        private void release() {
            for (long child = firstChild(); child < Math.min(firstChild() + 2, group.size()); child++) {
                send((int) child, true);
            }
            live.remove(window);
            release.run();
            released = true;
        }

        private void send(int rank, boolean releases) {
            long at = message.address();
            UnsafeMemory.putByte(at, Id.CLOSE.tag());
            UnsafeMemory.putByte(at + RELEASES, (byte) (releases ? 1 : 0));
            UnsafeMemory.putLong(at + WINDOW, window);
            progress.postbox().post(group.worldRank(rank), at, MESSAGE_BYTES, true);
        }
    }

    public WindowFreeProtocol(ProgressEngine progress) {
        this.progress = progress;
        census = progress.idleStrategy().watch().census();
        progress.idleStrategy().watch().followClosingsBy(this::awaitedBy);
        progress.register(Id.CLOSE, this);
    }

    /** Returns a window number that no other process hands out, and that is not 0. */
    public long newWindowId() {
        return (progress.endpoints().selfRank() + 1L) << Integer.SIZE
                | Integer.toUnsignedLong(serial.incrementAndGet());
    }

    /** Starts following a window. Under the progress guard, as {@code release} will be. */
    public Barrier add(long window, RankGroup group, Runnable release) {
        Barrier barrier = new Barrier(window, group, release);
        live.put(window, barrier);
        census.opened(window);
        return barrier;
    }

    /** Starts following the job itself, before there is any progress. */
    public Barrier addJob(RankGroup everyone) {
        return add(JOB, everyone, () -> {});
    }

    /** Forgets a window whose creation failed. Under the progress guard. */
    public void remove(long window) {
        live.remove(window);
        census.closed(window);
    }

    @Override
    public void receive(int worldRank, long address, int length) {
        Barrier barrier = length == MESSAGE_BYTES ? live.get(UnsafeMemory.getLong(address + WINDOW)) : null;
        if (barrier != null && UnsafeMemory.getByte(address + RELEASES) == 0) {
            barrier.lastChild = worldRank;
            barrier.countArrival();
        } else if (barrier != null && barrier.missing == 0) {
            barrier.release();
        }
    }

    /**
     * Closes the windows that the program has left open, with no one left to take an error. Newest first, since a window
     * may expose the memory of an older one; and twice, since a dynamic window may expose that of a newer one.
     */
    public void abandonAll() {
        snapshot().reversed().forEach(barrier -> abandon(barrier, false));
        snapshot().reversed().forEach(barrier -> abandon(barrier, true));
    }

    private void abandon(Barrier barrier, boolean lastTry) {
        try {
            barrier.abandon.run();
        } catch (OrielException e) {
            boolean mayClearUp = !lastTry && e.errorClass() == ErrorClass.BASE;
            if (!mayClearUp && !progress.failure().hasOccurred()) {
                System.getLogger("io.oriel").log(System.Logger.Level.WARNING, "while closing a window left open", e);
            }
            if (lastTry && !barrier.arrived) {
                // All ranks wait for the arrival. The memory may still be in use, so it stays until the exit.
                barrier.release = () -> {};
                barrier.arrive();
            }
        }
    }

    /** Returns the process that keeps a window from its release, as far as this one knows. */
    private int awaitedBy(long window) {
        return progress.lock().call(() -> {
            Barrier barrier = live.get(window);
            return barrier == null ? IdleStrategy.ANY_PEER : barrier.awaited();
        });
    }

    public void awaitAll() {
        snapshot().forEach(Barrier::await);
    }

    private List<Barrier> snapshot() {
        return progress.lock().call(() -> new ArrayList<>(live.values()));
    }
}
