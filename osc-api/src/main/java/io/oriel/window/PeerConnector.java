package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.accumulate.AtomicityMode.IntegerAtomics;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.peer.TargetRange;
import io.oriel.peer.WindowPeer;
import io.oriel.progress.MessagingCore;
import io.oriel.transport.ByteArrays;
import io.oriel.transport.Endpoint;
import io.oriel.transport.RemoteMemory;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Keeps the remote keys that a window's ranks have exchanged, and unpacks a rank's keys when it is first accessed. */
final class PeerConnector {
    // The parts of what a rank publishes. The last is present only if the window uses the network.
    private static final int BASE = 0;
    private static final int SM_STATE_KEY = 1;
    private static final int SM_DATA_KEY = 2;
    private static final int NETWORK_DATA_KEY = 3;

    private final MessagingCore core;
    private final RankGroup group;
    private final Flavor flavor;
    private final WindowDirectory directory;
    private final IntegerAtomics integerAtomics;

    /** The keys of all ranks in one array, to save memory. Of a remote rank it has only the base and the network's key. */
    private final byte[] keys;

    /** The index at which each rank's keys start, and then the length of the array. */
    private final int[] keyStarts;

    PeerConnector(
            MessagingCore core,
            RankGroup group,
            Flavor flavor,
            WindowDirectory directory,
            IntegerAtomics integerAtomics,
            ByteBuffer[] published) {
        this.core = core;
        this.group = group;
        this.flavor = flavor;
        this.directory = directory;
        this.integerAtomics = integerAtomics;
        var kept = new ByteArrayOutputStream();
        keyStarts = new int[published.length + 1];
        for (int rank = 0; rank < published.length; rank++) {
            byte[][] parts = ByteArrays.split(published[rank]);
            if (isLocal(rank)) {
                kept.writeBytes(ByteArrays.join(List.of(parts)));
            } else if (parts.length > NETWORK_DATA_KEY) {
                kept.writeBytes(parts[BASE]);
                kept.writeBytes(parts[NETWORK_DATA_KEY]);
            }
            keyStarts[rank + 1] = kept.size();
        }
        keys = kept.toByteArray();
    }

    /** Returns what a rank publishes, given the address of its memory and its keys in the order of the parts above. */
    static byte[] publish(long base, List<byte[]> keys) {
        List<byte[]> parts = new ArrayList<>(keys);
        parts.addFirst(ByteBuffer.allocate(Long.BYTES).putLong(base).array());
        return ByteArrays.join(parts);
    }

    /** Tells whether a rank is reached through shared memory. In a shared window it is, whatever the job's transport. */
    boolean isLocal(int rank) {
        int worldRank = group.worldRank(rank);
        return flavor == Flavor.SHARED
                ? core.endpoints().isLocal(worldRank)
                : !core.endpoints().usesNetwork(worldRank);
    }

    WindowPeer.Access connect(int rank) {
        return isLocal(rank) ? connectLocal(rank) : connectRemote(rank);
    }

    private WindowPeer.Access connectLocal(int rank) {
        byte[][] theirs = ByteArrays.split(keysOf(rank));
        Endpoint endpoint = core.endpoints().local(group.worldRank(rank));
        long state = endpoint.unpackKey(theirs[SM_STATE_KEY]).mappedAddress();
        long unit = directory.unit(rank);
        if (flavor == Flavor.DYNAMIC) {
            return new WindowPeer.Access(unit, 0, TargetRange.AM_ONLY, state, null);
        }
        if (directory.offsetInSharedBlock(rank) >= 0) {
            RemoteMemory block =
                    core.endpoints().local(group.worldRank(0)).unpackKey(ByteArrays.split(keysOf(0))[SM_DATA_KEY]);
            long start = block.mappedAddress() + directory.offsetInSharedBlock(rank);
            return new WindowPeer.Access(
                    unit, start, new TargetRange(0, directory.size(rank), start, null), state, null);
        }
        RemoteMemory data = endpoint.unpackKey(theirs[SM_DATA_KEY]);
        RemoteMemory atomics = integerAtomics == IntegerAtomics.NIC
                ? core.endpoints().remote(group.worldRank(rank)).unpackKey(theirs[NETWORK_DATA_KEY])
                : null;
        return new WindowPeer.Access(
                unit, ByteBuffer.wrap(theirs[BASE]).getLong(), wholeOf(rank, data), state, atomics);
    }

    /** The window state of a remote rank is reached only by active messages, so it has no key. */
    private WindowPeer.Access connectRemote(int rank) {
        if (flavor == Flavor.DYNAMIC) {
            return new WindowPeer.Access(directory.unit(rank), 0, TargetRange.AM_ONLY, 0, null);
        }
        ByteBuffer theirs = keysOf(rank);
        long base = theirs.getLong();
        byte[] key = new byte[theirs.remaining()];
        theirs.get(key);
        try {
            RemoteMemory data = core.endpoints().remote(group.worldRank(rank)).unpackKey(key);
            RemoteMemory atomics = integerAtomics == IntegerAtomics.MESSAGE ? null : data;
            return new WindowPeer.Access(directory.unit(rank), base, wholeOf(rank, data), 0, atomics);
        } catch (OrielException e) {
            // The caller may be in the middle of a fence or a lock, and the other ranks would wait for it for ever.
            core.failure().record(e);
            throw e;
        }
    }

    private TargetRange wholeOf(int rank, RemoteMemory data) {
        return new TargetRange(0, directory.size(rank), data.mappedAddress(), data);
    }

    private ByteBuffer keysOf(int rank) {
        return ByteBuffer.wrap(keys, keyStarts[rank], keyStarts[rank + 1] - keyStarts[rank]);
    }
}
