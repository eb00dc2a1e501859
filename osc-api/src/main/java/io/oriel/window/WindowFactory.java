package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.accumulate.AtomicityMode;
import io.oriel.accumulate.LocalAccumulator;
import io.oriel.am.ExposedWindow;
import io.oriel.epoch.EpochState;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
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
import io.oriel.spi.Host;
import io.oriel.stats.WindowStats;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.OwnedBlock;
import io.oriel.transport.Transport;
import io.oriel.window.memory.AttachedRegions;
import io.oriel.window.memory.RetainedSegment;
import io.oriel.window.memory.SharedMemory;
import io.oriel.window.state.ReaderIndicator;
import io.oriel.window.state.WindowStateLayout;
import io.oriel.wireup.CollectiveCheck;
import io.oriel.wireup.FileDescriptorReserve;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Creates a window, on all of its ranks or on none. Creation takes three collective rounds, and a failure in any of them
 * reaches all ranks. The ranks first exchange their arguments. Each then allocates and registers its memory, and publishes
 * the keys. Finally each maps the memory of the other ranks on its node, and assembles the window's components.
 */
public final class WindowFactory {
    private final WindowServices services;
    private final MessagingCore core;
    private final RankGroup group;
    private final Flavor flavor;
    private final boolean usesNetwork;

    /** What to undo, newest first, if creation fails or once all ranks have closed the window. */
    private final Deque<Runnable> resources = new ArrayDeque<>();

    // What the rounds produce.
    private @Nullable WindowSpec spec;
    private @Nullable WindowInfo info;
    private @Nullable WindowComponents components;
    private long stateAddress;
    private long block;
    private int counters;

    public WindowFactory(WindowServices services, RankGroup group, Flavor flavor) {
        this.services = services;
        this.group = group;
        this.flavor = flavor;
        core = services.core;
        usesNetwork = flavor != Flavor.SHARED && anyPeerUsesNetwork();
    }

    /** Creates the window. This is collective. The arguments are checked inside, so that one rank's mistake fails all. */
    public WindowLifecycle create(Host host, Supplier<WindowSpec> arguments, @Nullable Map<String, String> userInfo) {
        try {
            CreationArguments[] all = CreationArguments.readAll(
                    CollectiveCheck.allGather(host, () -> checkArguments(arguments, userInfo)));
            var directory = new WindowDirectory(group, all);
            for (CreationArguments theirs : all) {
                counters = Math.max(counters, theirs.counters());
            }
            AtomicityMode mode = AtomicitySelector.select(
                    all,
                    usesNetwork
                            ? Objects.requireNonNull(core.endpoints().networkTransport())
                                    .capabilities()
                            : null);
            ByteBuffer[] keys = CollectiveCheck.allGather(host, () -> registerMemory(directory, mode));
            var connector = new PeerConnector(core, group, flavor, directory, mode, keys);
            CollectiveCheck.run(host, () -> components = assemble(all[0].id(), directory, connector));
            var lifecycle = new WindowLifecycle(Objects.requireNonNull(components), services, this::release);
            core.progress().lock().run(() -> {
                // A window that was added after the job had been revoked would stay usable.
                core.idleStrategy().checkFailure();
                services.unreleased.add(lifecycle);
                resources.push(() -> services.unreleased.remove(lifecycle));
            });
            return lifecycle;
        } catch (RuntimeException | Error e) {
            if (core.failure().isSurvived()) {
                // Other ranks may have finished the creation, and begun to use the window.
                core.failure().awaitRevoked();
                services.abandoned.release(block, this::release);
            } else {
                core.progress().lock().run(this::release);
            }
            throw e;
        }
    }

    private boolean anyPeerUsesNetwork() {
        return IntStream.range(0, group.size()).map(group::worldRank).anyMatch(core.endpoints()::usesNetwork);
    }

    private byte[] checkArguments(Supplier<WindowSpec> arguments, @Nullable Map<String, String> userInfo) {
        if (anyPeerUsesNetwork()) {
            FileDescriptorReserve.requireSpare();
        }
        spec = arguments.get();
        info = WindowInfo.of(core.config(), userInfo);
        if (flavor == Flavor.CREATE) {
            var retained = new RetainedSegment(spec.memory(), ErrorClass.BASE);
            resources.push(retained::close);
            block = retained.segment().address();
        }
        return new CreationArguments(
                        flavor,
                        info.noncontiguous(),
                        info.integerAtomics(),
                        info.emulatesAtOrigin(),
                        info.counters(),
                        AtomicitySelector.bestOf(core.endpoints().atomics()),
                        spec.size(),
                        spec.unit(),
                        services.newWindowId())
                .toBytes();
    }

    private byte[] registerMemory(WindowDirectory directory, AtomicityMode mode) {
        long stateBytes = stateBytes();
        stateAddress = allocate(stateBytes, WindowStateLayout.SPACING);
        long bytes = directory.blockBytes(group.rank());
        if (flavor == Flavor.ALLOCATE || flavor == Flavor.SHARED) {
            block = allocate(bytes, Objects.requireNonNull(info).alignment());
        }
        Transport sharedMemory = core.endpoints().smTransport();
        boolean locksByNetwork = PeerProtocols.locksByNetwork(core.endpoints().atomics(), mode);
        return new PeerConnector.Keys(
                        block,
                        register(sharedMemory, stateAddress, stateBytes),
                        register(sharedMemory, block, bytes),
                        usesNetwork && flavor != Flavor.DYNAMIC
                                ? registerWithNetwork(block, bytes)
                                : PeerConnector.Keys.NO_KEY,
                        locksByNetwork ? registerWithNetwork(stateAddress, stateBytes) : PeerConnector.Keys.NO_KEY)
                .toBytes();
    }

    private WindowComponents assemble(long id, WindowDirectory directory, PeerConnector connector) {
        AtomicityMode mode = connector.mode();
        IdleStrategy idleStrategy = core.idleStrategy();
        long size = directory.size(group.rank());
        var stats = new WindowStats(services.stats(), id, flavor, group, flavor == Flavor.DYNAMIC ? 0 : size);
        EngineListener listener = services.listener();
        var peers = new PeerTable(
                stats,
                connector,
                services.amEndpoints,
                services.confinedGetHint,
                servesPeers(size),
                listener == null ? null : listener.windowCreated(stats));
        long[] localStates = connectLocalPeers(connector, peers);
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
            resources.push(attachments::releaseAll);
        }
        var epochs = new EpochState(peers, stateAddress, treeLock(peers, mode), flavor == Flavor.SHARED, idleStrategy);

        var exposed =
                new ExposedWindow(id, group.rank(), base, size, stateAddress, stateBytes(), accumulator, attachments);
        return new WindowComponents(
                flavor,
                Objects.requireNonNull(spec),
                base,
                directory.firstRankWithMemory(),
                peers,
                epochs,
                new RmaDispatcher(peers, protocols, dynamic),
                new Notifications(peers, epochs, services.amEndpoints, stateAddress, counters),
                Objects.requireNonNull(info).withChoices(mode, counters),
                dynamic,
                expose(exposed, stats));
    }

    private long stateBytes() {
        return new WindowStateLayout(group.size()).bytes(counters);
    }

    /** Tells whether another rank may have to reach this one's memory by messages. */
    private boolean servesPeers(long size) {
        boolean isPrivate = flavor == Flavor.CREATE && size > 0 && OwnedBlock.find(block, size) == null;
        return group.size() > 1 && (usesNetwork || isPrivate || flavor == Flavor.DYNAMIC);
    }

    /** Maps the ranks of this node now, while a failure can still reach all ranks. Returns their states' addresses. */
    private long[] connectLocalPeers(PeerConnector connector, PeerTable peers) {
        long[] states = new long[group.size()];
        int count = 0;
        for (int rank = 0; rank < group.size(); rank++) {
            if (connector.isLocal(rank)) {
                states[count++] = peers.get(rank).stateAddress();
            } else if (flavor == Flavor.SHARED) {
                throw new OrielException(
                        ErrorClass.RMA_SHARED,
                        "rank " + rank + " is on another node; split the communicator by node first");
            }
        }
        return Arrays.copyOf(states, count);
    }

    /** Returns this rank's part of the global lock. It is null if all ranks can update one word without messages. */
    private @Nullable TreeLock treeLock(PeerTable peers, AtomicityMode mode) {
        if (!usesNetwork || PeerProtocols.locksByNetwork(core.endpoints().atomics(), mode)) {
            return null;
        }
        resources.push(() -> services.treeLocks.remove(peers.windowId()));
        return services.treeLocks.add(peers, stateAddress);
    }

    /** Lets active messages reach the window, and returns the barrier that will release it. */
    private WindowFreeProtocol.Barrier expose(ExposedWindow window, WindowStats stats) {
        return core.progress().lock().call(() -> {
            services.exposed.put(window.id(), window);
            resources.push(() -> services.exposed.remove(window.id()));
            resources.push(() -> services.freeProtocol.remove(window.id()));
            return services.freeProtocol.add(stats, group, this::release);
        });
    }

    private long allocate(long bytes, long alignment) {
        long address = SharedMemory.allocate(bytes, alignment);
        resources.push(() -> OwnedBlock.free(address));
        return address;
    }

    private byte[] register(Transport transport, long address, long bytes) {
        MemoryRegion registration = transport.register(address, bytes, Transport.Access.READ_WRITE);
        resources.push(registration::close);
        return registration.remoteKey();
    }

    /** Returns no key if the network refuses the memory, as it does at the limit on locked memory. */
    private byte[] registerWithNetwork(long address, long bytes) {
        try {
            return register(Objects.requireNonNull(core.endpoints().networkTransport()), address, bytes);
        } catch (OrielException e) {
            System.getLogger("io.oriel")
                    .log(
                            services.hasWarnedOfRegistration.getAndSet(true)
                                    ? System.Logger.Level.DEBUG
                                    : System.Logger.Level.WARNING,
                            "other ranks reach a window of rank "
                                    + core.endpoints().selfRank() + " only by messages, which is slower: "
                                    + e.reason());
            return PeerConnector.Keys.NO_KEY;
        }
    }

    private void release() {
        while (!resources.isEmpty()) {
            resources.pop().run();
        }
    }
}
