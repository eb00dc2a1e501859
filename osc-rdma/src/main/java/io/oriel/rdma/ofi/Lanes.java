package io.oriel.rdma.ofi;

import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicIntegerArray;

/**
 * This process's end of a {@link Lane} from and to each process. The TCP provider of libfabric 1.17 signals itself, with
 * two system calls, for each message that it receives, but not for a write; so short messages are quicker as writes.
 *
 * <p>That provider stores a write's bytes in order, and only during a call. Others need not, and get no lanes. Nor do
 * large jobs, since a poll looks at every lane. The caller holds the backend's lock, unless told otherwise.
 */
final class Lanes {
    static final int CARD_BYTES = 1 + 2 * Long.BYTES;

    /** In place of an address. */
    static final long NONE = -1;

    private static final int MOST_PROCESSES = 64;

    private final Parameters parameters;
    private final long start;
    private final byte[] card;

    // By process: how many of its messages have been found in its lane here, and how many delivered.
    private final int[] found;
    private final AtomicIntegerArray taken;

    /** By process: how many it has last said that it took from this one. */
    private final AtomicIntegerArray acknowledged;

    Lanes(Parameters parameters, Libfabric library, FabricInfo fabricInfo, OfiResources resources) {
        this.parameters = parameters;
        boolean suitable = parameters.worldSize() <= MOST_PROCESSES
                && library.isOldest()
                && fabricInfo.name().equals(FabricInfo.RXM_OVER_TCP)
                && fabricInfo.worksOnlyWhenCalled()
                && !fabricInfo.requiresMrMode(FabricAbi.FI_MR_PROV_KEY);
        int count = suitable ? parameters.worldSize() : 0;
        found = new int[count];
        taken = new AtomicIntegerArray(count);
        acknowledged = new AtomicIntegerArray(count);
        long bytes = (long) count * Lane.BYTES;
        start = resources.allocate(bytes);
        var registration = new MemoryRegistrar.Registration();
        long base = resources.registrar().registerRemote(registration, start, bytes, Transport.Access.READ_WRITE);
        // The key stands in for the envelope, so it is of use only to who has the job's secret.
        card = ByteBuffer.allocate(CARD_BYTES)
                .put((byte) (suitable ? 1 : 0))
                .putLong(base)
                .putLong(suitable ? registration.key() ^ parameters.secret() : 0)
                .array();
    }

    /** Returns what another process needs to write here. */
    byte[] card() {
        return card.clone();
    }

    /** Tells a peer where this process's lane is at its end, if both have lanes. */
    void connect(OfiPeer peer, ByteBuffer theirCard) {
        if (theirCard.get() != 0 && count() > 0) {
            peer.lane = theirCard.getLong() + (long) parameters.worldRank() * Lane.BYTES;
            peer.laneKey = theirCard.getLong() ^ parameters.secret();
        }
    }

    /** Returns the number of lanes: one for each process, or none. */
    int count() {
        return found.length;
    }

    boolean hasRoom(OfiPeer peer, int length) {
        return peer.lane != NONE
                && length <= Lane.MAX_MESSAGE_BYTES
                && Byte.toUnsignedInt((byte) (peer.written - acknowledged.get(peer.worldRank))) < Lane.SLOTS;
    }

    /** Returns the stamp of the next message to a peer. */
    int stamp(OfiPeer peer, boolean farewell) {
        return Stamp.of(peer.sequence, count() == 0 ? 0 : taken.get(peer.worldRank), farewell);
    }

    /** Tells whether {@link #next} would find a message in any lane. */
    boolean haveNews() {
        for (int worldRank = 0; worldRank < found.length; worldRank++) {
            if (Lane.holds(trailer(worldRank), found[worldRank])) {
                return true;
            }
        }
        return false;
    }

    /** Returns the trailer of a process's next message, or {@link #NONE}. It stays in place until it is delivered. */
    long next(int worldRank) {
        long trailer = trailer(worldRank);
        if (!Lane.holds(trailer, found[worldRank])) {
            return NONE;
        }
        found[worldRank]++;
        return trailer;
    }

    /** Notes the stamp of a message whose turn has come. Only the polling thread calls it, without the lock. */
    void heard(int worldRank, int stamp) {
        if (count() > 0) {
            acknowledged.setRelease(worldRank, Stamp.taken(stamp));
        }
    }

    /** Frees the slot of a process's oldest message. Only the polling thread calls it, without the lock. */
    void delivered(int worldRank) {
        taken.setRelease(worldRank, taken.get(worldRank) + 1);
    }

    private long trailer(int worldRank) {
        return start + (long) worldRank * Lane.BYTES + Lane.trailer(found[worldRank]);
    }
}
