package io.oriel.engine;

import io.oriel.failure.FailureWatcher;
import io.oriel.progress.MessagingCore;
import io.oriel.transport.Transport;
import io.oriel.transport.Uninterruptible;
import io.oriel.window.WindowServices;

/**
 * Cuts a process off from an embedded job that has failed, in place of an abort. Afterwards every call throws, and nothing but the application touches
 * the windows and its buffers. The application can then read its windows, and close them without waiting for any other rank.
 */
final class Revocation implements FailureWatcher.Action {
    /** The other ranks of the node learn of a failure within a fraction of this time, unless they are stopped. */
    private static final long PEER_NANOS = 3_000_000_000L;

    private static final long POLL_NANOS = 1_000_000;

    private final MessagingCore core;
    private final WindowServices windows;
    private boolean done;

    Revocation(MessagingCore core, WindowServices windows) {
        this.core = core;
        this.windows = windows;
    }

    @Override
    public synchronized void onFailure(FailureWatcher watcher) {
        if (done) {
            return;
        }
        try {
            try {
                core.detector().announceAbort();
            } finally {
                windows.revokeAll();
            }
            core.stop();
            endAccess();
            done = true;
        } finally {
            // If a step has failed, as for lack of memory, closing the job repeats them all before it frees anything.
            try {
                core.stop();
                closeNetwork();
            } finally {
                core.failure().markRevoked();
            }
        }
    }

    private void endAccess() {
        Transport sharedMemory = core.endpoints().smTransport();
        sharedMemory.endAccess();
        for (long start = System.nanoTime();
                sharedMemory.isAccessedByPeers() && System.nanoTime() - start < PEER_NANOS; ) {
            Uninterruptible.sleep(POLL_NANOS);
        }
    }

    /** Only closing the transport ends the transfers that it has begun, and those of remote ranks. */
    private void closeNetwork() {
        Transport network = core.endpoints().networkTransport();
        if (network != null) {
            network.announceAbort();
            network.close();
        }
        core.releaseTransfers();
    }
}
