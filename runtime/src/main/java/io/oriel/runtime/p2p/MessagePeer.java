package io.oriel.runtime.p2p;

import io.oriel.progress.MessagingCore;
import io.oriel.progress.PendingSendQueue;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.RemoteMemory;
import io.oriel.transport.RmaResources;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;

/**
 * The state of the point-to-point protocol with one peer. The progress lock protects it.
 *
 * <p>An eager message costs its sender <em>credit</em>, which is returned once the message is received. A sender
 * without credit uses a rendezvous instead. That bounds the unexpected data at a receiver.
 */
final class MessagePeer {
    /**
     * The bytes that all senders together may leave at one receiver, unless that would give a sender less than its
     * minimum.
     */
    private static final long TOTAL_CREDIT = 64 << 20;

    private static final long MIN_CREDIT = 64 << 10;
    private static final long MAX_CREDIT = 1 << 20;

    /** The approximate size of the receiver's record of a message. */
    private static final long MESSAGE_COST = 256;

    private static final int KEYS_KEPT = 4;

    final int worldRank;
    final boolean usesNetwork;

    /** The most data in one frame to the peer. */
    final int maxData;

    final Endpoint endpoint;
    final RmaResources resources;
    final PendingSendQueue queue;

    /** This process's rendezvous sends that have not ended, by id. */
    final Map<Long, SendRequest> pendingSends = new HashMap<>();

    /** The peer's RTS frames that no receive has matched, by id. */
    final Map<Long, UnexpectedMessage> unmatchedRts = new HashMap<>();

    /** The receives that expect DATA or READY frames, by the id of their RTS. */
    final Map<Long, RecvRequest> pendingReceives = new HashMap<>();

    private final SequencedMap<ByteBuffer, RemoteMemory> unpacked = new LinkedHashMap<>(0);
    private final long creditReturnThreshold;
    private long credit;
    private long creditOwed;

    /** The stamp of the message that this peer sends next. */
    long stamp;

    private long lastId = UnexpectedMessage.EAGER;

    MessagePeer(MessagingCore core, int worldRank) {
        EndpointTable endpoints = core.endpoints();
        this.worldRank = worldRank;
        usesNetwork = endpoints.usesNetwork(worldRank);
        endpoint = endpoints.get(worldRank);
        resources = endpoints.resourcesFor(worldRank);
        queue = core.progress().queueTo(worldRank);
        maxData = resources.capabilities().preferredMessageBytes() - FrameFormat.BODY;
        credit = Math.clamp(TOTAL_CREDIT / endpoints.size(), MIN_CREDIT, MAX_CREDIT);
        creditReturnThreshold = credit / 4;
    }

    /** Returns the peer's memory for a key, which the caller gives back with {@link #keep}. */
    RemoteMemory unpack(byte[] key) {
        RemoteMemory known = unpacked.remove(ByteBuffer.wrap(key));
        return known != null ? known : endpoint.unpackKey(key);
    }

    /** Keeps an unpacked key, because a sender offers the same few regions again and again, and unpacking can be slow. */
    void keep(byte[] key, RemoteMemory memory) {
        RemoteMemory dropped = usesNetwork ? unpacked.put(ByteBuffer.wrap(key), memory) : memory;
        if (dropped == null && unpacked.size() > KEYS_KEPT) {
            dropped = unpacked.pollFirstEntry().getValue();
        }
        if (dropped != null) {
            dropped.close();
        }
    }

    void dropKeys() {
        unpacked.values().forEach(RemoteMemory::close);
        unpacked.clear();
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

    /** Notes that an eager message from the peer no longer takes up memory here. */
    void returnCredit(long bytes) {
        creditOwed += bytes + MESSAGE_COST;
        if (creditOwed >= creditReturnThreshold) {
            queue.add(new ControlFrame(FrameFormat.CREDIT, creditOwed));
            creditOwed = 0;
        }
    }
}
