package io.oriel.progress;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.failure.JobFailure;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import io.oriel.transport.Uninterruptible;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The loop body of every wait. A waiting thread first spins, then yields, and then parks, and it drives progress between
 * those steps.
 *
 * {@snippet :
 * for (long wait = 0; !done(); ) {
 *     wait = idleStrategy.idle(wait, WaitReason.REPLY, peer);
 * }
 * }
 *
 * <p>Such a waiter parks for a sixteenth of the time for which it has been idle, or until a poll finds work. A wait for
 * the completion of an operation uses the {@link CompletionWaiter} instead, in which one thread polls for the others.
 * Every step throws once the job has failed, and an interrupt neither ends nor shortens a wait.
 *
 * <p>The whole state of a wait is that one {@code long}, so waiting allocates nothing:
 *
 * <pre>
 *  63                        24 23        16     15    14         9 8     0
 * | start, in units of 1,024 ns | ticks seen | overdue | busy polls | spins |
 * </pre>
 */
public final class IdleStrategy {
    /** Stands for the peer of a wait that any other rank may end. */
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

    /** A long wait checks and probes its peer once in each tick, which is about 134 ms. */
    private static final int TICK_SHIFT = 27;

    private static final int SPINS_WITH_A_CORE_EACH = 256;
    private static final int SPINS_ON_A_SHARED_CORE = 4;

    /** A yield that takes this long has let another thread run. */
    private static final long SLOW_YIELD_NANOS = 2_000;

    /** After a slow yield on an oversubscribed node, the core counts as shared until this many yields have been quick. */
    private static final int QUICK_YIELDS_IF_OVERSUBSCRIBED = 8;

    /** This count applies instead if each poll is a system call, because spinning then starves the threads which share the core. */
    private static final int QUICK_YIELDS_IF_POLLS_ARE_SLOW = 256;

    /** A peer that is polling answers within this time. To wake its progress thread sooner would only crowd the cores. */
    private static final long WAKE_AFTER_NANOS_ON_A_SHARED_CORE = 5_000;

    private static final int SPINS_PER_PRIMARY_POLL = 8;

    /** A waiter yields for this long before it begins to sleep between its polls. */
    static final long YIELD_NANOS = 2_000_000;

    /** Some providers execute a peer's RMA inside a poll without reporting it, so a stream of it looks like silence. */
    private static final long YIELD_AFTER_SILENT_WORK_NANOS = 50_000_000;

    private static final long LONGEST_PARK_NANOS = 8_000_000;
    private static final int PARK_SHIFT = 4;

    private final EndpointTable endpoints;
    private final ProgressEngine progress;
    private final WaiterQueue waiters;

    /** The engine of the primary workers if this strategy is another's. Peers may be waiting for it to be polled. */
    private final @Nullable ProgressEngine primary;

    private final JobFailure failure;
    private final WaitForProbes probes;
    private final StallWarning stallWarning;
    private final WaitClock waitClock;
    private final LongPredicate hasWorkedSince;
    private final boolean isOversubscribed;

    /** The number of quick yields that must follow a slow one before waiters spin in full again. */
    private final int quickYieldsToSpinAgain;

    // These fields record when any thread last did some work. They only shorten parks, so races on them are harmless.
    private long lastWork = System.nanoTime();
    private int busyPollsSeen;
    private int silentWorkSeen;

    /** This count only decides how long waiters spin, so races on it are harmless too. */
    private int quickYieldsNeeded;

    IdleStrategy(
            EndpointTable endpoints,
            ProgressEngine progress,
            JobFailure failure,
            WaitForProbes probes,
            StallWarning stallWarning) {
        this(endpoints, progress, null, failure, probes, stallWarning, new WaitClock());
    }

    /** Creates the strategy for waits on further workers. */
    IdleStrategy(EndpointTable endpoints, ProgressEngine progress, IdleStrategy primary) {
        this(
                endpoints,
                progress,
                primary.progress,
                primary.failure,
                primary.probes,
                primary.stallWarning,
                primary.waitClock);
    }

    private IdleStrategy(
            EndpointTable endpoints,
            ProgressEngine progress,
            @Nullable ProgressEngine primary,
            JobFailure failure,
            WaitForProbes probes,
            StallWarning stallWarning,
            WaitClock waitClock) {
        this.primary = primary;
        this.waitClock = waitClock;
        waiters = progress.waiters();
        this.endpoints = endpoints;
        this.progress = progress;
        this.failure = failure;
        this.probes = probes;
        hasWorkedSince = busyPolls -> progress.busyPolls() != busyPolls;
        this.stallWarning = stallWarning;
        isOversubscribed = endpoints.coresPerRank() == 0;
        Transport network = endpoints.networkTransport();
        boolean pollsAreSlow = network != null && !network.capabilities().offloadsRma();
        quickYieldsToSpinAgain =
                pollsAreSlow ? QUICK_YIELDS_IF_POLLS_ARE_SLOW : isOversubscribed ? QUICK_YIELDS_IF_OVERSUBSCRIBED : 0;
    }

    /**
     * Takes one step of a wait, and returns the wait's new state.
     *
     * @param wait the state that the previous step returned, or 0 for the first step
     * @param peer the world rank that can end the wait, or {@link #ANY_PEER}
     */
    public long idle(long wait, WaitReason reason, int peer, WaitScope scope) {
        long start = waitClock.begin();
        long next = step(wait, reason, peer, scope);
        waitClock.end(start);
        return next;
    }

    /** Takes one step of a wait that has no scope. */
    public long idle(long wait, WaitReason reason, int peer) {
        return idle(wait, reason, peer, WaitScope.NONE);
    }

    /**
     * Takes one step of waiting for another thread of this process, which unparks this one. The thread drives no
     * progress, and wakes once in each tick for its checks.
     */
    public long parkUntilUnparked(long wait) {
        long next = check(wait, WaitReason.CRITICAL_SECTION, ANY_PEER, WaitScope.NONE);
        long start = waitClock.begin();
        if (Thread.currentThread().isInterrupted()) {
            Uninterruptible.sleep(Math.min(elapsed(next) >> PARK_SHIFT, LONGEST_PARK_NANOS));
        } else {
            LockSupport.parkNanos(1L << TICK_SHIFT);
        }
        waitClock.end(start);
        return next;
    }

    /** Takes one step of waiting for a thread or process to leave a short critical section. */
    public long idleBriefly(long wait) {
        return idle(wait, WaitReason.CRITICAL_SECTION, ANY_PEER);
    }

    /** Takes a lock, and idles while another thread holds it. */
    public void acquire(SpinLock lock) {
        for (long wait = 0; !lock.tryLock(); ) {
            wait = idleBriefly(wait);
        }
    }

    /** Tells whether the step between two states has made a wait long enough to log. That happens once in a wait. */
    public static boolean becameOverdue(long before, long after) {
        return (~before & after & OVERDUE) != 0;
    }

    /** Returns the state for the next stage of a wait, which spins again but is not logged again. */
    public static long restart(long wait) {
        return wait & OVERDUE;
    }

    public WaitClock waitClock() {
        return waitClock;
    }

    public StallWarning stallWarning() {
        return stallWarning;
    }

    /** Throws if the job has failed or has been closed. A call that the application repeats instead of waiting does this. */
    public void checkFailure() {
        if (failure.hasOccurred()) {
            throw failure.toException();
        }
        if (progress.isStopped()) {
            throw new OrielException(ErrorClass.OTHER, "the job was closed during the call");
        }
    }

    /** Drives progress once, yields if that found nothing on an oversubscribed node, and then checks for a failure. */
    public void poll() {
        if (progress.poll() == 0 && isOversubscribed) {
            Thread.yield();
        }
        checkFailure();
    }

    private long step(long wait, WaitReason reason, int peer, WaitScope scope) {
        if (reason != WaitReason.CRITICAL_SECTION_WITHOUT_PROGRESS && progress.poll() > 0) {
            // More work is likely to follow, so the spinning starts again. Every 64th busy poll still checks the peer.
            return (wait & BUSY_POLLS_MASK) != BUSY_POLLS_MASK
                    ? (wait & ~SPINS_MASK) + BUSY_POLL
                    : check(wait, reason, peer, scope) & ~(BUSY_POLLS_MASK | SPINS_MASK);
        }
        boolean sharesCore = quickYieldsNeeded > 0;
        int spins = sharesCore ? SPINS_ON_A_SHARED_CORE : SPINS_WITH_A_CORE_EACH;
        if (primary != null && ((wait & SPINS_MASK) >= spins || (wait & SPINS_MASK) % SPINS_PER_PRIMARY_POLL == 1)) {
            primary.poll();
        }
        if ((wait & SPINS_MASK) < spins) {
            if (waiters.anyRunnable()) {
                Thread.yield();
            } else {
                Thread.onSpinWait();
            }
            return wait + 1;
        }
        boolean wakes = !sharesCore || elapsed(wait) >= WAKE_AFTER_NANOS_ON_A_SHARED_CORE;
        long next = check(wait, reason, peer, scope, wakes);
        long waited = elapsed(next);
        int busyPolls = progress.busyPolls();
        // A remote lock is polled by messages. If their replies counted as work, its waiter would never park.
        boolean endsOnWork = reason != WaitReason.LOCK;
        yieldOrPark(endsOnWork ? Math.min(waited, nanosSinceWork()) : waited, endsOnWork, busyPolls);
        return next;
    }

    /** A waiter that stayed parked during a stream of requests would leave them to the progress thread, which is slower. */
    private long nanosSinceWork() {
        long now = System.nanoTime();
        if (silentWorkSeen != progress.silentWork()) {
            silentWorkSeen = progress.silentWork();
            lastWork = now + (isOversubscribed ? 0 : YIELD_AFTER_SILENT_WORK_NANOS);
        } else if (busyPollsSeen != progress.busyPolls()) {
            busyPollsSeen = progress.busyPolls();
            lastWork = now - lastWork > 0 ? now : lastWork;
        }
        return now - lastWork;
    }

    private void yieldOrPark(long idleNanos, boolean endsOnWork, int busyPolls) {
        long nanos = Math.min(idleNanos >> PARK_SHIFT, LONGEST_PARK_NANOS);
        try {
            if (idleNanos < YIELD_NANOS) {
                long start = System.nanoTime();
                Thread.yield();
                boolean slow = System.nanoTime() - start > SLOW_YIELD_NANOS;
                quickYieldsNeeded = slow ? quickYieldsToSpinAgain : Math.max(0, quickYieldsNeeded - 1);
            } else if (endsOnWork) {
                waiters.sleep(hasWorkedSince, busyPolls, nanos);
            } else {
                Uninterruptible.sleep(nanos);
            }
        } catch (OutOfMemoryError _) {
            // The first sleep loads classes. The wait goes on without it.
        }
    }

    /** Checks for a failure, wakes the peer, starts the wait's clock, and reports a stall once in each tick. */
    long check(long wait, WaitReason reason, int peer, WaitScope scope) {
        return check(wait, reason, peer, scope, /* wakes= */ true);
    }

    private long check(long wait, WaitReason reason, int peer, WaitScope scope, boolean wakes) {
        checkFailure();
        try {
            if (wakes && peer != ANY_PEER) {
                endpoints.get(peer).wakePeerIfIdle();
            }
            if (wait >>> START_SHIFT == 0) {
                return Math.max(1, now()) << START_SHIFT | wait;
            }
            long ticks = elapsed(wait) >> TICK_SHIFT & TICKS_MASK;
            return ticks == (wait >> TICKS_SHIFT & TICKS_MASK)
                    ? wait
                    : onStall((wait & ~(TICKS_MASK << TICKS_SHIFT)) | ticks << TICKS_SHIFT, reason, peer, scope);
        } catch (OutOfMemoryError _) {
            // The wait itself needs no memory, and its next step checks again.
            return wait;
        }
    }

    private long onStall(long wait, WaitReason reason, int peer, WaitScope scope) {
        long elapsed = elapsed(wait);
        probes.checkPeerCanAct(peer, reason, scope, elapsed);
        // A wait for all ranks of a scope, like one for a matching call, depends on other ranks' applications.
        long sharedScope = peer == ANY_PEER ? scope.id() : 0;
        if (reason == WaitReason.MATCHING_CALL || sharedScope != 0) {
            int awaited = peer == ANY_PEER ? scope.awaitedPeer() : peer;
            progress.onStall(awaited, elapsed);
            probes.probe(awaited, sharedScope, elapsed);
        }
        long next = wait | (stallWarning.isOverdue(elapsed) ? OVERDUE : 0);
        if (becameOverdue(wait, next) && reason != WaitReason.LOCK) {
            stallWarning.report(scope, describe(reason, peer));
        }
        return next;
    }

    private static String describe(WaitReason reason, int peer) {
        if (reason != WaitReason.MATCHING_CALL && reason != WaitReason.REPLY) {
            return "another thread or rank to finish an update";
        }
        if (peer == ANY_PEER) {
            return "the other ranks";
        }
        return "rank " + peer + (reason == WaitReason.MATCHING_CALL ? " to make its matching call" : " to answer");
    }

    private static long now() {
        return System.nanoTime() >> CLOCK_SHIFT & CLOCK_MASK;
    }

    /** Returns the nanoseconds since a wait has stopped spinning, or 0 if it has not. */
    static long elapsed(long wait) {
        long start = wait >>> START_SHIFT;
        return start == 0 ? 0 : (now() - start & CLOCK_MASK) << CLOCK_SHIFT;
    }
}
