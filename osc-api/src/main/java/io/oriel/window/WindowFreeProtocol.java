package io.oriel.window;

import io.oriel.am.WindowMessage;
import io.oriel.group.RankGroup;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.MessageBuffer;
import io.oriel.progress.MessageHandler;
import io.oriel.progress.MessagingCore;
import io.oriel.progress.SpinLock;
import io.oriel.progress.WaitReason;
import io.oriel.progress.WaitScope;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds out when all ranks of a window have ended it, so that its memory can be released. Each window has a non-blocking
 * barrier: arrivals travel up a binary tree of its ranks, and the release travels down. So a rank that has closed a window
 * need not wait for the others.
 *
 * <p>A message consists of the tag (1 byte), whether it is a release (1) and the window's id (8).
 */
public final class WindowFreeProtocol implements MessageHandler {
    private static final int IS_RELEASE = 1;
    private static final int WINDOW = 2;
    private static final int MESSAGE_BYTES = 10;

    /** A close that has waited for less than this does not look for a deadlock. */
    private static final long DETECTION_DELAY_NANOS = 100_000_000;

    private final MessagingCore core;
    private final SpinLock lock;
    private final CloseDeadlockDetector deadlocks;
    private final MessageBuffer outgoing = new MessageBuffer(MESSAGE_BYTES).putByte(0, WindowMessage.FREE.tag());

    /** The barriers that have not been released, oldest first. It is used under the progress lock. */
    private final Map<Long, Barrier> barriers = new LinkedHashMap<>();

    /** This rank's part in the barrier of one window. */
    public final class Barrier implements WaitScope {
        private final WaitScope window;
        private final RankGroup group;
        private volatile Runnable onRelease;

        /** How many of this rank and its children in the tree have yet to arrive. */
        private int missing;

        /** The world rank of the child that arrived last. */
        private int lastChild = -1;

        private volatile boolean arrived;
        private volatile boolean released;

        private Barrier(WaitScope window, RankGroup group, Runnable onRelease) {
            this.window = window;
            this.group = group;
            this.onRelease = onRelease;
            missing = 1 + Math.clamp(group.size() - firstChild(), 0, 2);
        }

        /** Announces that this rank will not touch the window again. */
        public void arrive() {
            arrived = true;
            deadlocks.closed(id());
            lock.run(this::countArrival);
        }

        /** Arrives if this rank has not yet, but never releases the window's memory, because that may still be in use. */
        void arriveWithoutRelease() {
            if (!arrived) {
                onRelease = () -> {};
                arrive();
            }
        }

        /** Returns once all ranks have arrived and the window is released. */
        void await() {
            for (long wait = 0; !released; ) {
                wait = idle(wait);
            }
        }

        /** Does the same as {@link #await}, but returns early if a rank cannot arrive until this one goes on. */
        void awaitUnlessDeadlocked() {
            long detectFrom = System.nanoTime() + DETECTION_DELAY_NANOS;
            try (CloseDeadlockDetector.Detection detection = deadlocks.startDetection(id())) {
                for (long wait = 0; !released; wait = idle(wait)) {
                    if (System.nanoTime() - detectFrom > 0 && detection.findsDeadlock()) {
                        return;
                    }
                }
            }
        }

        @Override
        public long id() {
            return window.id();
        }

        /** Returns a child that has yet to arrive, or else the parent. */
        @Override
        public int awaitedPeer() {
            return lock.call(() -> {
                if (missing == 0 || firstChild() >= group.size()) {
                    return released ? IdleStrategy.ANY_PEER : group.worldRank(Math.max(0, group.rank() - 1) / 2);
                }
                int first = group.worldRank((int) firstChild());
                return first == lastChild && firstChild() + 1 < group.size()
                        ? group.worldRank((int) firstChild() + 1)
                        : first;
            });
        }

        @Override
        public String toString() {
            return window.toString();
        }

        private long idle(long wait) {
            return core.idleStrategy().idle(wait, WaitReason.REPLY, IdleStrategy.ANY_PEER, this);
        }

        private long firstChild() {
            return 2L * group.rank() + 1;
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
            barriers.remove(id());
            onRelease.run();
            released = true;
        }

        private void send(int rank, boolean isRelease) {
            outgoing.putByte(IS_RELEASE, (byte) (isRelease ? 1 : 0)).putLong(WINDOW, id());
            core.progress().queueTo(group.worldRank(rank)).send(outgoing, MESSAGE_BYTES, true);
        }
    }

    WindowFreeProtocol(MessagingCore core, CloseDeadlockDetector deadlocks) {
        this.core = core;
        this.deadlocks = deadlocks;
        lock = core.progress().lock();
    }

    /** Creates the barrier of a window. The caller holds the progress lock, and {@code onRelease} will run under it. */
    Barrier add(WaitScope window, RankGroup group, Runnable onRelease) {
        Barrier barrier = new Barrier(window, group, onRelease);
        barriers.put(window.id(), barrier);
        deadlocks.opened(window.id());
        return barrier;
    }

    /** Forgets the barrier of a window whose creation failed. The caller holds the progress lock. */
    void remove(long window) {
        barriers.remove(window);
        deadlocks.closed(window);
    }

    void awaitAll() {
        lock.call(() -> List.copyOf(barriers.values())).forEach(Barrier::await);
    }

    @Override
    public void receive(int worldRank, MessageBuffer message) {
        Barrier barrier = barriers.get(message.getLong(WINDOW));
        if (barrier != null && message.getByte(IS_RELEASE) == 0) {
            barrier.lastChild = worldRank;
            barrier.countArrival();
        } else if (barrier != null && barrier.missing == 0) {
            barrier.release();
        }
    }
}
