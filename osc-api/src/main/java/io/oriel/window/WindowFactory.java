package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.accumulate.AtomicityMode;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.peer.PeerProtocols;
import io.oriel.progress.MessagingCore;
import io.oriel.spi.Host;
import io.oriel.transport.ByteArrays;
import io.oriel.transport.Capabilities;
import io.oriel.transport.Transport;
import io.oriel.window.memory.RetainedSegment;
import io.oriel.window.state.WindowStateLayout;
import io.oriel.wireup.AddressExchange;
import io.oriel.wireup.CollectiveCheck;
import io.oriel.wireup.FileDescriptorReserve;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Creates a window, on all of its ranks or on none. Creation takes two collective rounds, and a failure in either reaches all ranks. Each rank
 * first allocates and registers its memory, and the ranks combine their {@link CreationSummary}s. Each then maps the memory of the other ranks
 * on its node, and assembles the window's components. A shared window takes one more round, and so does one that fetches its peers' records. The first round is repeated if the ranks ask for different numbers of counters.
 */
public final class WindowFactory {
    private final WindowServices services;
    private final MessagingCore core;
    private final RankGroup group;
    private final Flavor flavor;
    private final int[] localRanks;
    private final boolean usesNetwork;

    private final WindowResources resources;

    // What the rounds produce.
    private @Nullable WindowSpec spec;
    private @Nullable WindowInfo info;
    private @Nullable PeerRecord ownRecord;
    private @Nullable WindowComponents components;
    private long stateAddress;
    private long block;
    private int counters;

    public WindowFactory(WindowServices services, RankGroup group, Flavor flavor) {
        this.services = services;
        this.group = group;
        this.flavor = flavor;
        core = services.core;
        resources = new WindowResources(services);
        int[] found = new int[Math.min(group.size(), core.endpoints().localRanks())];
        int count = 0;
        for (int rank = 0; rank < group.size(); rank++) {
            if (PeerConnector.isLocal(core.endpoints(), flavor, group.worldRank(rank))) {
                found[count++] = rank;
            }
        }
        localRanks = Arrays.copyOf(found, count);
        usesNetwork = flavor != Flavor.SHARED && localRanks.length < group.size();
    }

    /** Creates the window. This is collective. The arguments are checked inside, so that one rank's mistake fails all. */
    public WindowLifecycle create(Host host, Supplier<WindowSpec> arguments, @Nullable Map<String, String> userInfo) {
        try {
            CreationSummary all = agree(host, () -> {
                checkArguments(arguments, userInfo);
                return registerMemory();
            });
            var directory = new WindowDirectory(all.id(), group, core, services.peerRecords);
            long[] starts = null;
            if (flavor == Flavor.SHARED) {
                starts = allocateShared(host, all, directory);
            } else {
                fillDirectory(host, all, directory);
            }
            // The network's atomics work only if all ranks have registered their memory for them.
            AtomicityMode mode = all.allRegistered()
                    ? all.mode()
                    : new AtomicityMode(
                            AtomicityMode.IntegerAtomics.MESSAGE, all.mode().emulatesAtOrigin());
            var connector = new PeerConnector(core, group, flavor, directory, mode, starts);
            CollectiveCheck.run(host, () -> {
                checkSharedIsOnOneNode();
                directory.fetch(() -> true, localRanks);
                components = new WindowAssembler(services, resources, group, flavor, localRanks)
                        .assemble(
                                all,
                                mode,
                                connector,
                                Objects.requireNonNull(spec),
                                Objects.requireNonNull(info),
                                stateAddress);
            });
            var lifecycle = new WindowLifecycle(Objects.requireNonNull(components), services, resources::release);
            core.progress().lock().run(() -> {
                // A window that was added after the job had been revoked would stay usable.
                core.idleStrategy().checkFailure();
                services.unreleased.add(lifecycle);
                resources.onRelease(() -> services.unreleased.remove(lifecycle));
            });
            return lifecycle;
        } catch (RuntimeException | Error e) {
            if (core.failure().isSurvived()) {
                // Other ranks may have finished the creation, and begun to use the window.
                core.failure().awaitRevoked();
                services.abandoned.release(block, resources::release);
            } else {
                core.progress().lock().run(resources::release);
            }
            throw e;
        }
    }

    private CreationSummary agree(Host host, Supplier<CreationSummary> own) {
        CreationSummary all = CreationSummary.read(
                CollectiveCheck.allReduce(host, () -> own.get().toBytes(), CreationSummary::combine));
        if (all.fewestCounters() == all.mostCounters()) {
            return all;
        }
        // Some rank's window state is too small, so all ranks begin again with the largest number.
        core.progress().lock().run(resources::release);
        counters = all.mostCounters();
        return agree(host, own);
    }

    private void checkArguments(Supplier<WindowSpec> arguments, @Nullable Map<String, String> userInfo) {
        if (core.endpoints().networkTransport() != null && group.size() > 1) {
            FileDescriptorReserve.requireSpare();
        }
        spec = arguments.get();
        info = WindowInfo.of(core.config(), userInfo);
        counters = Math.max(counters, info.counters());
    }

    private void checkSharedIsOnOneNode() {
        if (flavor == Flavor.SHARED && localRanks.length < group.size()) {
            int remote = IntStream.range(0, group.size())
                    .filter(rank -> Arrays.binarySearch(localRanks, rank) < 0)
                    .findFirst()
                    .orElseThrow();
            throw new OrielException(
                    ErrorClass.RMA_SHARED,
                    "rank " + remote + " is on another node; split the communicator by node first");
        }
    }

    private CreationSummary registerMemory() {
        WindowSpec own = Objects.requireNonNull(spec);
        WindowInfo keys = Objects.requireNonNull(info);
        Capabilities network = usesNetwork
                ? Objects.requireNonNull(core.endpoints().networkTransport()).capabilities()
                : null;
        var mode = new AtomicityMode(
                AtomicitySelector.select(flavor, keys.integerAtomics(), network), keys.emulatesAtOrigin());
        boolean locksByNetwork = PeerProtocols.locksByNetwork(core.endpoints().atomics(), mode);

        stateAddress = resources.allocate(stateBytes(), WindowStateLayout.SPACING);
        if (flavor == Flavor.CREATE) {
            var retained = new RetainedSegment(own.memory(), ErrorClass.BASE);
            resources.onRelease(retained::close);
            block = retained.segment().address();
        } else if (flavor == Flavor.ALLOCATE) {
            block = resources.allocate(own.size(), keys.alignment());
        }
        Transport sharedMemory = core.endpoints().smTransport();
        var record = new PeerRecord(
                own.size(),
                own.unit(),
                block,
                resources.register(sharedMemory, stateAddress, stateBytes()),
                flavor == Flavor.SHARED ? PeerRecord.NO_KEY : resources.register(sharedMemory, block, own.size()),
                usesNetwork && flavor != Flavor.DYNAMIC
                        ? resources.registerWithNetwork(block, own.size())
                        : PeerRecord.NO_KEY,
                locksByNetwork ? resources.registerWithNetwork(stateAddress, stateBytes()) : PeerRecord.NO_KEY);
        ownRecord = record;
        // On one node, every rank maps all others anyway.
        boolean prefetches = !usesNetwork || group.size() <= AddressExchange.prefetchRanks(core.config());
        return new CreationSummary(
                group.rank(),
                services.newWindowId(),
                flavor,
                keys.integerAtomics(),
                AtomicitySelector.offered(flavor, keys.integerAtomics(), network),
                mode,
                counters,
                counters,
                keys.noncontiguous(),
                record.networkData().length > 0 && (!locksByNetwork || record.networkState().length > 0),
                own.size() > 0 ? group.rank() : CreationSummary.NO_RANK,
                ByteArrays.join(prefetches ? List.of(record.toBytes()) : List.of()));
    }

    private void fillDirectory(Host host, CreationSummary all, WindowDirectory directory) {
        byte[][] records = ByteArrays.split(all.records());
        if (records.length == group.size()) {
            for (int rank = 0; rank < records.length; rank++) {
                directory.add(rank, records[rank]);
            }
            return;
        }
        directory.add(group.rank(), Objects.requireNonNull(ownRecord).toBytes());
        // No rank asks for a record before all can answer.
        CollectiveCheck.run(
                host,
                () -> core.progress().lock().run(() -> {
                    services.peerRecords.directories.put(all.id(), directory);
                    resources.onRelease(() -> services.peerRecords.directories.remove(all.id()));
                }));
    }

    /**
     * Allocates the memory of a shared window, now that all sizes are known. Rank 0 allocates all of a contiguous window. The method then returns
     * the offset of each rank's segment, followed by the total, and otherwise null.
     */
    private long @Nullable [] allocateShared(Host host, CreationSummary all, WindowDirectory directory) {
        long[] starts = all.noncontiguous() ? null : starts(ByteArrays.split(all.records()));
        ByteBuffer[] records = CollectiveCheck.allGather(host, () -> {
            PeerRecord own = Objects.requireNonNull(ownRecord);
            long bytes = starts == null ? own.size() : group.rank() == 0 ? starts[group.size()] : 0;
            block = resources.allocate(bytes, Objects.requireNonNull(info).alignment());
            return new PeerRecord(
                            own.size(),
                            own.unit(),
                            block,
                            own.smState(),
                            resources.register(core.endpoints().smTransport(), block, bytes),
                            PeerRecord.NO_KEY,
                            PeerRecord.NO_KEY)
                    .toBytes();
        });
        for (int rank = 0; rank < records.length; rank++) {
            directory.add(rank, records[rank].array());
        }
        return starts;
    }

    private static long[] starts(byte[][] records) {
        long[] starts = new long[records.length + 1];
        for (int rank = 0; rank < records.length; rank++) {
            starts[rank + 1] = starts[rank] + PeerRecord.read(records[rank]).size();
            if (starts[rank + 1] < 0) {
                throw new OrielException(ErrorClass.NO_MEM, "the sum of the ranks' sizes overflows");
            }
        }
        return starts;
    }

    private long stateBytes() {
        return new WindowStateLayout(group.size(), counters).bytes(localRanks.length);
    }
}
