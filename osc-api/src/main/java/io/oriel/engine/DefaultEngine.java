package io.oriel.engine;

import io.oriel.Group;
import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.error.context.ErrorContext;
import io.oriel.failure.AbortOnFailure;
import io.oriel.failure.FailureWatcher;
import io.oriel.group.RankGroup;
import io.oriel.listener.EngineListener;
import io.oriel.progress.MessagingCore;
import io.oriel.spi.Engine;
import io.oriel.spi.Host;
import io.oriel.stats.EngineStats;
import io.oriel.transport.Transport;
import io.oriel.window.WindowFreeProtocol;
import io.oriel.window.WindowServices;
import io.oriel.wireup.FileDescriptorReserve;
import io.oriel.wireup.Wireup;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The engine of one process. It owns the messaging core and the window services above it, from start-up to exit. */
public final class DefaultEngine implements Engine {
    private final Host host;
    private final RankGroup group;
    private final MessagingCore core;
    private final WindowServices windows;
    private final FailureWatcher watcher;

    /** This is null unless the job is embedded. */
    private final @Nullable Revocation revocation;

    /**
     * What a process has sent over a network can be lost when it exits. So in a job that uses a network, every process
     * stays until all have arrived at this barrier.
     */
    private final WindowFreeProtocol.@Nullable Barrier exitBarrier;

    private final AtomicBoolean finalized = new AtomicBoolean();
    private final AtomicBoolean closed = new AtomicBoolean();

    public DefaultEngine(Host host, MessagingCore core) {
        this.host = host;
        this.core = core;
        group = RankGroup.world(host.size(), host.rank());
        windows = new WindowServices(core);
        exitBarrier = core.endpoints().networkTransport() == null ? null : windows.addJobBarrier(group);
        revocation = core.config().isEmbedded() ? new Revocation(core, windows) : null;
        watcher = new FailureWatcher(
                core.detector(), revocation != null ? revocation : new AbortOnFailure(host, core.failure()));
    }

    /**
     * Connects to the other ranks, as {@link Wireup#connect} describes. The engine handles no messages until it is
     * {@linkplain #start() started}, so the host can first register a handler of its own.
     */
    public static DefaultEngine open(Host host, Config config, List<String> sharedSettings) {
        try {
            return new DefaultEngine(host, Wireup.connect(host, config, sharedSettings));
        } catch (OrielException e) {
            throw ErrorContext.prefix("rank " + host.rank() + ", joining the job", e);
        }
    }

    /** Starts the failure detector and the progress threads. */
    public void start() {
        core.start();
        watcher.start();
    }

    @Override
    public Group group() {
        return group;
    }

    public MessagingCore core() {
        return core;
    }

    public WindowServices windows() {
        return windows;
    }

    public EngineStats stats() {
        return windows.stats();
    }

    public void checkOpen() {
        if (finalized.get()) {
            throw new OrielException(ErrorClass.OTHER, "the job is closed");
        }
    }

    /** Ends all ranks of the job. An embedded job is revoked instead, and the call then returns. */
    public void abort(int requested) {
        EngineListener listener = windows.listener();
        int status = listener == null ? requested : listener.aborting(requested);
        if (revocation == null) {
            host.abort(status);
        } else {
            core.failure().recordLoss("rank " + host.rank() + " has aborted the job with status " + status);
            watcher.signal();
            core.failure().awaitRevoked();
        }
    }

    /** Closes the windows that are still open, and tells the other ranks that the application will make no more calls. */
    public void finalizeRank() {
        if (finalized.compareAndSet(false, true)) {
            try {
                windows.closeAll();
            } catch (Error e) {
                core.failure().record(e);
                throw e;
            } finally {
                announceFinalize();
                core.detector().recordFinalized(host.rank());
                if (exitBarrier != null && !core.failure().isSurvived()) {
                    exitBarrier.arrive();
                }
            }
        }
    }

    private void announceFinalize() {
        try {
            core.endpoints().transports().forEach(Transport::announceFinalize);
        } catch (RuntimeException e) {
            core.failure().record(e);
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
            windows.awaitAllReleased();
            for (long wait = 0; core.progress().hasPendingWork(); ) {
                wait = core.idleStrategy().idleBriefly(wait);
            }
            finished = true;
        } catch (OrielException e) {
            if (revocation == null) {
                throw e;
            }
            core.failure().record(e);
        } finally {
            stop(finished);
        }
    }

    /** @param finished whether this process has done all that the other ranks need of it */
    private void stop(boolean finished) {
        watcher.stop();
        if (revocation != null && core.failure().hasOccurred()) {
            revocation.onFailure(watcher);
            windows.abandonAll();
        }
        core.detector().close(finished && !core.failure().hasOccurred());
        core.stop();
        try {
            core.endpoints().transports().forEach(Transport::close);
        } finally {
            core.failure().markRevoked();
            windows.releaseAbandoned();
            if (core.endpoints().networkTransport() != null) {
                FileDescriptorReserve.release();
            }
        }
    }
}
