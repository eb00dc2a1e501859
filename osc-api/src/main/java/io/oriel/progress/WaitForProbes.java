package io.oriel.progress;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import io.oriel.window.CloseDeadlockDetector;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Tells a long wait from a hopeless one. It fails waits when a process has died, or has left without making the call
 * that they need. And it <em>nudges</em> the processes that are waited for: one that is itself waiting in a window's
 * {@code close()}, perhaps on its way out with an exception, then holds a {@link CloseDeadlockDetector}.
 */
public final class WaitForProbes implements MessageHandler {
    static final long NO_WINDOW = 0;

    private static final long CHECK_NANOS = 100_000_000;

    /** Lets a rank that left because of an exception report it, and end the job, before its peers complain. */
    private static final long GRACE_NANOS = 1_000_000_000;

    /** A wait for anyone is most likely not for the rank that gets the nudge, so it nudges late and few at a time. */
    private static final long NUDGE_ANYONE_NANOS = 3_000_000_000L;

    private static final int NUDGES_A_TICK = 8;
    private static final int SMALL_JOB = 64;
    private static final long STRANGER_NANOS = 1_000_000_000;

    /** Longer than a waiter takes to nudge all that it is connected to. */
    private static final long NUDGE_LIFE_NANOS = 10_000_000_000L;

    private static final int NUDGE_BYTES = 1 + Long.BYTES;

    /** The answer to a nudge from a process that has left, which is how other nodes learn of it: the bare tag. */
    private static final int LEFT_BYTES = 1;

    /** A nudge that has arrived: when, and for the ranks of which window its sender waits, if any. */
    private record Nudge(long time, long window) {}

    private final ProgressEngine progress;
    private final EndpointTable endpoints;
    private final CloseDeadlockDetector census;
    private final Map<Integer, Long> leftSince = new ConcurrentHashMap<>();
    private final MemorySegment message = Arena.ofAuto().allocate(NUDGE_BYTES);
    private final Map<Integer, Nudge> nudges = new ConcurrentHashMap<>();
    private int nextToNudge;
    private int nextStranger;
    private long lastStranger = System.nanoTime();
    private volatile LongToIntFunction closings = _ -> IdleStrategy.ANY_PEER;
    private volatile long lastCheck = System.nanoTime();

    private volatile boolean left;

    WaitForProbes(ProgressEngine progress, EndpointTable endpoints) {
        this.progress = progress;
        this.endpoints = endpoints;
        nextToNudge = endpoints.selfRank();
        nextStranger = endpoints.selfRank();
        census = new CloseDeadlockDetector(endpoints, this);
    }

    /** Returns the reason that a job fails with when these processes have died. */
    public static String deathOf(List<Integer> processes) {
        return processes.stream().map(process -> "rank " + process).collect(Collectors.joining(" and "))
                + " of the job ended without closing it";
    }

    public CloseDeadlockDetector census() {
        return census;
    }

    /** Asks the backends what has become of the processes, unless that has just been done. */
    public void lookAtPeers() {
        long now = System.nanoTime();
        if (now - lastCheck < CHECK_NANOS) {
            return;
        }
        lastCheck = now;
        List<Integer> dead = new ArrayList<>(0);
        for (int worldRank : endpoints.connected()) {
            switch (endpoints.state(worldRank)) {
                case RUNNING -> {}
                case FINALIZED, EXITED -> leftSince.putIfAbsent(worldRank, now);
                case DEAD -> dead.add(worldRank);
            }
        }
        if (!dead.isEmpty()) {
            endpoints.failure().recordLoss(deathOf(dead));
        }
    }

    /** Notes that this process's program will make no more calls. */
    public void leave() {
        left = true;
    }

    /** Says which process a wait for a window's closing depends on just now, by the window's number. */
    public void followClosingsBy(LongToIntFunction closings) {
        this.closings = closings;
    }

    /** Returns the processes that have lately waited for this one, in anything but that window's locks or close. */
    public List<Integer> nudgers(long window) {
        if (nudges.isEmpty()) {
            return List.of();
        }
        long now = System.nanoTime();
        nudges.values().removeIf(nudge -> now - nudge.time() > NUDGE_LIFE_NANOS);
        return nudges.entrySet().stream()
                .filter(nudge -> nudge.getValue().window() != window)
                .map(Map.Entry::getKey)
                .toList();
    }

    @Override
    public void receive(int worldRank, long address, int length) {
        if (length == LEFT_BYTES) {
            leftSince.putIfAbsent(worldRank, System.nanoTime());
        } else if (length == NUDGE_BYTES) {
            nudges.put(worldRank, new Nudge(System.nanoTime(), UnsafeMemory.getLong(address + 1)));
            if (left) {
                endpoints.get(worldRank).trySend(address, LEFT_BYTES);
            }
        }
    }

    void checkFailure() {
        if (endpoints.failure().hasOccurred()) {
            throw endpoints.failure().toException();
        }
        if (progress.isStopped()) {
            throw new OrielException(ErrorClass.OTHER, "the job was closed during the call");
        }
    }

    void checkAlive() {
        lookAtPeers();
        checkFailure();
    }

    public boolean hasLeft(int worldRank) {
        return worldRank == endpoints.selfRank() ? left : leftSince.containsKey(worldRank);
    }

    /** Called once a tick by a wait that has lasted {@code elapsed} nanoseconds. */
    void stalled(int worldRank, IdleStrategy.WaitReason need, long window, long elapsed) {
        checkAlive();
        if (elapsed >= GRACE_NANOS && isHopeless(worldRank, need)) {
            String who = worldRank == IdleStrategy.ANY_PEER ? "every other rank" : "rank " + worldRank;
            throw new OrielException(
                    ErrorClass.PROC_FAILED, who + " has left the job without making the call that this one waits for");
        }
        if (need != IdleStrategy.WaitReason.PROGRAM && window == NO_WINDOW) {
            return;
        }
        int awaited = need == IdleStrategy.WaitReason.ENGINE ? closings.applyAsInt(window) : worldRank;
        census.stalled(awaited, elapsed);
        if (left) {
            // Whoever is closing a window needs nothing more from this process's program.
            return;
        }
        if (awaited != IdleStrategy.ANY_PEER) {
            nudge(awaited, window);
        } else if (elapsed >= NUDGE_ANYONE_NANOS) {
            nudgeSome(window);
        }
    }

    private boolean isHopeless(int worldRank, IdleStrategy.WaitReason need) {
        if (worldRank != IdleStrategy.ANY_PEER) {
            return hasLongLeft(worldRank)
                    && (need == IdleStrategy.WaitReason.PROGRAM || endpoints.state(worldRank) == Endpoint.State.EXITED);
        }
        return need == IdleStrategy.WaitReason.PROGRAM
                && endpoints.size() > 1
                && IntStream.range(0, endpoints.size())
                        .allMatch(other -> other == endpoints.selfRank() || hasLongLeft(other));
    }

    private boolean hasLongLeft(int worldRank) {
        Long since = leftSince.get(worldRank);
        return since != null && System.nanoTime() - since >= GRACE_NANOS;
    }

    /** A nudge opens a connection, so in a large job those without one take their turns slowly. */
    private synchronized void nudgeSome(long window) {
        for (int seen = 0, sent = 0; seen < endpoints.size() && sent < NUDGES_A_TICK; seen++) {
            nextToNudge = (nextToNudge + 1) % endpoints.size();
            if (endpoints.size() <= SMALL_JOB || endpoints.isConnected(nextToNudge)) {
                nudge(nextToNudge, window);
                sent++;
            }
        }
        if (endpoints.size() > SMALL_JOB && System.nanoTime() - lastStranger >= STRANGER_NANOS) {
            lastStranger = System.nanoTime();
            nextStranger = (nextStranger + 1) % endpoints.size();
            nudge(nextStranger, window);
        }
    }

    /** A nudge that finds no room is dropped: the next tick sends another. */
    private synchronized void nudge(int worldRank, long window) {
        if (worldRank != endpoints.selfRank()) {
            UnsafeMemory.putByte(message.address(), Id.NUDGE.tag());
            UnsafeMemory.putLong(message.address() + 1, window);
            endpoints.get(worldRank).trySend(message.address(), NUDGE_BYTES);
        }
    }
}
