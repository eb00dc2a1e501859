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
    private final DefaultEngine core;
    private final ProgressEngine progress;
    private final Host host;
    private final RankGroup group;
    private final Flavor flavor;

    /** What to undo, newest first, on failure or once all ranks have closed the window. Under the progress guard. */
    private final Deque<Runnable> resources = new ArrayDeque<>();

    private @Nullable WindowSpec plan;
    private @Nullable WindowComponents parts;
    private long control;
    private long block;

    private WindowFactory(DefaultEngine core, Host host, RankGroup group, Flavor flavor) {
        this.core = core;
        this.progress = core.progress();
        this.host = host;
        this.group = group;
        this.flavor = flavor;
    }

    /** Collective. The plan is made inside, so that one rank's bad argument fails all. */
    public static WindowComponents create(
            DefaultEngine core, Host host, RankGroup group, Flavor flavor, Supplier<WindowSpec> planner) {
        core.checkOpen();
        WindowFactory creation = new WindowFactory(core, host, group, flavor);
        try {
            return creation.run(planner);
        } catch (RuntimeException | Error e) {
            creation.progress.guard().run(creation::release);
            throw e;
        }
    }

    private WindowComponents run(Supplier<WindowSpec> planner) {
        WindowDirectory roster =
                new WindowDirectory(group, progress.links(), CollectiveCheck.gather(host, () -> offer(planner)));
        roster.setKeys(CollectiveCheck.gather(host, () -> expose(roster)));
        CollectiveCheck.run(host, () -> parts = assemble(roster));
        return Objects.requireNonNull(parts);
    }

    private byte[] offer(Supplier<WindowSpec> planner) {
        if (IntStream.range(0, group.size()).map(group::process).anyMatch(progress.links()::usesFabric)) {
            FileDescriptorReserve.requireSpare();
        }
        WindowSpec chosen = planner.get();
        plan = chosen;
        if (flavor == Flavor.CREATE) {
            RetainedSegment pin = new RetainedSegment(chosen.memory(), ErrorClass.BASE);
            resources.push(pin::close);
            block = pin.segment().address();
        }
        return WindowDirectory.offer(
                flavor, chosen, progress.links().atomics(), core.closings().newWindowId());
    }

    private byte[] expose(WindowDirectory roster) {
        long controlBytes = new WindowStateLayout(group.size()).bytes();
        control = allocate(controlBytes, WindowStateLayout.LINE);
        long bytes = roster.blockBytes(group.rank());
        if (flavor == Flavor.ALLOCATE || flavor == Flavor.SHARED) {
            block = allocate(bytes, Objects.requireNonNull(plan).hints().alignment());
        }
        List<byte[]> keys = new ArrayList<>();
        EndpointTable links = progress.links();
        keys.add(expose(links.node(), control, controlBytes));
        keys.add(expose(links.node(), block, bytes));
        if (roster.usesFabric() && flavor != Flavor.DYNAMIC) {
            keys.add(expose(Objects.requireNonNull(links.fabric()), block, bytes));
        }
        return WindowDirectory.keys(block, keys);
    }

    private WindowComponents assemble(WindowDirectory roster) {
        IdleStrategy waiting = progress.waiting();
        long exposed = flavor == Flavor.DYNAMIC ? 0 : roster.size(group.rank());
        WindowStats counters = new WindowStats(core.counters(), roster.id(), flavor, group, exposed);
        PeerTable targets = new PeerTable(counters, roster::way, core.switchboard());
        long[] nodeControls = openNode(roster, targets);
        long base = targets.get(group.rank()).mapped();
        LocalAccumulator accumulator = new LocalAccumulator(
                roster.policy(),
                new ReaderIndicator(WindowStateLayout.SINGLES, control, nodeControls, waiting),
                waiting);
        AttachedRegions attachments = flavor == Flavor.DYNAMIC ? new AttachedRegions() : null;
        ExposedWindow served = new ExposedWindow(
                roster.id(),
                group.rank(),
                base,
                roster.size(group.rank()),
                control,
                new WindowStateLayout(group.size()).bytes(),
                accumulator,
                attachments,
                targets::errorsOf);
        ProtocolSelector routes = new ProtocolSelector(
                counters, roster.policy(), accumulator, progress.links().atomics(), waiting);
        DynamicWindow dynamic = null;
        if (attachments != null) {
            ReaderIndicator leases = new ReaderIndicator(WindowStateLayout.DYNAMIC, control, nodeControls, waiting);
            dynamic = new DynamicWindow(targets, routes, attachments, control, leases, progress);
            resources.push(attachments::releaseAll);
        }
        EpochState epochs =
                new EpochState(targets, control, treeLock(roster, targets), flavor == Flavor.SHARED, waiting);
        WindowSpec own = Objects.requireNonNull(plan);
        RmaDispatcher router = new RmaDispatcher(targets, routes, dynamic);
        WindowInfo hints = own.hints().following(roster.policy());
        return new WindowComponents(
                flavor,
                own,
                base,
                roster.firstRankWithMemory(),
                targets,
                epochs,
                roster.policy(),
                accumulator,
                router,
                hints,
                dynamic,
                register(served));
    }

    /** Opens the ranks of this node now, while a failure can still be shared, and returns their control blocks. */
    private long[] openNode(WindowDirectory roster, PeerTable targets) {
        long[] controls = new long[group.size()];
        int near = 0;
        for (int rank = 0; rank < group.size(); rank++) {
            if (roster.isMapped(rank)) {
                controls[near++] = targets.get(rank).control();
            } else if (flavor == Flavor.SHARED) {
                throw new OrielException(
                        ErrorClass.RMA_SHARED,
                        "rank " + rank + " is on another node; split the communicator by node first");
            }
        }
        return Arrays.copyOf(controls, near);
    }

    /** Returns this rank's part of the global lock, unless all ranks map each other and so can share one word. */
    private @Nullable TreeLock treeLock(WindowDirectory roster, PeerTable targets) {
        if (!roster.usesFabric()) {
            return null;
        }
        resources.push(() -> core.globalLocks().remove(roster.id()));
        return core.globalLocks().add(targets, control);
    }

    private WindowFreeProtocol.Closing register(ExposedWindow served) {
        return progress.guard().call(() -> {
            core.switchboard().add(served);
            resources.push(() -> core.switchboard().remove(served.id()));
            resources.push(() -> core.closings().remove(served.id()));
            return core.closings().add(served.id(), group, this::release);
        });
    }

    private long allocate(long bytes, long alignment) {
        long address = SharedMemory.allocate(bytes, alignment);
        resources.push(() -> SharedMemory.free(address, bytes));
        return address;
    }

    private byte[] expose(Transport backend, long address, long bytes) {
        MemoryRegion exposure = backend.expose(address, bytes, Transport.Access.READ_WRITE);
        resources.push(exposure::close);
        return exposure.key();
    }

    private void release() {
        while (!resources.isEmpty()) {
            resources.pop().run();
        }
    }
}
