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

/**
 * Starts a checked {@link RmaDescriptor} and releases it. It passes the descriptor to the {@link RmaProtocols}. In
 * a dynamic window, {@link DynamicWindow} first resolves the address.
 */
public record RmaDispatcher(
        PeerTable peers, RmaProtocols protocols, @Nullable DynamicWindow dynamic) {

    /** Returns the dispatcher for the peers of the window or of one of its contexts. */
    public RmaDispatcher forPeers(PeerTable table) {
        return new RmaDispatcher(table, protocols, dynamic);
    }

    /** Returns a descriptor to fill in. Each of the next two methods releases it. */
    RmaDescriptor begin(RmaOp kind, TypeMap targetType, long targetCount) {
        return RmaDescriptor.acquire(kind, targetType, targetCount);
    }

    /** Starts an operation at a byte offset in the target's window. */
    void perform(RmaDescriptor descriptor, WindowPeer target, long offset, @Nullable RmaRequest request) {
        try {

            descriptor.reportTo(target.errors(request));
            dispatch(descriptor, target, offset);
        } finally {
            descriptor.release();
            peers.stats().recordWait(WaitKind.OPERATION);
        }
    }

    /** Carries out an operation that fetches one scalar, and returns the scalar's bits. */
    long fetch(RmaDescriptor descriptor, WindowPeer target, long offset) {
        long start = peers.stats().waitStart();
        try {
            descriptor.into(null, descriptor.scalarResult()).reportTo(descriptor.blockingError);
            dispatch(descriptor, target, offset);
            descriptor.blockingError.throwIfPresent();
            return UnsafeMemory.getBits(descriptor.scalarResult(), (int) descriptor.incoming);
        } finally {
            descriptor.release();
            peers.stats().recordWaitSince(WaitKind.OPERATION, start);
        }
    }

    private void dispatch(RmaDescriptor descriptor, WindowPeer target, long offset) {
        try {
            if (dynamic == null) {
                protocols.perform(descriptor, target, target.range(), offset);
            } else {
                dynamic.perform(descriptor, target, offset);
            }
        } catch (OrielException e) {
            // An earlier fragment may still be using the buffer, which the application may free once the call has
            // thrown.
            if (target.hasChannel()) {
                target.channel().completeLocally();
            }
            throw e;
        }
    }
}
