package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.accumulate.AtomicityMode;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.peer.PeerProtocols;
import io.oriel.peer.PeerTable;
import io.oriel.peer.TargetRange;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.MessagingCore;
import io.oriel.transport.Endpoint;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.RemoteMemory;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Keeps the remote keys that a window's ranks have exchanged, and unpacks a rank's keys when a worker first accesses it. */
final class PeerConnector implements PeerTable.Connector {
    /**
     * What a rank publishes. A key is empty if the window does not need it, or if the rank has failed to register the memory.
     *
     * @param base the address of its memory
     */
    @SuppressWarnings("ArrayRecordComponent") // These records are never compared.
    record Keys(long base, byte[] smState, byte[] smData, byte[] networkData, byte[] networkState) {
        static final byte[] NO_KEY = {};

        byte[] toBytes() {
            byte[][] parts = {smState, smData, networkData, networkState};
            ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES
                            + parts.length * Character.BYTES
                            + smState.length
                            + smData.length
                            + networkData.length
                            + networkState.length)
                    .putLong(base);
            for (byte[] key : parts) {
                bytes.putChar((char) key.length).put(key);
            }
            return bytes.array();
        }

        static Keys read(ByteBuffer from) {
            return new Keys(from.getLong(), readKey(from), readKey(from), readKey(from), readKey(from));
        }

        private static byte[] readKey(ByteBuffer from) {
            byte[] key = new byte[from.getChar()];
            from.get(key);
            return key;
        }
    }

    private final MessagingCore core;
    private final RankGroup group;
    private final Flavor flavor;
    private final WindowDirectory directory;
    private final AtomicityMode mode;

    /** The keys of all ranks in one array, to save memory. Of a remote rank it has only the network's. */
    private final byte[] keys;

    /** The index at which each rank's keys start. */
    private final int[] keyStarts;

    PeerConnector(
            MessagingCore core,
            RankGroup group,
            Flavor flavor,
            WindowDirectory directory,
            AtomicityMode wanted,
            ByteBuffer[] published) {
        this.core = core;
        this.group = group;
        this.flavor = flavor;
        this.directory = directory;
        boolean locksByNetwork = PeerProtocols.locksByNetwork(core.endpoints().atomics(), wanted);
        boolean allRegistered = true;
        var kept = new ByteArrayOutputStream();
        keyStarts = new int[published.length];
        for (int rank = 0; rank < published.length; rank++) {
            Keys theirs = Keys.read(published[rank]);
            allRegistered &= theirs.networkData().length > 0 && (!locksByNetwork || theirs.networkState().length > 0);
            keyStarts[rank] = kept.size();
            kept.writeBytes((isLocal(rank)
                            ? theirs
                            : new Keys(
                                    theirs.base(),
                                    Keys.NO_KEY,
                                    Keys.NO_KEY,
                                    theirs.networkData(),
                                    theirs.networkState()))
                    .toBytes());
        }
        keys = kept.toByteArray();
        mode = allRegistered
                ? wanted
                : new AtomicityMode(AtomicityMode.IntegerAtomics.MESSAGE, wanted.emulatesAtOrigin());
    }

    /** Returns the window's mode. It uses the network's atomics only if all ranks have registered their memory for them. */
    AtomicityMode mode() {
        return mode;
    }

    /** Tells whether a rank is reached through shared memory. In a shared window it is, whatever the job's transport. */
    boolean isLocal(int rank) {
        int worldRank = group.worldRank(rank);
        return flavor == Flavor.SHARED
                ? core.endpoints().isLocal(worldRank)
                : !core.endpoints().usesNetwork(worldRank);
    }

    @Override
    public WindowPeer.Access connect(int rank, EndpointTable endpoints) {
        if (isLocal(rank)) {
            return connectLocal(rank, endpoints);
        }
        // A further worker that cannot be opened fails only the call.
        endpoints.workerTo(group.worldRank(rank));
        try {
            Keys theirs = keysOf(rank);
            RemoteMemory data = theirs.networkData().length == 0
                    ? null
                    : endpoints.remote(group.worldRank(rank)).unpackKey(theirs.networkData());
            return access(rank, endpoints, theirs, theirs.base(), wholeOf(rank, data), 0);
        } catch (OrielException e) {
            // The caller may be in the middle of a fence or a lock, and the other ranks would wait for it for ever.
            core.failure().record(e);
            throw e;
        }
    }

    private WindowPeer.Access connectLocal(int rank, EndpointTable endpoints) {
        Keys theirs = keysOf(rank);
        Endpoint endpoint = endpoints.local(group.worldRank(rank));
        long state = endpoint.unpackKey(theirs.smState()).mappedAddress();
        if (directory.offsetInSharedBlock(rank) >= 0) {
            long start = endpoints
                            .local(group.worldRank(0))
                            .unpackKey(keysOf(0).smData())
                            .mappedAddress()
                    + directory.offsetInSharedBlock(rank);
            return access(rank, endpoints, theirs, start, new TargetRange(0, directory.size(rank), start, null), state);
        }
        RemoteMemory data = flavor == Flavor.DYNAMIC ? null : endpoint.unpackKey(theirs.smData());
        return access(rank, endpoints, theirs, theirs.base(), wholeOf(rank, data), state);
    }

    private WindowPeer.Access access(
            int rank, EndpointTable endpoints, Keys theirs, long base, TargetRange range, long state) {
        int worldRank = group.worldRank(rank);
        PeerProtocols.Memory memory;
        if (flavor == Flavor.DYNAMIC) {
            memory = PeerProtocols.Memory.DYNAMIC;
        } else if (range.mappedAddress() != 0) {
            memory = PeerProtocols.Memory.MAPPED;
        } else {
            memory = range.memory() != null ? PeerProtocols.Memory.REGISTERED : PeerProtocols.Memory.UNREGISTERED;
        }
        PeerProtocols protocols = PeerProtocols.choose(
                endpoints.transportTo(worldRank).capabilities(), endpoints.atomics(), mode, memory, !isLocal(rank));
        RemoteMemory atomics = null;
        if (protocols.atomics() != PeerProtocols.NetworkAtomics.NEVER) {
            atomics = isLocal(rank) ? endpoints.remote(worldRank).unpackKey(theirs.networkData()) : range.memory();
        }
        RemoteMemory stateAtomics =
                protocols.networkLocks() ? endpoints.remote(worldRank).unpackKey(theirs.networkState()) : null;
        return new WindowPeer.Access(directory.unit(rank), base, range, state, atomics, stateAtomics, protocols);
    }

    private TargetRange wholeOf(int rank, @Nullable RemoteMemory data) {
        return flavor == Flavor.DYNAMIC
                ? TargetRange.AM_ONLY
                : new TargetRange(0, directory.size(rank), data == null ? 0 : data.mappedAddress(), data);
    }

    private Keys keysOf(int rank) {
        return Keys.read(ByteBuffer.wrap(keys).position(keyStarts[rank]));
    }
}
