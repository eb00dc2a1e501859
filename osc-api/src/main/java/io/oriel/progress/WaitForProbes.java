package io.oriel.progress;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.failure.FailureDetector;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Sends and receives wait-for probes. A probe tells a peer that this rank has been waiting for it for some time. It has
 * two uses. A peer that has finalised answers it, which is how ranks on other nodes learn that their wait cannot end. And
 * a deadlock detector can ask which ranks are waiting for this one.
 *
 * <p>A probe consists of the tag (1 byte) and the id of its {@link WaitScope} (8). The answer is the tag alone. A probe
 * that finds no room is dropped, because the waiter soon sends another.
 */
public final class WaitForProbes implements MessageHandler {
    /** Gives a rank that finalised because of an exception the time to report it, before its peers complain. */
    private static final long GRACE_NANOS = 1_000_000_000;

    /** A wait for any peer is most likely not for the one that gets a probe, so it probes late and few at a time. */
    private static final long ANY_PEER_DELAY_NANOS = 3_000_000_000L;

    /** A listener gets this long to explain a wait that cannot end. */
    private static final long LISTENER_NANOS = 15_000_000_000L;

    private static final int PROBES_PER_STALL = 8;

    /** A probe opens a connection, so a job of more ranks probes only one unconnected peer in each interval. */
    private static final int SMALL_JOB = 64;

    private static final long UNCONNECTED_INTERVAL_NANOS = 1_000_000_000;

    /** How long a probe counts. That is longer than a waiter takes to probe all its connected peers. */
    private static final long PROBE_LIFE_NANOS = 10_000_000_000L;

    private static final int SCOPE = 1;
    private static final int PROBE_BYTES = 9;
    private static final int ANSWER_BYTES = 1;

    private record Probe(long time, long scope) {}

    private final EndpointTable endpoints;
    private final ProgressEngine progress;
    private final FailureDetector detector;
    private final MessageBuffer outgoing = new MessageBuffer(PROBE_BYTES).putByte(0, PROBE_TAG);

    /** The latest probe from each world rank. */
    private final Map<Integer, Probe> received = new ConcurrentHashMap<>();

    private volatile @Nullable StallListener listener;

    private int nextPeer;
    private int nextUnconnected;
    private long lastUnconnectedProbe = System.nanoTime();

    WaitForProbes(EndpointTable endpoints, ProgressEngine progress, FailureDetector detector) {
        this.endpoints = endpoints;
        this.progress = progress;
        this.detector = detector;
        nextPeer = endpoints.selfRank();
        nextUnconnected = endpoints.selfRank();
    }

    /** Returns the world ranks that have lately been waiting for this one, other than those that wait in one scope. */
    public List<Integer> waitersOutside(long scope) {
        if (received.isEmpty()) {
            return List.of();
        }
        long now = System.nanoTime();
        received.values().removeIf(probe -> now - probe.time() > PROBE_LIFE_NANOS);
        return received.entrySet().stream()
                .filter(probe -> probe.getValue().scope() != scope)
                .map(Map.Entry::getKey)
                .toList();
    }

    @Override
    public void receive(int worldRank, MessageBuffer message) {
        if (message.length() == ANSWER_BYTES) {
            detector.recordFinalized(worldRank);
            return;
        }
        received.put(worldRank, new Probe(System.nanoTime(), message.getLong(SCOPE)));
        if (detector.hasFinalized(endpoints.selfRank())) {
            progress.queueTo(worldRank).trySend(message, ANSWER_BYTES);
        }
    }

    public void listen(StallListener stallListener) {
        listener = stallListener;
    }

    /** Throws if a wait that has lasted for some time can no longer end, because the peers that it needs have finalised. */
    void checkPeerCanAct(int peer, WaitReason reason, WaitScope scope, long nanos) {
        StallListener known = listener;
        if (known != null) {
            known.stalled(reason, peer, scope, nanos);
        }
        if (nanos >= (known == null ? GRACE_NANOS : LISTENER_NANOS) && cannotAct(peer, reason)) {
            String who = peer == IdleStrategy.ANY_PEER ? "every other rank" : "rank " + peer;
            throw new OrielException(
                    ErrorClass.PROC_FAILED, who + " has left the job without making the call that this one waits for");
        }
    }

    /** Probes the peer of a wait that has lasted for some time, or some of the peers if it may be any of them. */
    void probe(int peer, long scope, long nanos) {
        if (detector.hasFinalized(endpoints.selfRank())) {
            // This rank's application makes no more calls, so it cannot be part of a deadlock.
            return;
        }
        if (peer != IdleStrategy.ANY_PEER) {
            send(peer, scope);
        } else if (nanos >= ANY_PEER_DELAY_NANOS) {
            probeSome(scope);
        }
    }

    private boolean cannotAct(int peer, WaitReason reason) {
        if (peer != IdleStrategy.ANY_PEER) {
            return detector.hasFinalizedFor(peer, GRACE_NANOS)
                    && (reason == WaitReason.MATCHING_CALL || endpoints.state(peer) == Endpoint.State.EXITED);
        }
        return reason == WaitReason.MATCHING_CALL
                && endpoints.size() > 1
                && IntStream.range(0, endpoints.size())
                        .allMatch(
                                other -> other == endpoints.selfRank() || detector.hasFinalizedFor(other, GRACE_NANOS));
    }

    private synchronized void probeSome(long scope) {
        int size = endpoints.size();
        for (int seen = 0, sent = 0; seen < size && sent < PROBES_PER_STALL; seen++) {
            nextPeer = (nextPeer + 1) % size;
            if (size <= SMALL_JOB || endpoints.isConnected(nextPeer)) {
                send(nextPeer, scope);
                sent++;
            }
        }
        if (size > SMALL_JOB && System.nanoTime() - lastUnconnectedProbe >= UNCONNECTED_INTERVAL_NANOS) {
            lastUnconnectedProbe = System.nanoTime();
            nextUnconnected = (nextUnconnected + 1) % size;
            send(nextUnconnected, scope);
        }
    }

    private synchronized void send(int peer, long scope) {
        if (peer != endpoints.selfRank()) {
            progress.queueTo(peer).trySend(outgoing.putLong(SCOPE, scope), PROBE_BYTES);
        }
    }
}
