package io.oriel.engine;

import io.oriel.Group;
import io.oriel.backend.Backend;
import io.oriel.channel.Switchboard;
import io.oriel.count.Counters;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.place.Places;
import io.oriel.fault.Sentinel;
import io.oriel.group.Members;
import io.oriel.lock.TreeLockService;
import io.oriel.progress.Links;
import io.oriel.progress.Progress;
import io.oriel.spi.Engine;
import io.oriel.spi.Host;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The engine of one process: connects the backends, and owns them from start to exit. */
public final class Core implements Engine {
    private final Host host;
    private final Members group;
    private final Progress progress;
    private final Switchboard switchboard;
    private final Counters counters;
    private final Closings closings;
    private final TreeLockService globalLocks;
    private final Sentinel sentinel;

    /** What a process sends by a fabric can be lost when it exits, so then all stay until all have left. */
    private final Closings.@Nullable Closing everyone;

    private final AtomicBoolean left = new AtomicBoolean();
    private final AtomicBoolean closed = new AtomicBoolean();

    private Core(Host host, Startup.Connections connections) {
        Links links = connections.links();
        this.host = host;
        group = Members.world(host.size(), host.rank());
        progress = new Progress(links);
        switchboard = new Switchboard(progress);
        counters = new Counters(
                host.rank(),
                switchboard::pendingOperations,
                switchboard::fabricRetries,
                progress.waiting().clock());
        progress.waiting().log().describeWindowsBy(counters::describe);
        closings = new Closings(progress);
        globalLocks = new TreeLockService(progress);
        everyone = links.fabric() == null ? null : closings.addJob(group);
        sentinel = new Sentinel(host, progress.failure(), progress.waiting().watch(), connections.ring());
        sentinel.start();
    }

    /** Collective: returns an engine that serves nothing until its {@link #progress()} is started. */
    public static Core open(Host host) {
        try {
            return new Core(host, Startup.connect(host));
        } catch (OrielException e) {
            throw Places.at("rank " + host.rank() + ", joining the job", e);
        }
    }

    /** Returns this build's version of Oriel. */
    public static String version() {
        return Objects.requireNonNullElse(Core.class.getPackage().getImplementationVersion(), "unknown");
    }

    @Override
    public Group group() {
        return group;
    }

    public Progress progress() {
        return progress;
    }

    public Switchboard switchboard() {
        return switchboard;
    }

    public Counters counters() {
        return counters;
    }

    public TreeLockService globalLocks() {
        return globalLocks;
    }

    public Closings closings() {
        return closings;
    }

    public void checkOpen() {
        if (left.get()) {
            throw new OrielException(ErrorClass.OTHER, "the job is closed");
        }
    }

    /** Ends the job. */
    public void abort(int status) {
        host.abort(status);
    }

    /** Closes the open windows as {@code close()} would, and announces that the program is done. */
    public void leave() {
        if (left.compareAndSet(false, true)) {
            try {
                closings.abandonAll();
            } catch (Error e) {
                progress.failure().record(e);
                throw e;
            } finally {
                announceLeaving();
                progress.waiting().watch().leave();
                if (everyone != null) {
                    everyone.arrive();
                }
            }
        }
    }

    private void announceLeaving() {
        try {
            progress.links().backends().forEach(Backend::leave);
        } catch (RuntimeException e) {
            progress.failure().record(e);
        }
    }

    @Override
    public void close() {
        if (!closed.compareAndSet(false, true)) {
            return;
        }
        boolean finished = false;
        try {
            leave();
            closings.awaitAll();
            for (long wait = 0; progress.isBusy(); ) {
                wait = progress.waiting().pauseBriefly(wait);
            }
            finished = true;
        } finally {
            sentinel.dismiss(finished);
            progress.stop();
            progress.links().backends().forEach(Backend::close);
            Descriptors.release();
        }
    }
}
