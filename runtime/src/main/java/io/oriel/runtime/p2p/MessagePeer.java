package io.oriel.runtime.p2p;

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

    final int process;
    final Endpoint link;
    final Transport backend;
    final SendQueue outbox;

    /** This process's offers that have not ended, by id. */
    final Map<Long, SendRequest> offered = new HashMap<>();

    /** The peer's offers that no receive has matched, by id. */
    final Map<Long, UnexpectedMessage> unmatched = new HashMap<>();

    /** The receives that expect DATA frames, by the id of their offer. */
    final Map<Long, RecvRequest> accepted = new HashMap<>();

    private final long refundAt;
    private long credit;
    private long owed;
    private long lastId = UnexpectedMessage.EAGER;

    MessagePeer(PointToPointEngine exchange, EndpointTable links, int process) {
        this.process = process;
        link = links.to(process);
        backend = links.backend(process);
        outbox = new SendQueue(exchange, process);
        credit = Math.clamp(TOTAL_CREDIT / links.size(), MIN_CREDIT, MAX_CREDIT);
        refundAt = credit / 4;
    }

    long newId() {
        return ++lastId;
    }

    boolean canAfford(long bytes) {
        return credit >= bytes + MESSAGE_COST;
    }

    void spend(long bytes) {
        credit -= bytes + MESSAGE_COST;
    }

    void earn(long amount) {
        credit += amount;
    }

    /** Notes that an eager message of the peer's takes no more room here. */
    void refund(long bytes) {
        owed += bytes + MESSAGE_COST;
        if (owed >= refundAt) {
            outbox.add(new SendQueue.Note(FrameFormat.CREDIT, owed));
            owed = 0;
        }
    }
}
