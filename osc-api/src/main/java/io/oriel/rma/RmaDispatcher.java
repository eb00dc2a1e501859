package io.oriel.rma;

import io.oriel.am.RmaRequest;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.error.OrielException;
import io.oriel.memory.UnsafeMemory;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;
import io.oriel.stats.RmaOp;
import io.oriel.stats.WaitKind;
import org.jspecify.annotations.Nullable;

/** Sends a checked {@link RmaDescriptor} down the route that reaches its target. */
public final class RmaDispatcher {
    private final PeerTable targets;
    private final ProtocolSelector routes;
    private final @Nullable DynamicWindow dynamic;

    public RmaDispatcher(PeerTable targets, ProtocolSelector routes, @Nullable DynamicWindow dynamic) {
        this.targets = targets;
        this.routes = routes;
        this.dynamic = dynamic;
    }

    /** Returns a transfer to fill in. The next two methods give it back. */
    RmaDescriptor begin(RmaOp kind, TypeMap targetType, long targetCount) {
        return RmaDescriptor.take(kind, targetType, targetCount);
    }

    /** Starts a transfer at a byte offset in the target's window. */
    void perform(RmaDescriptor transfer, WindowPeer target, long offset, @Nullable RmaRequest request) {
        try {
            transfer.requested = request != null;
            transfer.reportTo(target.errors(request));
            route(transfer, target, offset);
        } finally {
            transfer.giveBack();
            targets.counters().countWait(WaitKind.OPERATION);
        }
    }

    /** Carries out a transfer that fetches one scalar, and returns that. */
    long fetch(RmaDescriptor transfer, WindowPeer target, long offset) {
        long start = targets.counters().clock();
        try {
            transfer.into(null, transfer.resultWord()).reportTo(transfer.blockingError);
            route(transfer, target, offset);
            transfer.blockingError.raise();
            return UnsafeMemory.getBits(transfer.resultWord(), (int) transfer.incoming);
        } finally {
            transfer.giveBack();
            targets.counters().waited(WaitKind.OPERATION, start);
        }
    }

    private void route(RmaDescriptor transfer, WindowPeer target, long offset) {
        try {
            if (dynamic == null) {
                routes.perform(transfer, target, target.span(), offset);
            } else {
                dynamic.perform(transfer, target, offset);
            }
        } catch (OrielException e) {
            // An earlier part of the transfer may still be using the buffer that the exception gives back.
            if (target.hasChannel()) {
                target.channel().completeLocally();
            }
            throw e;
        }
    }
}
