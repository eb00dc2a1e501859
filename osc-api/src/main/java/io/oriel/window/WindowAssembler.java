package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.accumulate.AtomicityMode;
import io.oriel.accumulate.LocalAccumulator;
import io.oriel.am.ExposedWindow;
import io.oriel.epoch.EpochState;
import io.oriel.group.RankGroup;
import io.oriel.listener.EngineListener;
import io.oriel.lock.TreeLock;
import io.oriel.peer.PeerProtocols;
import io.oriel.peer.PeerTable;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.MessagingCore;
import io.oriel.rma.DynamicWindow;
import io.oriel.rma.Notifications;
import io.oriel.rma.RmaDispatcher;
import io.oriel.rma.RmaProtocols;
import io.oriel.stats.WindowStats;
import io.oriel.transport.OwnedBlock;
import io.oriel.window.memory.AttachedRegions;
import io.oriel.window.state.PscwPartners;
import io.oriel.window.state.ReaderIndicator;
import io.oriel.window.state.WindowStateLayout;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Builds one rank's {@link WindowComponents} in the last round of a window's creation, and lets messages reach them.
 *
 * @param localRanks the ranks that this one reaches through shared memory, in ascending order
 */
@SuppressWarnings("ArrayRecordComponent") // These records are never compared.
record WindowAssembler(
        WindowServices services, WindowResources resources, RankGroup group, Flavor flavor, int[] localRanks) {
    WindowComponents assemble(
            CreationSummary all,
            AtomicityMode mode,
            PeerConnector connector,
            WindowSpec spec,
            WindowInfo info,
            long stateAddress) {
        MessagingCore core = services.core;
        int counters = all.mostCounters();
        long id = all.id();
        IdleStrategy idleStrategy = core.idleStrategy();
        long size = spec.size();
        var stats = new WindowStats(services.stats(), id, flavor, group, flavor == Flavor.DYNAMIC ? 0 : size);
        EngineListener listener = services.listener();
        var peers = new PeerTable(
                stats,
                connector,
                services.amEndpoints,
                services.confinedGetHint,
                servesPeers(spec),
                listener == null ? null : listener.windowCreated(stats));
        // The ranks of this node are mapped now, while a failure can still reach all ranks.
        long[] localStates = new long[localRanks.length];
        Arrays.setAll(localStates, index -> peers.get(localRanks[index]).stateAddress());
        long base = peers.get(group.rank()).mappedAddress();
        var atomicReaders =
                new ReaderIndicator(WindowStateLayout.ATOMIC_READERS, stateAddress, localStates, idleStrategy);
        var accumulator = new LocalAccumulator(mode, atomicReaders, idleStrategy);
        var protocols =
                new RmaProtocols(peers, mode, accumulator, core.endpoints().atomics(), idleStrategy);
        AttachedRegions attachments = flavor == Flavor.DYNAMIC ? new AttachedRegions() : null;
        DynamicWindow dynamic = null;
        if (attachments != null) {
            var readers =
                    new ReaderIndicator(WindowStateLayout.ATTACHMENT_READERS, stateAddress, localStates, idleStrategy);
            dynamic = new DynamicWindow(peers, protocols, attachments, stateAddress, readers, core);
            resources.onRelease(attachments::releaseAll);
        }
        var layout = new WindowStateLayout(group.size(), counters);
        var partners = new PscwPartners(group.size(), localRanks, layout, stateAddress);
        var epochs = new EpochState(
                peers,
                stateAddress,
                partners,
                treeLock(peers, mode, stateAddress),
                flavor == Flavor.SHARED,
                idleStrategy);

        var exposed = new ExposedWindow(
                id,
                group.rank(),
                base,
                size,
                stateAddress,
                layout.bytes(localRanks.length),
                accumulator,
                partners,
                attachments);
        return new WindowComponents(
                flavor,
                spec,
                base,
                all.firstRankWithMemory() == CreationSummary.NO_RANK ? 0 : all.firstRankWithMemory(),
                peers,
                epochs,
                new RmaDispatcher(peers, protocols, dynamic),
                new Notifications(peers, epochs, services.amEndpoints, layout, stateAddress, counters),
                info.withChoices(mode, counters),
                dynamic,
                expose(exposed, stats));
    }

    /** Tells whether another rank may have to reach this one's memory by messages. */
    private boolean servesPeers(WindowSpec spec) {
        boolean isPrivate = spec.memory() != null
                && spec.size() > 0
                && OwnedBlock.find(spec.memory().address(), spec.size()) == null;
        return group.size() > 1 && (usesNetwork() || isPrivate || flavor == Flavor.DYNAMIC);
    }

    /** Returns this rank's part of the global lock. It is null if all ranks can update one word without messages. */
    private @Nullable TreeLock treeLock(PeerTable peers, AtomicityMode mode, long stateAddress) {
        if (!usesNetwork()
                || PeerProtocols.locksByNetwork(services.core.endpoints().atomics(), mode)) {
            return null;
        }
        resources.onRelease(() -> services.treeLocks.remove(peers.windowId()));
        return services.treeLocks.add(peers, stateAddress);
    }

    /** Lets active messages reach the window, and returns the barrier that will release it. */
    private WindowFreeProtocol.Barrier expose(ExposedWindow window, WindowStats stats) {
        return services.core.progress().lock().call(() -> {
            services.exposed.put(window.id(), window);
            resources.onRelease(() -> services.exposed.remove(window.id()));
            resources.onRelease(() -> services.freeProtocol.remove(window.id()));
            return services.freeProtocol.add(stats, group, resources::release);
        });
    }

    private boolean usesNetwork() {
        return localRanks.length < group.size();
    }
}
