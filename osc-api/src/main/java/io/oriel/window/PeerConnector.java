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
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Unpacks the keys in a rank's record when a worker first accesses that rank. */
final class PeerConnector implements PeerTable.Connector {
    private final MessagingCore core;
    private final RankGroup group;
    private final Flavor flavor;
    private final WindowDirectory directory;
    private final AtomicityMode mode;
    private final long @Nullable [] starts;

    /** @param starts the offset of each rank's segment in rank 0's block, or null unless the window is shared and contiguous */
    PeerConnector(
            MessagingCore core,
            RankGroup group,
            Flavor flavor,
            WindowDirectory directory,
            AtomicityMode mode,
            long @Nullable [] starts) {
        this.core = core;
        this.group = group;
        this.flavor = flavor;
        this.directory = directory;
        this.mode = mode;
        this.starts = starts;
    }

    /** Tells whether a window reaches a rank through shared memory. A shared window does on one node, whatever the job's transport. */
    static boolean isLocal(EndpointTable endpoints, Flavor flavor, int worldRank) {
        return flavor == Flavor.SHARED ? endpoints.isLocal(worldRank) : !endpoints.usesNetwork(worldRank);
    }

    private boolean isLocal(int rank) {
        return isLocal(core.endpoints(), flavor, group.worldRank(rank));
    }

    @Override
    public void prepare(int rank, BooleanSupplier isWanted) {
        directory.fetch(isWanted, rank);
    }

    @Override
    public WindowPeer.Access connect(int rank, EndpointTable endpoints) {
        if (isLocal(rank)) {
            return connectLocal(rank, endpoints);
        }
        // A further worker that cannot be opened fails only the call.
        endpoints.workerTo(group.worldRank(rank));
        try {
            PeerRecord theirs = directory.get(rank);
            RemoteMemory data = theirs.networkData().length == 0
                    ? null
                    : endpoints.remote(group.worldRank(rank)).unpackKey(theirs.networkData());
            return access(rank, endpoints, theirs, theirs.base(), wholeOf(theirs, data), 0);
        } catch (OrielException e) {
            // The caller may be in the middle of a fence or a lock, and the other ranks would wait for it for ever.
            core.failure().record(e);
            throw e;
        }
    }

    private WindowPeer.Access connectLocal(int rank, EndpointTable endpoints) {
        PeerRecord theirs = directory.get(rank);
        Endpoint endpoint = endpoints.local(group.worldRank(rank));
        long state = endpoint.unpackKey(theirs.smState()).mappedAddress();
        if (starts != null) {
            long start = endpoints
                            .local(group.worldRank(0))
                            .unpackKey(directory.get(0).smData())
                            .mappedAddress()
                    + starts[rank];
            return access(rank, endpoints, theirs, start, new TargetRange(0, theirs.size(), start, null), state);
        }
        RemoteMemory data = flavor == Flavor.DYNAMIC ? null : endpoint.unpackKey(theirs.smData());
        return access(rank, endpoints, theirs, theirs.base(), wholeOf(theirs, data), state);
    }

    private WindowPeer.Access access(
            int rank, EndpointTable endpoints, PeerRecord theirs, long base, TargetRange range, long state) {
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
        return new WindowPeer.Access(theirs.unit(), base, range, state, atomics, stateAtomics, protocols);
    }

    private TargetRange wholeOf(PeerRecord theirs, @Nullable RemoteMemory data) {
        return flavor == Flavor.DYNAMIC
                ? TargetRange.AM_ONLY
                : new TargetRange(0, theirs.size(), data == null ? 0 : data.mappedAddress(), data);
    }
}
