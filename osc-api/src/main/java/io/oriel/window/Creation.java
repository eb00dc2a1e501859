package io.oriel.window;

import io.oriel.Flavor;
import io.oriel.accumulate.Accumulator;
import io.oriel.backend.Backend;
import io.oriel.backend.Exposure;
import io.oriel.channel.Served;
import io.oriel.control.Control;
import io.oriel.control.Presence;
import io.oriel.count.WindowCounters;
import io.oriel.engine.Agreement;
import io.oriel.engine.Closings;
import io.oriel.engine.Core;
import io.oriel.engine.Descriptors;
import io.oriel.epoch.Epochs;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.exposure.Attachments;
import io.oriel.exposure.Pin;
import io.oriel.exposure.Shareable;
import io.oriel.group.Members;
import io.oriel.lock.TreeLock;
import io.oriel.peer.Targets;
import io.oriel.progress.Links;
import io.oriel.progress.Progress;
import io.oriel.progress.Waiting;
import io.oriel.spi.Host;
import io.oriel.transfer.DynamicRoute;
import io.oriel.transfer.Router;
import io.oriel.transfer.Routes;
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
public final class Creation {
    private final Core core;
    private final Progress progress;
    private final Host host;
    private final Members group;
    private final Flavor flavor;

    /** What to undo, newest first, on failure or once all ranks have closed the window. Under the progress guard. */
    private final Deque<Runnable> resources = new ArrayDeque<>();

    private @Nullable Plan plan;
    private @Nullable Parts parts;
    private long control;
    private long block;

    private Creation(Core core, Host host, Members group, Flavor flavor) {
        this.core = core;
        this.progress = core.progress();
        this.host = host;
        this.group = group;
        this.flavor = flavor;
    }

    /** Collective. The plan is made inside, so that one rank's bad argument fails all. */
    public static Parts create(Core core, Host host, Members group, Flavor flavor, Supplier<Plan> planner) {
        core.checkOpen();
        Creation creation = new Creation(core, host, group, flavor);
        try {
            return creation.run(planner);
        } catch (RuntimeException | Error e) {
            creation.progress.guard().run(creation::release);
            throw e;
        }
    }

    private Parts run(Supplier<Plan> planner) {
        Roster roster = new Roster(group, progress.links(), Agreement.gather(host, () -> offer(planner)));
        roster.setKeys(Agreement.gather(host, () -> expose(roster)));
        Agreement.run(host, () -> parts = assemble(roster));
        return Objects.requireNonNull(parts);
    }

    private byte[] offer(Supplier<Plan> planner) {
        if (IntStream.range(0, group.size()).map(group::process).anyMatch(progress.links()::usesFabric)) {
            Descriptors.requireSpare();
        }
        Plan chosen = planner.get();
        plan = chosen;
        if (flavor == Flavor.CREATE) {
            Pin pin = new Pin(chosen.memory(), ErrorClass.BASE);
            resources.push(pin::close);
            block = pin.segment().address();
        }
        return Roster.offer(
                flavor, chosen, progress.links().atomics(), core.closings().newWindowId());
    }

    private byte[] expose(Roster roster) {
        long controlBytes = new Control(group.size()).bytes();
        control = allocate(controlBytes, Control.LINE);
        long bytes = roster.blockBytes(group.rank());
        if (flavor == Flavor.ALLOCATE || flavor == Flavor.SHARED) {
            block = allocate(bytes, Objects.requireNonNull(plan).hints().alignment());
        }
        List<byte[]> keys = new ArrayList<>();
        Links links = progress.links();
        keys.add(expose(links.node(), control, controlBytes));
        keys.add(expose(links.node(), block, bytes));
        if (roster.usesFabric() && flavor != Flavor.DYNAMIC) {
            keys.add(expose(Objects.requireNonNull(links.fabric()), block, bytes));
        }
        return Roster.keys(block, keys);
    }

    private Parts assemble(Roster roster) {
        Waiting waiting = progress.waiting();
        long exposed = flavor == Flavor.DYNAMIC ? 0 : roster.size(group.rank());
        WindowCounters counters = new WindowCounters(core.counters(), roster.id(), flavor, group, exposed);
        Targets targets = new Targets(counters, roster::way, core.switchboard());
        long[] nodeControls = openNode(roster, targets);
        long base = targets.get(group.rank()).mapped();
        Accumulator accumulator = new Accumulator(
                roster.policy(), new Presence(Control.SINGLES, control, nodeControls, waiting), waiting);
        Attachments attachments = flavor == Flavor.DYNAMIC ? new Attachments() : null;
        Served served = new Served(
                roster.id(),
                group.rank(),
                base,
                roster.size(group.rank()),
                control,
                new Control(group.size()).bytes(),
                accumulator,
                attachments,
                targets::errorsOf);
        Routes routes = new Routes(
                counters, roster.policy(), accumulator, progress.links().atomics(), waiting);
        DynamicRoute dynamic = null;
        if (attachments != null) {
            Presence leases = new Presence(Control.DYNAMIC, control, nodeControls, waiting);
            dynamic = new DynamicRoute(targets, routes, attachments, control, leases, progress);
            resources.push(attachments::releaseAll);
        }
        Epochs epochs = new Epochs(targets, control, treeLock(roster, targets), flavor == Flavor.SHARED, waiting);
        Plan own = Objects.requireNonNull(plan);
        Router router = new Router(targets, routes, dynamic);
        Hints hints = own.hints().following(roster.policy());
        return new Parts(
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
    private long[] openNode(Roster roster, Targets targets) {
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
    private @Nullable TreeLock treeLock(Roster roster, Targets targets) {
        if (!roster.usesFabric()) {
            return null;
        }
        resources.push(() -> core.globalLocks().remove(roster.id()));
        return core.globalLocks().add(targets, control);
    }

    private Closings.Closing register(Served served) {
        return progress.guard().call(() -> {
            core.switchboard().add(served);
            resources.push(() -> core.switchboard().remove(served.id()));
            resources.push(() -> core.closings().remove(served.id()));
            return core.closings().add(served.id(), group, this::release);
        });
    }

    private long allocate(long bytes, long alignment) {
        long address = Shareable.allocate(bytes, alignment);
        resources.push(() -> Shareable.free(address, bytes));
        return address;
    }

    private byte[] expose(Backend backend, long address, long bytes) {
        Exposure exposure = backend.expose(address, bytes, Backend.Access.READ_WRITE);
        resources.push(exposure::close);
        return exposure.key();
    }

    private void release() {
        while (!resources.isEmpty()) {
            resources.pop().run();
        }
    }
}
