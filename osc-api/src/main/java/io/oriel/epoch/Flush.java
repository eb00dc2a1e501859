package io.oriel.epoch;

import io.oriel.listener.WindowListener;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.WaitKind;
import java.lang.invoke.VarHandle;

/**
 * Completes the earlier operations of a window or of one of its contexts, whose peers the caller passes. If {@code local} is true, the
 * operations complete at the origin only. The caller has checked the epoch.
 */
final class Flush {
    private Flush() {}

    /** Completes the operations on one target, and throws their deferred errors. */
    static void target(PeerTable peers, WindowPeer target, boolean local) {
        if (target.hasChannel()) {
            long start = target.channel().isIdle() ? 0 : peers.stats().waitStart();
            peers.confinedGetHint().onCompletion();
            target.channel().flush(local);
            peers.completeContexts(target.rank(), local);
            peers.stats().recordWaitSince(WaitKind.FLUSH, start);
            peers.throwDeferredErrors(target);
        } else {
            peers.serveIfOwn(target.rank());
        }
        VarHandle.fullFence();
    }

    /** Completes the operations on all targets, and leaves their deferred errors to the caller. */
    static void all(PeerTable peers, boolean local) {
        peers.confinedGetHint().onCompletion();
        if (peers.hasPendingExcept(null)) {
            long start = peers.stats().waitStart();
            if (local) {
                peers.completeLocally();
            } else {
                peers.complete();
            }
            peers.stats().recordWaitSince(WaitKind.FLUSH, start);
        } else {
            peers.serveIfOwn(peers.group().rank());
        }
        VarHandle.fullFence();
    }

    /** Tells the checker, if there is one, that the application has flushed a rank or {@link WindowListener#ALL}. */
    static void report(PeerTable peers, int rank, boolean local) {
        WindowListener listener = peers.listener();
        if (listener != null) {
            listener.flushed(rank, local);
        }
    }
}
