package io.oriel.rma;

import io.oriel.accumulate.LocalAccumulator;
import io.oriel.epoch.EpochState;
import io.oriel.listener.WindowListener;
import io.oriel.peer.ActiveCalls;
import io.oriel.peer.PeerTable;
import io.oriel.stats.WindowStats;
import org.jspecify.annotations.Nullable;

/**
 * The base of the classes that check and start one family of a window's operations. It holds the parts of the window
 * that they need as fields, so that a fast path reaches each with one load.
 */
abstract sealed class RmaOperations permits PutGet, AccumulateOps, AtomicOps, IndexedOps {
    final PeerTable peers;
    final ActiveCalls calls;
    final WindowStats stats;
    final EpochState epochs;
    final RmaDispatcher dispatcher;
    final ShortAmProtocol shortAm;
    final LocalAccumulator accumulator;
    final ImplicitDatatype implicitType;

    /** This is null unless the job is being checked. All operations on buffers then take their general path, which tells it. */
    final @Nullable WindowListener listener;

    RmaOperations(EpochState epochs, RmaDispatcher dispatcher, ImplicitDatatype implicitType) {
        this.epochs = epochs;
        this.dispatcher = dispatcher;
        this.implicitType = implicitType;
        peers = dispatcher.peers();
        calls = peers.calls();
        listener = peers.listener();
        stats = peers.stats();
        shortAm = dispatcher.protocols().shortAm;
        accumulator = dispatcher.protocols().accumulator;
    }
}
