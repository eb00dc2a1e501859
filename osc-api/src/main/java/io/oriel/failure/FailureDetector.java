package io.oriel.failure;

import io.oriel.error.OrielException;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Uninterruptible;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Knows which peers have died and which have finalised. It combines all evidence: the state that each transport reports
 * for an endpoint, the notices on the {@link KeepAliveRing}, and the replies to wait-for probes. A death is recorded in
 * the {@link JobFailure}, where transports also record their own errors.
 *
 * <p>Only the thread of the {@link FailureWatcher} calls {@link #poll}. Any thread may ask what is known.
 */
public final class FailureDetector {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(200);

    private static final String ABORTED = " has aborted the job";

    private final EndpointTable endpoints;
    private final JobFailure failure;
    private final @Nullable KeepAliveRing ring;

    /** By world rank, the {@link System#nanoTime} at which this process learnt that the rank has finalised. */
    private final Map<Integer, Long> finalizedAt = new ConcurrentHashMap<>();

    /** Whether the failure was found here, in which case the other ranks find it too. */
    private volatile boolean hasDetected;

    /** Takes over the ring, which is null for a job on one node. */
    public FailureDetector(EndpointTable endpoints, JobFailure failure, @Nullable KeepAliveRing ring) {
        this.endpoints = endpoints;
        this.failure = failure;
        this.ring = ring;
    }

    /** Returns the reason with which a job fails when these ranks have died. */
    static String deathOf(List<Integer> worldRanks) {
        return worldRanks.stream().map(worldRank -> "rank " + worldRank).collect(Collectors.joining(" and "))
                + " of the job ended without closing it";
    }

    static String abortBy(int worldRank) {
        return "rank " + worldRank + ABORTED;
    }

    /** Tells whether an error says no more than that another rank has aborted the job. */
    public static boolean isAbortByPeer(OrielException error) {
        return error.reason().endsWith(ABORTED);
    }

    public JobFailure failure() {
        return failure;
    }

    /** Notes that a rank, which may be this one, has closed its job and will make no more calls. */
    public void recordFinalized(int worldRank) {
        finalizedAt.putIfAbsent(worldRank, System.nanoTime());
    }

    public boolean hasFinalized(int worldRank) {
        return finalizedAt.containsKey(worldRank);
    }

    /** Tells whether a rank has been known to be finalised for at least the given time. */
    public boolean hasFinalizedFor(int worldRank, long nanos) {
        Long since = finalizedAt.get(worldRank);
        return since != null && System.nanoTime() - since >= nanos;
    }

    /** Fails the job because an operation has lost its peer. The watcher first gets time to find the rank with which the failure began. */
    public void confirm(OrielException loss) {
        long start = System.nanoTime();
        while (!failure.hasOccurred() && System.nanoTime() - start < 2 * POLL_INTERVAL.toNanos()) {
            Uninterruptible.sleep(1_000_000);
        }
        failure.record(loss);
    }

    /** Sleeps for one interval or until the ring has a notice, and then asks the transports about each connected peer. */
    void poll() {
        if (ring == null) {
            LockSupport.parkNanos(POLL_INTERVAL.toNanos());
        } else {
            String notice = ring.awaitFailure(POLL_INTERVAL);
            if (notice != null) {
                detected(notice);
            }
        }
        List<Integer> dead = new ArrayList<>(0);
        int aborted = -1;
        for (int worldRank : endpoints.connected()) {
            switch (endpoints.state(worldRank)) {
                case RUNNING -> {}
                case FINALIZED, EXITED -> recordFinalized(worldRank);
                case DEAD -> dead.add(worldRank);
                case ABORTED -> aborted = worldRank;
            }
        }
        if (!dead.isEmpty()) {
            detected(deathOf(dead));
        } else if (aborted >= 0) {
            detected(abortBy(aborted));
        }
    }

    /** Tells the other ranks that the job has failed in this process, which stays alive. It runs after the last {@link #poll}. */
    public void announceAbort() {
        if (!hasDetected) {
            endpoints.smTransport().announceAbort();
        }
        if (ring != null) {
            ring.spreadFailure(hasDetected);
        }
    }

    private void detected(String reason) {
        hasDetected = true;
        failure.recordLoss(reason);
    }

    /** Ends the sleep of the thread that is in {@link #poll}. */
    void signal(Thread poller) {
        LockSupport.unpark(poller);
        if (ring != null) {
            ring.signal();
        }
    }

    /** Closes the ring. Unless this process has finished its part in the job, its neighbours take that for its death. */
    public void close(boolean finished) {
        if (ring != null) {
            if (finished) {
                ring.sendFin();
            }
            ring.close();
        }
    }
}
