package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.accumulate.LocalAccumulator;
import io.oriel.am.ExposedWindow;
import io.oriel.engine.DefaultEngine;
import io.oriel.epoch.EpochState;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.RankGroup;
import io.oriel.lock.TreeLock;
import io.oriel.peer.PeerTable;
import io.oriel.progress.IdleStrategy;
import io.oriel.progress.ProgressEngine;
import io.oriel.rma.DynamicWindow;
import io.oriel.rma.ProtocolSelector;
import io.oriel.rma.RmaDispatcher;
import io.oriel.spi.Host;
import io.oriel.stats.WindowStats;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.MemoryRegion;
import io.oriel.transport.Transport;
import io.oriel.window.memory.AttachedRegions;
import io.oriel.window.memory.RetainedSegment;
import io.oriel.window.memory.SharedMemory;
import io.oriel.window.state.ReaderIndicator;
import io.oriel.window.state.WindowStateLayout;
import io.oriel.wireup.CollectiveCheck;
import io.oriel.wireup.FileDescriptorReserve;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Creates a window, on all ranks or on none. The ranks agree three times: on their arguments, on the memory that each
 * then got and exposed, and on having mapped that of their node.
 */
public final class WindowFactory {
    private final DefaultEngine engine;
    private final ProgressEngine progress;
    private final Host host;
    private final RankGroup group;
    private final Flavor flavor;

    /** What to undo, newest first, on failure or once all ranks have closed the window. Under the progress guard. */
    private final Deque<Runnable> resources = new ArrayDeque<>();

    private @Nullable WindowSpec spec;
    private @Nullable WindowComponents components;
    private long stateAddress;
    private long block;

    private WindowFactory(DefaultEngine engine, Host host, RankGroup group, Flavor flavor) {
        this.engine = engine;
        this.progress = engine.progress();
        this.host = host;
        this.group = group;
        this.flavor = flavor;
    }

    /** Collective. The plan is made inside, so that one rank's bad argument fails all. */
    public static WindowComponents create(
            DefaultEngine engine, Host host, RankGroup group, Flavor flavor, Supplier<WindowSpec> planner) {
        engine.checkOpen();
        WindowFactory creation = new WindowFactory(engine, host, group, flavor);
        try {
            return creation.run(planner);
        } catch (RuntimeException | Error e) {
            creation.progress.lock().run(creation::release);
            throw e;
        }
    }

    private WindowComponents run(Supplier<WindowSpec> planner) {
        WindowDirectory directory =
                new WindowDirectory(group, progress.endpoints(), CollectiveCheck.allGather(host, () -> offer(planner)));
        directory.setKeys(CollectiveCheck.allGather(host, () -> expose(directory)));
        CollectiveCheck.run(host, () -> components = assemble(directory));
        return Objects.requireNonNull(components);
    }

    private byte[] offer(Supplier<WindowSpec> planner) {
        if (IntStream.range(0, group.size()).map(group::worldRank).anyMatch(progress.endpoints()::usesNetwork)) {
            FileDescriptorReserve.requireSpare();
        }
        WindowSpec chosen = planner.get();
        spec = chosen;
        if (flavor == Flavor.CREATE) {
            RetainedSegment retained = new RetainedSegment(chosen.memory(), ErrorClass.BASE);
            resources.push(retained::close);
            block = retained.segment().address();
        }
        return WindowDirectory.offer(
                flavor,
                chosen,
                progress.endpoints().atomics(),
                engine.closings().newWindowId());
    }

    private byte[] expose(WindowDirectory directory) {
        long controlBytes = new WindowStateLayout(group.size()).bytes();
        stateAddress = allocate(controlBytes, WindowStateLayout.SPACING);
        long bytes = directory.blockBytes(group.rank());
        if (flavor == Flavor.ALLOCATE || flavor == Flavor.SHARED) {
            block = allocate(bytes, Objects.requireNonNull(spec).info().alignment());
        }
        List<byte[]> keys = new ArrayList<>();
        EndpointTable endpoints = progress.endpoints();
        keys.add(expose(endpoints.smTransport(), stateAddress, controlBytes));
        keys.add(expose(endpoints.smTransport(), block, bytes));
        if (directory.usesFabric() && flavor != Flavor.DYNAMIC) {
            keys.add(expose(Objects.requireNonNull(endpoints.networkTransport()), block, bytes));
        }
        return WindowDirectory.keys(block, keys);
    }

    private WindowComponents assemble(WindowDirectory directory) {
        IdleStrategy idleStrategy = progress.idleStrategy();
        long exposed = flavor == Flavor.DYNAMIC ? 0 : directory.size(group.rank());
        WindowStats stats = new WindowStats(engine.stats(), directory.id(), flavor, group, exposed);
        PeerTable peers = new PeerTable(stats, directory::way, engine.switchboard());
        long[] localStates = openNode(directory, peers);
        long base = peers.get(group.rank()).mappedAddress();
        LocalAccumulator accumulator = new LocalAccumulator(
                directory.policy(),
                new ReaderIndicator(WindowStateLayout.ATOMIC_READERS, stateAddress, localStates, idleStrategy),
                idleStrategy);
        AttachedRegions attachments = flavor == Flavor.DYNAMIC ? new AttachedRegions() : null;
        ExposedWindow served = new ExposedWindow(
                directory.id(),
                group.rank(),
                base,
                directory.size(group.rank()),
                stateAddress,
                new WindowStateLayout(group.size()).bytes(),
                accumulator,
                attachments,
                peers::errorsOf);
        ProtocolSelector protocols = new ProtocolSelector(
                stats, directory.policy(), accumulator, progress.endpoints().atomics(), idleStrategy);
        DynamicWindow dynamic = null;
        if (attachments != null) {
            ReaderIndicator leases =
                    new ReaderIndicator(WindowStateLayout.ATTACHMENT_READERS, stateAddress, localStates, idleStrategy);
            dynamic = new DynamicWindow(peers, protocols, attachments, stateAddress, leases, progress);
            resources.push(attachments::releaseAll);
        }
        EpochState epochs =
                new EpochState(peers, stateAddress, treeLock(directory, peers), flavor == Flavor.SHARED, idleStrategy);
        WindowSpec own = Objects.requireNonNull(spec);
        RmaDispatcher dispatcher = new RmaDispatcher(peers, protocols, dynamic);
        WindowInfo windowInfo = own.info().withMode(directory.policy());
        return new WindowComponents(
                flavor,
                own,
                base,
                directory.firstRankWithMemory(),
                peers,
                epochs,
                directory.policy(),
                accumulator,
                dispatcher,
                windowInfo,
                dynamic,
                register(served));
    }

    /** Opens the ranks of this node now, while a failure can still be shared, and returns their control blocks. */
    private long[] openNode(WindowDirectory directory, PeerTable peers) {
        long[] controls = new long[group.size()];
        int near = 0;
        for (int rank = 0; rank < group.size(); rank++) {
            if (directory.isMapped(rank)) {
                controls[near++] = peers.get(rank).stateAddress();
            } else if (flavor == Flavor.SHARED) {
                throw new OrielException(
                        ErrorClass.RMA_SHARED,
                        "rank " + rank + " is on another node; split the communicator by node first");
            }
        }
        return Arrays.copyOf(controls, near);
    }

    /** Returns this rank's part of the global lock, unless all ranks map each other and so can share one word. */
    private @Nullable TreeLock treeLock(WindowDirectory directory, PeerTable peers) {
        if (!directory.usesFabric()) {
            return null;
        }
        resources.push(() -> engine.globalLocks().remove(directory.id()));
        return engine.globalLocks().add(peers, stateAddress);
    }

    private WindowFreeProtocol.Barrier register(ExposedWindow served) {
        return progress.lock().call(() -> {
            engine.switchboard().add(served);
            resources.push(() -> engine.switchboard().remove(served.id()));
            resources.push(() -> engine.closings().remove(served.id()));
            return engine.closings().add(served.id(), group, this::release);
        });
    }

    private long allocate(long bytes, long alignment) {
        long address = SharedMemory.allocate(bytes, alignment);
        resources.push(() -> SharedMemory.free(address, bytes));
        return address;
    }

    private byte[] expose(Transport transport, long address, long bytes) {
        MemoryRegion registration = transport.register(address, bytes, Transport.Access.READ_WRITE);
        resources.push(registration::close);
        return registration.remoteKey();
    }

    private void release() {
        while (!resources.isEmpty()) {
            resources.pop().run();
        }
    }
}
