package io.oriel.progress;

import io.oriel.transport.EndpointTable;
import io.oriel.transport.Uninterruptible;

/**
 * The one way to wait: spin, then yield, then sleep, all the while driving progress and watching the peers.
 *
 * {@snippet :
 * for (long wait = 0; !done(); ) {
 *     wait = waiting.pause(wait, process);
 * }
 * }
 *
 * <p>A wait's whole state is that {@code long}, so waiting allocates nothing. Nobody has to wake a sleeper: it naps for
 * a small part of the time that it has been idle. Every method throws once the job has failed. An interrupt
 * neither ends nor shortens a wait.
 *
 * <pre>
 *  63                         24 23        16   15      14           9 8     0
 * | start, in units of 1,024 ns | ticks seen | overdue | fruitful polls | spins |
 * </pre>
 */
public final class IdleStrategy {
    /** In place of a process: any other process may end the wait. */
    public static final int ANY_PEER = -1;

    private static final long SPINS_MASK = 0x1ff;
    private static final long BUSY_POLL = SPINS_MASK + 1;
    private static final long OVERDUE = 1 << 15;
    private static final long BUSY_POLLS_MASK = OVERDUE - BUSY_POLL;
    private static final int TICKS_SHIFT = 16;
    private static final long TICKS_MASK = 0xff;
    private static final int START_SHIFT = 24;
    private static final long CLOCK_MASK = -1L >>> START_SHIFT;
    private static final int CLOCK_SHIFT = 10;

    /** A tick, at which the peers are looked at, is about 134 ms. */
    private static final int TICK_SHIFT = 27;

    private static final int SPINS_WITH_A_CORE_EACH = 256;
    private static final int SPINS_ON_SHARED_CORES = 4;
    private static final long YIELD_NANOS = 2_000_000;

    /** Some fabrics serve reads, writes and atomics without telling a poller, to whom a stream of them looks like silence. */
    private static final long YIELD_AFTER_UNSEEN_WORK_NANOS = 50_000_000;

    private static final long LONGEST_PARK_NANOS = 8_000_000;
    private static final int PARK_SHIFT = 4;

    /** Whom a wait depends on, which decides what can make it hopeless. */
    enum WaitReason {
        /** A call that the process's program has yet to make. */
        PROGRAM,
        /** The process's engine, which serves messages until it exits. */
        ENGINE,
        /** The holders of a window's lock, whom only the waiter can name. */
        HOLDERS,
        /** Someone who is in a short critical section. */
        NOBODY,
        /** The same, and the waiter holds a lock that a message's handler may want, so it must not run any. */
        NOBODY_NO_PROGRESS
    }

    private final ProgressEngine progress;
    private final EndpointTable endpoints;
    private final WaitForProbes watch;
    private final StallWarning stallWarning;
    private final WaitClock waitClock = new WaitClock();
    private final int spins;

    // When a waiter last found that any thread had served a message. Racy: they only shorten naps.
    private long lastWork = System.nanoTime();
    private int workSeen;
    private int unseenWorkSeen;

    IdleStrategy(ProgressEngine progress, EndpointTable endpoints) {
        this.progress = progress;
        this.endpoints = endpoints;
        this.watch = new WaitForProbes(progress, endpoints);
        stallWarning = new StallWarning(endpoints.selfRank());
        spins = endpoints.isOversubscribed() ? SPINS_ON_SHARED_CORES : SPINS_WITH_A_CORE_EACH;
    }

    /** Waits a step for a call by the program of a process, or of {@link #ANY_PEER}; fails if it has left the job. */
    public long pause(long wait, int worldRank) {
        return step(wait, worldRank, WaitReason.PROGRAM, WaitForProbes.NO_WINDOW);
    }

    /** Like {@link #pause(long, int)}, for one process's call on a window, which is given by its job-wide number. */
    public long pause(long wait, int worldRank, long window) {
        return step(wait, worldRank, WaitReason.PROGRAM, window);
    }

    /** Waits a step for a process to take or answer messages, which it does until it exits. */
    public long pauseForReply(long wait, int worldRank) {
        return step(wait, worldRank, WaitReason.ENGINE, WaitForProbes.NO_WINDOW);
    }

    /** Like {@link #pauseForReply(long, int)}, for the messages of a window. */
    public long pauseForReply(long wait, int worldRank, long window) {
        return step(wait, worldRank, WaitReason.ENGINE, window);
    }

    /** Waits a step for a thread or process to leave a short critical section. */
    public long pauseBriefly(long wait) {
        return step(wait, ANY_PEER, WaitReason.NOBODY, WaitForProbes.NO_WINDOW);
    }

    /** Like {@link #pauseBriefly}, for a holder of a lock that serving a message may need: it drives no progress. */
    public long pauseHolding(long wait) {
        return step(wait, ANY_PEER, WaitReason.NOBODY_NO_PROGRESS, WaitForProbes.NO_WINDOW);
    }

    /** Waits a step for whichever ranks of a window, given by its job-wide number, have yet to close it. */
    public long pauseInWindow(long wait, long window) {
        return step(wait, ANY_PEER, WaitReason.ENGINE, window);
    }

    /** Waits a step for a window's lock. It is for the caller to {@link #stallWarning} the wait when it {@link #becameOverdue}. */
    public long pauseForLock(long wait, long window) {
        return step(wait, ANY_PEER, WaitReason.HOLDERS, window);
    }

    /** Tells whether the step between two states of a wait has made it long enough to log. True once a wait. */
    public static boolean becameOverdue(long before, long after) {
        return (~before & after & OVERDUE) != 0;
    }

    /** Returns the state for a wait's next stage, which spins again but is not logged again. */
    public static long restart(long wait) {
        return wait & OVERDUE;
    }

    public WaitClock waitClock() {
        return waitClock;
    }

    public StallWarning stallWarning() {
        return stallWarning;
    }

    /** Throws if a process has died. For calls that the program repeats instead of waiting. */
    public void checkFailure() {
        watch.checkAlive();
    }

    /** Like {@link #checkFailure}, but also drives progress, and lets another process have a core that they share. */
    public void poll() {
        if (progress.poll() == 0 && spins == SPINS_ON_SHARED_CORES) {
            Thread.yield();
        }
        watch.checkAlive();
    }

    public WaitForProbes watch() {
        return watch;
    }

    private long step(long wait, int worldRank, WaitReason need, long window) {
        long[] sum = waitClock.sum();
        if (sum == null) {
            return idle(wait, worldRank, need, window);
        }
        // A handler that runs during this step may wait too. Setting the sum, and not adding to it, counts that once.
        long origin = System.nanoTime() - sum[0];
        long next = idle(wait, worldRank, need, window);
        sum[0] = System.nanoTime() - origin;
        return next;
    }

    private long idle(long wait, int worldRank, WaitReason need, long window) {
        if (need != WaitReason.NOBODY_NO_PROGRESS && progress.poll() > 0) {
            // More is likely to follow, so spin anew; but not for ever without a look at the peers.
            return (wait & BUSY_POLLS_MASK) != BUSY_POLLS_MASK
                    ? (wait & ~SPINS_MASK) + BUSY_POLL
                    : look(wait, worldRank, need, window) & ~(BUSY_POLLS_MASK | SPINS_MASK);
        }
        if ((wait & SPINS_MASK) < spins) {
            Thread.onSpinWait();
            return wait + 1;
        }
        long next = look(wait, worldRank, need, window);
        long waited = elapsed(next);
        // A far lock is polled by messages, whose own replies would keep its waiter, and the lock's rank, busy for
        // good.
        yieldOrPark(need == WaitReason.HOLDERS ? waited : Math.min(waited, sinceWork()));
        return next;
    }

    /** A waiter that napped on while a progress thread serves a stream of requests would leave them to the slower thread. */
    private long sinceWork() {
        long now = System.nanoTime();
        if (unseenWorkSeen != progress.unseenWork()) {
            unseenWorkSeen = progress.unseenWork();
            lastWork = now + (spins == SPINS_WITH_A_CORE_EACH ? YIELD_AFTER_UNSEEN_WORK_NANOS : 0);
        } else if (workSeen != progress.workDone()) {
            workSeen = progress.workDone();
            lastWork = now - lastWork > 0 ? now : lastWork;
        }
        return now - lastWork;
    }

    private static void yieldOrPark(long idle) {
        try {
            if (idle < YIELD_NANOS) {
                Thread.yield();
            } else {
                Uninterruptible.sleep(Math.min(idle >> PARK_SHIFT, LONGEST_PARK_NANOS));
            }
        } catch (OutOfMemoryError _) {
            // The first sleep loads classes. The wait goes on without it.
        }
    }

    /** Starts the wait's clock, wakes the process that it is for, and once a tick asks whether it can still end. */
    private long look(long wait, int worldRank, WaitReason need, long window) {
        watch.checkFailure();
        try {
            return lookAtPeers(wait, worldRank, need, window);
        } catch (OutOfMemoryError _) {
            // The wait itself needs no memory, and its next step looks again.
            return wait;
        }
    }

    private long lookAtPeers(long wait, int worldRank, WaitReason need, long window) {
        if (worldRank != ANY_PEER) {
            endpoints.get(worldRank).wakePeerIfIdle();
        }
        if (wait >>> START_SHIFT == 0) {
            return Math.max(1, now()) << START_SHIFT | wait;
        }
        long elapsed = elapsed(wait);
        long ticks = elapsed >> TICK_SHIFT & TICKS_MASK;
        if (ticks == (wait >> TICKS_SHIFT & TICKS_MASK)) {
            return wait;
        }
        watch.stalled(worldRank, need, worldRank == ANY_PEER ? window : WaitForProbes.NO_WINDOW, elapsed);
        long next = (wait & ~(TICKS_MASK << TICKS_SHIFT))
                | ticks << TICKS_SHIFT
                | (stallWarning.isOverdue(elapsed) ? OVERDUE : 0);
        if (becameOverdue(wait, next) && need != WaitReason.HOLDERS) {
            stallWarning.report(window, awaited(worldRank, need));
        }
        return next;
    }

    private static String awaited(int worldRank, WaitReason need) {
        if (need != WaitReason.PROGRAM && need != WaitReason.ENGINE) {
            return "another thread or rank to finish an update";
        }
        if (worldRank == ANY_PEER) {
            return "the other ranks";
        }
        return "rank " + worldRank + (need == WaitReason.PROGRAM ? " to make its matching call" : " to answer");
    }

    private static long now() {
        return System.nanoTime() >> CLOCK_SHIFT & CLOCK_MASK;
    }

    private static long elapsed(long wait) {
        return (now() - (wait >>> START_SHIFT) & CLOCK_MASK) << CLOCK_SHIFT;
    }
}
