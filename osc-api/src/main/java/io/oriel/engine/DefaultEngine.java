package io.oriel.engine;

import io.oriel.Group;
import io.oriel.am.AmEndpoints;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.failure.AbortOnFailure;
import io.oriel.group.RankGroup;
import io.oriel.lock.TreeLockHandler;
import io.oriel.progress.ProgressEngine;
import io.oriel.spi.Engine;
import io.oriel.spi.Host;
import io.oriel.stats.EngineStats;
import io.oriel.transport.EndpointTable;
import io.oriel.transport.Transport;
import io.oriel.window.WindowFreeProtocol;
import io.oriel.wireup.FileDescriptorReserve;
import io.oriel.wireup.Wireup;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The engine of one process: connects the backends, and owns them from start to exit. */
public final class DefaultEngine implements Engine {
    private final Host host;
    private final RankGroup group;
    private final ProgressEngine progress;
    private final AmEndpoints switchboard;
    private final EngineStats stats;
    private final WindowFreeProtocol closings;
    private final TreeLockHandler globalLocks;
    private final AbortOnFailure sentinel;

    /** What a process sends by a fabric can be lost when it exits, so then all stay until all have left. */
    private final WindowFreeProtocol.@Nullable Barrier everyone;

    private final AtomicBoolean finalized = new AtomicBoolean();
    private final AtomicBoolean closed = new AtomicBoolean();

    private DefaultEngine(Host host, Wireup.Connections connections) {
        EndpointTable endpoints = connections.endpoints();
        this.host = host;
        group = RankGroup.world(host.size(), host.rank());
        progress = new ProgressEngine(endpoints);
        switchboard = new AmEndpoints(progress);
        stats = new EngineStats(
                host.rank(),
                switchboard::pendingOperations,
                switchboard::networkRetries,
                progress.idleStrategy().waitClock());
        progress.idleStrategy().stallWarning().describeWindowsBy(stats::describe);
        closings = new WindowFreeProtocol(progress);
        globalLocks = new TreeLockHandler(progress);
        everyone = endpoints.networkTransport() == null ? null : closings.addJob(group);
        sentinel = new AbortOnFailure(
                host, progress.failure(), progress.idleStrategy().watch(), connections.ring());
        sentinel.start();
    }

    /** Collective: returns an engine that serves nothing until its {@link #progress()} is started. */
    public static DefaultEngine open(Host host) {
        try {
            return new DefaultEngine(host, Wireup.connect(host));
        } catch (OrielException e) {
            throw ErrorContext.prefix("rank " + host.rank() + ", joining the job", e);
        }
    }

    /** Returns this build's version of Oriel. */
    public static String version() {
        return Objects.requireNonNullElse(DefaultEngine.class.getPackage().getImplementationVersion(), "unknown");
    }

    @Override
    public Group group() {
        return group;
    }

    public ProgressEngine progress() {
        return progress;
    }

    public AmEndpoints switchboard() {
        return switchboard;
    }

    public EngineStats stats() {
        return stats;
    }

    public TreeLockHandler globalLocks() {
        return globalLocks;
    }

    public WindowFreeProtocol closings() {
        return closings;
    }

    public void checkOpen() {
        if (finalized.get()) {
            throw new OrielException(ErrorClass.OTHER, "the job is closed");
        }
    }

    /** Ends the job. */
    public void abort(int status) {
        host.abort(status);
    }

    /** Closes the open windows as {@code close()} would, and announces that the program is done. */
    public void finalizeRank() {
        if (finalized.compareAndSet(false, true)) {
            try {
                closings.abandonAll();
            } catch (Error e) {
                progress.failure().record(e);
                throw e;
            } finally {
                announceFinalize();
                progress.idleStrategy().watch().leave();
                if (everyone != null) {
                    everyone.arrive();
                }
            }
        }
    }

    private void announceFinalize() {
        try {
            progress.endpoints().transports().forEach(Transport::announceFinalize);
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
            finalizeRank();
            closings.awaitAll();
            for (long wait = 0; progress.isBusy(); ) {
                wait = progress.idleStrategy().pauseBriefly(wait);
            }
            finished = true;
        } finally {
            sentinel.stop(finished);
            progress.stop();
            progress.endpoints().transports().forEach(Transport::close);
            FileDescriptorReserve.release();
        }
    }
}
