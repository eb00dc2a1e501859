package io.oriel.check.recording;

import io.oriel.check.log.LogEvent;
import io.oriel.check.log.RankStatus;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.StallListener;
import io.oriel.progress.StallWarning;
import io.oriel.progress.WaitReason;
import io.oriel.progress.WaitScope;
import io.oriel.runtime.p2p.PointToPointEngine;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Knows which of a rank's threads have long been waiting for other ranks, and whether any other thread may still act. */
public final class WaitTracker implements StallListener {
    /** A thread that has not been heard from for this long has left its wait. */
    private static final long SILENCE_NANOS = 1_500_000_000;

    private static final int UNMATCHED_SHOWN = 20;

    /** The waits of all threads of the process, because ranks that are threads must tell each other from threads that can act. */
    private static final Map<Thread, Wait> WAITS = new ConcurrentHashMap<>();

    /** @param description is empty if the thread waits for another of its own rank */
    private record Wait(
            WaitTracker tracker,
            long serial,
            int peer,
            RankStatus.@Nullable WantedLock lock,
            String description,
            long nanos,
            long heardAt) {}

    private final PointToPointEngine p2p;
    private final AtomicLong serial = new AtomicLong();
    private final AtomicInteger nonBlockingCollectives = new AtomicInteger();

    /** In an embedded job, threads with a lower id than the one that joined are assumed to make no calls on the job. */
    private final long firstThreadId;

    public WaitTracker(PointToPointEngine p2p) {
        this.p2p = p2p;
        firstThreadId =
                p2p.core().config().isEmbedded() ? Thread.currentThread().threadId() : 0;
    }

    @Override
    public void stalled(WaitReason reason, int peer, WaitScope scope, long nanos) {
        boolean needsApplication = reason == WaitReason.MATCHING_CALL
                || reason == WaitReason.LOCK
                || (peer == IdleStrategy.ANY_PEER && scope.id() != 0);
        if (!needsApplication && reason != WaitReason.CRITICAL_SECTION) {
            WAITS.remove(Thread.currentThread());
            return;
        }
        Wait last = WAITS.get(Thread.currentThread());
        long now = System.nanoTime();
        // The wait is the same one if it began before this thread was last heard from.
        WAITS.put(
                Thread.currentThread(),
                last != null && now - nanos - last.heardAt() < 0
                        ? new Wait(this, last.serial(), peer, last.lock(), last.description(), nanos, now)
                        : new Wait(
                                this,
                                serial.incrementAndGet(),
                                peer,
                                CallingThread.current().wantedLock,
                                needsApplication ? describe(peer, scope) : "",
                                nanos,
                                now));
    }

    /** Is called with 1 when a non-blocking collective starts, and with -1 when the application finds it complete. */
    void countNonBlockingCollectives(int change) {
        nonBlockingCollectives.addAndGet(change);
    }

    public RankStatus status() {
        long now = System.nanoTime();
        WAITS.values().removeIf(wait -> now - wait.heardAt() > SILENCE_NANOS);
        List<Wait> waits = WAITS.values().stream()
                .filter(wait ->
                        wait.tracker().equals(this) && !wait.description().isEmpty())
                .toList();
        if (waits.isEmpty() || p2p.hasPendingWork()) {
            return RankStatus.RUNNING;
        }
        Optional<String> active = Thread.getAllStackTraces().entrySet().stream()
                .filter(thread -> mayAct(thread.getKey(), thread.getValue()))
                .map(thread -> "has the thread \""
                        + StallWarning.printable(thread.getKey().getName()) + "\", which may still act")
                .findFirst();
        List<String> unmatched = p2p.describeUnmatched();
        String description = Stream.of(
                        waits.stream().map(Wait::description).distinct(),
                        unmatched.stream().limit(UNMATCHED_SHOWN).map(line -> "has " + line),
                        Stream.of("has more that are unmatched").filter(_ -> unmatched.size() > UNMATCHED_SHOWN),
                        active.stream())
                .flatMap(lines -> lines)
                .collect(Collectors.joining("\n"));
        return new RankStatus(
                active.isEmpty() ? RankStatus.State.BLOCKED : RankStatus.State.PARTLY_BLOCKED,
                waits.stream().mapToLong(Wait::serial).sum(),
                TimeUnit.NANOSECONDS.toMillis(
                        waits.stream().mapToLong(Wait::nanos).min().orElseThrow()),
                awaitedPeers(waits),
                waits.stream().flatMap(wait -> Stream.ofNullable(wait.lock())).toList(),
                description);
    }

    private List<Integer> awaitedPeers(List<Wait> waits) {
        // A non-blocking collective goes on while this rank waits for something else.
        // Any rank that is still running may therefore cause this one to send.
        if (nonBlockingCollectives.get() > 0) {
            return List.of(LogEvent.ANY);
        }
        return waits.stream()
                .filter(wait -> wait.lock() == null)
                .map(Wait::peer)
                .distinct()
                .toList();
    }

    private static String describe(int peer, WaitScope scope) {
        String awaited = CallingThread.current().awaited;
        String rank = "rank " + peer;
        String what = !awaited.isEmpty()
                ? awaited + (peer == IdleStrategy.ANY_PEER ? "" : " from " + rank)
                : (peer != IdleStrategy.ANY_PEER ? rank : scope.id() == 0 ? "any rank" : "the other ranks")
                        + (scope.id() == 0 ? "" : " on " + StallWarning.printable(scope.toString()));
        return "waits for " + what + ", in " + SiteNames.currentCall();
    }

    /** Tells whether a thread of the application can go on without the help of another. */
    private boolean mayAct(Thread thread, StackTraceElement[] stack) {
        // Virtual threads cannot be listed, and one may be running or sleeping.
        if (thread.getClass().getSimpleName().equals("CarrierThread")
                || (thread.getName().endsWith("delayScheduler") && thread.getState() == Thread.State.TIMED_WAITING)) {
            return true;
        }
        ThreadGroup group = thread.getThreadGroup();
        if (group == null
                || group.getParent() == null
                || group.getName().equals("InnocuousThreadGroup")
                || thread.getName().startsWith("oriel-")
                || stack.length == 0
                || thread.threadId() < firstThreadId
                || WAITS.containsKey(thread)) {
            return false;
        }
        String frames = Arrays.toString(stack);
        return switch (thread.getState()) {
            case RUNNABLE -> true;
            // An idle thread of a pool only waits for the time to end itself.
            case TIMED_WAITING ->
                !frames.contains("ForkJoinPool.awaitWork") && !frames.contains("SynchronousQueue.poll");
            default -> frames.contains("ProcessImpl.waitFor");
        };
    }
}
