package io.oriel.peer;

import io.oriel.accumulate.AtomicityMode;
import io.oriel.am.AmEndpoint;
import io.oriel.datatype.layout.PredefinedType;
import io.oriel.transport.AtomicCapabilities;
import io.oriel.transport.Capabilities;

/**
 * The protocols by which this rank reaches one peer of a window. They are chosen here and nowhere else, once for each
 * peer, from the transport's {@link Capabilities} and the window's {@link AtomicityMode}. Where a device can do an
 * operation without the target's CPU, it does. Where software would emulate it, small operations share batches of active
 * messages instead. Puts and gets on mapped memory need none of this.
 *
 * @param rmaThreshold the size from which a put or get that is contiguous at its target is an RMA write or read
 * @param blockThreshold the same for each block of one that is not contiguous there
 * @param maxMessageBytes the size of the largest message to the peer
 * @param maxShortBytes the size up to which a put or get is one active message with a fixed body, or 0
 * @param updatesByMessage whether active messages without a status carry the updates that use no network atomics
 * @param shortUpdates whether an update of one element is a message with a fixed body
 * @param shortFetches whether that holds for an update that fetches, too
 * @param atomics which updates of aligned integers use the network's atomics
 * @param networkLocks whether the peer's locks are taken with the network's atomics
 */
public record PeerProtocols(
        long rmaThreshold,
        long blockThreshold,
        int maxMessageBytes,
        int maxShortBytes,
        boolean updatesByMessage,
        boolean shortUpdates,
        boolean shortFetches,
        NetworkAtomics atomics,
        boolean networkLocks) {

    /** How far the network's atomics are used. */
    public enum NetworkAtomics {
        NEVER,
        /** They only fetch single integers. Other updates gain from sharing a batch. */
        FOR_FETCHES,
        ALWAYS
    }

    /** How a peer's memory is known to this process. */
    public enum Memory {
        MAPPED,
        /** The peer has published a key for the transport that carries its traffic. */
        REGISTERED,
        /** The peer has failed to register its memory, so only active messages can reach it. */
        UNREGISTERED,
        /** The window is dynamic, so each operation finds out for itself. */
        DYNAMIC
    }

    /**
     * Chooses the protocols for one peer.
     *
     * @param carrier the abilities of the transport that carries the traffic with the peer
     * @param network the atomics of the network, which may also serve the ranks of this node
     */
    public static PeerProtocols choose(
            Capabilities carrier, AtomicCapabilities network, AtomicityMode mode, Memory memory, boolean isRemote) {
        long threshold = memory == Memory.UNREGISTERED ? Long.MAX_VALUE : carrier.rmaThreshold();
        NetworkAtomics atomics = switch (mode.integerAtomics()) {
            case NIC -> NetworkAtomics.ALWAYS;
            case CPU -> isRemote ? NetworkAtomics.FOR_FETCHES : NetworkAtomics.NEVER;
            case MESSAGE -> NetworkAtomics.NEVER;
        };
        boolean takesShortMessages = memory == Memory.REGISTERED || memory == Memory.UNREGISTERED;
        boolean updatesByMessage = takesShortMessages && !mode.emulatesAtOrigin();
        boolean shortUpdates = updatesByMessage && atomics != NetworkAtomics.ALWAYS;
        return new PeerProtocols(
                threshold,
                // One batch carries many short blocks for less than a read or write of each would cost.
                Math.max(threshold, AmEndpoint.MAX_SHORT_BYTES),
                carrier.preferredMessageBytes(),
                takesShortMessages ? (int) Math.min(AmEndpoint.MAX_SHORT_BYTES, threshold - 1) : 0,
                updatesByMessage,
                shortUpdates,
                shortUpdates && atomics == NetworkAtomics.NEVER,
                atomics,
                locksByNetwork(network, mode));
    }

    /**
     * Returns the size from which a block of a put or get is an RMA write or read. A notification is a message, so the data of a notified
     * operation goes along with it if it fits.
     */
    public long threshold(long bytes, boolean isContiguous, boolean isNotified) {
        return isNotified && bytes < maxMessageBytes ? Long.MAX_VALUE : isContiguous ? rmaThreshold : blockThreshold;
    }

    /** Tells whether updates of a type may need the network's atomics, even if the peer's memory is mapped. */
    public boolean needsNetworkAtomics(PredefinedType type) {
        return atomics == NetworkAtomics.ALWAYS && type.isAtomicInteger();
    }

    /** Tells whether a window's locks use the network's atomics. All ranks give the same answer for all peers. */
    public static boolean locksByNetwork(AtomicCapabilities network, AtomicityMode mode) {
        return mode.integerAtomics() == AtomicityMode.IntegerAtomics.NIC
                && network.maxWords(AtomicCapabilities.Operation.ADD, Long.BYTES) > 0
                && network.maxWords(AtomicCapabilities.Operation.SWAP, Long.BYTES) > 0;
    }
}
