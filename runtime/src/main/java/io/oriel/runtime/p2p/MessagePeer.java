package io.oriel.runtime.p2p;

import io.oriel.progress.MessagingCore;
import io.oriel.progress.PendingSendQueue;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import java.util.HashMap;
import java.util.Map;

/**
 * The state of the protocol with one process. Used under the progress guard only.
 *
 * <p>An eager message costs its sender <em>credit</em>, which comes back once the message is received. A sender without
 * credit makes offers instead, which bounds the data that waits at a receiver.
 */
final class MessagePeer {
    /** What all senders together may leave at one receiver, as long as each gets its minimum. */
    private static final long TOTAL_CREDIT = 64 << 20;

    private static final long MIN_CREDIT = 64 << 10;
    private static final long MAX_CREDIT = 1 << 20;

    /** About what the receiver's record of a message takes. */
    private static final long MESSAGE_COST = 256;

    final int worldRank;
    final Endpoint endpoint;
    final Transport transport;
    final PendingSendQueue queue;

    /** This process's offers that have not ended, by id. */
    final Map<Long, SendRequest> pendingSends = new HashMap<>();

    /** The peer's offers that no receive has matched, by id. */
    final Map<Long, UnexpectedMessage> unmatchedRts = new HashMap<>();

    /** The receives that expect DATA frames, by the id of their offer. */
    final Map<Long, RecvRequest> pendingReceives = new HashMap<>();

    private final long creditReturnThreshold;
    private long credit;
    private long creditOwed;
    private long lastId = UnexpectedMessage.EAGER;

    MessagePeer(MessagingCore core, int worldRank) {
        EndpointTable endpoints = core.endpoints();
        this.worldRank = worldRank;
        endpoint = endpoints.get(worldRank);
        transport = endpoints.transportTo(worldRank);
        queue = core.progress().queueTo(worldRank);
        credit = Math.clamp(TOTAL_CREDIT / endpoints.size(), MIN_CREDIT, MAX_CREDIT);
        creditReturnThreshold = credit / 4;
    }

    long newId() {
        return ++lastId;
    }

    boolean hasCreditFor(long bytes) {
        return credit >= bytes + MESSAGE_COST;
    }

    void consumeCredit(long bytes) {
        credit -= bytes + MESSAGE_COST;
    }

    void addCredit(long amount) {
        credit += amount;
    }

    /** Notes that an eager message of the peer's takes no more room here. */
    void returnCredit(long bytes) {
        creditOwed += bytes + MESSAGE_COST;
        if (creditOwed >= creditReturnThreshold) {
            queue.add(new ControlFrame(FrameFormat.CREDIT, creditOwed));
            creditOwed = 0;
        }
    }
}
